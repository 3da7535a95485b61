//! Where the rows and fields of some text are, as bit masks.

use brc_common::Dialect;

use super::quoting::{Marks, Quoting};
use crate::kernel::simd::PREFETCH_DISTANCE;
use crate::kernel::simd::{CHUNK, Simd, at_mut};
use crate::sink::BATCH_ROWS;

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
    pub fn window(&self, position: u16) -> u64 {
        let bytes = &self.words.as_flattened()[usize::from(position / 8)..];
        bytes.first_chunk().map_or(0, |word| u64::from_le_bytes(*word) >> (position % 8))
    }

    /// Passes over `skipped` fields from the one at `start`, and returns the start and the length of the next.
    ///
    /// The bits are the fields' ends, and there must be that many.
    #[inline(always)]
    pub fn distant_field<S: Simd>(&self, simd: S, start: u16, skipped: u32) -> (u16, u16) {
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
    /// Inside quotes too, but only past the plain rows.
    line_ends: Bitmap,
    /// How many rows come before the first chunk with a quote.
    plain_rows: usize,
    /// Of each row, and of the one after the last.
    pub row_starts: [u16; 2 + BATCH_ROWS + CHUNK],
    pub has_quotes: bool,
    pub has_doubled_quotes: bool,
}

impl Structure {
    pub fn new() -> Box<Self> {
        Box::new(Self {
            field_ends: Bitmap::EMPTY,
            line_ends: Bitmap::EMPTY,
            plain_rows: 0,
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
        // Cells are read up to a chunk past their start.
        let usable = data.len().saturating_sub(CHUNK).min(dialect.max_record_size);
        let chunks = data[..usable.min(MAX_CHUNKS * CHUNK)].as_chunks::<CHUNK>().0;
        let mut found = Counts::default();
        let quoting = match (dialect.line_end, dialect.quote) {
            (b'\n', Some(quote)) => {
                self.find_unquoted::<S, true>(simd, chunks, separator, quote, &mut found)
            }
            (b'\n', None) => self.find_unquoted::<S, false>(simd, chunks, separator, 0, &mut found),
            _ => Some(Quoting::default()),
        };
        (self.plain_rows, self.has_quotes, self.has_doubled_quotes) = (found.rows, false, false);
        if let Some(quoting) = quoting {
            self.find_quoted(simd, chunks, separator, dialect, quoting, &mut found);
        }
        found.rows.min(BATCH_ROWS)
    }

    /// Most files have no quotes, and their loop is half as long. At a chunk that has one, it returns how that starts.
    #[inline(always)]
    fn find_unquoted<S: Simd, const MAY_QUOTE: bool>(
        &mut self,
        simd: S,
        chunks: &[[u8; CHUNK]],
        separator: u8,
        quote: u8,
        found: &mut Counts,
    ) -> Option<Quoting> {
        let mut breaks = u64::MAX;
        for chunk in chunks {
            if MAY_QUOTE && simd.matches(chunk, quote) != 0 {
                return Some(Quoting::after(breaks));
            }
            let line_ends = simd.matches(chunk, b'\n');
            breaks = line_ends | simd.matches(chunk, separator);
            if self.push(simd, chunk, found, breaks, line_ends) {
                break;
            }
        }
        None
    }

    #[inline(always)]
    fn find_quoted<S: Simd>(
        &mut self,
        simd: S,
        chunks: &[[u8; CHUNK]],
        separator: u8,
        dialect: &Dialect,
        mut quoting: Quoting,
        found: &mut Counts,
    ) {
        let (line_end, quote, mut lines) = (dialect.line_end, dialect.quote, found.rows);
        for chunk in &chunks[found.chunks..] {
            let line_ends = simd.matches(chunk, line_end);
            let breaks = line_ends | simd.matches(chunk, separator);
            let (returns, strays) = match line_end {
                b'\n' => (simd.matches(chunk, b'\r'), 0),
                _ => (0, simd.matches(chunk, b'\n')),
            };
            let quotes = match quote {
                Some(quote) => simd.matches(chunk, quote),
                None => 0,
            };
            let (outside, irregular) =
                quoting.follow(simd, &Marks { quotes, breaks, line_ends, returns });
            let irregular = irregular | strays & outside;
            self.line_ends.set(found.chunks, line_ends, &mut lines);
            if irregular != 0 {
                let trusted = outside & !irregular & (irregular - 1);
                self.push(simd, chunk, found, breaks & trusted, line_ends & trusted);
                break;
            }
            if self.push(simd, chunk, found, breaks & outside, line_ends & outside) {
                break;
            }
        }
        (self.has_quotes, self.has_doubled_quotes) = (quote.is_some(), quoting.has_seen_doubled());
    }

    /// Notes the next chunk, and returns whether that fills the batch.
    #[inline(always)]
    fn push<S: Simd>(
        &mut self,
        simd: S,
        chunk: &[u8; CHUNK],
        found: &mut Counts,
        field_ends: u64,
        mut row_ends: u64,
    ) -> bool {
        simd.prefetch(chunk.as_ptr().wrapping_add(4 * PREFETCH_DISTANCE));
        self.field_ends.set(found.chunks, field_ends, &mut found.fields);
        let (first, after) = (1 + found.rows % BATCH_ROWS, (found.chunks * CHUNK + 1) as u16);
        found.rows += row_ends.count_ones() as usize;
        found.chunks += 1;
        for start in &mut self.row_starts[first..first + 2] {
            *start = after.wrapping_add(row_ends.trailing_zeros() as u16);
            row_ends &= row_ends.wrapping_sub(1);
        }
        if row_ends != 0 {
            simd.write_positions::<4>(row_ends, after, at_mut(&mut self.row_starts, first + 2));
        }
        found.rows >= BATCH_ROWS
    }

    /// How many lines there are before a row.
    #[inline(always)]
    pub fn lines_before(&self, row: usize) -> u64 {
        (if row <= self.plain_rows { row } else { self.line_ends.rank(self.row_starts[row] - 1) })
            as u64
    }
}

#[derive(Default)]
struct Counts {
    chunks: usize,
    fields: usize,
    rows: usize,
}
