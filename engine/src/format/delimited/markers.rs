//! Marks the separators and line ends that are outside quotes.

use brc_common::Dialect;

use super::quoting::{Classes, Quoting};
use crate::format::index::{Marker, Marks};
use crate::simd::{CHUNK, Simd};

/// Most files have no quotes, and need half the work. It gives up at a chunk that has one.
pub struct Unquoted {
    separator: u8,
    quote: u8,
    /// All ones if the dialect has a quote.
    has_quote: u64,
    /// Those of the last chunk.
    breaks: u64,
}

impl Unquoted {
    #[inline(always)]
    pub fn new(dialect: &Dialect, separator: u8) -> Self {
        let (quote, has_quote) = dialect.quote.map_or((0, 0), |quote| (quote, u64::MAX));
        Self { separator, quote, has_quote, breaks: u64::MAX }
    }
}

impl Marker for Unquoted {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        if simd.matches(chunk, self.quote) & self.has_quote != 0 {
            return None;
        }
        let row_ends = simd.matches(chunk, b'\n');
        self.breaks = row_ends | simd.matches(chunk, self.separator);
        Some(Marks { all: self.breaks, row_ends, doubts: 0 })
    }
}

pub struct Quoted {
    marks: Unquoted,
    line_end: u8,
    quoting: Quoting,
}

impl Quoted {
    #[inline(always)]
    pub fn after(marks: Unquoted, dialect: &Dialect) -> Self {
        Self { quoting: Quoting::after(marks.breaks), marks, line_end: dialect.line_end }
    }

    #[inline(always)]
    pub fn has_seen_doubled(&self) -> bool {
        self.quoting.has_seen_doubled()
    }

    #[inline(always)]
    pub fn has_seen_plain(&self) -> bool {
        self.quoting.has_seen_plain
    }
}

impl Marker for Quoted {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        let Unquoted { separator, quote, has_quote, .. } = self.marks;
        let line_ends = simd.matches(chunk, self.line_end);
        let (breaks, quotes) =
            (line_ends | simd.matches(chunk, separator), simd.matches(chunk, quote) & has_quote);
        let others = simd.matches(chunk, self.line_end ^ b'\n' ^ b'\r');
        let (returns, strays) = if self.line_end == b'\n' { (others, 0) } else { (0, others) };
        let (outside, irregular) =
            self.quoting.follow(simd, &Classes { quotes, breaks, line_ends, returns });
        Some(Marks {
            all: breaks & outside,
            row_ends: line_ends & outside,
            doubts: irregular | strays & outside,
        })
    }
}
