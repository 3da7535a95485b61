//! Reads a stream into blocks that end where a record is likely to.

use std::io;
use std::sync::Arc;

use brc_common::decode::{self, Text};
use brc_common::{Layout, cut};

use super::buffers::Buffer;

/// How far before the end of a full buffer its cut is looked for.
const CUT_MARGIN: usize = 16 << 10;

pub struct Blocks {
    /// `None` once it has ended.
    pub text: Option<Text<'static>>,
    /// Read, and in no block yet.
    pub carried: Vec<u8>,
    pub layout: Option<Arc<Layout>>,
}

pub struct Filled {
    pub buffer: Buffer,
    /// The block is this much of the buffer.
    pub length: usize,
    /// How the stream ended, if it did so with this block.
    pub end: Option<io::Result<()>>,
}

impl Blocks {
    /// Some bytes are always held back, so that the last block is known as such and is not empty.
    pub fn fill(&mut self, mut buffer: Buffer) -> Filled {
        let mut filled = self.carried.len();
        buffer.grow_to(2 * filled);
        buffer.bytes()[..filled].copy_from_slice(&self.carried);
        loop {
            let read = |text: &mut Text| decode::fill(text, buffer.bytes(), &mut filled);
            match self.text.as_mut().map_or(Ok(true), read) {
                Ok(false) => {}
                ended => return Filled { buffer, length: filled, end: Some(ended.map(drop)) },
            }
            if let Some(length) = self.last_cut(buffer.bytes()) {
                self.carried = buffer.bytes()[length..].to_vec();
                return Filled { buffer, length, end: None };
            }
            buffer.grow_to(2 * filled);
        }
    }

    /// `None` if the text is all one record, which may yet end.
    fn last_cut(&self, text: &[u8]) -> Option<usize> {
        let most = text.len() - 1;
        let Some(layout) = &self.layout else { return Some(most) };
        let guessed = cut::guess_within(layout, text, text.len().saturating_sub(CUT_MARGIN).max(1));
        let last_line = || Some(memchr::memrchr(layout.dialect.line_end, &text[..most])? + 1);
        let is_too_long = most > layout.dialect.max_record_size;
        (guessed <= most).then_some(guessed).or_else(last_line).or(is_too_long.then_some(most))
    }
}
