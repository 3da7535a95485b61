//! What a saved state learns of the text that a range has read.

use crate::checksum;

/// The unpacked text of some consecutive records of one file.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Passage {
    pub bytes: u64,
    pub lines: u64,
    /// Its last [`Self::TAIL_BYTES`], or all of it.
    pub tail: Vec<u8>,
    pub checksum: u64,
    /// The file goes on with a record whose quotes are still open, and which was left for a later run.
    pub is_before_open_record: bool,
}

impl Passage {
    pub const TAIL_BYTES: usize = 4 << 10;

    /// Adds text, without counting its lines.
    pub fn extend(&mut self, text: &[u8]) {
        self.extend_with(text, checksum::extend);
    }

    /// The same, with a faster way to do what [`checksum::extend`] does.
    pub fn extend_with(&mut self, text: &[u8], extend: impl Fn(u64, &[u8]) -> u64) {
        self.bytes = self.bytes.saturating_add(text.len() as u64);
        self.checksum = extend(self.checksum, text);
        self.extend_tail(text);
    }

    /// Adds the passage that follows.
    pub fn append(&mut self, next: &Self) {
        self.bytes = self.bytes.saturating_add(next.bytes);
        self.lines = self.lines.saturating_add(next.lines);
        self.checksum = checksum::combine(self.checksum, next.checksum, next.bytes);
        self.is_before_open_record = next.is_before_open_record;
        self.extend_tail(&next.tail);
    }

    fn extend_tail(&mut self, text: &[u8]) {
        self.tail.extend(&text[text.len().saturating_sub(Self::TAIL_BYTES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(Self::TAIL_BYTES));
    }
}
