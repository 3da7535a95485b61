//! One table, saved in random ways, is read right or refused.

use std::collections::BTreeMap;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::support::Folder;

const KEYS: [&str; 5] = ["Oslo", "São Paulo", "Paris, Texas", "the \"Big\" one", "a;b|c"];
const CASES: u64 = 250;

fn pick<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

/// The first choice half of the time.
fn mostly<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    if random.random() { choices[0] } else { pick(random, choices) }
}

#[derive(Debug)]
struct Style {
    separator: &'static str,
    padding: &'static str,
    /// Within quotes.
    quote: &'static str,
    quotes_all: bool,
    line_end: &'static str,
    has_trailing_separator: bool,
    /// The decimal mark, and that of thousands.
    marks: (&'static str, &'static str),
    /// Each of these two stands around `{}`.
    negative: &'static str,
    unit: &'static str,
    top: &'static str,
    under_header: Option<[&'static str; 3]>,
    repeats_header: bool,
    has_comment: bool,
    end: &'static str,
}

impl Style {
    fn random(random: &mut SmallRng) -> Self {
        let separator = pick(random, &[",", ";", "\t", "|", " "]);
        Self {
            separator,
            padding: if separator == " " { "" } else { mostly(random, &["", " "]) },
            quote: mostly(random, &["\"\"", "\\\""]),
            quotes_all: random.random_ratio(1, 4),
            line_end: mostly(random, &["\n", "\r\n", "\r\r\n", "\r"]),
            has_trailing_separator: random.random_ratio(1, 6),
            marks: mostly(
                random,
                &[(".", ""), (",", ""), (".", ","), (",", "."), (".", "'"), (",", "\u{a0}")],
            ),
            negative: mostly(random, &["-{}", "\u{2212}{}", "({})", "{}-"]),
            unit: mostly(random, &["{}", "${}", "{} €", "{}%"]),
            top: mostly(random, &["", "\u{feff}", "Sales\n\n", "# exported\n"]),
            under_header: mostly(
                random,
                &[None, Some(["", "[EUR]", ""]), Some(["---", "---", "---"])],
            ),
            repeats_header: random.random_ratio(1, 5),
            has_comment: random.random_ratio(1, 5),
            end: mostly(random, &["", "\x1a", "\nPrinted\n", "\0\0"]),
        }
    }

    fn number(&self, cents: i64) -> String {
        let digits = (cents.abs() / 100).to_string();
        let groups: Vec<_> =
            digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
        let plain =
            format!("{}{}{:02}", groups.join(self.marks.1), self.marks.0, cents.abs() % 100);
        if cents < 0 { self.negative } else { "{}" }.replace("{}", &self.unit.replace("{}", &plain))
    }

    fn line(&self, cells: [&str; 3]) -> String {
        let field = |cell: &str| match self.quotes_all
            || cell.contains(self.separator)
            || cell.contains('"')
        {
            true => format!("\"{}\"", cell.replace('"', self.quote)),
            false => cell.into(),
        };
        cells.map(field).join(&format!("{}{}", self.separator, self.padding)) + "\n"
    }

    fn write(&self, rows: &[(&str, i64)]) -> String {
        let header = self.line(["k", "v", "note"])
            + &self.under_header.map(|cells| self.line(cells)).unwrap_or_default();
        let mut text = self.top.to_owned() + &header;
        for (index, (key, cents)) in rows.iter().enumerate() {
            text += if self.repeats_header && index == 3 { &header } else { "" };
            text += if self.has_comment && index == 2 { "#checked\n" } else { "" };
            let line = self.line([key, &self.number(*cents), "ok"]);
            text += &if self.has_trailing_separator {
                line.replace('\n', &format!("{}\n", self.separator))
            } else {
                line
            };
        }
        (text + self.end).replace('\n', self.line_end)
    }
}

#[test]
fn a_table_in_any_dialect_is_read_right_or_refused() {
    let (folder, mut refused) = (Folder::new(), Vec::new());
    for seed in 0..CASES {
        let random = &mut SmallRng::seed_from_u64(seed);
        let (style, most) = (Style::random(random), pick(random, &[900, 900_000, 900_000_000]));
        let rows: Vec<_> = (0..random.random_range(1..40))
            .map(|_| (pick(random, &KEYS), random.random_range(-most..most)))
            .collect();
        folder.write("in.txt", style.write(&rows));
        let size = pick(random, &["40", "1MiB"]);
        let done = folder.coord(&[
            "run",
            "-gk",
            "-fv",
            "-acount,sum",
            "--round=2",
            "--range-size",
            size,
            "in.txt",
        ]);
        if done.code != Some(0) {
            done.fails(done.code.unwrap().clamp(1, 2), &["in.txt:"]);
            refused.push((seed, done.stderr));
            continue;
        }
        let mut want = BTreeMap::<String, (i64, i64)>::new();
        for (key, cents) in rows {
            let (count, sum) = want.entry(key.into()).or_default();
            (*count, *sum) = (*count + 1, *sum + cents);
        }
        let group = |row: csv::Result<csv::StringRecord>| {
            let row = row.unwrap();
            (row[0].to_owned(), (row[1].parse().unwrap(), row[2].replace('.', "").parse().unwrap()))
        };
        let got: BTreeMap<_, _> =
            csv::Reader::from_reader(done.stdout.as_bytes()).records().map(group).collect();
        assert_eq!(got, want, "seed {seed}: {style:?}");
    }
    // Refusing them all would be no use.
    assert!(refused.len() as u64 <= CASES / 50, "{refused:#?}");
}
