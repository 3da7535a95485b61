//! Checksums of parts of a file's text, by which a state proves that it has counted them.

use std::ops::Range;
use std::path::Path;

use brc_common::{Passage, Result, checksum};
use brc_proto::v1::Prefix;
use serde::{Deserialize, Serialize};

use crate::disk::Disk;
use crate::inquiry::Inquiry;
use crate::text::TextFile;

fn extended(start: Prefix, more: &[u8]) -> Prefix {
    Prefix { bytes: start.bytes + more.len() as u64, hash: checksum::extend(start.hash, more) }
}

/// Checksums a text, continuing from the prefix `from`. For each of the ascending `ends` that the text reaches, the
/// answer has the passage up to there and the byte that follows.
#[derive(Serialize, Deserialize)]
pub struct Walk {
    pub file: TextFile,
    pub from: Prefix,
    pub ends: Vec<u64>,
}

impl Inquiry for Walk {
    const NAME: &str = "walk";
    const READS_TEXT: bool = true;
    type Answer = Vec<(Passage, Option<u8>)>;

    fn subject(&self) -> &Path {
        self.file.name()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        let (Self { file, from, ends }, mut reached) = (self, Vec::new());
        let Some(last) = ends.last() else { return Ok(reached) };
        let mut text = file.open(disk, from.bytes..last.saturating_add(1))?;
        let mut passage = Passage { bytes: from.bytes, checksum: from.hash, ..Passage::default() };
        for &end in ends {
            while passage.bytes < end {
                let bytes = text.next_bytes()?;
                let length = (end - passage.bytes).min(bytes.len() as u64) as usize;
                if length == 0 {
                    return Ok(reached);
                }
                passage.extend(&bytes[..length]);
                text.consume(length);
            }
            reached.push((passage.clone(), text.next_bytes()?.first().copied()));
        }
        Ok(reached)
    }
}

/// The length and checksum of the first `most` bytes of `part`, if the text of `whole` starts with them.
#[derive(Serialize, Deserialize)]
pub struct SharedStart {
    pub whole: TextFile,
    /// On the same host.
    pub part: TextFile,
    pub most: u64,
}

impl Inquiry for SharedStart {
    const NAME: &str = "shared start";
    const READS_TEXT: bool = true;
    type Answer = Option<Prefix>;

    fn subject(&self) -> &Path {
        self.whole.name()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        let mut whole = self.whole.open(disk, 0..self.most)?;
        let (mut part, mut shared) = (self.part.open(disk, 0..self.most)?, Prefix::default());
        loop {
            let ours = part.next_bytes()?;
            if ours.is_empty() {
                return Ok(Some(shared));
            }
            let theirs = whole.next_bytes()?;
            let length = ours.len().min(theirs.len());
            if length == 0 || ours[..length] != theirs[..length] {
                return Ok(None);
            }
            shared = extended(shared, &ours[..length]);
            part.consume(length);
            whole.consume(length);
        }
    }
}

/// The length and checksum of a text up to its last line end, unless it has more than `most` bytes.
#[derive(Serialize, Deserialize)]
pub struct WholeLines {
    pub file: TextFile,
    pub most: u64,
}

impl Inquiry for WholeLines {
    const NAME: &str = "whole lines";
    const READS_TEXT: bool = true;
    type Answer = Option<Prefix>;

    fn subject(&self) -> &Path {
        self.file.name()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        let mut text = self.file.open(disk, 0..self.most.saturating_add(1))?;
        let (mut all, mut lines) = (Prefix::default(), Prefix::default());
        loop {
            let bytes = text.next_bytes()?;
            let length = bytes.len();
            match memchr::memrchr2(b'\n', b'\r', bytes) {
                Some(end) => {
                    lines = extended(all, &bytes[..=end]);
                    all = extended(lines, &bytes[end + 1..]);
                }
                None if length == 0 => return Ok((all.bytes <= self.most).then_some(lines)),
                None => all = extended(all, bytes),
            }
            text.consume(length);
        }
    }
}

/// The length and checksum of each of the last lines before `end`.
#[derive(Serialize, Deserialize)]
pub struct LastLines {
    pub file: TextFile,
    pub end: u64,
}

impl Inquiry for LastLines {
    const NAME: &str = "last lines";
    const READS_TEXT: bool = true;
    type Answer = Vec<Prefix>;

    fn subject(&self) -> &Path {
        self.file.name()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        const MOST_LINES: usize = 1 << 10;
        const MOST_BYTES: u64 = 128 << 10;
        let mut text = self.file.open(disk, self.end.saturating_sub(MOST_BYTES)..self.end)?;
        let (mut line, mut lines) = (Vec::new(), Vec::new());
        while text.next_line(b'\n', MOST_BYTES, &mut line)? {
            lines.push(Prefix { bytes: line.len() as u64, hash: checksum::of(&line) });
        }
        Ok(lines.split_off(lines.len().saturating_sub(MOST_LINES)))
    }
}

/// What a scan would report of some bytes of a text, or of the first `most_lines` in them.
#[derive(Serialize, Deserialize)]
pub struct Passages {
    pub file: TextFile,
    pub bytes: Range<u64>,
    pub line_end: u8,
    pub most_lines: u64,
}

#[derive(Serialize, Deserialize)]
pub struct Stock {
    /// One after another, each about as long as a range.
    pub passages: Vec<Passage>,
    /// Where the last ends, and the byte that follows.
    pub end: u64,
    pub next: Option<u8>,
}

impl Inquiry for Passages {
    const NAME: &str = "passages";
    const READS_TEXT: bool = true;
    type Answer = Stock;

    fn subject(&self) -> &Path {
        self.file.name()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        const STEP_BYTES: u64 = 16 << 20;
        let mut rest = self.file.open(disk, self.bytes.start..u64::MAX)?;
        let (mut passages, mut passage) = (Vec::new(), Passage::default());
        let (mut at, mut lines_left) = (self.bytes.start, self.most_lines);
        loop {
            let bytes = rest.next_bytes()?;
            let mut length = self.bytes.end.saturating_sub(at).min(bytes.len() as u64) as usize;
            if length == 0 || lines_left == 0 {
                passages.push(passage);
                return Ok(Stock { passages, end: at, next: bytes.first().copied() });
            } else if passage.bytes >= STEP_BYTES {
                passages.push(std::mem::take(&mut passage));
            }
            for end in memchr::memchr_iter(self.line_end, &bytes[..length]) {
                (passage.lines, lines_left) = (passage.lines + 1, lines_left - 1);
                if lines_left == 0 {
                    length = end + 1;
                    break;
                }
            }
            passage.extend(&bytes[..length]);
            at += length as u64;
            rest.consume(length);
        }
    }
}
