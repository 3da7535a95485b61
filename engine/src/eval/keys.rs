//! Works out the parts of each row's key. They stay apart, as a table finds most keys without joining them.

use brc_common::text::key;
use brc_common::{Decimal, Dialect};

use super::context::Context;
use super::node::{Nodes, evaluate};
use crate::batch::{Batch, Fault, Flaw, RowSet, Vector};

pub struct Keys {
    /// The node of each part of the key.
    parts: Vec<usize>,
}

impl Keys {
    pub fn new(parts: Vec<usize>) -> Self {
        Self { parts }
    }

    /// Returns the rows that have a key.
    pub fn make(&self, nodes: &mut Nodes, context: &mut Context, rows: RowSet) -> RowSet {
        let rows = self.parts.iter().fold(rows, |rows, &part| evaluate(nodes, part, context, rows));
        // Tests the length of one row's key or, given `None`, an upper bound for all rows.
        let is_too_long = |row: Option<usize>| {
            let length = |&part: &usize| match nodes[part].vector(context.batch) {
                Vector::Texts(cells, _) => row.map_or(cells.text.len(), |row| cells.length(row)),
                Vector::Numbers(_) | Vector::Truths(_) => Decimal::MAX_STORED_SIZE,
            };
            let lengths = self.parts.iter().map(|part| length(part) + key::MAX_LENGTH_BYTES);
            lengths.sum::<usize>() > Dialect::RECORD_SIZE_LIMIT
        };
        if self.parts.len() < 2 || !is_too_long(None) {
            return rows;
        }
        let too_long = rows.filter(|row| is_too_long(Some(row)));
        too_long.each(|row| context.findings.add(row, Fault::Record(Flaw::KeyTooLong)));
        rows.without(too_long)
    }

    pub fn vectors<'a>(&self, nodes: &'a Nodes, batch: Batch<'a>) -> Vec<Vector<'a>> {
        self.parts.iter().map(|&part| nodes[part].vector(batch)).collect()
    }
}
