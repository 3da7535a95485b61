//! Fills batches: a format's kernel takes what it can, and its reference reader the rest.

use brc_common::Layout;

use super::contract::Format;
use super::record::{Kind, Next};
use crate::batch::{Batch, Fault, Findings, Flaw, Records};
use crate::simd::Kernel;

pub struct Reader {
    pub(super) format: Box<dyn Format>,
    columns: usize,
    records: Box<Records>,
}

impl Reader {
    pub fn new(layout: &Layout, format: Box<dyn Format>) -> Self {
        Self { format, columns: layout.columns, records: Box::new(Records::new(layout)) }
    }

    /// The next whole records from `start` on. `at_end` says that the input ends with `data`.
    ///
    /// A record that is too long gets a fault, but is not in the batch, as its end is unknown.
    pub fn read<'a>(
        &'a mut self,
        kernel: Kernel,
        data: &'a [u8],
        start: usize,
        at_end: bool,
        findings: &mut Findings,
    ) -> Batch<'a> {
        let text = &data[start..];
        self.records.clear();
        while !self.records.is_full() {
            let row = self.records.count;
            for row in self.format.scan(kernel, text, &mut self.records) {
                let record =
                    self.records.starts[row] as usize..self.records.starts[row + 1] as usize;
                self.read_by_reference(row, &text[record], false, findings);
            }
            if self.records.count == row {
                let before = self.records.length();
                let Some(length) = self.read_by_reference(row, &text[before..], at_end, findings)
                else {
                    break;
                };
                (self.records.starts[row + 1], self.records.count) =
                    ((before + length) as u32, row + 1);
            }
        }
        self.records.close(data, start)
    }

    /// Returns the length of the record at the start of `data`, if it ends.
    fn read_by_reference(
        &mut self,
        row: usize,
        data: &[u8],
        at_end: bool,
        findings: &mut Findings,
    ) -> Option<usize> {
        self.records.put_nothing(row);
        let (length, kind) = match self.format.read(data, at_end) {
            Next::Record { length, kind } => (Some(length), kind),
            Next::TooLong => (None, Kind::Flawed(Flaw::TooLong)),
            Next::Incomplete => return None,
        };
        match kind {
            Kind::Nothing => return length,
            Kind::Fields => {
                let record = self.format.record();
                self.records.put(row, |index| record.own_field(index));
                for &(field, shape) in &record.shapes {
                    shape.note(&mut self.records.shapes[field], row);
                }
                if record.len() < self.columns {
                    self.records.short.insert(row);
                }
            }
            Kind::BareSeparators => findings.bare_separator_rows += 1,
            Kind::Flawed(flaw) => findings.faults.push((row, Fault::Record(flaw))),
        }
        findings.by_reference.insert(row);
        length
    }
}
