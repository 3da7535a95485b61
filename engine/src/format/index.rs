//! The part of a kernel that formats share: it lists the bytes that a format marks, and where each row ends.
//!
//! ```text
//! text     a,bb,1⏎cc,d,22⏎
//! marks    1 4 6 10 12 15     every marked byte, in order
//! firsts   0 3 6              where each row's marks start among those
//! ```

use brc_common::Dialect;

use crate::batch::{BATCH_BYTES, ROWS, Records};
use crate::simd::{CHUNK, PREFETCH_DISTANCE, Simd, at_mut};

/// Longer rows are left to the reference reader, which bounds the memory for marks.
const LONGEST_ROW: usize = 1 << 20;

/// A bit for each byte of a chunk.
pub struct Marks {
    pub all: u64,
    /// Some of those.
    pub row_ends: u64,
    /// From the first of these on, the marks cannot be trusted.
    pub doubts: u64,
}

pub trait Marker {
    /// Marks the next chunk. It must be `#[inline(always)]`.
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Marks;
}

pub struct Index {
    /// Positions in the batch. The last of a row is at its CR, if it ends in CRLF.
    marks: Vec<u32>,
    /// For each row of the last `build`, and for the one after.
    pub firsts: [u32; ROWS + 1 + CHUNK],
}

impl Default for Index {
    fn default() -> Self {
        Self { marks: Vec::new(), firsts: [0; _] }
    }
}

impl Index {
    #[inline(always)]
    pub fn marks(&self) -> &[u32] {
        &self.marks
    }

    /// How many marks a row has.
    #[inline(always)]
    pub fn width(&self, row: usize) -> usize {
        (self.firsts[row + 1] - self.firsts[row]) as usize
    }

    /// Appends records to a batch that is not full, with no cells yet.
    #[inline(always)]
    pub fn build<S: Simd>(
        &mut self,
        simd: S,
        marker: &mut impl Marker,
        dialect: &Dialect,
        text: &[u8],
        records: &mut Records,
    ) {
        let first = records.count;
        let usable =
            &text[..text.len().min(records.length() + dialect.max_record_size.min(LONGEST_ROW))];
        records.count = self.mark_rows(simd, marker, usable, records.length(), first).min(ROWS);
        let marks = self.marks.as_mut_slice();
        let has_crlf = dialect.line_end == b'\n';
        for row in first..records.count.min(ROWS) {
            let end = &mut marks[self.firsts[row + 1] as usize - 1];
            records.starts[row + 1] = *end + 1;
            *end -=
                u32::from(has_crlf & (text.get((*end as usize).wrapping_sub(1)) == Some(&b'\r')));
        }
    }

    /// Marks `text` from `at` on, where `row` starts, and returns the row after the last that it found.
    #[inline(always)]
    fn mark_rows<S: Simd>(
        &mut self,
        simd: S,
        marker: &mut impl Marker,
        text: &[u8],
        mut at: usize,
        mut row: usize,
    ) -> usize {
        let (mut marks, mut count, mut last) = (std::mem::take(&mut self.marks), 0, [0; CHUNK]);
        self.firsts[row] = 0;
        while at < text.len() && row < ROWS {
            let chunk = match text[at..].first_chunk() {
                Some(chunk) => chunk,
                None => {
                    last[..text.len() - at].copy_from_slice(&text[at..]);
                    &last
                }
            };
            simd.prefetch(text.as_ptr().wrapping_add(at + 4 * PREFETCH_DISTANCE));
            let Marks { all, row_ends, doubts } = marker.mark(simd, chunk);
            let row_ends = row_ends & !doubts & doubts.wrapping_sub(1);
            if marks.len() < count + CHUNK {
                marks = grown(marks);
            }
            simd.write_marks(all, at as u32, at_mut(&mut marks, count));
            simd.write_ranks(row_ends, all, count as u32 + 1, at_mut(&mut self.firsts, row + 1));
            count += all.count_ones() as usize;
            row += row_ends.count_ones() as usize;
            if doubts != 0 || (at >= BATCH_BYTES && row_ends != 0) {
                break;
            }
            at += CHUNK;
        }
        self.marks = marks;
        row
    }
}

#[cold]
fn grown(mut marks: Vec<u32>) -> Vec<u32> {
    marks.resize(2 * marks.len() + 16 * CHUNK, 0);
    marks
}
