//! Random plans, layouts and inputs that suit each other.

use std::sync::Arc;

use brc_common::plan::{Comparison, Expr, Function, Operator, Plan, Precision};
use brc_common::question::{Bucket, Filter, Key, Question, Selection};
use brc_common::scalar::Type;
use brc_common::text::encoding::TextEncoding;
use brc_common::text::spelling::Spelling;
use brc_common::{Column, Dialect, Escape, Layout, NumberFormat, OnError, Separator};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::cells::{self, pick};
use super::flags::plan_of;
use super::statements;

/// Pieces that readers are likely to get wrong.
const DAMAGE: [&str; 45] = [
    "\\",
    "\\\"",
    "; \"",
    "\" ",
    "\r\r\n",
    "(",
    ")",
    "\u{2212}",
    "\u{a0}",
    "",
    ";",
    "\n",
    "\r",
    "\r\n",
    "\"",
    "\"\"",
    "\n\"",
    ";\"",
    "\";",
    "\"\n",
    "\n#",
    "-",
    "+",
    ".",
    ",",
    "0",
    "9",
    "/",
    ":",
    " ",
    "\t",
    "\0",
    "e5",
    "e",
    "NA",
    "$",
    "\n;\n",
    " \r\n",
    "\n\"a;\n1.0\nb\";",
    "12345678",
    "\n#\"a\"\n",
    "\n#;\"a\n",
    "99999999999999999999",
    "é",
    "\u{301}",
];

#[derive(Clone, Debug)]
pub struct Case {
    pub plan: Arc<Plan>,
    pub layout: Arc<Layout>,
    pub on_error: OnError,
    /// Writes the cells of columns of times.
    time_writer: &'static str,
}

impl Case {
    /// Statistics of the second column, by the first.
    pub fn pair(layout: Layout, functions: &[Function]) -> Self {
        let key = Key { column: layout.places[0].clone(), bucket: None };
        let selection = Selection {
            keys: vec![key],
            values: vec![layout.places[1].clone()],
            ..Selection::default()
        };
        let plan =
            plan_of(&Question { functions: functions.into(), ..Question::default() }, &selection);
        Self::new(plan.into(), layout)
    }

    /// Over a table with these columns and their types, with `;` between them.
    pub fn of_statement(text: &str, columns: &[(&str, Type)], zone: Option<&str>) -> Self {
        let (plan, layout) = statements::bound(text, columns, zone);
        Self::new(plan.into(), layout)
    }

    pub fn new(plan: Arc<Plan>, layout: Layout) -> Self {
        Self {
            plan,
            layout: layout.into(),
            on_error: OnError::Skip { report: u64::MAX },
            time_writer: "",
        }
    }

    pub fn random(seed: u64) -> Self {
        let random = &mut SmallRng::seed_from_u64(seed);
        let (dialect, (time_format, time_writer)) = (dialect(random), cells::time_format(random));
        let on_error = pick(
            random,
            &[
                OnError::Stop,
                OnError::Skip { report: 2 },
                OnError::Skip { report: u64::MAX },
                OnError::Skip { report: u64::MAX },
            ],
        );
        if random.random_ratio(1, 4) {
            return Self {
                on_error,
                ..Self::pair(loosened(random, Layout::pair(dialect)), &Function::USUAL)
            };
        }
        let width = pick(random, &[1, 2, 3, 4, 4, 7, 70]);
        let selection = selection(random, width);
        let functions = [
            "count,missing,sum,min,mean,max",
            "var,stddev",
            "median,p0,p99.9",
            "first",
            "last",
            "distinct,rows",
        ];
        let mut lists: Vec<&str> = functions.into_iter().filter(|_| random.random()).collect();
        lists.extend(lists.is_empty().then_some("rows"));
        let functions = lists.into_iter().flat_map(|list| list.split(','));
        let question = Question {
            functions: functions.map(|name| name.parse().unwrap()).collect(),
            precision: pick(random, &[Precision::Exact, Precision::Exact, Precision::ThreeDigits]),
            time_format: Some(time_format),
            spelling: Spelling {
                is_exact: random.random_ratio(1, 4),
                ignores_case: random.random_ratio(1, 4),
            },
            zone: pick(random, &["", "", "Europe/Berlin", "Australia/Lord_Howe"]).parse().ok(),
            ..Question::default()
        };
        let mut plan = plan_of(&question, &selection);
        let (mut places, mut width) = (selection.columns().cloned().collect(), width);
        if seed % 4 == 1 {
            plan = statements::plan(random, &plan, question.time_format.clone().unwrap());
            width = statements::COLUMNS;
            places = (0..width).map(|index| Column { index, name: "c".into() }).collect();
        } else if dialect.separator == Separator::Whitespace {
            width = selection.width();
        }
        let (cyrillic, escaped) =
            (TextEncoding::Given(encoding_rs::WINDOWS_1251), TextEncoding::Escaped);
        let encoding = pick(random, &[TextEncoding::Utf8, cyrillic, escaped, escaped]);
        let layout = loosened(
            random,
            Layout { encoding, dialect, columns: width, places, ..Layout::default() },
        );
        assert_eq!((plan.check(), layout.check()), (Ok(()), Ok(())));
        Self { plan: plan.into(), layout: layout.into(), on_error, time_writer }
    }

    /// Rows that suit the case, with up to `damages` pieces replaced.
    pub fn input(&self, seed: u64, damages: usize) -> Vec<u8> {
        let (random, Layout { dialect, columns, .. }) =
            (&mut SmallRng::seed_from_u64(seed), &*self.layout);
        let keys: Vec<Vec<u8>> = (0..pick(random, &[1, 7, 40])).map(|_| key(random)).collect();
        let (style, longest) = (
            pick(random, &[0xc0, 0xff]) & random.random::<u8>(),
            pick(random, &[2, 4, 5, 8, 15, 18, 19, 20, 38, 39]),
        );
        let (has_crlf, quote_every) = (
            random.random() && dialect.line_end == b'\n',
            pick(random, &[1, 30, 100_000, 100_000]),
        );
        let (kinds, missing_every) = (
            (0..*columns).map(|field| self.reader_of(field)).collect::<Vec<_>>(),
            pick(random, &[9, 100_000]),
        );
        let mut data = Vec::new();
        for _ in 0..random.random_range(0..2400 / columns.max(&3)) {
            if let Some(heading) =
                self.layout.headings.first().filter(|_| random.random_ratio(1, 50))
            {
                data.extend(
                    [pick(random, &["", "\u{feff}"]).as_bytes(), heading, &[dialect.line_end]]
                        .concat(),
                );
            }
            let width = if self.layout.is_ragged && random.random() {
                random.random_range(1..=*columns)
            } else {
                *columns
            };
            for (field, kind) in kinds.iter().enumerate().take(width) {
                let cell = match kind {
                    _ if random.random_ratio(1, missing_every) => {
                        pick(random, &["", "NA", " nan", "1"]).into()
                    }
                    Some(Expr::Number(place)) => {
                        cells::number(random, self.layout.numbers_in(*place), style, longest)
                    }
                    Some(Expr::Time(..)) => cells::time(random, self.time_writer),
                    _ => pick(random, &keys),
                };
                let is_quoted = random.random_ratio(1, quote_every);
                write_cell(&mut data, dialect, field, &cell, is_quoted, random);
            }
            for field in width..width + random.random_range(0..=self.layout.spare_fields) {
                write_cell(
                    &mut data,
                    dialect,
                    field,
                    pick(random, &[b"", &b" "[..]]),
                    false,
                    random,
                );
            }
            let returns = if has_crlf { 1 + usize::from(dialect.has_doubled_returns) } else { 0 };
            data.extend(std::iter::repeat_n(b'\r', returns).chain([dialect.line_end]));
        }
        for _ in 0..random.random_range(0..=damages) {
            let (at, any) = (random.random_range(0..=data.len()), [random.random()]);
            let inserted =
                if random.random_ratio(1, 5) { &any } else { pick(random, &DAMAGE).as_bytes() };
            data.splice(
                at..data.len().min(at + random.random_range(0..3)),
                inserted.iter().copied(),
            );
        }
        data
    }

    /// What reads a field as a number or a time, if anything does.
    fn reader_of(&self, field: usize) -> Option<&Expr> {
        fn leaves(expr: &Expr) -> Vec<&Expr> {
            match expr {
                Expr::Op(Operator::Attempt, parts) if parts[0].column() > Some(2) => Vec::new(),
                Expr::Op(_, parts) => parts.iter().flat_map(leaves).collect(),
                leaf => vec![leaf],
            }
        }
        let Plan { filter, keys, arguments, .. } = &*self.plan;
        let is_typed = |leaf: &&Expr| matches!(leaf, Expr::Number(column) | Expr::Time(column, _) if self.layout.places[*column].index == field);
        arguments.iter().chain(keys).chain(filter).flat_map(leaves).find(is_typed)
    }
}

fn dialect(random: &mut SmallRng) -> Dialect {
    let separator = pick(
        random,
        &[
            Separator::Byte(b';'),
            Separator::Byte(b';'),
            Separator::Byte(b','),
            Separator::Whitespace,
        ],
    );
    let is_delimited = separator != Separator::Whitespace;
    let decimal_comma = random.random_ratio(1, 5);
    let thousands = pick(random, &["", "", "", if decimal_comma { "." } else { "," }, "\u{202f}"]);
    let marks = |list: &[&str]| list.iter().map(|mark| mark.as_bytes().to_vec()).collect();
    let (strip, missing) = (
        marks(pick(random, &[&[][..], &[], &["$", "€"]])),
        marks(pick(random, &[&[][..], &[], &[], &["1", "x"]])),
    );
    Dialect {
        separator,
        line_end: if random.random_ratio(1, 8) { b'\r' } else { b'\n' },
        quote: (is_delimited && random.random_ratio(4, 5)).then_some(b'"'),
        comment: random.random_ratio(1, 3).then_some(b'#'),
        separator_tail: if is_delimited {
            pick(random, &["", "", "", "", ";", ":;", " "]).into()
        } else {
            Vec::new()
        },
        has_doubled_returns: random.random_ratio(1, 8),
        skips_blanks: random.random_ratio(1, 4),
        escape: (is_delimited && random.random_ratio(1, 4))
            .then(|| pick(random, &[Escape::InQuotes, Escape::Anywhere(b'\\')])),
        numbers: NumberFormat {
            is_strict: false,
            decimal_comma,
            thousands: thousands.into(),
            other_thousands: if thousands == "\u{202f}" { "\u{a0}".into() } else { Vec::new() },
            has_lakhs: random.random_ratio(1, 4),
            is_accounting: random.random_ratio(1, 4),
            strip,
            missing,
            ..NumberFormat::default()
        },
        max_record_size: if random.random_ratio(1, 8) { 200 } else { 1 << 20 },
    }
}

/// Allows what is not a plain row, now and then.
fn loosened(random: &mut SmallRng, mut layout: Layout) -> Layout {
    layout.is_ragged = random.random_ratio(1, 8);
    layout.spare_fields = pick(random, &[0, 0, 0, 0, 0, 0, 1, 2]);
    layout.passes_comments = random.random();
    if random.random_ratio(1, 3) {
        let (mut heading, name) = (Vec::new(), pick(random, &["name", "2019"]));
        (0..layout.columns).for_each(|field| {
            write_cell(&mut heading, &layout.dialect, field, name.as_bytes(), false, random)
        });
        layout.headings.push(heading);
    }
    if random.random_ratio(1, 4)
        && let Some(last) = layout.places.len().checked_sub(1)
    {
        let mut numbers = layout.dialect.numbers.clone();
        numbers.strip.push("£".into());
        layout.formats.push((last, numbers));
    }
    layout
}

fn selection(random: &mut SmallRng, width: usize) -> Selection {
    use Comparison::*;
    let column = |random: &mut SmallRng| Column {
        index: random.random_range(0..width),
        name: format!("c{}", random.random::<u64>()),
    };
    let key = |random: &mut SmallRng| Key {
        column: column(random),
        bucket: random.random_ratio(1, 3).then(|| {
            Bucket::parse(pick(
                random,
                &["year", "month", "day", "hour", "minute", "week", "15m", "2.5"],
            ))
            .unwrap()
        }),
    };
    let filter = |random: &mut SmallRng| Filter {
        column: column(random),
        comparison: pick(
            random,
            &[Equal, NotEqual, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual],
        ),
        operand: pick(
            random,
            &[
                "9",
                "-0.25",
                "99.9",
                "1e-30",
                "9999999999999999999",
                "1e60",
                "2024-02-28T00:00:30.5",
                "2024-02-29",
                "XXa",
                "xa",
                "é",
                &"x".repeat(70),
            ],
        )
        .into(),
        is_quoted: false,
    };
    Selection {
        keys: (0..pick(random, &[0, 1, 1, 1, 2, 3])).map(|_| key(random)).collect(),
        values: (0..pick(random, &[0, 1, 1, 2])).map(|_| column(random)).collect(),
        filters: (0..pick(random, &[0, 0, 1, 2])).map(|_| filter(random)).collect(),
        wanted: Vec::new(),
    }
}

/// Keys differ in one place, which may be anywhere.
fn key(random: &mut SmallRng) -> Vec<u8> {
    let lengths = pick(random, &[0..9, 0..9, 0..9, 13..19, 28..36, 60..68, 19..300]);
    let mut key = "x".repeat(random.random_range(lengths));
    key.insert_str(
        random.random_range(0..=key.len()),
        pick(random, &["", "a", "a", "b", "A", "é", "e\u{301}", "\"", " "]),
    );
    key.into()
}

fn write_cell(
    data: &mut Vec<u8>,
    dialect: &Dialect,
    field: usize,
    cell: &[u8],
    is_quoted: bool,
    random: &mut SmallRng,
) {
    let Separator::Byte(separator) = dialect.separator else {
        data.extend(pick(random, &[if field == 0 { "" } else { " " }, "\t", "  "]).bytes());
        return data
            .extend(cell.trim_ascii().iter().map(|&byte| if byte == b' ' { b'T' } else { byte }));
    };
    if field > 0 {
        data.extend([&[separator], &dialect.separator_tail[..]].concat());
    }
    let needs_quotes =
        |quote: &u8| is_quoted || cell.contains(&separator) || cell.first() == Some(quote);
    let quote = dialect.quote.filter(needs_quotes);
    let padding = quote.filter(|_| random.random_ratio(1, 20)).map(|_| b' ');
    let escape = dialect
        .escape
        .filter(|escape| quote.is_some() || *escape != Escape::InQuotes)
        .map(Escape::byte);
    data.extend(padding.into_iter().chain(quote));
    for &byte in cell {
        let is_special = Some(byte) == quote || (quote.is_none() && byte == separator);
        data.extend(escape.or(quote).filter(|_| is_special).into_iter().chain([byte]));
    }
    data.extend(quote.into_iter().chain(padding));
}
