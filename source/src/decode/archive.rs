//! Archives, known by content.

use std::io::{self, BufReader, Read};
use std::sync::Arc;

use liblzma::stream::{CONCATENATED, Stream};

use super::Reader;
use super::frames::{Frames, Framing};
use super::refusal::{is_refusal, refuse};
use super::windows::Windows;

pub const STORED_BUFFER_BYTES: usize = 128 << 10;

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

/// A decoder, with the name of its format for errors.
pub struct Archive<R>(pub &'static str, pub R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| explain(self.0, error))
    }
}

pub fn explain(format: &str, error: io::Error) -> io::Error {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    match error.kind() {
        _ if is_refusal(&error) => error,
        _ if cause == Some(&liblzma::stream::Error::MemLimit) => refuse(
            "its dictionary needs more than half of the memory limit; raise --memory-limit".into(),
        ),
        io::ErrorKind::Interrupted => error,
        io::ErrorKind::UnexpectedEof => {
            io::Error::other(format!("the {format} archive is cut short"))
        }
        _ => io::Error::other(format!("cannot unpack the {format} archive: {error}")),
    }
}
