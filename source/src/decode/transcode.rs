//! Multi-byte encodings, read as UTF-8.

use std::io::{self, BufRead, BufReader, Read};
use std::ops::Range;

use encoding_rs::{Decoder, DecoderResult, Encoding};
use memchr::memchr_iter;

use super::Reader;

const BUFFER_BYTES: usize = 64 << 10;

/// Bytes that are not text in their encoding. All text before them has been read.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("malformed {}", encoding.name())]
pub struct Malformed {
    pub encoding: &'static Encoding,
    /// From 1.
    pub line: u64,
}

impl Malformed {
    pub fn within(error: &io::Error) -> Option<Self> {
        error.get_ref()?.downcast_ref().copied()
    }
}

pub struct Transcoder<'a> {
    input: BufReader<Reader<'a>>,
    decoder: Decoder,
    is_lossy: bool,
    is_archive: bool,
    output: Vec<u8>,
    unread: Range<usize>,
    /// How many LFs and CRs there were.
    line_ends: [u64; 2],
    /// What follows the unread output.
    next: DecoderResult,
}

impl<'a> Transcoder<'a> {
    pub fn new(
        input: Reader<'a>,
        encoding: &'static Encoding,
        is_lossy: bool,
        is_archive: bool,
    ) -> Self {
        Self {
            input: BufReader::with_capacity(BUFFER_BYTES, input),
            decoder: encoding.new_decoder(),
            is_lossy,
            is_archive,
            output: vec![0; BUFFER_BYTES],
            unread: 0..0,
            line_ends: [0; 2],
            next: DecoderResult::OutputFull,
        }
    }

    fn decode_more(&mut self) -> io::Result<()> {
        let input = self.input.fill_buf()?;
        let at_end = input.is_empty();
        let (result, taken, length) =
            self.decoder.decode_to_utf8_without_replacement(input, &mut self.output, at_end);
        self.input.consume(taken);
        self.unread = 0..length;
        for (count, end) in self.line_ends.iter_mut().zip(*b"\n\r") {
            *count += memchr_iter(end, &self.output[..length]).count() as u64;
        }
        self.next = match result {
            DecoderResult::InputEmpty if !at_end => DecoderResult::OutputFull,
            DecoderResult::Malformed(..) if self.is_lossy => DecoderResult::OutputFull,
            result => result,
        };
        Ok(())
    }

    /// The error for malformed text. An archive is first read to its end, so that any damage is reported instead.
    fn explain_malformed(&mut self) -> io::Error {
        if self.is_archive
            && let Err(error) = io::copy(&mut self.input, &mut io::sink())
        {
            return error;
        }
        let lines = self.line_ends.into_iter().find(|&count| count > 0).unwrap_or(0);
        io::Error::other(Malformed { encoding: self.decoder.encoding(), line: lines + 1 })
    }
}

impl Read for Transcoder<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            match self.next {
                DecoderResult::OutputFull => self.decode_more()?,
                DecoderResult::InputEmpty => return Ok(0),
                DecoderResult::Malformed(..) => return Err(self.explain_malformed()),
            }
        }
        let length = (&self.output[self.unread.clone()]).read(buffer)?;
        self.unread.start += length;
        Ok(length)
    }
}
