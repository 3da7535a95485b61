//! Times that are not ISO 8601, but whose shape says how they are read.

use bstr::ByteSlice;
use jiff::tz::Offset;

use super::pattern;
use super::written::{TimeError, Written};

/// Of dates such as `03/04/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

/// Shapes, each with its pattern. `9` is one or two digits, `Y` four, `f` decimals,
/// `a` three letters, `N` the whole name of a month, `w` a short weekday, and `p` AM or PM.
type Shapes = [(&'static str, &'static str)];

const WEEKDAYS: &Shapes = &[("w, ", "%a, "), ("w ", "%a ")];
/// As `ctime` writes them, with the year after the clock.
const YEARLESS_DATES: &Shapes = &[("a 9 ", "%b %d "), ("a  9 ", "%b %d ")];
const DATES: &Shapes = &[
    ("Y/9/9", "%Y/%m/%d"),
    ("Y-9-9", "%Y-%m-%d"),
    ("Y.9.9", "%Y.%m.%d"),
    ("9.9.Y", "%d.%m.%Y"),
    ("9/a/Y", "%d/%b/%Y"),
    ("9-a-Y", "%d-%b-%Y"),
    ("9 a Y", "%d %b %Y"),
    ("a 9, Y", "%b %d, %Y"),
    ("a 9 Y", "%b %d %Y"),
    ("a  9 Y", "%b %d %Y"),
    ("Y-a-9", "%Y-%b-%d"),
    ("9 N Y", "%d %B %Y"),
    ("N 9, Y", "%B %d, %Y"),
    ("N 9 Y", "%B %d %Y"),
];
const DAYS_FIRST: &Shapes =
    &[("9/9/Y", "%d/%m/%Y"), ("9-9-Y", "%d-%m-%Y"), ("9/9/9", "%d/%m/%y"), ("9.9.9", "%d.%m.%y")];
const MONTHS_FIRST: &Shapes =
    &[("9/9/Y", "%m/%d/%Y"), ("9-9-Y", "%m-%d-%Y"), ("9/9/9", "%m/%d/%y")];
const JOINTS: &Shapes = &[(" ", " "), (", ", ", "), ("T", "T"), (":", ":")];
const CLOCKS: &Shapes = &[
    ("9:9:9.f", "%H:%M:%S%.f"),
    ("9:9:9,f", "%H:%M:%S,%f"),
    ("9:9:9", "%H:%M:%S"),
    ("9:9", "%H:%M"),
];
const HALVES: &Shapes = &[("p", "%p")];
const OFFSETS: &Shapes = &[("+Y", "%z"), ("-Y", "%z"), ("+9:9", "%:z"), ("-9:9", "%:z")];
/// The zones that RFC 2822 names, with their offsets in hours. `UTC` must come before its prefix `UT`.
const ZONES: [(&str, i8); 12] = [
    ("Z", 0),
    ("GMT", 0),
    ("UTC", 0),
    ("UT", 0),
    ("EDT", -4),
    ("EST", -5),
    ("CDT", -5),
    ("CST", -6),
    ("MDT", -6),
    ("MST", -7),
    ("PDT", -7),
    ("PST", -8),
];

/// How a time is written.
pub struct Shape {
    /// As for `strptime`.
    pub pattern: String,
    /// The offset in hours of a zone that is given by name, such as `EST`. The pattern has that name as plain text.
    pub named_offset: Option<i8>,
}

pub fn read(text: &[u8], order: Option<DayOrder>) -> Result<Written, TimeError> {
    let Shape { pattern, named_offset } = shape_of(text, order)?;
    let written = pattern::read(&pattern, text).or(Err(TimeError::Impossible))?;
    Ok(Written { offset: written.offset.or(named_offset.map(Offset::constant)), ..written })
}

pub fn shape_of(text: &[u8], order: Option<DayOrder>) -> Result<Shape, TimeError> {
    // Every form has at least two runs of digits, a day and a year. This rejects most words without trying each form.
    if text.split(|byte| !byte.is_ascii_digit()).filter(|run| !run.is_empty()).nth(1).is_none() {
        return Err(TimeError::Unknown);
    }
    let mut named_offset = None;
    let mut cursor = Cursor { rest: text, pattern: String::new() };
    cursor.take(&[("[", "[")]);
    cursor.take(WEEKDAYS);
    let ordered = if order == Some(DayOrder::MonthFirst) { MONTHS_FIRST } else { DAYS_FIRST };
    let needs_order = cursor.take(ordered);
    let has_year = needs_order || cursor.take(DATES);
    if !has_year && !cursor.take(YEARLESS_DATES) {
        return Err(TimeError::Unknown);
    }
    if (!has_year || cursor.take(JOINTS)) && cursor.take(CLOCKS) {
        if cursor.take_after_blank(HALVES) {
            cursor.pattern = cursor.pattern.replace("%H", "%I");
        }
        cursor.take_after_blank(&[]);
        if matches!(cursor.rest, [_, _, _, b'+' | b'-', ..]) {
            cursor.take(&[("GMT", "GMT"), ("UTC", "UTC")]);
        }
        if cursor.take(OFFSETS) {
            cursor.take_comment();
        } else {
            // Outside RFC 2822, with its names of months, `CST` may as well be China's.
            let is_mail = cursor.pattern.contains("%d %b");
            let mut zones = ZONES.into_iter().filter(|&(_, hours)| hours == 0 || is_mail);
            named_offset =
                zones.find(|&(name, _)| cursor.take(&[(name, name)])).map(|(_, hours)| hours);
        }
    }
    if !has_year && !cursor.take_after_blank(&[("Y", "%Y")]) {
        return Err(TimeError::Unknown);
    }
    cursor.take(&[("]", "]")]);
    match cursor.rest {
        [] if needs_order && order.is_none() => Err(TimeError::OpenOrder),
        [] => Ok(Shape { pattern: cursor.pattern, named_offset }),
        _ => Err(TimeError::Unknown),
    }
}

struct Cursor<'a> {
    rest: &'a [u8],
    /// The pattern of the text that has been read so far.
    pattern: String,
}

impl Cursor<'_> {
    /// Passes over the first of these shapes that is next, and returns whether one was.
    fn take(&mut self, shapes: &Shapes) -> bool {
        let found =
            shapes.iter().find_map(|(shape, pattern)| Some((after(shape, self.rest)?, pattern)));
        let Some((rest, pattern)) = found else { return false };
        self.rest = rest;
        self.pattern += pattern;
        true
    }

    /// Passes over the name of a zone after its offset, as in `+0100 (CET)`, or in Go's `+0100 CET m=+0.01`.
    fn take_comment(&mut self) {
        let (name, clock) = self.rest.split_once_str(" m=").unwrap_or((self.rest, b""));
        let is_name = match name {
            [b' ', b'(', words @ .., b')'] => {
                words.iter().all(|&byte| byte.is_ascii_alphabetic() || byte == b' ')
            }
            [b' ', b'+' | b'-', digits @ ..] => digits.iter().all(u8::is_ascii_digit),
            [b' ', letters @ ..] => {
                letters.iter().all(u8::is_ascii_uppercase) && letters.len() >= 3
            }
            _ => false,
        };
        if is_name && clock.iter().all(|byte| b"+-.0123456789".contains(byte)) {
            self.pattern.extend(std::mem::take(&mut self.rest).iter().copied().map(char::from));
        }
    }

    fn take_after_blank(&mut self, shapes: &Shapes) -> bool {
        self.take(&[(" ", " "), ("\u{202f}", "\u{202f}")]);
        self.take(shapes)
    }
}

/// The rest of a text that starts with this shape.
fn after<'a>(shape: &str, text: &'a [u8]) -> Option<&'a [u8]> {
    shape.bytes().try_fold(text, |text, part| {
        let run = |is_in: fn(&u8) -> bool, lengths: std::ops::RangeInclusive<usize>| {
            let length = text.iter().take_while(|byte| is_in(byte)).count();
            lengths.contains(&length).then(|| &text[length..])
        };
        let one_of = |names: &str| {
            let is_next = |name: &&str| {
                text.get(..name.len()).is_some_and(|own| own.eq_ignore_ascii_case(name.as_bytes()))
            };
            names.split(' ').find(is_next).map(|name| &text[name.len()..])
        };
        match part {
            b'9' => run(u8::is_ascii_digit, 1..=2),
            b'Y' => run(u8::is_ascii_digit, 4..=4),
            b'f' => run(u8::is_ascii_digit, 1..=9),
            b'a' => run(u8::is_ascii_alphabetic, 3..=3),
            b'N' => one_of(
                "January February March April June July August September October November December",
            ),
            b'w' => one_of("Mon Tue Wed Thu Fri Sat Sun"),
            b'p' => text
                .split_at_checked(2)
                .filter(|(half, _)| {
                    half.eq_ignore_ascii_case(b"am") || half.eq_ignore_ascii_case(b"pm")
                })
                .map(|(_, rest)| rest),
            _ => text.strip_prefix(&[part]),
        }
    })
}
