//! Who is told how a run goes.

use brc_common::Note;

pub trait Observer: Sync {
    fn note(&self, note: Note);

    /// The scan starts. The length of a stream is not known.
    fn scanning(&self, length: Option<u64>);

    /// A range that is scanned twice counts twice, so `bytes` may pass the input's length.
    fn scanned(&self, bytes: u64);

    /// The scan is over, however it ended.
    fn scan_ended(&self);
}
