//! Finds the text of some frames of an archive, so that consecutive ranges of frames share its records exactly.
//!
//! A record may span frames. So a range guesses where the first record in its first frame starts. The previous range
//! unpacks past its own end, and makes the same guess from the same text. It stops there only if a record really ends
//! there. Otherwise it goes on to a later frame, and the range that started at the wrong guess is dropped.

use std::collections::VecDeque;
use std::io;

use brc_common::Layout;
use brc_engine::format::{cut, footer};
use brc_source::decode::{Frames, Step};
use brc_source::windows::Window;

/// A guess is made from so much text.
const SAMPLE_BYTES: usize = if cfg!(test) { 200 } else { 16 << 10 };
const STEP_BYTES: usize = if cfg!(test) { 100 } else { 256 << 10 };

pub struct FrameWindows<'a> {
    frames: Frames<'a>,
    /// `None` when lines are only counted.
    layout: Option<&'a Layout>,
    /// The stored bytes that are to be read at least.
    length: u64,
    buffer: Vec<u8>,
    /// What is not yet consumed.
    text: std::ops::Range<usize>,
    /// The frame boundaries where the range may end: the stored bytes up to each, and the offset in `buffer` at which
    /// the next frame's text starts.
    exits: VecDeque<(u64, usize)>,
    has_ended: bool,
}

/// Where a range ended.
pub enum Exit {
    /// At a frame boundary, after this many stored bytes.
    Frame(u64),
    /// At the end of the archive. The number counts the lines that were guessed to be a footer.
    End(u64),
}

impl<'a> FrameWindows<'a> {
    pub fn new(frames: Frames<'a>, layout: Option<&'a Layout>, length: u64) -> Self {
        Self {
            frames,
            layout,
            length,
            buffer: Vec::new(),
            text: 0..0,
            exits: VecDeque::new(),
            has_ended: false,
        }
    }

    /// Passes over what comes before the first record: the header, or else the end of an earlier range's last record.
    /// Returns its length.
    pub fn start(&mut self, header_bytes: Option<u64>) -> io::Result<u64> {
        let skipped = header_bytes.map(|bytes| bytes as usize);
        while !self.has_ended && self.text.len() < skipped.unwrap_or(SAMPLE_BYTES) {
            self.read_more()?;
        }
        self.text.start =
            skipped.map_or_else(|| self.guess(0), |skipped| skipped.min(self.text.end));
        Ok(self.text.start as u64)
    }

    pub fn feed<E: From<io::Error>>(
        mut self,
        mut consume: impl FnMut(Window) -> Result<usize, E>,
    ) -> Result<Exit, E> {
        loop {
            self.exits.retain(|&(_, place)| place >= self.text.start);
            let text = &self.buffer[self.text.clone()];
            let decided = self.text.start
                + self.layout.map_or(text.len(), |layout| footer::undecided(layout, text));
            let exit = self.exits.front().copied();
            let ready = exit.filter(|&(_, place)| place + SAMPLE_BYTES <= self.text.end);
            match ready
                .map(|(stored, place)| (stored, self.guess(place)))
                .filter(|&(_, next)| next <= decided)
            {
                Some((stored, next)) => {
                    self.text.start += consume(Window {
                        bytes: &self.buffer[self.text.start..next],
                        is_last: false,
                    })?;
                    if self.text.start == next {
                        return Ok(Exit::Frame(stored));
                    }
                    self.exits.pop_front();
                }
                None if self.has_ended => {
                    let ending =
                        self.layout.map(|layout| footer::ending(layout, text)).transpose()?;
                    let (length, lines) = ending
                        .map_or((text.len(), 0), |ending| (ending.length, ending.guessed_lines));
                    return consume(Window { bytes: &text[..length], is_last: true })
                        .map(|_| Exit::End(lines));
                }
                None => {
                    let end = exit.map_or(decided, |(_, place)| place.min(decided));
                    self.text.start += consume(Window {
                        bytes: &self.buffer[self.text.start..end],
                        is_last: false,
                    })?;
                    self.read_more()?;
                }
            }
        }
    }

    /// The likeliest start of a record in the frame whose text starts at `place`.
    fn guess(&self, place: usize) -> usize {
        let sample = &self.buffer[place..self.text.end.min(place + SAMPLE_BYTES)];
        place
            + self
                .layout
                .filter(|_| !sample.is_empty())
                .map_or(0, |layout| cut::guess_within(layout, sample, 1))
    }

    /// Unpacks more text. The unconsumed text at least doubles, so that a long record is rescanned only a few times.
    fn read_more(&mut self) -> io::Result<()> {
        self.buffer.copy_within(self.text.clone(), 0);
        self.exits.iter_mut().for_each(|(_, place)| *place -= self.text.start);
        self.text = 0..self.text.len();
        let end = self.text.end + self.text.end.max(STEP_BYTES);
        self.buffer.resize(self.buffer.len().max(end), 0);
        while self.text.end < end && !self.has_ended {
            match self.frames.step(&mut self.buffer[self.text.end..end])? {
                Step::Text(length) => self.text.end += length,
                // After an empty frame the guess is the same.
                Step::Boundary(_)
                    if self.exits.back().is_some_and(|&(_, place)| place == self.text.end) => {}
                Step::Boundary(stored) => {
                    self.exits.extend((stored >= self.length).then_some((stored, self.text.end)))
                }
                Step::End => self.has_ended = true,
            }
        }
        Ok(())
    }
}
