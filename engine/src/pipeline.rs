//! The way of every batch: format, expressions, groups.

use std::sync::Arc;

use brc_common::plan::{Expr, Plan};
use brc_common::{Layout, OnError};

use crate::batch::{Findings, Place, RowSet};
use crate::eval::Evaluator;
use crate::format::{Reader, Record, asides, read_record, swallowing};
use crate::ledger::{Ledger, Report, Stop};
use crate::melt::Melter;
use crate::simd::Kernel;
use crate::state::Grouper;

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
