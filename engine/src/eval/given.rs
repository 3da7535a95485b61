//! The nodes for values that are not cells of the file: joined cells, the whole record and the line number.

use std::collections::HashSet;

use brc_common::scalar::Refusal;
use brc_common::{Layout, Scaled};

use super::column::Column;
use super::context::Context;
use super::node::{Node, Nodes};
use crate::batch::{Batch, Cells, Fault, Numbers, ROWS, RowSet, Spans, Vector};
use crate::format::{Members, list_members, value_of_document};
use crate::side::{Paired, SHORT_TEXT, Slot};
use crate::table::KeyHasher;

/// Reads a column of the row that each row is paired with, by a join or as a row of an earlier result.
pub struct SideLeaf {
    pub origin: usize,
    pub column: usize,
    pub values: Column,
}

impl Node for SideLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let Paired { side, rows: paired, ids } = &context.paired[self.origin];
        let (rows, slot) = (rows.and(*paired), |row: usize| side.slot(ids[row], self.column));
        self.values.clear();
        match &mut self.values {
            Column::Numbers(numbers) => {
                numbers.short = rows.filter(
                    #[inline(always)]
                    |row| match slot(row) {
                        Slot::Short { mantissa, scale } => {
                            (numbers.mantissas[row], numbers.scales[row]) = (mantissa, scale);
                            true
                        }
                        Slot::Long(_) | Slot::Null | Slot::Text { .. } | Slot::ShortText(..) => {
                            false
                        }
                    },
                );
                for row in rows.without(numbers.short) {
                    if let Slot::Long(index) = slot(row) {
                        numbers.set_any(row, side.long(index).clone());
                    }
                }
            }
            Column::Texts(texts) => {
                texts.present = rows.filter(
                    #[inline(always)]
                    |row| {
                        match slot(row) {
                            Slot::ShortText(bytes, length) => {
                                texts.own.arena.room(SHORT_TEXT)[..SHORT_TEXT]
                                    .copy_from_slice(&bytes);
                                texts.own.keep(row, length.into());
                            }
                            Slot::Text { start, length } => {
                                texts.own.set(row, side.text(start, length))
                            }
                            Slot::Null | Slot::Short { .. } | Slot::Long(_) => return false,
                        }
                        true
                    },
                )
            }
            Column::Truths(_) => {}
        }
        self.values.settle(context.parser.kernel);
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        self.values.vector(batch)
    }
}

/// Each record as it stands.
pub struct RecordLeaf {
    pub spans: Box<Spans>,
    /// Whether records are JSON documents, whose surrounding commas and blanks are left out.
    pub is_document: bool,
}

impl Node for RecordLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, _: RowSet) {
        *self.spans = Spans::EMPTY;
        for (row, &[start, _]) in context.batch.starts().array_windows().enumerate() {
            let record = context.batch.input(row, row + 1);
            let own = if self.is_document { value_of_document(record) } else { record };
            let before = own.first().and_then(|first| record.element_offset(first)).unwrap_or(0);
            self.spans.set(row, start + before as u32, own.len() as u32);
        }
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(Cells { text: batch.text(), spans: &self.spans }, batch.rows())
    }
}

/// The line ends between the start of the scan and each record.
pub struct LineLeaf {
    pub line_end: u8,
    pub numbers: Box<Numbers>,
}

impl Node for LineLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        let (mut lines, mut counted) = (context.lines_before, 0);
        self.numbers.clear();
        for row in rows {
            lines += context.parser.kernel.count(context.batch.input(counted, row), self.line_end);
            counted = row;
            self.numbers.set(row, Scaled { mantissa: lines.into(), scale: 0 });
        }
        self.numbers.settle(context.parser.kernel);
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Numbers(&self.numbers)
    }
}

/// 1 for a record whose members are all among some columns, and a fault for any other.
pub struct NamesLeaf {
    layout: Layout,
    columns: HashSet<Vec<u8>>,
    members: Members,
    ones: Box<Numbers>,
}

impl NamesLeaf {
    pub fn new(layout: &Layout, columns: &[String]) -> Self {
        let ones = Numbers {
            mantissas: [1; _],
            short: RowSet::before(ROWS),
            common_scale: Some(0),
            ..Numbers::default()
        };
        let columns = columns.iter().map(|name| name.as_bytes().into()).collect();
        Self {
            layout: layout.clone(),
            columns,
            members: Members::new(KeyHasher::new(0)),
            ones: ones.into(),
        }
    }

    /// Whether a column covers this path. A column `a` also covers what is nested in it, such as `a.b` and `a[0]`.
    fn is_known(&self, path: &[u8]) -> bool {
        let mut ends = memchr::memchr2_iter(b'.', b'[', path).chain([path.len()]);
        ends.any(|end| self.columns.contains(&path[..end]))
    }
}

impl Node for NamesLeaf {
    fn run(&mut self, context: &mut Context, _: &mut Nodes, rows: RowSet) {
        const REASON: &str = "* would leave out a name that the first rows lack; --format raw prints whole lines, and --optional NAME adds the column";
        for row in rows {
            let listed =
                list_members(&self.layout, context.batch.input(row, row + 1), &mut self.members);
            let stranger =
                self.members.iter().map(|(name, _)| name).find(|name| !self.is_known(name));
            match (listed, stranger) {
                (_, Some(name)) => context
                    .findings
                    .add(row, Refusal { reason: REASON.into(), value: name.into() }.into()),
                (Err(flaw), None) => context.findings.add(row, Fault::Record(flaw)),
                (Ok(()), None) => {}
            }
        }
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Numbers(&self.ones)
    }
}
