//! Where the rows and fields of some text are, as bit masks.

use brc_common::Dialect;

use super::quoting::{Marks, Quoting};
use crate::kernel::lines::PREFETCH_DISTANCE;
use crate::kernel::simd::{CHUNK, Simd};
use crate::scan::BATCH_ROWS;

/// Positions in a batch fit in 16 bits.
const MAX_CHUNKS: usize = (u16::MAX as usize) / CHUNK;
/// A word that is loaded at the byte that holds a bit has at least this many bits from that one on.
const WINDOW: usize = 56;

/// A bit for each byte of a batch's text.
pub struct Bitmap {
    /// Little-endian, and long enough for a word to be loaded for any position.
    words: [[u8; 8]; MAX_CHUNKS + 2],
    /// How many bits are set before each word.
    ranks: [u16; MAX_CHUNKS + 1],
}

impl Bitmap {
    const EMPTY: Self = Self { words: [[0; _]; _], ranks: [0; _] };

    #[inline(always)]
    fn set(&mut self, index: usize, word: u64, rank: &mut usize) {
        (self.words[index], self.ranks[index]) = (word.to_le_bytes(), *rank as u16);
        *rank += word.count_ones() as usize;
    }

    /// How many bits are set at and before a position.
    #[inline(always)]
    pub fn rank(&self, position: u16) -> usize {
        let (index, bit) = (usize::from(position) / CHUNK, usize::from(position) % CHUNK);
        let word = u64::from_le_bytes(self.words[index]) << (CHUNK - 1 - bit);
        usize::from(self.ranks[index]) + word.count_ones() as usize
    }

    /// The bits from a position on: [`WINDOW`] or more of them, and then zeros.
    #[inline(always)]
    fn window(&self, position: u16) -> u64 {
        let bytes = &self.words.as_flattened()[usize::from(position / 8)..];
        bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word) >> (position % 8))
    }

    /// Passes over `skipped` fields from the one at `start`, and returns the start and the length of the next.
    ///
    /// The bits are the fields' ends, and there must be that many.
    #[inline(always)]
    pub fn field<S: Simd>(&self, simd: S, start: u16, skipped: u32) -> (u16, u16) {
        // Moved up by one, the ends are the starts.
        let starts = simd.skip_bits(self.window(start) << 1 | 1, skipped.min(WINDOW as u32 + 7));
        let later = starts & starts.wrapping_sub(1);
        if later == 0 {
            return self.distant_field(simd, start, skipped);
        }
        let (first, next) = (starts.trailing_zeros() as u16, later.trailing_zeros() as u16);
        (start + first, next - first - 1)
    }

    #[inline(always)]
    fn distant_field<S: Simd>(&self, simd: S, start: u16, skipped: u32) -> (u16, u16) {
        let start = if skipped == 0 { start } else { self.select(simd, start, skipped - 1) + 1 };
        (start, self.select(simd, start, 0) - start)
    }

    /// The position of the set bit that has `skipped` others between `from` and it.
    #[inline(always)]
    fn select<S: Simd>(&self, simd: S, mut from: u16, mut skipped: u32) -> u16 {
        loop {
            let bits = self.window(from) & ((1 << WINDOW) - 1);
            if skipped < bits.count_ones() {
                return from + simd.skip_bits(bits, skipped).trailing_zeros() as u16;
            }
            (from, skipped) = (from + WINDOW as u16, skipped - bits.count_ones());
        }
    }
}

pub struct Structure {
    /// Separators and line ends outside quotes.
    pub field_ends: Bitmap,
    /// Inside quotes too.
    pub line_ends: Bitmap,
    /// Of each row, and of the one after the last.
    pub row_starts: [u16; 1 + BATCH_ROWS + CHUNK],
    pub has_quotes: bool,
    pub has_doubled_quotes: bool,
}

impl Structure {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            field_ends: Bitmap::EMPTY,
            line_ends: Bitmap::EMPTY,
            row_starts: [0; _],
            has_quotes: false,
            has_doubled_quotes: false,
        })
    }

    /// Finds up to a batch of rows at the start of `data`, as far as their quotes are regular, and returns how many.
    #[inline(always)]
    pub fn find<S: Simd>(
        &mut self,
        simd: S,
        dialect: &Dialect,
        separator: u8,
        data: &[u8],
    ) -> usize {
        let chunks = data[..data.len().min(dialect.max_record_size)].as_chunks::<CHUNK>().0;
        let chunks = &chunks[..chunks.len().min(MAX_CHUNKS)];
        let (line_end, quote) = (dialect.line_end, dialect.quote.unwrap_or_default());
        let quote_mask = if dialect.quote.is_some() { u64::MAX } else { 0 };
        let mut found = Counts::default();

        // Most files have no quotes, and their loop is half as long.
        let mut quoting = Quoting::default();
        while let Some(chunk) =
            chunks.get(found.chunks).filter(|_| found.rows < BATCH_ROWS && line_end == b'\n')
        {
            if simd.matches(chunk, quote) & quote_mask != 0 {
                break;
            }
            simd.prefetch_input(chunk.as_ptr().wrapping_add(2 * PREFETCH_DISTANCE));
            let line_ends = simd.matches(chunk, line_end);
            let breaks = line_ends | simd.matches(chunk, separator);
            self.push(simd, &mut found, breaks, line_ends, u64::MAX);
            quoting = Quoting::after(breaks);
        }
        let plain_chunks = found.chunks;
        while let Some(chunk) = chunks.get(found.chunks).filter(|_| found.rows < BATCH_ROWS) {
            simd.prefetch_input(chunk.as_ptr().wrapping_add(2 * PREFETCH_DISTANCE));
            let line_ends = simd.matches(chunk, line_end);
            let breaks = line_ends | simd.matches(chunk, separator);
            let (returns, strays) = match line_end {
                b'\n' => (simd.matches(chunk, b'\r'), 0),
                _ => (0, simd.matches(chunk, b'\n')),
            };
            let quotes = simd.matches(chunk, quote) & quote_mask;
            let (outside, irregular) =
                quoting.follow(&Marks { quotes, breaks, line_ends, returns });
            let irregular = irregular | strays & outside;
            if irregular != 0 {
                let trusted = outside & !irregular & (irregular - 1);
                self.push(simd, &mut found, breaks, line_ends, trusted);
                break;
            }
            self.push(simd, &mut found, breaks, line_ends, outside);
        }
        self.has_quotes = found.chunks > plain_chunks && dialect.quote.is_some();
        self.has_doubled_quotes = quoting.has_seen_doubled();
        found.rows.min(BATCH_ROWS)
    }

    /// Notes a chunk's marks, of which only the `active` ones end fields and rows.
    #[inline(always)]
    fn push<S: Simd>(
        &mut self,
        simd: S,
        found: &mut Counts,
        breaks: u64,
        line_ends: u64,
        active: u64,
    ) {
        self.field_ends.set(found.chunks, breaks & active, &mut found.fields);
        self.line_ends.set(found.chunks, line_ends, &mut found.lines);
        if let Some(starts) = self.row_starts[1 + found.rows..].first_chunk_mut() {
            simd.write_positions::<2>(
                line_ends & active,
                (found.chunks * CHUNK + 1) as u16,
                starts,
            );
        }
        found.rows += (line_ends & active).count_ones() as usize;
        found.chunks += 1;
    }

    /// How many lines there are before a row.
    #[inline(always)]
    pub fn lines_before(&self, row: usize) -> u64 {
        self.row_starts[row].checked_sub(1).map_or(0, |end| self.line_ends.rank(end) as u64)
    }
}

#[derive(Default)]
struct Counts {
    chunks: usize,
    fields: usize,
    lines: usize,
    rows: usize,
}
