//! From text to numbers, truths and times, and from times to text.

use brc_common::scalar::MICROS;
use brc_common::time::calendar::DAY;
use brc_common::time::{TimeFormat, TimeUnit};

use super::clock::{Clock, second_of};
use super::contract::{Arguments, Function, Prepared, Setup, kernel, prepared};
use crate::batch::{ROWS, RowSet};
use crate::eval::column::Column;
use crate::eval::numbers::Digits;
use crate::eval::search::low_bits;
use crate::eval::times::{Labels, TimeReader};
use crate::simd::{Kernel, Simd};

pub fn number(_: &Setup) -> Prepared {
    prepared(ReadNumber(Digits::default()))
}

/// Takes plain digits, with a sign and a dot.
struct ReadNumber(Digits);

impl Function for ReadNumber {
    fn run(&mut self, kernel: Kernel, arguments: Arguments, out: &mut Column) -> RowSet {
        self.0.read_plain(kernel, arguments.cells(0), arguments.rows, out.numbers())
    }
}

pub fn truth(_: &Setup) -> Prepared {
    prepared(ReadTruth)
}

/// Takes words with no blanks around them.
struct ReadTruth;

kernel!(ReadTruth);

impl ReadTruth {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        /// A short text in small letters, with its length in the last byte.
        #[inline(always)]
        fn packed(mut head: [u8; 8], length: usize) -> u64 {
            head.make_ascii_lowercase();
            let length = length.min(head.len() - 1);
            u64::from_le_bytes(head) & low_bits(8 * length) | (length as u64) << 56
        }
        let (cells, rows, mut words) = (arguments.cells(0), arguments.rows, [0; ROWS]);
        rows.each(|row| words[row] = packed(*cells.head(row), cells.length(row)));
        let [holds, fails] =
            [["true", "t", "yes", "y", "1"], ["false", "f", "no", "n", "0"]].map(|spellings| {
                spellings.map(|text| {
                    packed(
                        std::array::from_fn(|at| *text.as_bytes().get(at).unwrap_or(&0)),
                        text.len(),
                    )
                })
            });
        let is_among = |word: u64, [a, b, c, d, e]: [u64; 5]| {
            (word == a) | (word == b) | (word == c) | (word == d) | (word == e)
        };
        let holds = rows.filter_densely(|row| is_among(words[row], holds));
        out.judge(holds.or(rows.filter_densely(|row| is_among(words[row], fails))), holds)
    }
}

/// Unless it `takes_offsets`, it leaves out the times that have one.
pub fn time(format: TimeFormat, takes_offsets: bool, setup: &Setup) -> Prepared {
    prepared(ReadTime {
        reader: TimeReader::new(&format, TimeUnit::Year, setup.zone),
        takes_offsets,
    })
}

struct ReadTime {
    reader: TimeReader,
    takes_offsets: bool,
}

impl Function for ReadTime {
    fn run(&mut self, kernel: Kernel, arguments: Arguments, out: &mut Column) -> RowSet {
        /// How many cells of a batch may teach the reader a new form. Other unread cells are left to the caller, which
        /// caches its results for repeated texts.
        const LESSONS_PER_BATCH: usize = 4;
        let (cells, rows, reader) = (arguments.cells(0), arguments.rows, &mut self.reader);
        let mut timed = reader.read(kernel, cells, rows);
        for row in rows.without(timed).into_iter().take(LESSONS_PER_BATCH) {
            if !timed.contains(row) {
                timed = timed
                    .or(reader.learn(kernel, cells, row, rows.without(timed)).unwrap_or_default());
            }
        }
        let timed = if self.takes_offsets { timed } else { timed.without(reader.absolute(timed)) };
        reader.write_instants(kernel, timed, out.numbers())
    }
}

/// Formats times by `pattern`. If `unit` is given, a time that is not a multiple of it is left to
/// the reference, which prints more digits.
pub fn time_as_text(pattern: &str, unit: Option<i64>, setup: &Setup) -> Prepared {
    prepared(WriteTime { labels: Labels::new(pattern)?, unit, clock: Clock::new(setup.zone) })
}

pub fn date_as_text(setup: &Setup) -> Prepared {
    time_as_text("%Y-%m-%d", Some(DAY * MICROS), setup)
}

pub fn timestamp_as_text(setup: &Setup) -> Prepared {
    time_as_text("%Y-%m-%d %H:%M:%S", Some(MICROS), setup)
}

struct WriteTime {
    labels: Labels,
    /// In microseconds.
    unit: Option<i64>,
    clock: Clock,
}

kernel!(WriteTime);

impl WriteTime {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (local, out) = (self.clock.local(arguments.numbers(0), arguments.rows), out.texts());
        let rows = match self.unit {
            Some(unit) => local.rows.and(local.exact).filter(|row| local.values[row] % unit == 0),
            None => local.rows,
        };
        out.present = self.labels.write(rows, |row| second_of(local.values[row]), &mut out.own);
        out.present
    }
}
