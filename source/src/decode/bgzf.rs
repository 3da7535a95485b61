//! BGZF: gzip whose members are blocks of at most 64 KiB, each with its own length in its header.
//!
//! That lets us hand a whole block to libdeflate, which takes about 60% of the time of a streaming decoder. A block
//! that fails its checksum is left to the general gzip decoder, which then reports the damage.

use std::io::{self, BufRead};

use libdeflater::{Decompressor, crc32};

use super::stored::Stored;

pub const MAGIC: &[u8; 4] = b"\x1f\x8b\x08\x04";
const MOST_TEXT_BYTES: usize = 64 << 10;
/// The bytes of a gzip header before its extra fields. The first extra field holds the block's length.
const FIXED_HEADER_BYTES: usize = 12;
pub const HEADER_BYTES: usize = 18;

pub fn is_bgzf(head: &[u8]) -> bool {
    head.starts_with(MAGIC) && head.get(FIXED_HEADER_BYTES..16) == Some(b"BC\x02\0")
}

pub struct Blocks {
    inflater: Decompressor,
    text: Vec<u8>,
    /// What has not been read of the last block's text.
    unread: std::ops::Range<usize>,
}

impl Blocks {
    pub fn new() -> Self {
        Self { inflater: Decompressor::new(), text: vec![0; MOST_TEXT_BYTES], unread: 0..0 }
    }

    /// Takes the block that is next in `stored`, if it is whole and sound. Returns whether it did.
    pub fn unpack(&mut self, stored: &mut Stored) -> io::Result<bool> {
        let Some(&[.., low, high]) = stored.peek(HEADER_BYTES)?.first_chunk::<HEADER_BYTES>()
        else {
            return Ok(false);
        };
        let length = usize::from(u16::from_le_bytes([low, high])) + 1;
        let block = stored.peek(length)?.get(..length);
        let Some(size) = block.and_then(|block| self.inflate(block)) else { return Ok(false) };
        stored.consume(length);
        self.unread = 0..size;
        Ok(true)
    }

    /// Returns the length of its text.
    fn inflate(&mut self, block: &[u8]) -> Option<usize> {
        let (&[.., low, high], rest) = block.split_first_chunk::<FIXED_HEADER_BYTES>()?;
        let (deflated, trailer) =
            rest.get(usize::from(u16::from_le_bytes([low, high]))..)?.split_last_chunk::<8>()?;
        let size = self.inflater.deflate_decompress(deflated, &mut self.text).ok()?;
        let proof = [crc32(&self.text[..size]), size as u32].map(u32::to_le_bytes);
        (proof.as_flattened() == trailer).then_some(size)
    }

    /// Copies the next of the block's text, and returns how much that is.
    pub fn read(&mut self, out: &mut [u8]) -> usize {
        let length = self.unread.len().min(out.len());
        out[..length].copy_from_slice(&self.text[self.unread.start..][..length]);
        self.unread.start += length;
        length
    }
}
