//! The passes that take off what stands around a number's digits, and between their groups.

use brc_common::NumberFormat;

use crate::batch::{Cells, ROWS, RowSet, Spans, Texts};
use crate::simd::{CHUNK, Routine, Simd, at};

/// How the numbers of a file may be dressed.
pub struct Dress {
    marks: Vec<Mark>,
    thousands: Vec<u8>,
    decimal_mark: u8,
    /// A bit for each thousands mark of a whole part that ends with its chunk.
    group_starts: u64,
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
        let stride = 3 + format.thousands.len();
        Self {
            marks: format.strip.iter().map(mark).collect::<Option<_>>().unwrap_or_default(),
            thousands: format.thousands.clone(),
            decimal_mark: format.decimal_mark(),
            group_starts: (1..=CHUNK / stride)
                .fold(0, |bits, group| bits | 1 << (CHUNK - group * stride)),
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
            // Blanks may follow a mark, but not a sign.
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
            start += sign;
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

/// Copies cells without their thousands marks, and empties those whose groups are wrong. Returns whether any had a mark.
pub struct Ungroup<'a> {
    pub dress: &'a Dress,
    pub cells: Cells<'a>,
    pub rows: RowSet,
    pub out: &'a mut Texts,
}

impl Routine for Ungroup<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let Self { dress, cells, rows, out } = self;
        let mut any = 0;
        out.arena.clear();
        for row in rows {
            let (text, length) = (cells.padded(row), cells.length(row));
            let head = at::<_, CHUNK>(text, 0);
            let mut marks = below(length);
            for (offset, &byte) in (0..).zip(&dress.thousands) {
                marks &= simd.matches(head, byte).unbounded_shr(offset);
            }
            let whole =
                (simd.matches(head, dress.decimal_mark).trailing_zeros() as usize).min(length);
            let is_grouped = (marks == dress.group_starts.unbounded_shr((CHUNK - whole) as u32))
                & (marks & 0b1110 != 0)
                & matches!(head[0], b'1'..=b'9');
            if length > CHUNK || !(is_grouped | (marks == 0)) {
                out.keep(row, 0);
                continue;
            }
            any |= marks;
            let (room, mut dropped) = (out.arena.room(CHUNK), 0);
            room[..CHUNK].copy_from_slice(head);
            while marks != 0 {
                let mark = marks.trailing_zeros() as usize;
                room[mark - dropped..][..CHUNK]
                    .copy_from_slice(at::<_, CHUNK>(text, mark + dress.thousands.len()));
                (marks, dropped) = (marks & (marks - 1), dropped + dress.thousands.len());
            }
            out.keep(row, length - dropped);
        }
        any != 0
    }
}
