//! Writes generated rows: in large aligned blocks to a regular file, and directly to anything else.

use std::fs::File;
use std::io::{self, Write};

/// Writes of whole, aligned multiples of 2 MiB let the page cache hold the file on huge pages.
const BLOCK_BYTES: usize = 8 << 20;

pub struct Sink<'a> {
    out: &'a mut File,
    /// The unfinished block of a regular file. Other destinations gain nothing from the copy.
    block: Option<Vec<u8>>,
}

impl<'a> Sink<'a> {
    pub fn new(out: &'a mut File) -> io::Result<Sink<'a>> {
        let block = out.metadata()?.is_file().then(|| Vec::with_capacity(BLOCK_BYTES));
        if block.is_none() {
            brc_source::pipe::widen(out, brc_source::pipe::BYTES_TO_WRITE);
        }
        Ok(Sink { out, block })
    }

    pub fn write(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        let Some(block) = &mut self.block else { return self.out.write_all(bytes) };
        while let Some((head, rest)) = bytes.split_at_checked(BLOCK_BYTES - block.len()) {
            block.extend_from_slice(head);
            self.out.write_all(block)?;
            block.clear();
            bytes = rest;
        }
        block.extend_from_slice(bytes);
        Ok(())
    }

    pub fn finish(self) -> io::Result<()> {
        self.out.write_all(&self.block.unwrap_or_default())
    }
}
