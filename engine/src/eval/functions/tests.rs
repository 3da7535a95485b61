//! Holds each kernel to its reference. Every row is a group of its own, so that none can hide another.

use brc_common::Decimal;
use brc_common::scalar::{Scalar, Type};
use brc_common::time::calendar::{DAY, HOUR, SECONDS, days_of};
use jiff::SignedDuration;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::TABLE;
use crate::harness::{Case, Fenced, check_kernels, scan};
use crate::simd::Kernel;

const ROWS: usize = 140;

/// Rows of `id;a;b;n`, in which `a` and `b` have one type, and `n` is a small integer.
struct Table {
    of: Type,
    data: Vec<u8>,
}

impl Table {
    fn new(
        of: Type,
        random: &mut SmallRng,
        mut cells: impl FnMut(&mut SmallRng) -> [String; 2],
    ) -> Self {
        let line = |id| {
            let [a, b] = cells(random)
                .map(|cell| if random.random_ratio(1, 30) { String::new() } else { cell });
            format!("{id};{a};{b};{}\n", random.random_range(-14..=14))
        };
        Self { of, data: (0..ROWS).map(line).collect::<String>().into() }
    }

    fn case(&self, expression: &str, zone: Option<&str>) -> Case {
        let columns = [("id", Type::Text), ("a", self.of), ("b", self.of), ("n", Type::Number)];
        Case::of_statement(
            &format!("SELECT id, {expression}, count(*) GROUP BY 1, 2"),
            &columns,
            zone,
        )
    }

    /// It is scanned in two batches, as the first one teaches the kernels the forms of times.
    fn check(&self, expression: &str, zone: Option<&str>) {
        let (data, step) = (Fenced::new(&self.data, true), self.data.len() * 11 / 20);
        check_kernels(&self.case(expression, zone), data.bytes(), step);
    }

    fn check_without_reference(&self, expression: &str, zone: Option<&str>) {
        self.check(expression, zone);
        let (_, tally) =
            scan(&self.case(expression, zone), Kernel::fastest(), &self.data, usize::MAX);
        assert_eq!((tally.rows, tally.slow_function_rows), (ROWS as u64, 0), "{expression}");
    }
}

#[test]
fn the_table_names_functions_that_exist() {
    for (name, ..) in TABLE {
        assert_eq!(Scalar::named(name).name(), *name);
    }
}

const OF_NUMBERS: &str = "a + b; a - b; 1 - a; a * b; a * 100; abs(a); a / b; a / 1000; a / -1024; a / 0.25; a / 60; 7 / a
    a / b * 100; a / b + a / 3; a // b; a // 7; a % b; a % 100; a % -0.3; round(a); round(a, 1); round(a, -2); floor(a)
    ceil(a); trunc(a); a::INT; a::DECIMAL(38, 20); floor(a / b); ceil(a / b); trunc(a / 3); round(a / b); round(a / b, 2)
    round(a / b, -1); round(a / b * 100, 1); (floor(a / 100) * 100)::INT; a / b > 1; a / b <= 0.5; a / b = -3; a / 3 != 0.1
    a < b; a = b; a >= 2.5; a != 0; a <= -1e30; a > 1e-30; greatest(a, b); least(a, b, 0.5); coalesce(a, b, 0)
    CASE WHEN a > b THEN a WHEN a > 0 THEN 1.125 END; a IN (0, 1, -1, 2.5, 10, 100, 0.05, 127); (a > b) + n
    TRY_CAST(a::TEXT || '' AS DOUBLE)";

fn listed(expressions: &str) -> impl Iterator<Item = &str> {
    expressions.split([';', '\n']).map(str::trim)
}

/// Mantissas have up to so many bits. Many are the greatest that those hold, or are near a whole or half multiple.
fn numbers(random: &mut SmallRng, bits: [u32; 2], scales: [&[u32]; 2]) -> Table {
    Table::new(Type::Number, random, |random| {
        let [mut above, below] = bits.map(|bits| {
            let magnitude = match random.random_range(0..4) {
                0 => (1i128 << bits) - random.random_range(1..=2),
                1 => *[0, 1, 2, 3, 5, 10, 25, 50, 100].choose(random).unwrap(),
                _ => random.random_range(0..1 << bits),
            };
            if random.random_ratio(1, 3) { -magnitude } else { magnitude }
        });
        if below != 0 && random.random_ratio(1, 3) {
            let near = above - above % below
                + below / 2 * random.random_range(0..=1)
                + random.random_range(-1..=1);
            above = if near.abs() < 1 << bits[0] { near } else { above };
        }
        [(above, scales[0]), (below, scales[1])].map(|(mantissa, scales)| {
            let mut text = Vec::new();
            Decimal::new(mantissa, *scales.choose(random).unwrap()).write_padded(&mut text);
            String::from_utf8(text).unwrap()
        })
    })
}

#[test]
fn ordinary_numbers_need_no_reference() {
    let table = numbers(&mut SmallRng::seed_from_u64(1), [20, 7], [&[2], &[0, 1]]);
    listed(OF_NUMBERS).for_each(|expression| table.check_without_reference(expression, None));
    table.check_without_reference("round(a / b, NULL::INT)", None);
}

/// The edges are those of floats, of small numbers, of 18 digits, of words and of 38 digits.
#[test]
fn numbers_at_the_edges_of_each_width_get_the_results_of_the_reference() {
    let random = &mut SmallRng::seed_from_u64(2);
    let shapes: [([u32; 2], [&[u32]; 2]); 10] = [
        ([50, 49], [&[0], &[0]]),
        ([50, 4], [&[1], &[1]]),
        ([27, 27], [&[9], &[10]]),
        ([53, 53], [&[0], &[0]]),
        ([54, 20], [&[3], &[18]]),
        ([57, 56], [&[0], &[0]]),
        ([63, 63], [&[0], &[0]]),
        ([63, 3], [&[0, 5, 19], &[0, 20]]),
        ([64, 30], [&[2], &[0]]),
        ([126, 66], [&[0, 37], &[1, 30]]),
    ];
    for (bits, scales) in shapes {
        let table = numbers(random, bits, scales);
        listed(OF_NUMBERS).for_each(|expression| table.check(expression, None));
    }
}

#[test]
fn numbers_with_exponents_get_the_results_of_the_reference() {
    let cells = [
        "1e3",
        "-25e17",
        "1e-300",
        "3e300",
        "-9223372036854775808",
        "-1",
        "0e5",
        "12.5e-1",
        "1e19",
    ];
    let table = Table::new(Type::Number, &mut SmallRng::seed_from_u64(3), |random| {
        [(); 2].map(|()| cells.choose(random).unwrap().to_string())
    });
    listed(OF_NUMBERS).for_each(|expression| table.check(expression, None));
}

const OF_TIMES: &str = "a; a < b; a - b; year(a); isoyear(a); quarter(a); month(a); week(a); day(a); dayofweek(a); isodow(a)
    dayofyear(a); hour(a); minute(a); second(a); millisecond(a); microsecond(a); date_part('decade', a); epoch(a); epoch_ms(a)
    date_trunc('minute', a); date_trunc('hour', a); date_trunc('week', a); date_trunc('quarter', a); a::DATE
    time_bucket(INTERVAL 7 MINUTE, a); time_bucket(INTERVAL 5 MONTH, a); date_diff('day', a, b); date_diff('week', a, b)
    date_diff('month', a, b); date_diff('second', a, b); a + INTERVAL 90 MINUTE; a - INTERVAL 1 DAY; a + INTERVAL (n) MONTH
    a + INTERVAL (n) DAY + INTERVAL (n) SECOND; to_timestamp(epoch(a) + n); make_timestamp(epoch(a) * 1000000)
    dayname(a); monthname(a); strftime(a, '%c'); strftime(a, '%a %-d %B %Y at %I:%M %p, in week %V: 100%%')
    strftime(a, '%G-%j %S'); strftime(date_trunc('day', a), '%Y-%m-%d'); a::DATE::TEXT; date_trunc('second', a)::TEXT";

/// Times within so many seconds of some others, with so many decimals and a suffix.
fn times(
    random: &mut SmallRng,
    around: &[i64],
    spread: i64,
    decimals: usize,
    suffix: &str,
) -> Table {
    Table::new(Type::Timestamp, random, |random| {
        [(); 2].map(|()| {
            let second = around.choose(random).unwrap() + random.random_range(-spread..=spread);
            let since = SignedDuration::from_secs(second.clamp(SECONDS.start, SECONDS.end - 1));
            let time = jiff::civil::date(1970, 1, 1).at(0, 0, 0, 0) + since;
            let fraction = format!(".{:09}", random.random_range(0..1_000_000_000));
            format!("{time}{}{suffix}", &fraction[..decimals + usize::from(decimals > 0)])
        })
    })
}

#[test]
fn ordinary_times_need_no_reference() {
    let random = &mut SmallRng::seed_from_u64(4);
    let changes = [days_of(2024, 3, 31) * DAY + HOUR, days_of(2024, 10, 27) * DAY + HOUR];
    let tables = [
        (times(random, &[days_of(2024, 1, 1) * DAY], 900 * DAY, 0, ""), None),
        (times(random, &changes, 2 * HOUR, 9, "Z"), Some("Europe/Berlin")),
        (times(random, &changes, 26 * HOUR, 3, ""), Some("Europe/Berlin")),
    ];
    for (table, zone) in tables {
        listed(OF_TIMES).for_each(|expression| table.check_without_reference(expression, zone));
    }
}

#[test]
fn times_all_over_the_calendar_get_the_results_of_the_reference() {
    let random = &mut SmallRng::seed_from_u64(5);
    let ends =
        [SECONDS.start, SECONDS.end, 0, days_of(1000, 1, 1) * DAY, days_of(2100, 3, 1) * DAY];
    // Floats hold times until 2071, and words hold nanoseconds until 2262. Samoa skipped a day in 2011.
    let edges =
        [days_of(2071, 5, 12) * DAY, days_of(2262, 4, 12) * DAY, days_of(2011, 12, 30) * DAY];
    let tables = [
        (times(random, &ends, 9 * DAY, 6, ""), None),
        (times(random, &ends, 9 * DAY, 0, "-03:30"), Some("America/Sao_Paulo")),
        (times(random, &edges, 2 * DAY, 8, ""), Some("Pacific/Apia")),
        (times(random, &[days_of(2024, 10, 5) * DAY], DAY, 0, ""), Some("Australia/Lord_Howe")),
        (times(random, &[SECONDS.end / 2], SECONDS.end / 2, 1, "+0100"), None),
    ];
    for (table, zone) in tables {
        listed(OF_TIMES).for_each(|expression| table.check(expression, zone));
    }
}

#[test]
fn text_is_read_as_times_as_the_reference_reads_it() {
    let random = &mut SmallRng::seed_from_u64(6);
    let casts = [
        "trim(a)::TIMESTAMPTZ",
        "trim(a)::TIMESTAMP",
        "strptime(substr(a, 1, 16), '%Y-%m-%dT%H:%M')",
    ];
    for (suffix, zone) in [("", None), ("", Some("Asia/Kolkata")), ("+02:00", None), ("x", None)] {
        let table = Table { of: Type::Text, ..times(random, &[0], 40_000 * DAY, 4, suffix) };
        let check = if suffix.is_empty() { Table::check_without_reference } else { Table::check };
        casts.iter().for_each(|expression| check(&table, expression, zone));
    }
}

const OF_TEXTS: &str = "length(a); lower(a); upper(a); a || b; concat(a, '-', b); replace(a, 'ab', '/'); replace(a, '/', '')
    trim(a); ltrim(a); rtrim(a, 'ab'); substr(a, 2); substr(a, n, 3); substr(a, 70, n); substr(lower(a), -3)
    split_part(a, '/', 1); split_part(a, '/', 3); split_part(a, '/', -2); split_part(a, '/', 0); split_part(a, 'ab', 2)
    split_part(a, 'aa', -1); upper(split_part(a, ' ', 2)); contains(a, 'ab/'); contains(a, ''); starts_with(a, 'a')
    ends_with(a, 'b/'); a LIKE 'ab'; a LIKE '%'; a LIKE 'a%a'; a LIKE '%ab%/%'; a LIKE '_b%__%/_'; a LIKE '%é%'
    a LIKE '%a!%%' ESCAPE '!'; a ILIKE '%Ab%k%'; a = 'ab'; a != 'a'; a < b; a IN ('a', 'b', 'ab', '/', ' ', 'aa', 'é')
    coalesce(a, b, 'none'); CASE WHEN n > 5 THEN trim(a) WHEN n > 0 THEN lower(b) WHEN n > -5 THEN b ELSE '' END";

/// Their lengths are around those of one and two chunks too.
fn texts(random: &mut SmallRng, pieces: &[&str]) -> Table {
    Table::new(Type::Text, random, |random| {
        [(); 2].map(|()| {
            let length =
                [1, 1, 4, 12, 30, 62, 126].choose(random).unwrap() + random.random_range(0..4);
            (0..length).map(|_| *pieces.choose(random).unwrap()).collect()
        })
    })
}

#[test]
fn ascii_needs_no_reference() {
    let random = &mut SmallRng::seed_from_u64(7);
    let pieces =
        ["a", "a", "a", "b", "b", "/", "/", " ", "A", "B", "K", "Z", "z", "%", "@", "[", "`", "{"];
    for table in [texts(random, &pieces), texts(random, &["a", "b", "/"])] {
        listed(OF_TEXTS).for_each(|expression| table.check_without_reference(expression, None));
    }
}

#[test]
fn other_text_gets_the_results_of_the_reference() {
    let random = &mut SmallRng::seed_from_u64(8);
    let odd = [
        "a", "b", "/", " ", "é", "É", "\u{212a}", "\u{a0}", "\u{2003}", "\u{2028}", "東", "🙂",
        "\0", "\t",
    ];
    let rarely_odd = [["a", "b", "/"].repeat(30), vec!["é"]].concat();
    for table in [texts(random, &odd), texts(random, &rarely_odd)] {
        listed(OF_TEXTS).for_each(|expression| table.check(expression, None));
    }
}

#[test]
fn words_are_read_as_truths_as_the_reference_reads_them() {
    let random = &mut SmallRng::seed_from_u64(9);
    let mut words = |words: &[&str]| {
        Table::new(Type::Text, random, |random| {
            [(); 2].map(|()| words.choose(random).unwrap().to_string())
        })
    };
    words(&["true", "FALSE", "t", "F", "Yes", "no", "y", "N", "1", "0"])
        .check_without_reference("a::BOOLEAN", None);
    words(&["true", " no", "tru", "true\0", "falsely true", "\u{11}", "10"])
        .check("TRY_CAST(trim(a, 'x') AS BOOLEAN)", None);
}
