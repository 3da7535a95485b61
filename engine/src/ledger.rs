//! What a scan has found beside its groups, and which bad rows end it.

use brc_common::Sightings;

use brc_common::{BadRow, Layout, OnError, Tally};

use crate::batch::{BadCell, Batch, Fault, Flaw};
use crate::format::asides::Aside;
use crate::simd::Kernel;

/// So much of a record that is too long is kept for its message.
const EXCERPT_BYTES: usize = 1 << 10;

/// Signals that the scan must end: either its last bad row is fatal, or it has all the rows that are wanted.
#[derive(Debug, PartialEq, Eq)]
pub struct Stop;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejected {
    /// Line ends between the start of the scan and the row.
    pub lines_before: u64,
    pub fault: Fault,
    /// As it stands in the input.
    pub record: Vec<u8>,
    /// The bad cell, or empty if the fault is not in a cell.
    pub cell: Vec<u8>,
}

impl From<Rejected> for BadRow {
    fn from(Rejected { lines_before, mut fault, record, mut cell }: Rejected) -> Self {
        cell.truncate(Self::SHOWN_BYTES);
        if let Fault::Refused(refusal) = &mut fault {
            refusal.value.truncate(Self::SHOWN_BYTES);
        }
        Self { segment: 0, lines_before, fault, text: record, cell }
    }
}

#[derive(Default)]
pub struct Ledger {
    pub tally: Tally,
    /// In the order of the input.
    pub rejected: Vec<Rejected>,
    /// The memory that those have taken.
    pub rejected_bytes: usize,
    pub sightings: Sightings,
}

/// Enters the bad rows of a batch into the ledger.
pub struct Report<'a> {
    pub batch: Batch<'a>,
    /// The input from the batch's start on.
    pub rest: &'a [u8],
    pub layout: &'a Layout,
    pub kernel: Kernel,
    pub on_error: OnError,
}

impl Report<'_> {
    /// Records the faults of a batch. If one ends the scan, its row is returned as the error.
    pub fn faults(
        &self,
        mut faults: Vec<(usize, Fault)>,
        ledger: &mut Ledger,
    ) -> Result<(), usize> {
        faults.sort_unstable_by_key(|&(row, _)| row);
        let (mut counted_rows, mut lines_before) = (0, ledger.tally.lines);
        for (row, fault) in faults {
            let may_be_aside = !matches!(fault, Fault::Record(Flaw::TooLong | Flaw::Doubt(_)));
            match may_be_aside
                .then(|| Aside::of(self.layout, self.batch.input(row, row + 1)))
                .flatten()
            {
                Some(Aside::Heading) => {
                    ledger.tally.repeated_headings += 1;
                    continue;
                }
                Some(Aside::Comment) => {
                    ledger.tally.comment_lines += 1;
                    continue;
                }
                None => ledger.tally.bad_rows += 1,
            }
            let stops = self.stops(row, &fault);
            if !stops
                && matches!(self.on_error, OnError::Skip { report } if ledger.tally.bad_rows > report)
            {
                continue;
            }
            lines_before += self
                .kernel
                .count(self.batch.input(counted_rows, row), self.layout.dialect.line_end);
            counted_rows = row;
            let (record, cell) = match fault {
                Fault::Record(Flaw::TooLong) => {
                    let shown = self.layout.dialect.max_record_size.min(EXCERPT_BYTES);
                    (&self.rest[self.batch.input(0, row).len()..][..shown], &[][..])
                }
                Fault::Record(_) | Fault::Refused(_) | Fault::Malformed(_) => {
                    (self.batch.input(row, row + 1), &[][..])
                }
                Fault::Cell(column, _) => {
                    (self.batch.input(row, row + 1), self.batch.column(column).get(row))
                }
            };
            ledger.rejected_bytes += size_of::<Rejected>() + record.len() + cell.len();
            ledger.rejected.push(Rejected {
                lines_before,
                fault,
                record: record.into(),
                cell: cell.into(),
            });
            if stops {
                return Err(row);
            }
        }
        Ok(())
    }

    fn stops(&self, row: usize, fault: &Fault) -> bool {
        match fault {
            _ if self.on_error == OnError::Stop => true,
            // Later rows would be misread, for example under the wrong column names.
            Fault::Record(
                Flaw::TooLong | Flaw::OtherFields | Flaw::AfterArray | Flaw::UnknownYear,
            ) => true,
            // The row may be a good one.
            Fault::Record(Flaw::Doubt(_)) => true,
            // Skipping would hide a limit, or leave the row's other cells counted.
            Fault::Record(Flaw::TooManyNames | Flaw::Undecodable) => true,
            // The row is sound, and it is the file that needs a flag.
            Fault::Cell(_, BadCell::EncodingInDoubt) => true,
            // A stray quote swallows every row up to the next one, and skipping would lose them silently.
            Fault::Record(Flaw::OpenQuote(_) | Flaw::TextAfterQuote(_)) => {
                let record = self.batch.input(row, row + 1);
                record[..record.len() - 1].contains(&self.layout.dialect.line_end)
            }
            _ => false,
        }
    }
}
