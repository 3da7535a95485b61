//! The one pass over a batch's text: it marks each chunk, and lists the marks that are wanted.
//!
//! A chunk whose row ends are where the [`Pattern`] has them is listed at once. Any other is listed row by row.

use prefetch_index::prefetch_index;

use super::pattern::Pattern;
use crate::batch::{BATCH_BYTES, ROWS, RowSet};
use crate::simd::{CHUNK, MAX_LANES, PREFETCH_DISTANCE, Simd, at_mut};

/// A bit for each byte of a chunk.
pub struct Marks {
    pub all: u64,
    /// The marks that end a row.
    pub row_ends: u64,
    /// From the first of these on, the marks cannot be trusted.
    pub doubts: u64,
}

pub trait Marker {
    /// Marks the next chunk, or returns `None` if a different marker must take over. It must be `#[inline(always)]`.
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks>;

    /// Whether a quoted field may hold a whole row in the chunk that was marked last.
    #[inline(always)]
    fn is_suspect(&self) -> bool {
        false
    }
}

/// A row that does not have the pattern's width.
pub struct OddRow {
    pub row: usize,
    pub width: u32,
    pub end: u32,
}

#[derive(Default)]
pub struct Listing {
    pub pattern: Pattern,
    /// Positions in the batch, as many for each row as the pattern says. Those that a row lacks have any value.
    pub entries: Vec<u32>,
    pub odd_rows: Vec<OddRow>,
    pub suspects: RowSet,
    /// The batch's row and byte at which this listing starts.
    first_row: usize,
    origin: u32,
    cursor: Cursor,
    /// The last batch had so few entries for its length that it is faster to write them one by one.
    is_sparse: bool,
}

#[derive(Clone, Copy, Default)]
struct Cursor {
    /// The position of the next chunk in the batch.
    position: u32,
    /// The row after the last that has ended.
    row: usize,
    entry: usize,
    /// An index into the pattern's phases. In a row that is too wide for them: `phases.len()` plus its marks so far.
    phase: usize,
}

impl Listing {
    /// From now on, these marks of each row are listed. The last of them is where a row is expected to end.
    pub fn expect(&mut self, listed: Vec<usize>) {
        // The last chunk may have as many rows as bytes, and vectors are read and written past the last entry.
        let room = (ROWS + CHUNK + MAX_LANES) * listed.len() + 2 * CHUNK;
        if self.entries.len() < room {
            self.entries = vec![0; room];
        }
        self.pattern = Pattern::new(listed);
    }

    #[inline(always)]
    pub fn start(&mut self, row: usize, position: u32) {
        let chunks = (self.cursor.position - self.origin) as usize / CHUNK;
        self.is_sparse = self.cursor.entry < 3 * chunks;
        (self.first_row, self.origin, self.suspects) = (row, position, RowSet::EMPTY);
        self.cursor = Cursor { position, row, entry: 0, phase: 0 };
        self.odd_rows.clear();
    }

    /// The row after the last that has ended.
    #[inline(always)]
    pub fn row(&self) -> usize {
        self.cursor.row
    }

    /// Goes on marking `usable` until the batch is full. Returns whether the marker got that far.
    #[inline(always)]
    pub fn mark<S: Simd>(&mut self, simd: S, marker: &mut impl Marker, usable: &[u8]) -> bool {
        let (whole, rest) = usable.as_chunks::<CHUNK>();
        let mut last = [0; CHUNK];
        last[..rest.len()].copy_from_slice(rest);
        let mut last = (!rest.is_empty()).then_some(std::slice::from_ref(&last));
        let mut chunks =
            &whole[((self.cursor.position - self.origin) as usize / CHUNK).min(whole.len())..];
        loop {
            match self.list_usual_chunks(simd, marker, &mut chunks) {
                Stop::Unusual(marks) => {
                    self.list_row_by_row(simd, &marks);
                    if marks.doubts != 0
                        || self.cursor.is_full(self.origin + BATCH_BYTES as u32, marks.row_ends)
                    {
                        return true;
                    }
                }
                Stop::Full => return true,
                Stop::MarkerGaveUp => return false,
                Stop::NoMoreChunks => match last.take() {
                    Some(last) => chunks = last,
                    None => return true,
                },
            }
        }
    }

    /// Takes chunks for as long as they follow the pattern.
    #[inline(always)]
    fn list_usual_chunks<S: Simd>(
        &mut self,
        simd: S,
        marker: &mut impl Marker,
        chunks: &mut &[[u8; CHUNK]],
    ) -> Stop {
        let (mut cursor, last_position, is_sparse) =
            (self.cursor, self.origin + BATCH_BYTES as u32, self.is_sparse);
        let (phases, entries) = (self.pattern.phases.as_slice(), self.entries.as_mut_slice());
        let mut left = chunks.iter();
        let stop = loop {
            let Some(chunk) = left.next() else { break Stop::NoMoreChunks };
            prefetch_index(chunk, 4 * PREFETCH_DISTANCE);
            let Some(marks) = marker.mark(simd, chunk) else { break Stop::MarkerGaveUp };
            let Marks { all, row_ends, doubts } = marks;
            let next_row = cursor.row + row_ends.count_ones() as usize;
            if marker.is_suspect() {
                self.suspects = self.suspects.or(RowSet::within(cursor.row..next_row + 1));
            }
            let Some(phase) = phases.get(cursor.phase) else { break Stop::Unusual(marks) };
            if doubts != 0 || !has_ranks(simd, row_ends, all, phase.row_ends) {
                break Stop::Unusual(marks);
            }
            let listed = simd.deposit_bits(phase.listed, all).unwrap_or(all);
            write(simd, is_sparse, listed, cursor.position, at_mut(entries, cursor.entry));
            cursor = Cursor {
                position: cursor.position + CHUNK as u32,
                row: next_row,
                entry: cursor.entry + listed.count_ones() as usize,
                phase: phase.mark + all.count_ones() as usize,
            };
            if cursor.is_full(last_position, row_ends) {
                break Stop::Full;
            }
        };
        (self.cursor, *chunks) = (cursor, left.as_slice());
        stop
    }

    #[inline(always)]
    fn list_row_by_row<S: Simd>(&mut self, simd: S, marks: &Marks) {
        let Self { pattern, entries, odd_rows, cursor, .. } = self;
        let trusted = !marks.doubts & marks.doubts.wrapping_sub(1);
        let (mut all, mut row_ends) = (marks.all & trusted, marks.row_ends & trusted);
        let past_phases = pattern.phases.len();
        let mut mark = pattern
            .phases
            .get(cursor.phase)
            .map_or_else(|| cursor.phase - past_phases, |phase| phase.mark);
        loop {
            let own = all & (row_ends ^ row_ends.wrapping_sub(1));
            if mark < pattern.width {
                // What a wide row lists beyond its own entries is overwritten by the next row.
                let listed = simd.deposit_bits(pattern.phases[mark].listed, own).unwrap_or(own);
                write(simd, true, listed, cursor.position, at_mut(entries, cursor.entry));
                cursor.entry += listed.count_ones() as usize;
            }
            mark += own.count_ones() as usize;
            if row_ends == 0 {
                break;
            }
            if mark != pattern.width {
                let end = cursor.position + row_ends.trailing_zeros();
                odd_rows.push(OddRow { row: cursor.row, width: mark as u32, end });
            }
            cursor.row += 1;
            cursor.entry = (cursor.row - self.first_row) * pattern.entries();
            (all, row_ends, mark) = (all & !own, row_ends & (row_ends - 1), 0);
        }
        cursor.position += CHUNK as u32;
        cursor.phase = if mark < pattern.width { mark } else { past_phases + mark };
    }
}

/// Why a run of usual chunks has ended.
enum Stop {
    /// The next chunk has these marks.
    Unusual(Marks),
    Full,
    MarkerGaveUp,
    NoMoreChunks,
}

impl Cursor {
    /// A batch ends with its last row, or with the first that ends past a position.
    #[inline(always)]
    fn is_full(self, last_position: u32, row_ends: u64) -> bool {
        self.row >= ROWS || (self.position > last_position && row_ends != 0)
    }
}

/// Whether the `n`th bit of `all` is one of `some` exactly where bit `n` of `ranks` is set.
#[inline(always)]
fn has_ranks<S: Simd>(simd: S, mut some: u64, all: u64, ranks: u64) -> bool {
    if let Some(expected) = simd.deposit_bits(ranks, all) {
        return expected == some;
    }
    let mut found = 0;
    while some != 0 {
        let lower = some - 1;
        (found, some) = (found | 1 << (all & lower & !some).count_ones(), some & lower);
    }
    found == ranks & !u64::MAX.unbounded_shl(all.count_ones())
}

/// Writes `base` plus the index of each set bit, in order. The rest of `out` is clobbered.
#[inline(always)]
fn write<S: Simd>(simd: S, is_sparse: bool, mut mask: u64, base: u32, out: &mut [u32; CHUNK]) {
    const FEW: usize = 4;
    if !is_sparse || mask.count_ones() > FEW as u32 {
        return simd.write_marks(mask, base, out);
    }
    for position in &mut out[..FEW] {
        *position = base + mask.trailing_zeros();
        mask &= mask.wrapping_sub(1);
    }
}
