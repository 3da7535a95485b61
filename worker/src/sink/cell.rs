//! A field's text.

/// A field, with whatever follows it, so that it can be read a word at a time.
#[derive(Clone, Copy)]
pub struct Cell<'a> {
    padded: &'a [u8],
    length: usize,
}

impl<'a> Cell<'a> {
    #[inline(always)]
    pub fn within(padded: &'a [u8], length: usize) -> Self {
        Self { padded, length }
    }

    #[inline(always)]
    pub fn length(self) -> usize {
        self.length
    }

    #[inline(always)]
    pub fn text(self) -> &'a [u8] {
        &self.padded[..self.length]
    }

    /// Copies the text to the start of `out`, and may clobber up to `USUAL` bytes there.
    ///
    /// Copying a fixed number of bytes needs no call and no branch on the length.
    #[inline(always)]
    pub fn copy_to<const USUAL: usize>(self, out: &mut [u8]) {
        match (self.padded.first_chunk::<USUAL>(), out.first_chunk_mut()) {
            (Some(chunk), Some(out)) if self.length <= USUAL => *out = *chunk,
            _ => self.copy_exactly(out),
        }
    }

    /// Out of line, or the compiler would make one call to `memcpy` of both ways.
    #[inline(never)]
    fn copy_exactly(self, out: &mut [u8]) {
        out[..self.length].copy_from_slice(self.text());
    }
}
