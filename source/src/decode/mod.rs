//! Turns stored bytes into text that can be split at single bytes: unpacks archives, and transcodes.

mod archive;
mod bgzf;
mod errors;
mod frames;
mod stored;
#[cfg(test)]
mod tests;
mod transcode;
mod windows;
pub mod zipped;

use std::io::{self, Cursor, Read};
use std::sync::Arc;

use archive::Compression;
use brc_common::{Cause, Foreign};
use encoding_rs::{Encoding, UTF_8};
pub use frames::{Frames, Framing, Step};
pub use transcode::Malformed;
use transcode::Transcoder;
pub use windows::Windows;
use zipped::Zipped;

/// Enough to tell an archive, another binary format or a byte-order mark.
pub const MAGIC_BYTES: u64 = Foreign::HEAD_BYTES as u64;

type Reader<'a> = Box<dyn Read + Send + 'a>;

/// What is to be done about encodings.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Decoding {
    /// The multi-byte encoding of text that has no byte-order mark.
    pub encoding: Option<&'static Encoding>,
    /// Malformed text is dropped, where it would otherwise be a [`Malformed`] error.
    pub is_lossy: bool,
}

pub struct Text<'a> {
    reader: Reader<'a>,
    pub is_archive: bool,
    /// Set if the archive can be split at its frames.
    pub framing: Option<Framing>,
    /// What it is transcoded from.
    pub encoding: Option<&'static Encoding>,
}

impl Decoding {
    /// The multi-byte encoding of text that starts with `head`.
    pub fn encoding_of(self, head: &[u8]) -> Option<&'static Encoding> {
        const UTF_32LE_MARK: &[u8] = b"\xff\xfe\0\0";
        match Encoding::for_bom(head) {
            Some((marked, _)) => {
                (marked != UTF_8 && !head.starts_with(UTF_32LE_MARK)).then_some(marked)
            }
            None => self.encoding,
        }
    }

    pub fn open<'a>(
        self,
        stored: impl Read + Send + 'a,
        zipped: Option<Zipped>,
        windows: &Arc<Windows>,
    ) -> io::Result<Text<'a>> {
        let stored = zipped
            .into_iter()
            .fold(Box::new(stored) as Reader, |stored, zipped| zipped.unpack(stored));
        let (outer, stored) = peek(stored)?;
        let compression = Compression::of(&outer);
        let is_archive = compression.is_some() || zipped.is_some();
        let (magic, mut reader) = match compression {
            Some(compression) => peek(compression.unpack(stored, windows)?)?,
            None => (outer.clone(), stored),
        };
        let is_packed = Compression::of(&magic).is_some() || (is_archive && zipped::is_zip(&magic));
        let packed_again = is_packed.then_some(Foreign::CompressedTwice);
        if let Some(foreign) = packed_again.or_else(|| Foreign::binary(&magic)) {
            return Err(Cause::Foreign(foreign).into());
        }
        let encoding = self.encoding_of(&magic);
        if let Some(encoding) = encoding {
            reader = Box::new(Transcoder::new(reader, encoding, self.is_lossy, is_archive));
        }
        let framing = match compression {
            Some(Compression::Framed(framing)) if framing.can_be_cut(&outer) => Some(framing),
            _ => None,
        };
        Ok(Text {
            reader,
            is_archive,
            framing: framing.filter(|_| encoding.is_none() && zipped.is_none()),
            encoding,
        })
    }
}

impl Text<'_> {
    /// Starts again, as text in a multi-byte encoding. `start` is all that has been read so far.
    pub fn transcode(&mut self, start: Vec<u8>, is_whole: bool, encoding: &'static Encoding) {
        let rest = std::mem::replace(&mut self.reader, Box::new(io::empty()));
        let start = Cursor::new(start);
        // Do not read past the end again: a terminal reports end of input once, and would then wait for more.
        let stored: Reader = if is_whole { Box::new(start) } else { Box::new(start.chain(rest)) };
        self.reader = Box::new(Transcoder::new(stored, encoding, false, self.is_archive));
        (self.encoding, self.framing) = (Some(encoding), None);
    }
}

impl Read for Text<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.reader.read(buffer)
    }
}

pub fn is_archive(head: &[u8]) -> bool {
    Compression::of(head).is_some()
}

/// Reads the rest of an archive's text. Only its end shows whether damage is the cause of bad data.
pub fn verify_rest(text: &mut dyn Read) -> io::Result<()> {
    match io::copy(text, &mut io::sink()) {
        Err(error) if Malformed::within(&error).is_none() => Err(error),
        _ => Ok(()),
    }
}

/// Reads into `buffer` from `filled` on, until it is full or the text ends, and says whether it ended.
///
/// What was read before an error is counted too.
pub fn fill(text: &mut dyn Read, buffer: &mut [u8], filled: &mut usize) -> io::Result<bool> {
    while *filled < buffer.len() {
        match text.read(&mut buffer[*filled..]) {
            Ok(0) => return Ok(true),
            Ok(length) => *filled += length,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(false)
}

/// The first bytes, and a reader that still starts with them.
fn peek(mut reader: Reader) -> io::Result<(Vec<u8>, Reader)> {
    let mut magic = Vec::new();
    let has_ended =
        reader.by_ref().take(MAGIC_BYTES).read_to_end(&mut magic)? < MAGIC_BYTES as usize;
    let start = Cursor::new(magic.clone());
    // Do not read past the end again: a terminal reports end of input once, and would then wait for more.
    Ok((magic, if has_ended { Box::new(start) } else { Box::new(start.chain(reader)) }))
}
