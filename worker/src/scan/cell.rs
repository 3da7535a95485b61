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

    /// Copies a fixed number of bytes where it can, which needs no call and no branch on the length.
    #[inline(always)]
    pub fn append_to<const USUAL: usize>(self, out: &mut Vec<u8>) {
        let end = out.len() + self.length;
        match self.padded.first_chunk::<USUAL>() {
            Some(chunk) if self.length <= chunk.len() => out.extend_from_slice(chunk),
            _ => out.extend_from_slice(self.text()),
        }
        out.truncate(end);
    }
}
