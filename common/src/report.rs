//! What a worker answers.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use crate::failure::Failure;
use crate::fault::Fault;
use crate::passage::Passage;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RangeSummary {
    /// From the range's start to the end of its last whole record. In an archive, that is a frame's start.
    pub bytes: u64,
    /// Line ends within those bytes, in the last segment alone.
    pub last_segment_lines: u64,
    /// The scan ended at its last bad row, or at damage, so the rest of the range is unread.
    pub stopped: bool,
    /// The scan ended early because the range already has as many rows as the limit can need.
    pub has_enough: bool,
    /// The packed segment that could not be read, and why. Like a bad row, it counts only in the order of the input.
    pub damage: Option<(usize, Failure)>,
    pub tally: Tally,
    pub sightings: Sightings,
    /// One for each segment that was read, if the job asks for them.
    pub passages: Vec<Passage>,
}

/// Where a record starts in a range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Spot {
    pub segment: usize,
    /// Line ends between the segment's start and the record.
    pub lines_before: u64,
}

/// What the rows have shown of the plan's columns, which only all of the input together can settle.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sightings {
    /// The columns that some record had.
    pub found: BTreeSet<usize>,
    /// The columns in which a marker such as `NA` was taken for `NULL` while they were read as text.
    pub with_markers: BTreeSet<usize>,
    /// The columns that had a cell with no digit while they were read as text. Such a word shows that a marker in the
    /// same column is text too.
    pub with_words: BTreeSet<usize>,
    /// Those that were taken for text with no sample, and have a number.
    pub with_numbers: BTreeSet<usize>,
}

impl Sightings {
    pub fn add(&mut self, other: &Self) {
        self.found.extend(&other.found);
        self.with_markers.extend(&other.with_markers);
        self.with_words.extend(&other.with_words);
        self.with_numbers.extend(&other.with_numbers);
    }
}

/// Counts that add up across threads and ranges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub lines: u64,
    /// Rows that went into a group.
    pub rows: u64,
    /// Cells that went into a group, where the plan turns each cell into a row (`Plan::melts`).
    pub cells: u64,
    /// Rows that failed a filter.
    pub filtered_rows: u64,
    pub bad_rows: u64,
    pub bare_separator_rows: u64,
    /// Rows whose last cells were not there.
    pub short_rows: u64,
    /// Lines of a header that came again.
    pub repeated_headings: u64,
    /// Lines that were taken for comments with no flag.
    pub comment_lines: u64,
    /// Lines that were taken for a footer with no flag.
    pub footer_lines: u64,
    /// Rows that the reference reader took, whole or for one of their cells.
    pub reference_rows: u64,
    /// Rows that some function took one at a time, as no kernel did and its result was not remembered.
    pub slow_function_rows: u64,
    /// Bytes reached through a mapping.
    pub mapped_bytes: u64,
    /// Bytes reached by `pread`.
    pub read_bytes: u64,
    /// Mapped bytes that were on huge pages.
    pub huge_page_bytes: u64,
    /// Bytes that were not in the page cache.
    pub uncached_bytes: u64,
    /// Bytes written to a temporary file, for want of memory.
    pub spilled_bytes: u64,
    /// Time spent scanning, summed over threads.
    pub busy_nanos: u64,
}

impl Tally {
    /// The rows that were read without a fault, whether or not they passed the filter.
    pub fn good_rows(&self) -> u64 {
        self.rows + self.filtered_rows
    }

    /// What the rows of all groups add up to.
    pub fn grouped(&self) -> u64 {
        self.rows.saturating_add(self.cells)
    }
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        macro_rules! add {
            ($($count:ident),*) => { *self = Self { $($count: self.$count.saturating_add(other.$count)),* } };
        }
        add!(
            lines,
            rows,
            cells,
            filtered_rows,
            bad_rows,
            bare_separator_rows,
            short_rows,
            repeated_headings,
            comment_lines,
            footer_lines,
            reference_rows,
            slow_function_rows,
            mapped_bytes,
            read_bytes,
            huge_page_bytes,
            uncached_bytes,
            spilled_bytes,
            busy_nanos
        );
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadRow {
    /// Which segment of its range.
    pub segment: usize,
    /// Line ends between the segment's start and the row.
    pub lines_before: u64,
    pub fault: Fault,
    /// The record as it stands in the file. If it ended the scan, it may have been [shortened](Self::shorten).
    pub text: Vec<u8>,
    /// At most [`Self::SHOWN_BYTES`] of the cell at fault, if the fault lies in one.
    pub cell: Vec<u8>,
}

impl BadRow {
    /// So much of a record or a cell is enough for any message about it.
    pub const SHOWN_BYTES: usize = 4 << 10;

    /// Cuts out the middle of a long record. Its last byte stays, to show whether the line had an end.
    pub fn shorten(&mut self) {
        if self.text.len() > Self::SHOWN_BYTES {
            self.text.drain(Self::SHOWN_BYTES..self.text.len() - 1);
        }
    }
}
