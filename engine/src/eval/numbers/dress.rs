//! The passes that take off what stands around a number's digits, and between their groups.
//!
//! ```text
//! cell        ($ 1,234.50)
//! undressed   1,234.50        and a minus. Only the cell's span changes.
//! ungrouped   1234.50         copied, as a mask of its commas shows them to be in the right places
//! ```

use brc_common::{MINUS_SIGN, NumberFormat};

use crate::batch::{Cells, ROWS, RowSet, Spans, Texts};
use crate::simd::{CHUNK, Routine, Simd, at};

/// What may decorate the numbers of a file: currency signs, units, thousands separators and accounting negatives.
pub struct Dress {
    marks: Vec<Mark>,
    groupings: Vec<Grouping>,
    decimal_mark: u8,
    is_accounting: bool,
}

/// One way to group the digits of a whole part.
struct Grouping {
    mark: Vec<u8>,
    /// A bit for each position of a thousands separator, if the whole part ended at the end of the chunk.
    starts: u64,
    /// Where the first mark may be.
    firsts: u64,
}

impl Grouping {
    /// The last group has three digits, and those before it `size`.
    fn new(mark: &[u8], size: usize) -> Self {
        let distances = (3 + mark.len()..=CHUNK).step_by(size + mark.len());
        Self {
            mark: mark.into(),
            starts: distances.fold(0, |bits, distance| bits | 1 << (CHUNK - distance)),
            firsts: below(size) << 1,
        }
    }
}

/// One character, such as `$` or `€`.
struct Mark {
    bytes: u32,
    length: usize,
}

impl Dress {
    pub fn new(format: &NumberFormat) -> Self {
        let mark = |mark: &Vec<u8>| {
            let bytes = mark.iter().rev().fold(0, |bytes, &byte| bytes << 8 | u32::from(byte));
            (1..=size_of::<u32>())
                .contains(&mark.len())
                .then_some(Mark { bytes, length: mark.len() })
        };
        let sizes = if format.has_lakhs { &[3, 2][..] } else { &[3] };
        // An `e` always starts an exponent, and so groups nothing.
        let thousands = [&format.thousands, &format.other_thousands]
            .into_iter()
            .filter(|mark| !mark.is_empty() && !mark.to_ascii_lowercase().contains(&b'e'));
        Self {
            marks: format.strip.iter().map(mark).collect::<Option<_>>().unwrap_or_default(),
            groupings: thousands
                .flat_map(|mark| sizes.iter().map(|&size| Grouping::new(mark, size)))
                .collect(),
            decimal_mark: format.decimal_mark(),
            is_accounting: format.is_accounting,
        }
    }

    /// The length of the mark that `text` starts with, or zero.
    #[inline(always)]
    fn mark_at(&self, text: [u8; 4]) -> usize {
        let is_there =
            |mark: &&Mark| (u32::from_le_bytes(text) ^ mark.bytes) << (32 - 8 * mark.length) == 0;
        self.marks.iter().find(is_there).map_or(0, |mark| mark.length)
    }

    /// The same for its end.
    #[inline(always)]
    fn mark_before(&self, text: [u8; 4]) -> usize {
        let is_there =
            |mark: &&Mark| u32::from_le_bytes(text) >> (32 - 8 * mark.length) == mark.bytes;
        self.marks.iter().find(is_there).map_or(0, |mark| mark.length)
    }
}

/// The bits below `count`.
#[inline(always)]
fn below(count: usize) -> u64 {
    !u64::MAX.unbounded_shl(count as u32)
}

/// Takes off blanks, marks and the sign. Returns whether any cell had more than a sign.
///
/// What it leaves of a cell that is no number is no number either.
pub struct Undress<'a> {
    pub dress: &'a Dress,
    pub cells: Cells<'a>,
    pub rows: RowSet,
    pub peeled: &'a mut Spans,
    pub signs: &'a mut [i8; ROWS],
}

impl Routine for Undress<'_> {
    type Output = bool;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let Self { dress, cells, rows, peeled, signs } = self;
        let mut was_dressed = false;
        for row in rows {
            let (text, length) = (cells.padded(row), cells.length(row));
            if length > CHUNK {
                continue;
            }
            let solid = !(simd.matches(at(text, 0), b' ') | simd.matches(at(text, 0), b'\t'))
                & below(length);
            let next_solid =
                |from: usize| ((solid & !below(from)).trailing_zeros() as usize).min(length);
            let last_solid = |to: usize| CHUNK - (solid & below(to)).leading_zeros() as usize;
            // Blanks may follow a mark. They may follow a sign only if a mark comes next.
            let past_mark = |from: usize| match dress.mark_at(*at(text, from)) {
                0 => from,
                mark => next_solid(from + mark),
            };
            let (mut start, mut end) = (next_solid(0), last_solid(length));
            // A unit, such as `ms`, is several marks.
            for _ in &dress.marks {
                start = past_mark(start);
                end = last_solid(end.saturating_sub(dress.mark_before(cells.tail_at(row, end))));
            }
            signs[row] = i8::from(text[start] == b'+') - i8::from(text[start] == b'-');
            let sign = usize::from(signs[row] != 0);
            let is_in_parentheses = dress.is_accounting && text[start] == b'(';
            if dress.is_accounting
                && start < end
                && text[end - 1] == if is_in_parentheses { b')' } else { b'-' }
                && (is_in_parentheses || !matches!(text[start..end], [.., b'.' | b',', _]))
            {
                (signs[row], was_dressed) = (-1, true);
                start = next_solid(start + usize::from(is_in_parentheses));
                end = last_solid(end - 1);
                end = last_solid(end.saturating_sub(dress.mark_before(cells.tail_at(row, end))));
            } else if at::<_, 3>(text, start) == MINUS_SIGN {
                signs[row] = -1;
                start += MINUS_SIGN.len();
            } else {
                start += sign;
            }
            if dress.mark_at(*at(text, next_solid(start))) > 0 {
                start = next_solid(start);
            }
            for _ in &dress.marks {
                start = past_mark(start);
            }
            let kept = end.saturating_sub(start);
            was_dressed |= kept + sign < length;
            peeled.set(row, cells.spans.starts[row] + start.min(length) as u32, kept as u32);
        }
        was_dressed
    }
}

/// Copies cells without their thousands marks, if their groups are right. Returns whether any had a mark.
pub struct Ungroup<'a> {
    pub dress: &'a Dress,
    pub cells: Cells<'a>,
    pub rows: RowSet,
    pub out: &'a mut Texts,
}

impl Routine for Ungroup<'_> {
    type Output = bool;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let Self { dress, cells, rows, out } = self;
        let mut any = 0;
        out.arena.clear();
        for row in rows {
            let (text, length) = (cells.padded(row), cells.length(row));
            let head = at::<_, CHUNK>(text, 0);
            let whole =
                (simd.matches(head, dress.decimal_mark).trailing_zeros() as usize).min(length);
            // A cell that no grouping suits keeps its marks, and so is no number.
            let (mut marks, mut mark_length) = (0, 0);
            for grouping in &dress.groupings {
                let mut found = below(length);
                for (offset, &byte) in (0..).zip(&grouping.mark) {
                    found &= simd.matches(head, byte).unbounded_shr(offset);
                }
                let is_grouped = (found == grouping.starts.unbounded_shr((CHUNK - whole) as u32))
                    & (found & grouping.firsts != 0)
                    & matches!(head[0], b'1'..=b'9');
                if is_grouped {
                    (marks, mark_length) = (found, grouping.mark.len());
                }
            }
            if length > CHUNK {
                out.keep(row, 0);
                continue;
            }
            any |= marks;
            let (room, mut dropped) = (out.arena.room(CHUNK), 0);
            room[..CHUNK].copy_from_slice(head);
            while marks != 0 {
                let mark = marks.trailing_zeros() as usize;
                room[mark - dropped..][..CHUNK]
                    .copy_from_slice(at::<_, CHUNK>(text, mark + mark_length));
                (marks, dropped) = (marks & (marks - 1), dropped + mark_length);
            }
            out.keep(row, length - dropped);
        }
        any != 0
    }
}
