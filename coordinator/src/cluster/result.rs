//! Everything found in one range. It is merged whole or dropped whole.

use brc_common::table::records::{HEAD, records};
use brc_common::{BadRow, Failure, RangeSummary, Spot};
use brc_proto::{Invalid, stored, v1};
use brc_source::spill::Parcel;

use crate::state::{Context, Delivery};

#[derive(Default)]
pub struct RangeResult {
    pub groups: Delivery,
    /// The result rows, if the plan ends in rows. `groups` then only counts them.
    pub rows: Vec<Rows>,
    pub bad_rows: Described,
    pub summary: RangeSummary,
}

/// A block of records.
pub struct Rows {
    /// The position in the range that the block's line numbers are relative to.
    pub start: Spot,
    pub records: Parcel,
    pub count: u64,
    pub starts_run: bool,
}

impl RangeResult {
    /// Stores a block of result rows. The outer error means an invalid block, and the inner one a failure to store it.
    pub(super) fn add_rows(
        &mut self,
        context: &Context,
        block: v1::RowBlock,
    ) -> Result<Result<(), Failure>, Invalid> {
        let v1::RowBlock { segment, lines_before, records: bytes, dropped, starts_run } = block;
        let lengths = records(&bytes).map(|(key, rest)| HEAD + key.len() + rest.len());
        let (count, length) = lengths.fold((0, 0), |(count, all), own| (count + 1, all + own));
        if length != bytes.len() || !context.schema.plan.yields_rows {
            return Err("rows that are cut short, or were not asked for".into());
        }
        self.groups.rows = self.groups.rows.saturating_add(count).saturating_add(dropped);
        self.groups.bytes += length;
        let start = Spot { segment: segment as usize, lines_before };
        Ok(context
            .budget
            .store
            .keep(bytes)
            .map(|records| self.rows.push(Rows { start, records, count, starts_run })))
    }
}

/// The bad rows that a range describes.
#[derive(Default)]
pub struct Described {
    /// In the order of the input.
    pub parcels: Vec<Parcel>,
    pub count: u64,
    /// The largest `segment` and `lines_before` of any of these rows, kept to check them against the range.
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
