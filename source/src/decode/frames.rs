//! gzip and zstd, a frame at a time. Each frame, which gzip calls a member, can be unpacked alone.

use std::io::{self, BufRead, Read};
use std::sync::Arc;

use flate2::bufread::GzDecoder;
use zstd::stream::raw::{DParameter, Decoder, Operation};

use super::Reader;
use super::bgzf::{self, Blocks, is_bgzf};
use super::errors::explain;
use super::stored::Stored;
use super::windows::{Reservation, Windows};

/// Enough to tell a block of BGZF, or the window of a zstd frame.
const HEADER_BYTES: usize = bgzf::HEADER_BYTES;
/// The largest window, as a power of two. It is what `zstd --long=31` uses.
const ZSTD_WINDOW_LOG: u32 = 31;
/// A frame is looked for in stretches of these lengths, one after another.
const SEARCHES: [u64; 4] = [64 << 10, 1 << 20, 4 << 20, 12 << 20];

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Framing {
    Gzip,
    Zstd,
}

impl Framing {
    pub const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

    /// Whether an archive that starts with `head` can be split: its frames can be found by searching from any offset.
    pub fn can_be_cut(self, head: &[u8]) -> bool {
        self == Self::Zstd || is_bgzf(head)
    }

    /// The likeliest start of a frame at or after `near`. If none is found, the archive's start or end.
    ///
    /// `read(offset, length)` returns that many of its `size` bytes.
    pub fn guess<E>(
        self,
        near: u64,
        size: u64,
        mut read: impl FnMut(u64, usize) -> Result<Vec<u8>, E>,
    ) -> Result<u64, E> {
        let mut from = near;
        for length in SEARCHES {
            let stretch = read(from, (size - from).min(length + HEADER_BYTES as u64) as usize)?;
            let found = match self {
                Self::Gzip => memchr::memmem::find_iter(&stretch, bgzf::MAGIC)
                    .find(|&at| is_bgzf(&stretch[at..])),
                Self::Zstd => memchr::memmem::find(&stretch, &Self::ZSTD_MAGIC),
            };
            if let Some(at) = found {
                return Ok(from + at as u64);
            }
            from += length;
            if from >= size {
                break;
            }
        }
        // A small archive of one frame goes to the range that holds its middle.
        Ok(if near <= size / 2 && from >= size { 0 } else { size })
    }
}

/// The bytes of history that a decoder must keep for the zstd frame that starts with `head`.
fn window_of(head: &[u8]) -> Option<u64> {
    let (&descriptor, rest) = head.strip_prefix(&Framing::ZSTD_MAGIC)?.split_first()?;
    let content = zstd::zstd_safe::get_frame_content_size(head).ok()?.unwrap_or(u64::MAX);
    let (is_one_segment, power) = (descriptor & 0x20 != 0, 1u64 << (10 + (rest.first()? >> 3)));
    Some(if is_one_segment {
        content
    } else {
        content.min(power + power / 8 * u64::from(rest[0] & 7))
    })
}

pub enum Step {
    /// This many bytes of text were written, at least one.
    Text(usize),
    /// A frame has ended, after so many stored bytes in all.
    Boundary(u64),
    End,
}

pub struct Frames<'a> {
    framing: Framing,
    windows: Arc<Windows>,
    /// `None` only after an error.
    state: Option<State<'a>>,
    blocks: Option<Blocks>,
    zstd: Option<Decoder<'static>>,
    /// The memory reserved for the window of the `zstd` decoder.
    reserved: Option<Reservation>,
    /// Whether the last gzip frame was a BGZF block. `had_text` says whether that frame held any text.
    is_bgzf: bool,
    had_text: bool,
}

enum State<'a> {
    Between(Stored<'a>),
    InGzip(Box<GzDecoder<Stored<'a>>>),
    /// The stored bytes of its block have been taken.
    InBlock(Stored<'a>),
    InZstd(Stored<'a>),
    /// A zstd frame has ended, and its `Step::Boundary` has yet to be returned.
    AfterZstd(Stored<'a>),
}

impl<'a> Frames<'a> {
    /// `stored` starts with a frame, and goes on to the end of the archive.
    pub fn new(framing: Framing, stored: Reader<'a>, windows: &Arc<Windows>) -> Self {
        let (state, windows) = (Some(State::Between(Stored::new(stored))), windows.clone());
        Self {
            framing,
            windows,
            state,
            blocks: None,
            zstd: None,
            reserved: None,
            is_bgzf: false,
            had_text: false,
        }
    }

    /// `out` is not empty.
    pub fn step(&mut self, out: &mut [u8]) -> io::Result<Step> {
        let format = if self.framing == Framing::Gzip { "gzip" } else { "zstd" };
        loop {
            let state = self.state.take().ok_or_else(|| io::Error::other("it is damaged"));
            let (state, step) = state
                .and_then(|state| self.advance(state, out))
                .map_err(|error| explain(format, error))?;
            self.state = Some(state);
            if let Some(step) = step {
                return Ok(step);
            }
        }
    }

    fn advance(
        &mut self,
        state: State<'a>,
        out: &mut [u8],
    ) -> io::Result<(State<'a>, Option<Step>)> {
        let ended = |stored: Stored<'a>| {
            let step = Step::Boundary(stored.taken);
            (State::Between(stored), Some(step))
        };
        Ok(match state {
            State::Between(stored) => self.begin(stored)?,
            State::InGzip(mut decoder) => match decoder.read(out)? {
                0 => ended(decoder.into_inner()),
                length => {
                    self.had_text = true;
                    (State::InGzip(decoder), Some(Step::Text(length)))
                }
            },
            State::InBlock(stored) => {
                match self.blocks.as_mut().expect("one has begun").read(out) {
                    0 => ended(stored),
                    length => {
                        self.had_text = true;
                        (State::InBlock(stored), Some(Step::Text(length)))
                    }
                }
            }
            State::InZstd(mut stored) => {
                let (input, decoder) =
                    (stored.fill_buf()?, self.zstd.as_mut().expect("a frame has begun"));
                let status = decoder.run_on_buffers(input, out)?;
                if input.is_empty() && status.bytes_written == 0 {
                    return Err(io::ErrorKind::UnexpectedEof.into());
                }
                stored.consume(status.bytes_read);
                let text =
                    Some(Step::Text(status.bytes_written)).filter(|_| status.bytes_written > 0);
                match (status.remaining, text) {
                    (0, None) => ended(stored),
                    (0, text) => (State::AfterZstd(stored), text),
                    (_, text) => (State::InZstd(stored), text),
                }
            }
            State::AfterZstd(stored) => ended(stored),
        })
    }

    fn begin(&mut self, mut stored: Stored<'a>) -> io::Result<(State<'a>, Option<Step>)> {
        // Tapes and disks pad a gzip file with zeros.
        if self.framing == Framing::Gzip && stored.peek(1)?.first() == Some(&0) {
            while let zeros @ 1.. = stored.fill_buf()?.iter().take_while(|&&byte| byte == 0).count()
            {
                stored.consume(zeros);
            }
            if !stored.fill_buf()?.is_empty() {
                return Err(brc_common::Cause::BytesAfterArchive.into());
            }
        }
        let head = stored.peek(HEADER_BYTES)?;
        if head.is_empty() {
            // BGZF closes with an empty block.
            return if self.is_bgzf && self.had_text {
                Err(io::ErrorKind::UnexpectedEof.into())
            } else {
                Ok((State::Between(stored), Some(Step::End)))
            };
        }
        if self.framing == Framing::Gzip {
            (self.is_bgzf, self.had_text) = (is_bgzf(head), false);
            if self.is_bgzf && self.blocks.get_or_insert_with(Blocks::new).unpack(&mut stored)? {
                return Ok((State::InBlock(stored), None));
            }
            return Ok((State::InGzip(GzDecoder::new(stored).into()), None));
        }
        // A decoder keeps its window for as long as it lives.
        if self.reserved.take().is_some() {
            self.zstd = None;
        }
        self.reserved = self.windows.reserve(window_of(head).unwrap_or(0))?;
        if self.zstd.is_none() {
            self.zstd
                .insert(Decoder::new()?)
                .set_parameter(DParameter::WindowLogMax(ZSTD_WINDOW_LOG))?;
        }
        Ok((State::InZstd(stored), None))
    }
}

impl Read for Frames<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !buffer.is_empty() {
            match self.step(buffer)? {
                Step::Text(length) => return Ok(length),
                Step::Boundary(_) => {}
                Step::End => break,
            }
        }
        Ok(0)
    }
}
