//! Marks the few bytes of JSON that the walk must see. With `b.c` wanted:
//!
//! ```text
//! text     {"id":"x:y","b":{"c":7},"\u0062" :1}⏎
//! marks    ^              ^^   ^ ^        ^ ^ ^^
//! ```
//!
//! Those are the brackets, the colons after a name that ends as a wanted one does, and the line ends. For what is
//! rare, it also marks the end of a string that has an escape, a colon that follows no quote, and a stray backslash.
//!
//! After a comma or a brace, a member has a string and a colon. Whatever else stands there is marked too, and the
//! walk knows whether it lies in an array, where that is right.

use super::paths::Paths;
use crate::format::index::{Marker, Marks};
use crate::format::named::{EndingFilter, Lag, Quotes};
use crate::simd::{ByteSet, CHUNK, Simd};

const SEPARATORS: ByteSet = ByteSet::of(b",{");

pub struct JsonMarker {
    /// What is always marked outside strings.
    structure: ByteSet,
    quotes: Quotes,
    filter: EndingFilter,
    after_name: Lag,
    after_quote: Lag,
    /// The last chunk ended in a string that has an escape.
    had_escape: bool,
    after_separator: Lag,
    /// The last chunk ended in the blanks before a member or an element, or in a string that starts one.
    was_before_item: bool,
    was_in_item: bool,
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
            after_separator: Lag::default(),
            was_before_item: false,
            was_in_item: false,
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
        let (colons, separators) = (simd.matches(chunk, b':'), simd.members(chunk, &SEPARATORS));
        let (items, blanks) =
            (self.after_separator.by::<1>(separators & !strings.inside), simd.matches(chunk, b' '));
        let (past_blanks, past_string);
        (past_blanks, self.was_before_item) = blanks.carrying_add(items, self.was_before_item);
        let items = past_blanks & !blanks;
        (past_string, self.was_in_item) =
            strings.inside.carrying_add(items & strings.inside, self.was_in_item);
        // What follows the last byte of a chunk is not known, so the walk looks for itself.
        let ends =
            (past_string & !strings.inside & !(colons >> 1)) | (escaped_ends & !(separators >> 1));
        let colons = colons & (may_be_wanted | !after_plain_string);
        let outside = (simd.members(chunk, &self.structure) | colons | items) & !strings.inside;
        let row_ends = simd.matches(chunk, b'\n');
        Some(Marks { all: outside | ends | row_ends, row_ends, doubts: row_ends & strings.inside })
    }
}
