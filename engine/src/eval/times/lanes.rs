//! Reads the times of one [`Form`] a vector of rows at a time, at a cost that does not depend on their order.
//!
//! Two shuffles bring a cell's digits to fixed places, four bytes for each lane. Transposing the vectors of several
//! rows then gives each row one lane of every vector, and the calendar is worked out in those lanes:
//!
//! ```text
//! cell     02/Mar/2026:09:45:11.25 +0100
//! main     2026  ..02  0945  11..       year; month and day; hour and minute; second and ninth decimal
//! extra    25..  ....  0100  Mar+       eight decimals; the offset; the month's name and the offset's sign
//! ```

use brc_common::time::calendar::{DAY, days_of};

use super::form::{Form, MONTHS, Pair, Part, Times};
use crate::batch::{Cells, ROWS, RowSet, Tails};
use crate::simd::{BLOCK_LANES, Block, Lanes, Simd, fold_blocks, transpose};

const BLOCK: usize = size_of::<Block>();
const MOST_BLOCKS: usize = 3;
/// An index for which a shuffle gives zero.
const NOWHERE: u8 = 128;

/// A form in blocks of 16 bytes, from the end of its cells back.
pub struct LaneForm {
    length: u32,
    blocks: Vec<BlockForm>,
    /// What the year, the month and the day are if the form lacks their digits.
    bases: [u32; 3],
    has_short_year: bool,
    has_month_name: bool,
    has_offset: bool,
    fixed_offset: i64,
    is_absolute: bool,
}

#[derive(Clone, Copy)]
struct BlockForm {
    template: Block,
    limits: Block,
    /// For each byte of `main` and of `extra`, where it is in this block.
    sources: [Block; 2],
}

impl LaneForm {
    /// `None` if its cells are too long, or have a rare part such as a weekday.
    pub fn of(form: &Form, length: usize) -> Option<Self> {
        // For each byte of `main` and then of `extra`, where it is in the cell.
        let mut sources = [None; 2 * BLOCK];
        let mut place = |at: usize, bytes: &[Option<usize>]| {
            let is_free = sources[at..][..bytes.len()].iter().all(Option::is_none);
            is_free.then(|| sources[at..][..bytes.len()].copy_from_slice(bytes))
        };
        let pairs =
            [form.century, form.year, form.month, form.day, form.hour, form.minute, form.second];
        for (index, pair) in pairs.into_iter().enumerate() {
            place(2 * index, &pair.positions())?;
        }
        for (index, at) in form.fraction.clone().enumerate() {
            place(if index < 8 { BLOCK + index } else { BLOCK - 1 }, &[Some(at)])?;
        }
        let has = |wanted: Part| form.rare_parts.iter().any(|&(part, ..)| part == wanted);
        for &(part, start, length) in &form.rare_parts {
            let start = usize::from(start);
            let pair = Pair::at(start, length.into()).positions();
            match part {
                Part::ShortYear => place(2, &pair)?,
                Part::OffsetHours => place(BLOCK + 8, &pair)?,
                Part::OffsetMinutes => place(BLOCK + 10, &pair)?,
                Part::MonthName if form.month.positions() == [None; 2] => {
                    place(BLOCK + 12, &[Some(start), Some(start + 1), Some(start + 2)])?
                }
                Part::OffsetSign => place(BLOCK + 15, &[Some(start)])?,
                _ => return None,
            }
        }
        let block = |skipped: usize| {
            // Where a byte of the block is in the cell, and the other way round.
            let in_cell = |index: usize| (length + index).checked_sub(BLOCK * (skipped + 1));
            let in_block =
                |at: Option<usize>| (0..BLOCK).find(|&index| at.is_some() && in_cell(index) == at);
            BlockForm {
                template: std::array::from_fn(|index| {
                    in_cell(index).map_or(0, |at| form.template[at])
                }),
                limits: std::array::from_fn(|index| {
                    in_cell(index).map_or(u8::MAX, |at| form.limits[at])
                }),
                sources: [0, BLOCK].map(|first| {
                    std::array::from_fn(|index| {
                        in_block(sources[first + index]).map_or(NOWHERE, |own| own as u8)
                    })
                }),
            }
        };
        (1..=MOST_BLOCKS * BLOCK).contains(&length).then(|| Self {
            length: length as u32,
            blocks: (0..length.div_ceil(BLOCK)).map(block).collect(),
            bases: [
                100 * u32::from(form.century.base),
                form.month.base.into(),
                form.day.base.into(),
            ],
            has_short_year: has(Part::ShortYear),
            has_month_name: has(Part::MonthName),
            has_offset: has(Part::OffsetSign),
            fixed_offset: form.fixed_offset,
            is_absolute: form.is_absolute,
        })
    }

    /// Returns the rows that it has read, and overwrites the times of all others.
    #[inline(always)]
    pub fn read<S: Simd>(&self, simd: S, cells: Cells, rows: RowSet, times: &mut Times) -> RowSet {
        let rows = rows.filter_densely(|row| cells.spans.lengths[row] == self.length);
        let end = rows.end();
        // Lanes cost a third as much per row, but also process the unwanted rows in between. So skip sparse sets.
        if 3 * rows.size() <= end {
            return RowSet::EMPTY;
        }
        let (tails, mut days, mut clocks, mut faults) =
            (cells.tails(end), [0; ROWS], [0; ROWS], [0; ROWS]);
        for first in (0..end).step_by(S::LANES) {
            let bytes = match self.blocks[..] {
                [ref a] => gather(simd, [a], &tails, first),
                [ref a, ref b] => gather(simd, [a, b], &tails, first),
                [ref a, ref b, ref c] => gather(simd, [a, b, c], &tails, first),
                _ => unreachable!("it has one to three blocks"),
            };
            let [day, clock, nanosecond, fault] = self.work_out(simd, bytes);
            day.store(&mut days[first..]);
            clock.store(&mut clocks[first..]);
            nanosecond.store(&mut times.nanoseconds[first..]);
            fault.store(&mut faults[first..]);
        }
        for row in 0..end {
            let (day, clock) = (i64::from(days[row] as i32), i64::from(clocks[row] as i32));
            times.seconds[row] = day * DAY + clock - self.fixed_offset;
        }
        times.is_absolute = [self.is_absolute; _];
        rows.filter_densely(|row| faults[row] == 0)
    }

    /// Days since 1970, seconds to add to those, nanoseconds, and something other than zero if it is no time.
    #[inline(always)]
    fn work_out<S: Simd>(
        &self,
        simd: S,
        Bytes { main, extra, excess }: Bytes<S::Lanes>,
    ) -> [S::Lanes; 4] {
        macro_rules! all {
            ($value:expr) => {
                simd.splat($value)
            };
        }
        // Each lane then has two numbers of two digits, the first in its low half.
        let (tens, low) = (all!(0x010a_010a), all!(0xffff));
        let (years, date) = (main[0].weigh_bytes(tens), main[1].weigh_bytes(tens));
        let (time, rest) = (main[2].weigh_bytes(tens), main[3].weigh_bytes(tens));
        let (hundreds, hours) = (all!(1 << 16 | 100), all!(60 << 16 | 3600));

        let mut year = years.weigh_shorts(hundreds);
        year = year
            + if self.has_short_year {
                year.exceeds(all!(68)).select(all!(1900), all!(2000))
            } else {
                all!(self.bases[0])
            };
        let (mut month, day) =
            ((date & low) + all!(self.bases[1]), date.shift_right(16) + all!(self.bases[2]));
        // `gather` XORed the letters and the sign with the template's `0` too. Undo that.
        let words = extra[3] ^ all!(0x3030_3030);
        if self.has_month_name {
            let name = words & all!(0xff_ffff) | all!(0x20_2020);
            month = all!(0);
            for (number, own) in (1..).zip(MONTH_NAMES) {
                month = month | name.equals(all!(own)) & all!(number);
            }
        }
        let mut clock = time.weigh_shorts(hours) + (rest & low);
        let mut fault = excess | (time & low).exceeds(all!(23));
        if self.has_offset {
            let (offset, sign) = (extra[2].weigh_bytes(tens), words.shift_right(24));
            let (is_ahead, seconds) = (sign.equals(all!(b'+'.into())), offset.weigh_shorts(hours));
            clock = is_ahead.select(clock - seconds, clock + seconds);
            fault =
                fault | (offset & low).exceeds(all!(23)) | offset.shift_right(16).exceeds(all!(59));
            fault = fault | all!(1).without(is_ahead | sign.equals(all!(b'-'.into())));
        }

        // Years count from March, so that a leap day is the last of its year. A mask is -1 where it holds.
        let is_early = all!(3).exceeds(month);
        let (from_march, march_year) = (month - all!(3) + (is_early & all!(12)), year + is_early);
        // These multiplications divide by 100, and give the days of the months since March.
        let century = (march_year * all!(5243)).shift_right(19);
        let day_of_year = (from_march * all!(979) + all!(15)).shift_right(5) + day;
        let leap_days = march_year.shift_right(2) - century + century.shift_right(2);
        let days = march_year * all!(365) + leap_days + day_of_year + all!(days_of(0, 3, 0) as u32);

        // Years such as 2000 are treated as not leap, which saves a test. Their 29 February is left to the slower path.
        let is_leap =
            (year & all!(3)).equals(all!(0)).without(year.equals((century + all!(1)) * all!(100)));
        let usual_length = all!(30) + ((month ^ month.shift_right(3)) & all!(1));
        let length = month.equals(all!(2)).select(all!(28) - is_leap, usual_length);
        fault = fault | all!(1000).exceeds(year) | year.exceeds(all!(9998));
        fault = fault | all!(1).exceeds(month) | month.exceeds(all!(12));
        fault = fault | all!(1).exceeds(day) | day.exceeds(length);

        let first_decimals = extra[0].weigh_bytes(tens).weigh_shorts(hundreds);
        let next_decimals = extra[1].weigh_bytes(tens).weigh_shorts(hundreds);
        let nanoseconds =
            first_decimals * all!(100_000) + next_decimals * all!(10) + rest.shift_right(16);
        [days, clock, nanoseconds, fault]
    }
}

/// The first three letters of each, as a lane holds them.
const MONTH_NAMES: [u32; 12] = {
    let (mut names, mut index) = ([0; _], 0);
    while index < names.len() {
        let name = MONTHS[index].as_bytes();
        names[index] = u32::from_le_bytes([name[0], name[1], name[2], 0]);
        index += 1;
    }
    names
};

/// The bytes of some rows, with a lane for each row.
struct Bytes<L> {
    main: [L; BLOCK_LANES],
    extra: [L; BLOCK_LANES],
    /// It is zero if the cell fits the form.
    excess: L,
}

#[inline(always)]
fn gather<S: Simd, const BLOCKS: usize>(
    simd: S,
    blocks: [&BlockForm; BLOCKS],
    tails: &Tails,
    first: usize,
) -> Bytes<S::Lanes> {
    let [mut main, mut extra, mut excess] = [[simd.splat(0); BLOCK_LANES]; 3];
    for (skipped, block) in blocks.into_iter().enumerate() {
        for lane in 0..BLOCK_LANES {
            let text = simd.blocks(
                #[inline(always)]
                |index| tails.block(first % ROWS + BLOCK_LANES * index + lane, skipped),
            );
            let digits = text ^ simd.repeat(block.template);
            excess[lane] = excess[lane] | digits ^ digits.least_bytes(simd.repeat(block.limits));
            main[lane] = main[lane] | digits.shuffle(simd.repeat(block.sources[0]));
            extra[lane] = extra[lane] | digits.shuffle(simd.repeat(block.sources[1]));
        }
    }
    let excess = fold_blocks(
        excess,
        #[inline(always)]
        |left, right| left | right,
    );
    Bytes { main: transpose(main), extra: transpose(extra), excess }
}
