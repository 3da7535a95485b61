//! Tracks quotes from chunk to chunk. A byte is inside quotes if an odd number of them precede it. A quote that would
//! open in the middle of a field is plain text: it is dropped from the mask, and the parity is computed again.
//!
//! ```text
//! text      5" pipe,"a,b"⏎
//! at first   ^^^^^^^    ^^
//! inside            ^^^^
//! ```

use crate::simd::Simd;

/// The bytes of a chunk that matter.
pub struct Classes {
    pub quotes: u64,
    /// Separators and line ends.
    pub breaks: u64,
    pub line_ends: u64,
    /// CRs, where lines end in LF.
    pub returns: u64,
}

#[derive(Default)]
pub struct Quoting {
    /// All ones if the last chunk ended inside quotes.
    inside: u64,
    /// These three are 0 or 1, and say what the previous chunk ended with.
    after_text: u64,
    after_closing: u64,
    after_closing_and_cr: u64,
    doubled: u64,
    /// Some quote stood within an unquoted field.
    pub has_seen_plain: bool,
}

impl Quoting {
    /// The state after a chunk with these breaks, when there has been no quote.
    #[inline(always)]
    pub fn after(breaks: u64) -> Self {
        Self { after_text: !breaks >> 63, ..Self::default() }
    }

    /// The fast path for a chunk with no quotes: returns its bytes outside quotes. `None` if the chunk follows a
    /// closing quote, or has a line end inside quotes.
    #[inline(always)]
    pub fn pass(&mut self, breaks: u64, line_ends: u64) -> Option<u64> {
        (self.after_closing | self.after_closing_and_cr | self.inside & line_ends == 0).then(|| {
            self.after_text = !breaks >> 63;
            !self.inside
        })
    }

    /// Returns the bytes outside quotes, and those that wrongly follow a closing quote.
    #[inline(always)]
    pub fn follow<S: Simd>(&mut self, simd: S, marks: &Classes) -> (u64, u64) {
        let mut quotes = marks.quotes;
        let (inside, opening, closing, text) = loop {
            let inside = simd.prefix_parity(quotes) ^ self.inside;
            let (opening, closing) = (quotes & inside, quotes & !inside);
            let text = !(marks.breaks | closing);
            // A quote within an unquoted field, as in `5" pipe`, is text. That changes the sense of all after it.
            match opening & (text << 1 | self.after_text) {
                0 => break (inside, opening, closing, text),
                plain => {
                    quotes ^= 1 << plain.trailing_zeros();
                    self.has_seen_plain = true;
                }
            }
        };
        let after_closing = closing << 1 | self.after_closing;
        let closing_cr = after_closing & marks.returns;
        let after_closing_cr = closing_cr << 1 | self.after_closing_and_cr;

        let irregular = after_closing & !(marks.breaks | marks.quotes | closing_cr)
            | after_closing_cr & !marks.line_ends;
        *self = Self {
            inside: ((inside as i64) >> 63) as u64,
            after_text: text >> 63,
            after_closing: closing >> 63,
            after_closing_and_cr: closing_cr >> 63,
            doubled: self.doubled | opening & after_closing,
            has_seen_plain: self.has_seen_plain,
        };
        (!inside, irregular)
    }

    #[inline(always)]
    pub fn has_seen_doubled(&self) -> bool {
        self.doubled != 0
    }
}
