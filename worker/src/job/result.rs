//! What a range, or a part of one, has given.

use brc_common::{BadRow, Failure, RangeSummary, Spot};
use brc_proto::{stored, v1};
use brc_source::spill::Parcel;

#[derive(Default)]
pub struct RangeResult {
    pub partials: Vec<Parcel>,
    /// Used instead of `partials` if the plan yields rows.
    pub rows: Vec<Rows>,
    /// In the order of the input.
    pub bad_rows: Vec<BadRows>,
    pub summary: RangeSummary,
}

/// Some bad rows of one segment. Their line numbers count from `start`.
pub struct BadRows {
    pub start: Spot,
    pub parcel: Parcel,
}

/// A block of one segment. Its lines count from `start`.
pub struct Rows {
    pub start: Spot,
    pub records: Parcel,
    pub dropped: u64,
    pub starts_run: bool,
}

impl Rows {
    pub fn load(self) -> Result<v1::RowBlock, Failure> {
        let Self { start: Spot { segment, lines_before }, records, dropped, starts_run } = self;
        Ok(v1::RowBlock {
            segment: segment as u32,
            lines_before,
            records: records.read()?.into(),
            dropped,
            starts_run,
        })
    }
}

impl BadRows {
    pub fn load(self) -> Result<impl Iterator<Item = BadRow>, Failure> {
        let Spot { segment, lines_before } = self.start;
        let placed = move |row: BadRow| BadRow {
            segment,
            lines_before: lines_before + row.lines_before,
            ..row
        };
        Ok(stored::load_bad_rows(&self.parcel)?.into_iter().map(placed))
    }
}
