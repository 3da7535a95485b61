//! Reads a stream into blocks that end where a record is likely to.

use std::io::{self, BufRead, BufReader};
use std::sync::Arc;

use brc_common::Layout;
use brc_engine::format::{cut, footer};
use brc_source::decode::Text;

use brc_source::buffers::Buffer;

/// How far before the end of a full buffer its cut is looked for.
const CUT_MARGIN: usize = 16 << 10;
/// The stream is read through a buffer this small, which stays in the CPU cache. A pipe's writer is blocked during each
/// read, and reading straight into a large block would take longer.
const READ_BYTES: usize = 128 << 10;

pub struct Blocks {
    text: Option<BufReader<Text<'static>>>,
    /// Read, and in no block yet.
    carried: Vec<u8>,
    layout: Option<Arc<Layout>>,
}

pub struct Filled {
    pub buffer: Buffer,
    /// The block is this much of the buffer.
    pub length: usize,
    /// How the stream ended, if it did so with this block.
    pub end: Option<io::Result<()>>,
    /// The lines of a footer after the last block, if it was detected and not given by a flag.
    pub footer_lines: u64,
}

impl Blocks {
    /// The stream is `start` and then `rest`, unless it has ended.
    pub fn new(start: Vec<u8>, rest: Option<Text<'static>>, layout: Option<Arc<Layout>>) -> Self {
        let text = rest.map(|rest| BufReader::with_capacity(READ_BYTES, rest));
        Self { text, carried: start, layout }
    }

    /// Some bytes are always held back, so that the last block is known as such and is not empty.
    pub fn fill(&mut self, mut buffer: Buffer) -> Filled {
        let mut filled = self.carried.len();
        buffer.grow_to(2 * filled);
        buffer.write(0, &self.carried);
        loop {
            match self.read(&mut buffer, &mut filled) {
                Ok(false) => {}
                Ok(true) => return self.last_block(buffer, filled),
                Err(error) => {
                    return Filled {
                        buffer,
                        length: filled,
                        end: Some(Err(error)),
                        footer_lines: 0,
                    };
                }
            }
            if let Some(length) = self.last_cut(buffer.bytes()) {
                self.carried = buffer.bytes()[length..].to_vec();
                return Filled { buffer, length, end: None, footer_lines: 0 };
            }
            buffer.grow_to(2 * filled);
        }
    }

    fn last_block(&self, buffer: Buffer, filled: usize) -> Filled {
        let ending =
            self.layout.as_ref().map(|layout| footer::ending(layout, &buffer.bytes()[..filled]));
        let (length, footer_lines, end) = match ending {
            None => (filled, 0, Ok(())),
            Some(Ok(ending)) => (ending.length, ending.guessed_lines, Ok(())),
            Some(Err(error)) => (0, 0, Err(error)),
        };
        Filled { buffer, length, end: Some(end), footer_lines }
    }

    /// Reads until `buffer` is full or the text ends, and says whether it ended.
    fn read(&mut self, buffer: &mut Buffer, filled: &mut usize) -> io::Result<bool> {
        let Some(text) = &mut self.text else { return Ok(true) };
        while let room @ 1.. = buffer.bytes().len() - *filled {
            let bytes = match text.fill_buf() {
                Ok([]) => return Ok(true),
                Ok(bytes) => bytes,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) => return Err(error),
            };
            let length = bytes.len().min(room);
            buffer.write(*filled, &bytes[..length]);
            text.consume(length);
            *filled += length;
        }
        Ok(false)
    }

    /// `None` if the text is all one record, which may yet end.
    fn last_cut(&self, text: &[u8]) -> Option<usize> {
        let Some(layout) = &self.layout else { return Some(text.len() - 1) };
        // Holds back a possible footer for the last block, plus at least one byte before it.
        let text = &text[..footer::undecided(layout, text)];
        let most = text.len().checked_sub(1)?;
        let guessed = cut::guess_within(layout, text, text.len().saturating_sub(CUT_MARGIN).max(1));
        let last_line = || match layout.envelope.has_open_ends() {
            true => Some(cut::guess_within(layout, text, 1)).filter(|&start| start <= most),
            false => Some(memchr::memrchr(layout.dialect.line_end, &text[..most])? + 1),
        };
        let is_too_long = most > layout.dialect.max_record_size;
        (guessed <= most).then_some(guessed).or_else(last_line).or(is_too_long.then_some(most))
    }
}
