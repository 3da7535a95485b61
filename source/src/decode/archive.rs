//! gzip and zstd, known by content.

use std::io::{self, BufReader, Read};

use super::Reader;

const STORED_BUFFER_BYTES: usize = 128 << 10;
/// The window of `zstd --long=31`, which is the largest. Memory is taken only as a frame needs it.
const ZSTD_WINDOW_LOG: u32 = 31;

#[derive(Clone, Copy)]
pub enum Compression {
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(head: &[u8]) -> Option<Self> {
        match head {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            // The second is a skippable frame, with which pzstd starts.
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            // Cut short within its magic number.
            [0x28, 0xb5] | [0x28, 0xb5, 0x2f] => Some(Self::Zstd),
            _ => None,
        }
    }

    /// Reads every member. Whatever else follows them is an error.
    pub fn unpack(self, stored: Reader) -> io::Result<Reader> {
        let stored = BufReader::with_capacity(STORED_BUFFER_BYTES, stored);
        Ok(match self {
            Self::Gzip => Box::new(Archive("gzip", flate2::bufread::MultiGzDecoder::new(stored))),
            Self::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(stored)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Box::new(Archive("zstd", decoder))
            }
        })
    }
}

/// A decoder, with the name of its format for errors.
struct Archive<R>(&'static str, R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(format, decoder) = self;
        decoder.read(buffer).map_err(|error| match error.kind() {
            io::ErrorKind::Interrupted => error,
            io::ErrorKind::UnexpectedEof => {
                io::Error::other(format!("the {format} archive is cut short"))
            }
            _ => io::Error::other(format!("cannot unpack the {format} archive: {error}")),
        })
    }
}
