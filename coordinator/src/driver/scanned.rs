//! A range's result, checked against what was asked.

use std::ops::Range;

use brc_common::Layout;
use brc_source::Segment;
use brc_source::spill::Parcel;

use crate::cluster::RangeResult;
use crate::scheduler::Outcome;

/// A bound on the unpacked size of a range: above any real archive, yet far from overflowing a `u64`.
const MOST_UNPACKED_BYTES: u64 = 1 << 50;

/// What a worker was asked to scan.
pub struct Dispatch {
    /// Positions in the input.
    pub range: Range<u64>,
    pub segments: Vec<Segment>,
    /// For each segment, the index of its member in the input.
    pub files: Vec<usize>,
    /// The worker's entry in the run's statistics.
    pub scanner: usize,
}

impl Dispatch {
    /// Whether it holds more text than its length tells.
    pub fn is_packed(&self) -> bool {
        self.segments.iter().any(|segment| segment.packed.is_some())
    }
}

pub struct Scanned {
    pub dispatch: Dispatch,
    pub result: RangeResult,
}

impl Scanned {
    pub fn check(&self) -> Result<(), &'static str> {
        let (Dispatch { range, segments, .. }, RangeResult { groups, rows, bad_rows, summary }) =
            (&self.dispatch, &self.result);
        let length = range.end - range.start;
        let tally = summary.tally;
        let most = if self.dispatch.is_packed() { MOST_UNPACKED_BYTES } else { length };
        let counts = [
            tally.lines,
            tally.rows,
            tally.cells / Layout::MAX_COLUMNS as u64,
            tally.filtered_rows,
            tally.bad_rows,
            summary.last_segment_lines,
        ];
        let framed = segments.last().filter(|segment| segment.framing().is_some());
        let beyond = framed.map_or(0, |segment| segment.source.size() - segment.bytes.end);
        if summary.bytes > length + beyond || counts.iter().any(|&count| count > most) {
            return Err("counts larger than their range");
        }
        if bad_rows.count > tally.bad_rows
            || bad_rows.segment >= segments.len()
            || bad_rows.lines_before > most
        {
            return Err("a bad row outside its range");
        }
        if rows
            .iter()
            .any(|own| own.start.segment >= segments.len() || own.start.lines_before > most)
        {
            return Err("a row outside its range");
        }
        if let Some((segment, _)) = summary.damage {
            return if summary.stopped && segment < segments.len() {
                Ok(())
            } else {
                Err("damage outside its range")
            };
        } else if summary.stopped {
            return if bad_rows.count == 0 && !summary.has_enough {
                Err("a stop without a bad row")
            } else {
                Ok(())
            };
        }
        // Only the last record of a segment that does not end its file may be left to the next range.
        let may_be_left = segments
            .last()
            .filter(|segment| !segment.is_last)
            .map_or(0, |segment| segment.length());
        if length.saturating_sub(summary.bytes) > may_be_left {
            return Err("a range that was not read to its end");
        }
        if groups.rows == tally.grouped() {
            Ok(())
        } else {
            Err("groups that do not add up to their rows")
        }
    }

    /// The memory that it takes.
    pub fn bytes(&self) -> u64 {
        let RangeResult { groups, bad_rows, .. } = &self.result;
        groups.bytes as u64 + bad_rows.parcels.iter().map(Parcel::size).sum::<u64>()
    }

    pub fn into_outcome(self) -> Outcome<Self> {
        let (summary, bytes) = (&self.result.summary, self.bytes());
        let start = self.dispatch.range.start;
        Outcome { records: start..start + summary.bytes, bytes, result: self }
    }
}
