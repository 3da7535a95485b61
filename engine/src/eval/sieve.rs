//! A quick filter that keeps plain words from the slow reference parsers, where a column is only
//! tried as numbers or times.
//!
//! A kernel leaves each cell that it cannot read to the reference, which takes hundreds of instructions to find that
//! `N14228` is no number. That is rare where a bad cell is a fault, but `describe` tries every column as both. So a
//! sieve rules most words out by a few masks of their first bytes. It never rules out a cell that the reference reads.

use brc_common::NumberFormat;
use brc_common::time::TimeFormat;

use super::context::Context;
use super::node::{Node, Nodes};
use crate::batch::{Batch, Cells, Numbers, RowSet, Vector};
use crate::simd::{ByteSet, CHUNK, NEAR, Routine, Simd};

const DIGITS: ByteSet = ByteSet::of(b"0123456789");
/// The sieve is set aside once it rules out less than one row in so many.
const WORTHWHILE: usize = 16;

/// A column's reader, which is not shown the cells that a sieve rules out. Those get no value, and no fault.
pub struct Sieved<N> {
    reader: N,
    column: usize,
    /// The format of the times, or `None` if the column is read as numbers.
    times: Option<TimeFormat>,
    /// Present only while the column has many words, so that other columns pay nothing.
    sieve: Option<Sieve>,
    /// No row of the last batch passed.
    is_empty: bool,
    no_values: Box<Numbers>,
}

impl<N> Sieved<N> {
    pub fn new(reader: N, column: usize, times: Option<TimeFormat>) -> Self {
        Self { reader, column, times, sieve: None, is_empty: false, no_values: Box::default() }
    }
}

impl<N: Node> Node for Sieved<N> {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let (cells, kernel) = (context.batch.column(self.column), context.parser.kernel);
        let passed = self.sieve.and_then(|sieve| kernel.run(Sift { sieve, cells, rows }));
        let (passed, known) = (passed.unwrap_or(rows), context.findings.faults.len());
        self.is_empty = passed.is_empty();
        if !self.is_empty {
            self.reader.run(context, earlier, passed);
        }
        let words = rows.without(passed).size() + context.findings.faults.len() - known;
        if words * WORTHWHILE < rows.size() {
            self.sieve = None;
        } else if self.sieve.is_none() {
            self.sieve = match &self.times {
                Some(format) => Sieve::of_times(format),
                None => Some(Sieve::of_numbers(context.numbers_in(self.column))),
            };
        }
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        if self.is_empty { Vector::Numbers(&self.no_values) } else { self.reader.vector(batch) }
    }
}

#[derive(Clone, Copy)]
enum Sieve {
    Numbers {
        /// The bytes that no number has.
        foreign: ByteSet,
        /// The decimal mark, if a number can have it only once and has no dash between digits. `None` if the format's
        /// other marks or units allow either.
        lone_mark: Option<u8>,
    },
    /// In ISO 8601, or in one of the usual shapes.
    Times,
}

impl Sieve {
    fn of_numbers(format: &NumberFormat) -> Self {
        let marks =
            [&format.strip.concat()[..], &format.thousands, &format.other_thousands].concat();
        let mark = format.decimal_mark();
        let units = if format.reads_durations { "hmnsu\u{b5}\u{3bc}" } else { "" };
        let allowed =
            DIGITS.with(b" \t\r\n+-()eE").with(&[mark]).with(&marks).with(units.as_bytes());
        let confuses = |&byte: &u8| byte == mark || byte == b'-' || byte.is_ascii_digit();
        Self::Numbers {
            foreign: allowed.complement(),
            lone_mark: (units.is_empty() && !marks.iter().any(confuses)).then_some(mark),
        }
    }

    fn of_times(format: &TimeFormat) -> Option<Self> {
        match format {
            TimeFormat::Iso | TimeFormat::Usual(_) => Some(Self::Times),
            TimeFormat::EpochSeconds
            | TimeFormat::EpochMilliseconds
            | TimeFormat::Epoch
            | TimeFormat::Pattern(_) => None,
        }
    }
}

/// Returns the rows that pass.
struct Sift<'a> {
    sieve: Sieve,
    cells: Cells<'a>,
    rows: RowSet,
}

impl Routine for Sift<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { sieve, cells, rows } = self;
        match sieve {
            Sieve::Numbers { foreign, lone_mark } => rows.filter(
                #[inline(always)]
                |row| Head::of(cells, row).may_be_number(simd, &foreign, lone_mark),
            ),
            Sieve::Times => rows.filter(
                #[inline(always)]
                |row| Head::of(cells, row).may_be_time(simd),
            ),
        }
    }
}

/// The first bytes of a cell.
struct Head<'a> {
    bytes: &'a [u8; CHUNK],
    /// A bit for each of those that are looked at.
    within: u32,
    /// Whether the cell is longer than the bytes that are looked at.
    goes_on: bool,
}

impl<'a> Head<'a> {
    #[inline(always)]
    fn of(cells: Cells<'a>, row: usize) -> Self {
        let length = cells.length(row);
        let within = !u32::MAX.unbounded_shl(length as u32);
        Self { bytes: cells.head(row), within, goes_on: length > NEAR }
    }

    #[inline(always)]
    fn positions<S: Simd>(&self, simd: S, byte: u8) -> u32 {
        simd.matches(self.bytes, byte) as u32 & self.within
    }

    #[inline(always)]
    fn may_be_number<S: Simd>(&self, simd: S, foreign: &ByteSet, lone_mark: Option<u8>) -> bool {
        if simd.near_members(self.bytes, foreign) & self.within != 0 {
            return false;
        }
        let digits = simd.near_members(self.bytes, &DIGITS) & self.within;
        if let Some(mark) = lone_mark {
            // As in `2026-03-02` and `192.0.2.1`.
            let has_inner_dash = self.positions(simd, b'-') & digits << 1 & digits >> 1 != 0;
            if has_inner_dash || self.positions(simd, mark).count_ones() > 1 {
                return false;
            }
        }
        digits != 0 || self.goes_on
    }

    #[inline(always)]
    fn may_be_time<S: Simd>(&self, simd: S) -> bool {
        let first = self.bytes[0];
        // Only the name of a month or a weekday comes first, as in `Mar 2, 2026`.
        let letters =
            self.bytes.iter().take(10).take_while(|byte| byte.is_ascii_alphabetic()).count();
        if letters > 0
            && !((3..10).contains(&letters) && matches!(self.bytes[letters], b',' | b' ' | b'.'))
        {
            return false;
        }
        let digits = simd.near_members(self.bytes, &DIGITS) & self.within;
        // The shortest date is such as `1.2.3`.
        if digits.count_ones() < 3 && !self.goes_on {
            return false;
        }
        if !first.is_ascii_digit() {
            return !first.is_ascii_punctuation() || matches!(first, b'[' | b'+' | b'-');
        }
        // Few letters follow the first digits, as in `20260302T10` and `2026W101`.
        let next = self.bytes[digits.trailing_ones() as usize];
        let is_code = next.is_ascii_alphabetic() && !matches!(next, b'T' | b't' | b'W');
        let dots = self.positions(simd, b'.');
        let is_address = dots.count_ones() > 2 && dots | digits == self.within;
        digits == self.within || !(is_code || is_address)
    }
}

#[cfg(test)]
mod tests {
    use brc_common::time::TimeUnit;
    use brc_common::time::usual::DayOrder;
    use rand::rngs::SmallRng;
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::batch::Texts;
    use crate::simd::Kernel;

    /// What each vector kernel says. A letter follows the cell, which must not count.
    fn verdicts(sieve: Sieve, cell: &[u8]) -> Vec<bool> {
        let mut texts = Texts::default();
        texts.set(0, cell);
        texts.set(1, b"x");
        let sift = || Sift { sieve, cells: texts.cells(), rows: RowSet::before(1) };
        Kernel::available().filter_map(|kernel| Some(kernel.run(sift())?.contains(0))).collect()
    }

    /// Changes the samples at random. Returns how many of those the reference reads, each of which must pass.
    fn check(sieve: Sieve, samples: &str, reads: impl Fn(&[u8]) -> bool) -> usize {
        let (samples, mut random) =
            (Vec::from_iter(samples.split('|')), SmallRng::seed_from_u64(1));
        let changed = |_| {
            let mut cell = samples.choose(&mut random).unwrap().as_bytes().to_vec();
            for _ in 0..random.random_range(0..3) {
                let byte = *b"0123 \t+-.,:/()[]eETtWZzUa$".choose(&mut random).unwrap();
                let at = random.random_range(0..=cell.len());
                let end = cell.len().min(at + random.random_range(0..3));
                cell.splice(at..end, vec![byte; *[0, 1, 1, 1, 40].choose(&mut random).unwrap()]);
            }
            cell
        };
        let passes = |cell: &Vec<u8>| {
            assert!(!verdicts(sieve, cell).contains(&false), "{}", cell.escape_ascii())
        };
        (0..5000).map(changed).filter(|cell| reads(cell)).inspect(passes).count()
    }

    #[test]
    fn every_number_passes() {
        let plain = NumberFormat::default;
        let formats = [
            plain(),
            NumberFormat {
                decimal_comma: true,
                thousands: ".".into(),
                is_accounting: true,
                ..plain()
            },
            NumberFormat {
                thousands: ",".into(), strip: vec!["$".into(), "€".into()], ..plain()
            },
            NumberFormat { strip: vec!["Rs.".into(), "m2".into()], ..plain() },
        ];
        let samples = "7|-1.5e-3|.5|1.234.567,5|(3,5)|4-|-$1,234.5|5 €|Rs.1.5|m2-5|\u{2212}2";
        for format in formats {
            let reads = |cell: &[u8]| matches!(format.parse(cell), Ok(Some(_)));
            assert!(check(Sieve::of_numbers(&format), samples, reads) > 500);
        }
    }

    #[test]
    fn every_time_passes() {
        let samples = "2026|2026-03-02|20260302|20260302T10|2026W101|2026-061|+002026-03-02|1.2.26|1/2/26 3:04 PM|\
            2026-03-02 10:00:00.5 UTC|Mar 2, 2026|Mon, 2 Mar 2026 10:00 EST|[02/Mar/2026:10:00:00 +0100]|2.3.2026 1:02:03.4";
        let format = TimeFormat::Usual(Some(DayOrder::DayFirst));
        assert!(
            check(Sieve::Times, samples, |cell| format.moment(cell, TimeUnit::Year).is_ok()) > 1000
        );
    }

    #[test]
    fn usual_words_are_ruled_out() {
        for word in
            ["", "UA", "N14228", "192.0.2.1", "/a/2026/03", "123e4567-e89b-12d3", "Mr Smith"]
        {
            for sieve in [Sieve::of_numbers(&NumberFormat::default()), Sieve::Times] {
                assert!(!verdicts(sieve, word.as_bytes()).contains(&true), "{word}");
            }
        }
    }
}
