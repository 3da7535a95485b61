//! The way of every batch: format, expressions, groups.

use std::collections::BTreeSet;
use std::sync::Arc;

use brc_common::plan::{Expr, Plan};
use brc_common::{Layout, OnError, Tally};

use crate::batch::{Batch, Fault, Findings, Flaw, Place, RowSet};
use crate::eval::Evaluator;
use crate::format::asides::{self, Aside};
use crate::format::{Reader, Record, read_record, swallowing};
use crate::melt::Melter;
use crate::simd::Kernel;
use crate::state::Grouper;

/// So much of a record that is too long is kept for its message.
const EXCERPT_BYTES: usize = 1 << 10;

/// The scan must end: its last bad row says why.
#[derive(Debug, PartialEq, Eq)]
pub struct Stop;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rejected {
    /// Line ends between the start of the scan and the row.
    pub lines_before: u64,
    pub fault: Fault,
    /// As it stands in the input.
    pub record: Vec<u8>,
    /// The one at fault, if it is a cell.
    pub cell: Vec<u8>,
}

/// What a scan has found, beside its groups.
#[derive(Default)]
pub struct Ledger {
    pub tally: Tally,
    /// In the order of the input.
    pub rejected: Vec<Rejected>,
    /// The memory that those have taken.
    pub rejected_bytes: usize,
    /// The line ends before the first record in which a quoted field holds whole rows.
    pub swallowing: Option<u64>,
    /// The plan's columns that some record had.
    pub found_columns: BTreeSet<usize>,
}

/// Reads the files of one layout for one plan.
pub struct Pipeline {
    pub plan: Arc<Plan>,
    pub layout: Arc<Layout>,
    pub kernel: Kernel,
    on_error: OnError,
    /// A header that comes again would pass for a row. Otherwise its fault shows it, at no cost to other rows.
    pub watches_headings: bool,
    reader: Reader,
    grouping: Grouping,
}

enum Grouping {
    OfRows(Box<Evaluator>),
    OfCells(Box<Melter>),
}

/// Where a thread's rows end up: in a group, or in the ledger.
pub struct Sink {
    pub grouper: Grouper,
    pub ledger: Ledger,
}

/// Text that starts with a record.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub data: &'a [u8],
    /// Of its first byte.
    pub place: Place,
    /// The input ends with it.
    pub at_end: bool,
}

impl Pipeline {
    pub fn new(plan: Arc<Plan>, layout: Arc<Layout>, kernel: Kernel, on_error: OnError) -> Self {
        let grouping = match plan.melts {
            true => Grouping::OfCells(Melter::new(&plan, &layout, kernel)),
            false => Grouping::OfRows(Evaluator::new(&plan, &layout, kernel).into()),
        };
        let reader = Reader::new(&layout);
        let watches_headings = headings_pass_for_rows(&plan, &layout);
        Self { plan, layout, kernel, on_error, watches_headings, reader, grouping }
    }

    /// Takes a batch of whole records from `start` on, and returns their length.
    pub fn take_batch(
        &mut self,
        window: Window,
        start: usize,
        Sink { grouper, ledger }: &mut Sink,
    ) -> Result<usize, Stop> {
        let mut findings = Findings::default();
        let batch = self.reader.read(self.kernel, window.data, start, window.at_end, &mut findings);
        let headings = if self.watches_headings {
            asides::repeated_headings(&self.layout, batch)
        } else {
            RowSet::EMPTY
        };
        let rows = batch.rows().without(headings);
        let places =
            batch.places(Place { offset: window.place.offset + start as u64, ..window.place });
        let (rows, filtered) = match &mut self.grouping {
            Grouping::OfRows(evaluator) => {
                let (rows, filtered) = evaluator.run(batch, rows, &mut findings);
                if rows != RowSet::EMPTY {
                    grouper.add(evaluator.keys(batch), rows, &evaluator.arguments(batch), places);
                }
                let columns = self.plan.columns.len();
                if ledger.found_columns.len() < columns {
                    let found = (0..columns).filter(|&column| !batch.having(column).is_empty());
                    ledger.found_columns.extend(found);
                }
                (rows, filtered)
            }
            Grouping::OfCells(melter) => {
                let (rows, cells) =
                    melter.add(&self.layout, (batch, places), rows, grouper, &mut findings);
                ledger.tally.cells += cells;
                (rows, RowSet::EMPTY)
            }
        };
        let tally = &mut ledger.tally;
        tally.rows += rows.size() as u64;
        tally.filtered_rows += filtered.size() as u64;
        tally.reference_rows += findings.by_reference.size() as u64;
        tally.bare_separator_rows += findings.bare_separator_rows;
        tally.short_rows += batch.short_rows().and(rows.or(filtered)).size() as u64;
        tally.repeated_headings += headings.size() as u64;

        let report = Report {
            batch,
            rest: &window.data[start..],
            layout: &self.layout,
            kernel: self.kernel,
            on_error: self.on_error,
        };
        report.faults(findings.faults, ledger)?;
        let lines_in = |text| self.kernel.count(text, self.layout.dialect.line_end);
        let lines = lines_in(batch.whole_input());
        if ledger.swallowing.is_none()
            && let Some(row) = swallowing::first_in(&self.layout, self.kernel, batch, lines)
        {
            ledger.swallowing = Some(ledger.tally.lines + lines_in(batch.input(0, row)));
        }
        ledger.tally.lines += lines;
        Ok(batch.whole_input().len())
    }
}

/// Whether some line of the header has nothing but numbers where the plan's arguments need them.
pub fn headings_pass_for_rows(plan: &Plan, layout: &Layout) -> bool {
    let mut record = Record::default();
    layout.headings.iter().any(|heading| {
        read_record(&mut record, &layout.dialect, heading, true);
        plan.arguments.iter().all(|argument| match *argument {
            Expr::Number(place) if !plan.melts => {
                layout.numbers_in(place).parse(record.field(layout.places[place].index)).is_ok()
            }
            _ => true,
        })
    })
}

/// Enters the bad rows of a batch into the ledger.
struct Report<'a> {
    batch: Batch<'a>,
    /// The input from the batch's start on.
    rest: &'a [u8],
    layout: &'a Layout,
    kernel: Kernel,
    on_error: OnError,
}

impl Report<'_> {
    fn faults(&self, mut faults: Vec<(usize, Fault)>, ledger: &mut Ledger) -> Result<(), Stop> {
        faults.sort_unstable_by_key(|&(row, _)| row);
        let (mut counted_rows, mut lines_before) = (0, ledger.tally.lines);
        for (row, fault) in faults {
            let has_end = fault != Fault::Record(Flaw::TooLong);
            match has_end.then(|| Aside::of(self.layout, self.batch.input(row, row + 1))).flatten()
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
                Fault::Record(_) | Fault::Refused(_) => (self.batch.input(row, row + 1), &[][..]),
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
                return Err(Stop);
            }
        }
        Ok(())
    }

    fn stops(&self, row: usize, fault: &Fault) -> bool {
        match fault {
            _ if self.on_error == OnError::Stop => true,
            // The rows below other names would be read by the wrong ones.
            Fault::Record(Flaw::TooLong | Flaw::OtherFields) => true,
            // Skipping would hide a limit, or leave the row's other cells counted.
            Fault::Record(Flaw::TooManyNames | Flaw::Undecodable) => true,
            // A stray quote swallows every row up to the next one, and skipping would lose them silently.
            Fault::Record(Flaw::OpenQuote(_) | Flaw::TextAfterQuote(_)) => {
                let record = self.batch.input(row, row + 1);
                record[..record.len() - 1].contains(&self.layout.dialect.line_end)
            }
            _ => false,
        }
    }
}
