//! Writes in the way that suits the destination.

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
            widen_pipe(out);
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

/// A wider pipe means fewer switches between writer and reader. A refusal only costs that speed.
#[cfg(target_os = "linux")]
fn widen_pipe(out: &File) {
    /// The most that an ordinary user may ask for by default.
    const PIPE_BYTES: usize = 1 << 20;
    if rustix::pipe::fcntl_getpipe_size(out).is_ok_and(|bytes| bytes < PIPE_BYTES) {
        let _ = rustix::pipe::fcntl_setpipe_size(out, PIPE_BYTES);
    }
}

#[cfg(not(target_os = "linux"))]
fn widen_pipe(_: &File) {}
