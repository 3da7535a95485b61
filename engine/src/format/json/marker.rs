//! Marks the few bytes of JSON that the walk must see. With `b.c` wanted:
//!
//! ```text
//! text     {"id":"x:y","b":{"c":7},"\u0062" :1}⏎
//! marks    ^              ^^   ^ ^        ^ ^ ^^
//! ```
//!
//! Those are the brackets, the colons after a name that ends as a wanted one does, and the line ends. For what is
//! rare, it also marks the end of a string that has an escape, a colon that follows no quote, and a stray backslash.

use super::paths::Paths;
use crate::format::index::{Marker, Marks};
use crate::format::named::{EndingFilter, Lag, Quotes};
use crate::simd::{ByteSet, CHUNK, Simd};

pub struct JsonMarker {
    /// What is always marked outside strings.
    structure: ByteSet,
    quotes: Quotes,
    filter: EndingFilter,
    after_name: Lag,
    after_quote: Lag,
    /// The last chunk ended in a string that has an escape.
    had_escape: bool,
}

impl JsonMarker {
    pub fn new(paths: &Paths) -> Self {
        let counts_elements = paths.nodes.iter().any(|node| !node.indexes.is_empty());
        Self {
            structure: ByteSet::of(b"{}[]\\").with(if counts_elements { b"," } else { b"" }),
            quotes: Quotes::default(),
            filter: paths.filter.started(),
            after_name: Lag::default(),
            after_quote: Lag::default(),
            had_escape: false,
        }
    }
}

impl Marker for JsonMarker {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        let strings = self.quotes.next(simd, chunk);
        let mut escaped_ends = 0;
        if strings.backslashes != 0 || self.had_escape {
            // A bit that is added within a string carries to the byte after it.
            let sum;
            (sum, self.had_escape) =
                strings.inside.carrying_add(strings.backslashes & strings.inside, self.had_escape);
            escaped_ends = sum & !strings.inside;
        }
        let after_plain_string = self.after_quote.by::<1>(strings.quotes & !escaped_ends);
        let may_be_wanted = self.after_name.by::<2>(self.filter.next(simd, chunk));
        let colons = simd.matches(chunk, b':') & (may_be_wanted | !after_plain_string);
        let outside = (simd.members(chunk, &self.structure) | colons) & !strings.inside;
        let row_ends = simd.matches(chunk, b'\n');
        Some(Marks {
            all: outside | escaped_ends | row_ends,
            row_ends,
            doubts: row_ends & strings.inside,
        })
    }
}
