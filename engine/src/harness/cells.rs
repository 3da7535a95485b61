//! Random cells, in the ordinary spellings and at their edges.

use brc_common::NumberFormat;
use brc_common::time::TimeFormat;
use jiff::civil::date;
use jiff::fmt::strtime::BrokenDownTime;
use jiff::tz::Offset;
use rand::RngExt;
use rand::rngs::SmallRng;

pub fn pick<T: Clone>(random: &mut SmallRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())].clone()
}

fn digits(random: &mut SmallRng, count: usize) -> String {
    let alphabet = pick(random, &["0123456789", "0123456789", "09", "9"]).as_bytes();
    (0..count).map(|_| char::from(pick(random, alphabet))).collect()
}

/// A number of at most `longest` digits. The bits of `style` allow each way of dressing it.
pub fn number(random: &mut SmallRng, format: &NumberFormat, style: u8, longest: usize) -> Vec<u8> {
    let count = if random.random() { longest } else { random.random_range(1..=longest) };
    let [blanks, plus, exponent, mixed_scales] =
        [0, 1, 2, 3].map(|bit| style >> bit & 1 == 1 && random.random());
    let decimals = if mixed_scales {
        random.random_range(0..=count)
    } else {
        usize::from(style >> 6).min(count - 1)
    };
    let (whole, fraction) = (digits(random, count - decimals), digits(random, decimals));
    let mut text = match whole.starts_with('0') || format.thousands.is_empty() {
        true => whole.into_bytes(),
        false => {
            let (upper, last) = whole.as_bytes().split_at(whole.len().saturating_sub(3));
            let size = if format.has_lakhs && random.random() { 2 } else { 3 };
            let is_other = !format.other_thousands.is_empty() && random.random();
            let groups: Vec<_> = upper.rchunks(size).rev().chain([last]).collect();
            groups.join(&if is_other { &format.other_thousands } else { &format.thousands }[..])
        }
    };
    if decimals > 0 {
        text.push(format.decimal_mark());
        text.extend(fraction.bytes());
    }
    if exponent {
        let size = pick(random, &[0, 1, 7, 16, 19, 40, 308, 399, 400]);
        text.extend(
            format!("{}{}{size:02}", pick(random, &["e", "E"]), pick(random, &["", "+", "-"]))
                .bytes(),
        );
    }
    let minus = if random.random_ratio(1, 4) { "\u{2212}" } else { "-" };
    let sign = pick(random, &[if plus { "+" } else { "" }, minus]).as_bytes();
    let mark = if format.strip.is_empty() { Vec::new() } else { pick(random, &format.strip) };
    let [before, after] =
        [(); 2].map(|()| if blanks { pick(random, &["", " ", "\t  "]).as_bytes() } else { b"" });
    match random.random_range(0..if format.is_accounting { 6 } else { 3 }) {
        3 => [before, b"(", &mark, &text, b")", after].concat(),
        4 => [&mark, before, b"(", &text, after, b")"].concat(),
        5 => [before, &text, b"-", after, &mark].concat(),
        0 => [before, sign, &mark, &text, after].concat(),
        1 => [&mark, before, sign, &text, after].concat(),
        _ => [before, sign, &text, after, &mark].concat(),
    }
}

/// Each with the pattern that writes it, if that is another.
const TIME_FORMATS: [(&str, &str); 29] = [
    ("auto", "%Y/%m/%d %I:%M:%S %p"),
    ("auto", "[%d/%b/%Y:%T %z]"),
    ("auto", "%a, %d %b %Y %T EST"),
    ("auto", "%d.%m.%Y %R"),
    ("auto", "%FT%T%.f%:z"),
    ("day-first", "%d/%m/%Y %T GMT"),
    ("month-first", "%-m/%-d/%y %R"),
    ("%d/%m/%Y %R%z", "%d/%m/%Y %R%:z"),
    ("iso", "%F"),
    ("iso", "%FT%TZ"),
    ("iso", "%F %T%.f%:z"),
    ("iso", "%FT%T.%6f%z"),
    ("iso", "%F %R"),
    ("iso", "%F %T UTC"),
    ("iso", "%Y%m%dT%H%M%SZ"),
    ("epoch", "%s"),
    ("epoch", "%s%.f"),
    ("epoch-ms", "%s%3f"),
    ("%s", ""),
    ("%d/%m/%Y %H:%M:%S", ""),
    ("%m/%d/%Y %I:%M %p", "%-m/%-d/%Y %-I:%M %p"),
    ("%D %T", ""),
    ("[%d/%b/%Y:%T %z]", ""),
    ("%a, %d %b %Y %T %z", ""),
    ("%A %B %e %Y", ""),
    ("%Y-%j %H", ""),
    ("%d.%m.%Y %T%.f", ""),
    ("%Y%m%d%H%M%S", ""),
    ("%FT%T.%f%:z", ""),
];

/// A format, and the pattern that writes cells for it.
pub fn time_format(random: &mut SmallRng) -> (TimeFormat, &'static str) {
    let (format, writer) = pick(random, &TIME_FORMATS);
    (format.parse().unwrap(), if writer.is_empty() { format } else { writer })
}

/// A time near the end of a month, most often of a February.
pub fn time(random: &mut SmallRng, writer: &str) -> Vec<u8> {
    let start = date(
        pick(random, &[1900, 1969, 2000, 2023, 2024, 2024, 9998]),
        pick(random, &[2, 2, 9, 12]),
        28,
    )
    .at(0, 0, 0, 0);
    let spread = pick(random, &[100, 4 * 86_400]);
    let later = jiff::SignedDuration::new(
        random.random_range(0..spread),
        pick(random, &[0, 500_000_000, 123_456_789]),
    );
    let mut time = BrokenDownTime::from(start + later);
    time.set_offset(Offset::from_seconds(60 * pick(random, &[0, 0, 120, -210, 345])).ok());
    time.to_string(writer).unwrap().into_bytes()
}
