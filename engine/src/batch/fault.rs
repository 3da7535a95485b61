//! The faults that one batch has met.

pub use brc_common::{BadCell, Fault, Flaw, Syntax};

use brc_common::Sightings;

use super::rows::RowSet;

/// What the steps of one batch have met on the way.
#[derive(Default)]
pub struct Findings {
    /// At most one for each row, as a row's first fault removes it from the batch.
    pub faults: Vec<(usize, Fault)>,
    /// The rows that have a fault caused by one of their cells.
    pub faulty: RowSet,
    /// The rows that some kernel left to the reference.
    pub by_reference: RowSet,
    /// The rows for which the reference of some function was called.
    pub by_slow_function: RowSet,
    pub bare_separator_rows: u64,
    pub sightings: Sightings,
}

impl Findings {
    /// Takes a row out of `rows`, for its cell in `column`.
    #[cold]
    pub fn reject(&mut self, rows: &mut RowSet, row: usize, column: usize, why: BadCell) {
        rows.remove(row);
        self.add(row, Fault::Cell(column, why));
    }

    #[cold]
    pub fn add(&mut self, row: usize, fault: Fault) {
        self.faulty.insert(row);
        self.faults.push((row, fault));
    }

    /// Withdraws all faults but the first `kept`. A doubt is never withdrawn, as its cell may be good.
    pub fn pardon(&mut self, kept: usize) {
        let is_bad =
            |(_, fault): &mut (usize, Fault)| !matches!(fault, Fault::Record(Flaw::Doubt(_)));
        self.faults.extract_if(kept.., is_bad).for_each(|(row, _)| self.faulty.remove(row));
    }
}
