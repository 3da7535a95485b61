//! What every format provides.

use super::record::{Next, Record};
use crate::batch::{Records, RowSet};
use crate::simd::Kernel;

pub trait Format: Send {
    /// The reference reader, which defines the format. Reads the record at the start of `data`.
    ///
    /// `at_end` says that the input ends with `data`.
    fn read(&mut self, data: &[u8], at_end: bool) -> Next;

    /// The record that was read last.
    fn record(&self) -> &Record;

    /// Says that records are printed as they are written, so that no line of one may be passed over.
    fn keep_whole_records(&mut self) {}

    /// The kernel. `text` starts where the batch does. Appends records for as long as it can tell where they end.
    ///
    /// Fills in the cells of the records that it can prove well-formed, and returns the others for the reference.
    fn scan(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet;

    /// Whether a record is likely to start with `text`, which follows a line end.
    fn may_start(&mut self, _text: &[u8]) -> bool {
        true
    }
}
