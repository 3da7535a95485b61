//! Everything found in one range. It is merged whole or dropped whole.

use brc_common::{BadRow, Failure, RangeSummary};
use brc_proto::stored;
use brc_source::spill::Parcel;

use crate::state::{Context, Delivery};

#[derive(Default)]
pub struct RangeResult {
    pub groups: Delivery,
    pub bad_rows: Described,
    pub summary: RangeSummary,
}

/// The bad rows that a range describes.
#[derive(Default)]
pub struct Described {
    /// In the order of the input.
    pub parcels: Vec<Parcel>,
    pub count: u64,
    /// The greatest that any has.
    pub segment: usize,
    pub lines_before: u64,
}

impl Described {
    pub(super) fn add(&mut self, context: &Context, rows: Vec<BadRow>) -> Result<(), Failure> {
        for row in &rows {
            self.count += 1;
            self.segment = self.segment.max(row.segment);
            self.lines_before = self.lines_before.max(row.lines_before);
        }
        self.parcels.extend(stored::keep_bad_rows(&context.budget.bad_rows, rows)?);
        Ok(())
    }
}
