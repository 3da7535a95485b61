//! The way of every batch: format, transform, sink.

use std::sync::Arc;

use brc_common::plan::{Expr, Given, Plan};
use brc_common::{Fault, Flaw, Layout, OnError, RowDoubt};

use crate::batch::{Findings, Place, ROWS, RowSet};
use crate::format::{Reader, Record, asides, format_of, read_record, swallowing};
use crate::ledger::{Ledger, Report, Stop};
use crate::simd::Kernel;
use crate::sink::Sink;
use crate::transform::{Input, Outcome, Transform};

/// Reads the files of one layout for one plan.
pub struct Pipeline {
    pub plan: Arc<Plan>,
    pub layout: Arc<Layout>,
    pub kernel: Kernel,
    on_error: OnError,
    /// Whether rows must be compared with the header, because a repeated header would parse as a valid row. Otherwise a
    /// repeated header causes a fault and is recognized then, at no cost to other rows.
    pub watches_headings: bool,
    reader: Reader,
    transform: Box<dyn Transform>,
}

/// Text that starts with a record.
#[derive(Clone, Copy)]
pub struct Window<'a> {
    pub data: &'a [u8],
    /// Of its first byte.
    pub place: Place,
    /// Whether the input ends where `data` ends.
    pub at_end: bool,
}

impl Pipeline {
    pub fn new(
        plan: Arc<Plan>,
        layout: Arc<Layout>,
        transform: Box<dyn Transform>,
        kernel: Kernel,
        on_error: OnError,
    ) -> Self {
        let mut format = format_of(&layout);
        if plan.outputs.iter().any(|own| own.expr == Expr::Given(Given::Record)) {
            format.keep_whole_records();
        }
        let reader = Reader::new(&layout, format);
        let watches_headings = headings_pass_for_rows(&plan, &layout);
        Self { plan, layout, kernel, on_error, watches_headings, reader, transform }
    }

    /// Takes a batch of whole records from `start` on, and returns their length. Good rows go to the sink, and bad
    /// ones into the ledger.
    pub fn take_batch(
        &mut self,
        window: Window,
        start: usize,
        sink: &mut dyn Sink,
        ledger: &mut Ledger,
    ) -> Result<usize, Stop> {
        let mut findings = Findings::default();
        let batch = self.reader.read(self.kernel, window.data, start, window.at_end, &mut findings);
        let headings = if self.watches_headings {
            asides::repeated_headings(&self.layout, batch)
        } else {
            RowSet::EMPTY
        };
        let count_lines = || self.kernel.count(batch.whole_input(), self.layout.dialect.line_end);
        let lines = batch.lines().unwrap_or_else(count_lines);
        let swallowing = swallowing::first_in(&self.layout, batch, lines);
        let doubted = if self.layout.doubts_headings { headings } else { RowSet::EMPTY };
        let doubts = doubted.into_iter().map(|row| (row, RowDoubt::Heading));
        for (row, doubt) in doubts.chain(swallowing.map(|row| (row, RowDoubt::Swallowing))) {
            findings.add(row, Fault::Record(Flaw::Doubt(doubt)));
        }
        let rows = batch.rows().without(headings).without(findings.faulty);
        let places =
            batch.places(Place { offset: window.place.offset + start as u64, ..window.place });
        let input =
            Input { layout: &self.layout, batch, rows, places, lines_before: ledger.tally.lines };
        let Outcome { passed: rows, filtered, added_rows } =
            self.transform.run(input, sink, &mut findings);
        // A plan that melts names no column of the input.
        let columns = if self.plan.melts { 0 } else { self.plan.columns.len() };
        ledger.sightings.add(&findings.sightings);
        if ledger.sightings.found.len() < columns {
            let found = (0..columns).filter(|&column| !batch.having(column).is_empty());
            ledger.sightings.found.extend(found);
        }
        let tally = &mut ledger.tally;
        tally.rows += rows.size() as u64;
        tally.cells += added_rows;
        tally.filtered_rows += filtered.size() as u64;
        tally.reference_rows += findings.by_reference.size() as u64;
        tally.slow_function_rows += findings.by_slow_function.size() as u64;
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
        let stop = report.faults(findings.faults, ledger).err();
        sink.close_batch(stop.unwrap_or(ROWS));
        stop.map_or(Ok(()), |_| Err(Stop))?;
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
