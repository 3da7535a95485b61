//! Random tables in random dialects, against the `csv` crate and `bigdecimal`.

use std::collections::BTreeMap;
use std::num::NonZero;

use bigdecimal::{BigDecimal, RoundingMode};
use csv::{QuoteStyle, ReaderBuilder, Terminator, WriterBuilder};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::words;
use crate::support::Folder;

const CASES: u64 = 60;
const PIECES: [&str; 13] = [
    "a",
    "b",
    "é",
    "7",
    ",",
    ";",
    "\t",
    "|",
    "\"",
    "\n",
    "\r\n",
    " ",
    "a_long_stretch_of_plain_text",
];
#[cfg(target_arch = "x86_64")]
fn kernels() -> Vec<&'static str> {
    let avx2 = is_x86_feature_detected!("avx2").then_some("avx2");
    ["scalar", "auto"].into_iter().chain(avx2).collect()
}
#[cfg(not(target_arch = "x86_64"))]
fn kernels() -> Vec<&'static str> {
    vec!["scalar", "auto"]
}

struct Dice(SmallRng);

impl Dice {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.0.random_range(0..choices.len())]
    }

    fn text(&mut self, most_pieces: usize) -> String {
        (0..self.0.random_range(0..=most_pieces)).map(|_| self.pick(&PIECES)).collect()
    }

    fn number(&mut self) -> String {
        let (small, large) = (self.0.random_range(-999..999), self.0.random::<i64>());
        match self.0.random_range(0..12) {
            0 => self.pick(&["", "NA"]).into(),
            1 => large.to_string(),
            2 => format!("{small}.{}", large.unsigned_abs()),
            3 => format!("{small}e{}", large % 30),
            4..8 => small.to_string(),
            _ => format!("{small}.{}", large.unsigned_abs() % 1000),
        }
    }

    /// A table with the columns `k`, `j` and `v` among others, and its separator.
    fn table(&mut self, has_decimal_comma: bool) -> (Vec<u8>, u8) {
        let mut header = vec!["k", "j", "v", "x", "y"];
        header.truncate(self.0.random_range(3..=5));
        header.rotate_left(self.0.random_range(0..3));
        let separator = self.pick(b",;\t|");
        let line_end =
            self.pick(&[Terminator::CRLF, Terminator::Any(b'\n'), Terminator::Any(b'\r')]);
        let mut writer = WriterBuilder::new()
            .delimiter(separator)
            .terminator(line_end)
            .quote_style(self.pick(&[QuoteStyle::Necessary, QuoteStyle::Always]))
            .from_writer(Vec::new());
        writer.write_record(&header).unwrap();
        for _ in 0..self.0.random_range(1..200) {
            let cell = |&name: &&str| match name {
                "k" => format!("k{}", self.text(2)),
                "j" => self.pick(&["", "p", "q\"", "\nr"]).into(),
                "v" => self.number().replace('.', if has_decimal_comma { "," } else { "." }),
                _ => self.text(12),
            };
            writer.write_record(header.iter().map(cell).collect::<Vec<_>>()).unwrap();
        }
        (writer.into_inner().unwrap(), separator)
    }
}

/// The rows of `-g k,j -f v -a missing,count,sum,min,max,mean`.
fn expected(table: &[u8], separator: u8) -> Vec<Vec<String>> {
    let mut groups = BTreeMap::<[String; 2], Vec<Option<BigDecimal>>>::new();
    for row in ReaderBuilder::new().delimiter(separator).from_reader(table).deserialize() {
        let row: BTreeMap<String, String> = row.unwrap();
        let key = ["k", "j"].map(|name| row[name].trim_matches([' ', '\t']).into());
        groups.entry(key).or_default().push(row["v"].replace(',', ".").parse().ok());
    }
    let row = |(key, cells): ([String; 2], Vec<Option<BigDecimal>>)| {
        let values = || cells.iter().flatten();
        let count = values().count();
        let sum = (count > 0).then(|| values().sum::<BigDecimal>());
        let mean = sum.as_ref().map(|sum| {
            let mean = sum / BigDecimal::from(count as u64);
            mean.with_precision_round(NonZero::new(15).unwrap(), RoundingMode::HalfUp)
        });
        let numbers = [sum, values().min().cloned(), values().max().cloned(), mean].map(|number| {
            number.map(|number| number.normalized().to_plain_string()).unwrap_or_default()
        });
        let counts = [cells.len() - count, count].map(|count| count.to_string());
        key.into_iter().chain(counts).chain(numbers).collect()
    };
    groups.into_iter().map(row).collect()
}

#[test]
fn any_dialect_cut_anywhere_agrees_with_other_libraries() {
    let folder = Folder::new();
    for seed in 0..CASES {
        let mut dice = Dice(SmallRng::seed_from_u64(seed));
        let has_decimal_comma = dice.pick(&[false, false, true]);
        let (table, separator) = dice.table(has_decimal_comma);
        folder.write("in.csv", &table);
        let args = format!(
            "run -g k,j -f v -a missing,count,sum,min,max,mean --local {} -j {} --range-size {} --kernel {} --io {} {} --quote \" in.csv",
            dice.pick(&[1, 2, 3]),
            dice.pick(&[1, 2, 5]),
            dice.pick(&[37, 64, 333, 4096, 1 << 20]),
            dice.pick(&kernels()),
            dice.pick(&["mmap", "read"]),
            if has_decimal_comma { "--decimal-comma" } else { "--decimal-point" },
        );
        let done = folder.coord(&words(&args));
        assert_eq!(done.code, Some(0), "seed {seed}: {args}: {}", done.stderr);
        let mut reader = csv::Reader::from_reader(done.stdout.as_bytes());
        let got: Vec<Vec<String>> = reader.deserialize().map(Result::unwrap).collect();
        assert_eq!(got, expected(&table, separator), "seed {seed}: {args}");
    }
}
