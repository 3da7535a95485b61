//! An input and a question for each kernel, for benchmarks.

use brc_common::grammar::{Grammar, presets};
use brc_common::plan::{Comparison, Function};
use brc_common::question::{Bucket, Filter, Key, Question, Selection};
use brc_common::scalar::Type;
use brc_common::{Column, Dialect, Escape, Layout, NumberFormat, Separator};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::cases::Case;
use super::flags::plan_of;

#[derive(Clone, Copy)]
pub struct Workload {
    pub name: &'static str,
    keys: usize,
    pub case: fn() -> Case,
    /// Of a key, a number with one decimal, and the row's own number.
    line: fn(&str, f64, usize) -> String,
}

impl Workload {
    /// Tables that fit in a core's first cache, in its second, and in neither.
    pub const PAIRS: [Self; 3] = [
        Self::pairs("pairs-400", 400),
        Self::pairs("pairs-10000", 10_000),
        Self::pairs("pairs-1000000", 1_000_000),
    ];

    const OTHERS: [Self; 12] = [
        Self::new("wide", || table(6, Dialect::default()), wide),
        Self::new(
            "quoted",
            || table(6, Dialect::default()),
            |key, value, _| format!(r#""{key}";{value};2026-03-02;"a;""b";/;200"#),
        ),
        Self::new(
            "escaped",
            || table(3, Dialect { escape: Some(Escape::Anywhere(b'\\')), ..Dialect::default() }),
            |key, value, _| format!(r"{key};{value};a\;b"),
        ),
        Self::new(
            "blanks",
            || {
                table(
                    2,
                    Dialect { separator: Separator::Whitespace, quote: None, ..Dialect::default() },
                )
            },
            |key, value, _| format!("{key:21}{value:6} GET /search"),
        ),
        Self::new("floats", pair, |key, value, _| format!("{key};{}", value / 7.0)),
        Self::new("exponents", pair, |key, value, _| format!("{key};{:.6e}", value.exp())),
        Self::new("money", money, |key, value, _| format!("{key};$1,2{:04.1}", value.abs())),
        Self::new("hours", by_hour, |_, value, row| {
            format!(
                "2026-03-02T{:02}:{:02}:{:02}Z;{value}",
                row / 3600 % 24,
                row / 60 % 60,
                row % 60
            )
        }),
        Self::new("filtered", filtered, wide),
        Self::new(
            "json",
            || log(Grammar::Json { is_array: false }, ["http.route", "ms"]),
            |key, value, row| format!(r#"{{"id":{row},"http":{{"route":"{key}"}},"ms":{value}}}"#),
        ),
        Self::new(
            "logfmt",
            || log(Grammar::Logfmt(None), ["route", "ms"]),
            |key, value, row| format!(r#"id={row} msg="a request" route={key} ms={value}"#),
        ),
        Self::new(
            "access",
            || {
                log(
                    Grammar::Lines(presets::access().concat().into_iter().rev().collect()),
                    ["path", "bytes"],
                )
            },
            |key, _, row| {
                format!(
                    r#"10.0.0.1 - - [02/Mar/2026:09:45:11 +0000] "GET /{key} HTTP/1.1" 200 {row}"#
                )
            },
        ),
    ];

    #[rustfmt::skip]
    const EXPRESSIONS: [Self; 12] = [
        Self::orders("arithmetic", || orders("SELECT item, sum(total * (1 - qty * 0.01)) GROUP BY 1")),
        Self::orders("histogram", || orders("SELECT (floor(total / 100) * 100)::INT, count(*) GROUP BY 1")),
        Self::orders("quotients", || orders("SELECT qty % 5, avg(total / qty), sum(round(total)) GROUP BY 1")),
        Self::orders("case", || orders("SELECT item, avg(CASE WHEN qty >= 10 THEN total ELSE 0 END) GROUP BY 1")),
        Self::orders("times", || orders("SELECT item, max(made) GROUP BY 1")),
        Self::orders("buckets", || orders("SELECT time_bucket(INTERVAL 5 MINUTE, made), count(*) GROUP BY 1")),
        Self::orders("zoned", || orders_in(Some("Europe/Berlin"), "SELECT made::DATE, hour(made), count(*) GROUP BY ALL")),
        Self::orders("labels", || orders("SELECT strftime(made, '%b %Y'), dayname(made), count(*) GROUP BY ALL")),
        Self::orders("like", || orders("SELECT count(*) WHERE path LIKE '%ab%/2%' OR item ILIKE 'X%'")),
        Self::orders("slices", || orders("SELECT upper(split_part(path, '/', 3)), avg(length(path)) GROUP BY 1")),
        Self::orders("casts", || orders("SELECT substr(item, 1, 2), sum(split_part(path, '/', -1)::INT) GROUP BY 1")),
        Self::orders("regexp", || orders("SELECT regexp_extract(item, '^(.)a', 1), count(*) GROUP BY 1")),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::PAIRS.into_iter().chain(Self::OTHERS).chain(Self::EXPRESSIONS)
    }

    /// Its rows have the columns that [`orders`] names.
    const fn orders(name: &'static str, case: fn() -> Case) -> Self {
        Self::new(name, case, |key, value, row| {
            let (hour, minute, second) = (row / 3600 % 24, row / 60 % 60, row % 60);
            let (quantity, total) = (1 + key.len() * row % 19, 1000.25 + 10.0 * value);
            format!(
                "2026-03-02 {hour:02}:{minute:02}:{second:02};{key};{quantity};{total:.2};/shop/{key}/{row}"
            )
        })
    }

    const fn new(
        name: &'static str,
        case: fn() -> Case,
        line: fn(&str, f64, usize) -> String,
    ) -> Self {
        Self { name, keys: 400, case, line }
    }

    const fn pairs(name: &'static str, keys: usize) -> Self {
        Self { keys, ..Self::new(name, pair, |key, value, _| format!("{key};{value:.1}")) }
    }

    /// Its keys have 3 to 20 letters.
    pub fn text(self, rows: usize) -> Vec<u8> {
        let mut random = SmallRng::seed_from_u64(1);
        let line = |row| {
            let mut letters = SmallRng::seed_from_u64(random.random_range(0..self.keys as u64));
            let key: String = (0..letters.random_range(3..=20))
                .map(|_| letters.random_range('a'..='z'))
                .collect();
            (self.line)(&key, f64::from(random.random_range(-999..=999)) / 10.0, row) + "\n"
        };
        (0..rows).map(line).collect::<String>().into()
    }
}

fn wide(key: &str, value: f64, _: usize) -> String {
    format!("{key};{value};2026-03-02;GET;/search;200")
}

/// The first two of so many columns.
fn table(columns: usize, dialect: Dialect) -> Case {
    Case::pair(Layout { columns, ..Layout::pair(dialect) }, &Function::USUAL)
}

fn pair() -> Case {
    table(2, Dialect::default())
}

fn money() -> Case {
    let numbers =
        NumberFormat { thousands: ",".into(), strip: vec!["$".into()], ..NumberFormat::default() };
    table(2, Dialect { numbers, ..Dialect::default() })
}

fn log(grammar: Grammar, [key, value]: [&str; 2]) -> Case {
    let places =
        vec![Column { index: 0, name: key.into() }, Column { index: 1, name: value.into() }];
    Case::pair(Layout { grammar, columns: 2, places, ..Layout::default() }, &Function::USUAL)
}

fn orders(statement: &str) -> Case {
    orders_in(None, statement)
}

fn orders_in(zone: Option<&str>, statement: &str) -> Case {
    use Type::{Number, Text, Timestamp};
    let columns =
        [("made", Timestamp), ("item", Text), ("qty", Number), ("total", Number), ("path", Text)];
    Case::of_statement(statement, &columns, zone)
}

fn by_hour() -> Case {
    selected(2, Bucket::parse("hour"), Vec::new())
}

fn filtered() -> Case {
    let column = Column { index: 3, name: "method".into() };
    let filter =
        Filter { column, comparison: Comparison::Equal, operand: "GET".into(), is_quoted: false };
    selected(6, None, vec![filter])
}

fn selected(columns: usize, bucket: Option<Bucket>, filters: Vec<Filter>) -> Case {
    let Layout { dialect, places, .. } = Layout::pair(Dialect::default());
    let selection = Selection {
        keys: vec![Key { column: places[0].clone(), bucket }],
        values: vec![places[1].clone()],
        filters,
        ..Selection::default()
    };
    let question = Question { functions: Function::USUAL.into(), ..Question::default() };
    let plan = plan_of(&question, &selection);
    let places = selection.columns().cloned().collect();
    Case::new(plan.into(), Layout { dialect, columns, places, ..Layout::default() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::harness::scan;
    use crate::simd::Kernel;

    #[test]
    fn each_workload_is_read_whole_by_the_kernels() {
        for workload in Workload::all() {
            let (_, tally) =
                scan(&(workload.case)(), Kernel::fastest(), &workload.text(1000), usize::MAX);
            assert_eq!(tally.good_rows(), 1000, "{}", workload.name);
            assert!(tally.reference_rows < 10, "{}", workload.name);
            // A pattern is tried once on each distinct key.
            let most = if workload.name == "regexp" { workload.keys as u64 } else { 0 };
            assert!(tally.slow_function_rows <= most, "{}", workload.name);
        }
    }
}
