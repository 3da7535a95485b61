//! Who is told how a run goes.

use brc_common::Note;

pub trait Observer: Sync {
    fn note(&self, note: Note);

    /// The scan starts. The length of a stream is not known.
    fn scanning(&self, length: Option<u64>);

    /// A range that is scanned twice counts twice, so `bytes` may pass the input's length.
    fn scanned(&self, bytes: u64);

    /// So many of `count` partitions have been merged and sorted.
    fn finished(&self, done: usize, count: usize);

    /// The scan, or the merge after it, is over, however it ended.
    fn phase_ended(&self);
}
