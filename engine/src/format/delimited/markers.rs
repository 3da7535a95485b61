//! Marks the separators and line ends that are outside quotes.

use brc_common::Dialect;

use super::quoting::{Classes, Quoting};
use crate::format::grid::{Marker, Marks};
use crate::simd::{CHUNK, Simd};

/// The marker for text without quotes, which most files are. It does half the work, and gives up at the first quote.
pub struct Unquoted {
    separator: u8,
    quote: u8,
    /// All ones if the dialect has a quote.
    has_quote: u64,
    /// The separators and line ends of the last chunk.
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
    inner_lines: InnerLines,
}

/// Looks for a line that starts within quotes, and has the separators of a whole row.
///
/// ```text
/// text         a,",1⏎b,6,2⏎c,",3⏎     ditto marks, which are read as quotes
/// inner lines        ^^^^^ ^^^^^      two separators each, as a row has
/// ```
struct InnerLines {
    separators_of_row: u32,
    spare_fields: u32,
    /// The last chunk ended inside such a line. `separators` counts that line's separators so far.
    is_open: bool,
    separators: u32,
    is_suspect: bool,
}

impl InnerLines {
    /// The separators of all lines within one chunk are counted together. That may raise a false
    /// alarm, but misses no row.
    #[inline(always)]
    fn follow(&mut self, separators: u64, line_ends: u64, inner_ends: u64) {
        self.is_suspect = false;
        if inner_ends != 0 || self.is_open {
            // A bit that is added at the start of a line carries to its end.
            let (sum, carry) = (!line_ends).carrying_add(inner_ends << 1, self.is_open);
            let separators = separators & !sum;
            self.is_open = carry || inner_ends >> 63 != 0;
            let Some(last) = line_ends.checked_ilog2() else {
                return self.separators += separators.count_ones();
            };
            let ending = (separators & !line_ends & (line_ends - 1)).count_ones();
            let starting = (separators >> last).count_ones();
            let spare = (self.separators + ending).wrapping_sub(self.separators_of_row);
            let between = separators.count_ones() - ending - starting;
            self.is_suspect = (spare <= self.spare_fields) | (between >= self.separators_of_row);
            self.separators = starting;
        }
    }
}

impl Quoted {
    #[inline(always)]
    pub fn after(marks: Unquoted, dialect: &Dialect, width: usize, spare_fields: usize) -> Self {
        let inner_lines = InnerLines {
            separators_of_row: width as u32 - 1,
            spare_fields: spare_fields as u32,
            is_open: false,
            separators: 0,
            is_suspect: false,
        };
        Self {
            quoting: Quoting::after(marks.breaks),
            marks,
            line_end: dialect.line_end,

            inner_lines,
        }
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
        // Most chunks of a table that has one column of prose lie wholly between its quoted fields, or within one.
        if quotes == 0
            && self.line_end == b'\n'
            && !self.inner_lines.is_open
            && let Some(outside) = self.quoting.pass(breaks, line_ends)
        {
            self.inner_lines.is_suspect = false;
            return Some(Marks { all: breaks & outside, row_ends: line_ends & outside, doubts: 0 });
        }
        let others = simd.matches(chunk, self.line_end ^ b'\n' ^ b'\r');
        let (returns, strays) = if self.line_end == b'\n' { (others, 0) } else { (0, others) };
        let (outside, irregular) =
            self.quoting.follow(simd, &Classes { quotes, breaks, line_ends, returns });
        self.inner_lines.follow(breaks & !line_ends, line_ends, line_ends & !outside);
        Some(Marks {
            all: breaks & outside,
            row_ends: line_ends & outside,
            doubts: irregular | strays & outside,
        })
    }

    #[inline(always)]
    fn is_suspect(&self) -> bool {
        self.inner_lines.is_suspect
    }
}
