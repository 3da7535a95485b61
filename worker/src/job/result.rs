//! What a range, or a part of one, has given.

use brc_common::{BadRow, Failure, RangeSummary, Spot};
use brc_proto::stored;
use brc_source::spill::Parcel;

#[derive(Default)]
pub struct RangeResult {
    pub partials: Vec<Parcel>,
    /// In the order of the input.
    pub bad_rows: Vec<BadRows>,
    pub summary: RangeSummary,
}

/// Some of one segment. Their lines count from `start`.
pub struct BadRows {
    pub start: Spot,
    pub parcel: Parcel,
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
