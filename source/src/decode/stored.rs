//! A buffer over an archive's stored bytes, which knows how many were taken and can look ahead.

use std::io::{self, BufRead, Read};

use super::{Reader, fill};

pub const STORED_BUFFER_BYTES: usize = 128 << 10;

pub struct Stored<'a> {
    /// `None` once it has ended. A terminal gives its end only once.
    reader: Option<Reader<'a>>,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
    pub taken: u64,
}

impl<'a> Stored<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self { reader: Some(reader), buffer: vec![0; STORED_BUFFER_BYTES], unread: 0..0, taken: 0 }
    }

    /// At least so many of the next bytes, unless fewer are left.
    pub fn peek(&mut self, least: usize) -> io::Result<&[u8]> {
        if let Some(reader) = self.reader.as_mut().filter(|_| self.unread.len() < least) {
            self.buffer.copy_within(self.unread.clone(), 0);
            self.unread = 0..self.unread.len();
            let read = match reader.read(&mut self.buffer[self.unread.end..]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => None,
                read => Some(read?),
            };
            self.unread.end += read.unwrap_or(0);
            if read == Some(0) || fill(reader, &mut self.buffer[..least], &mut self.unread.end)? {
                self.reader = None;
            }
        }
        Ok(&self.buffer[self.unread.clone()])
    }
}

impl BufRead for Stored<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        self.peek(1)
    }

    fn consume(&mut self, length: usize) {
        self.unread.start += length;
        self.taken += length as u64;
    }
}

impl Read for Stored<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.fill_buf()?.read(buffer)?;
        self.consume(length);
        Ok(length)
    }
}
