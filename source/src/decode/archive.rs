//! Archives, known by content.

use std::io::{self, BufReader};
use std::sync::Arc;

use liblzma::stream::{CONCATENATED, Stream};

use super::Reader;
use super::errors::Archive;
use super::frames::{Frames, Framing};
use super::stored::STORED_BUFFER_BYTES;
use super::windows::Windows;

#[derive(Clone, Copy)]
pub enum Compression {
    Framed(Framing),
    Xz,
    Bzip2,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        // A file may be cut short within its magic number.
        let has = |at: usize, magic: &[u8], least: usize| {
            head.get(at..).is_some_and(|head| {
                head.starts_with(magic) || (head.len() >= least && magic.starts_with(head))
            })
        };
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Framed(Framing::Gzip)),
            // A skippable frame, with which pzstd starts.
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Framed(Framing::Zstd)),
            _ if has(0, &Framing::ZSTD_MAGIC, 2) => Some(Self::Framed(Framing::Zstd)),
            _ if has(0, b"\xfd7zXZ\0", 2) => Some(Self::Xz),
            [b'B', b'Z', b'h', b'1'..=b'9', ..]
                if has(4, b"1AY&SY", 0) || has(4, b"\x17rE8P\x90", 0) =>
            {
                Some(Self::Bzip2)
            }
            _ => None,
        }
    }

    /// Reads every member. Whatever else follows them is an error.
    pub fn unpack<'a>(self, stored: Reader<'a>, windows: &Arc<Windows>) -> io::Result<Reader<'a>> {
        let buffered = |stored| BufReader::with_capacity(STORED_BUFFER_BYTES, stored);
        Ok(match self {
            Self::Framed(framing) => Box::new(Frames::new(framing, stored, windows)),
            Self::Xz => {
                let stream = Stream::new_stream_decoder(windows.largest(), CONCATENATED)?;
                Box::new(Archive(
                    "xz",
                    liblzma::bufread::XzDecoder::new_stream(buffered(stored), stream),
                ))
            }
            Self::Bzip2 => {
                Box::new(Archive("bzip2", bzip2::bufread::MultiBzDecoder::new(buffered(stored))))
            }
        })
    }
}
