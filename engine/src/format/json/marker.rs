//! Marks the few bytes of JSON that the walk must see. With `b.c` wanted:
//!
//! ```text
//! text     {"id":"x:y","b":{"c":7},"\u0062":[1,"z"]}
//! marks    ^             ^ ^  ^  ^         ^^    ^^^
//! ```
//!
//! Those are the brackets, and the closing quotes of the names that end as a wanted one does. For what is rare, it also
//! marks a colon that follows no quote or a name with an escape, and a stray backslash.
//!
//! After a comma or a brace, a member has a string and a colon. Whatever else stands there is marked too, a string by
//! its closing quote. The walk knows whether it lies in an array, where that is right.

use super::paths::Paths;
use crate::format::named::{EndingFilter, Lag, Marker, Marks, Quotes, Surroundings};
use crate::simd::{FewBytes, Simd};

const SEPARATORS: FewBytes = FewBytes::of(b",{").unwrap();
const SPACES: FewBytes = FewBytes::of(b" \t\r").unwrap();
/// With this bit set, square brackets are braces too.
const CURLING_BIT: u8 = b'[' ^ b'{';

pub struct JsonMarker {
    /// The braces, and the comma if a path has an index.
    structure: FewBytes,
    quotes: Quotes,
    filter: EndingFilter,
    odd_colons: Lag,
    /// The last chunk ended in a string that has an escape.
    had_escape: bool,
    /// The last chunk ended between a separator and the end of the name that should follow it.
    awaited_name: bool,
}

impl JsonMarker {
    pub fn new(paths: &Paths) -> Self {
        let counts_elements = paths.nodes.iter().any(|node| !node.indexes.is_empty());
        Self {
            structure: FewBytes::of(if counts_elements { b"{}," } else { b"{}" })
                .expect("they are few"),
            quotes: Quotes::default(),
            filter: paths.filter,
            odd_colons: Lag::default(),
            had_escape: false,
            awaited_name: false,
        }
    }
}

impl Marker for JsonMarker {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, around: Surroundings, line_ends: u64) -> Marks {
        let chunk = around.chunk();
        let strings = self.quotes.next(simd, chunk);
        let (inside, mut plain_quotes) = (strings.inside, strings.quotes);
        if strings.backslashes | u64::from(self.had_escape) != 0 {
            // A bit that is added within a string carries to its closing quote.
            let escaped_ends;
            (escaped_ends, self.had_escape) =
                inside.carrying_add(strings.backslashes & inside, self.had_escape);
            plain_quotes &= !escaped_ends;
        }
        let before_colons = simd.matches(around.ahead(), b':') & !inside;
        let odd_colons = self.odd_colons.by::<1>(before_colons & !plain_quotes);
        let wanted = before_colons & plain_quotes & self.filter.passes(simd, around);

        // A bit that is added at a separator carries past blanks and a string, and should land before a colon.
        let separators = SEPARATORS.among(simd, chunk) & !inside;
        let passed = separators | inside | SPACES.among(simd, chunk);
        let landed;
        (landed, self.awaited_name) =
            passed.overflowing_add(separators | u64::from(self.awaited_name));
        let no_names = landed & !passed & !before_colons;

        let structure = self.structure.among_merged(simd, chunk, CURLING_BIT) | strings.backslashes;
        Marks {
            marked: (structure & !inside) | wanted | odd_colons | no_names,
            doubts: line_ends & inside,
        }
    }
}
