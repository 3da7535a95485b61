//! The rows of an answer, in the plan's order and within its limit.

use std::collections::HashSet;

use brc_common::Failure;
use brc_common::plan::Plan;
use brc_engine::finish::Batch;

use crate::sort::Merged;

const BATCH_BYTES: usize = 128 << 10;

pub struct Batches<'a> {
    plan: &'a Plan,
    /// `None` once no more rows are wanted.
    merged: Option<Merged<'a>>,
    is_first: bool,
    /// The place that rows have by the criteria of `--per`, and how many have had it.
    run: (Vec<u8>, u64),
    /// The rows so far, if each is to be printed only once.
    seen: HashSet<Vec<u8>>,
}

impl<'a> Batches<'a> {
    pub(super) fn new(plan: &'a Plan, merged: Merged<'a>) -> Self {
        Self {
            plan,
            merged: Some(merged),
            is_first: true,
            run: Default::default(),
            seen: HashSet::new(),
        }
    }

    /// Returns whether more rows may follow.
    fn fill(&mut self, cells: &mut Vec<u8>) -> Result<bool, Failure> {
        let (order, Some(merged)) = (&self.plan.order, &mut self.merged) else { return Ok(false) };
        let end = order.offset.saturating_add(order.limit.unwrap_or(u64::MAX));
        while cells.len() < BATCH_BYTES {
            let Some((place, mut row)) = merged.next()? else { return Ok(false) };
            if order.per > 0
                && let Some((&length, rest)) = row.split_first_chunk()
            {
                let own = &place[..usize::from_le_bytes(length)];
                if own != self.run.0 {
                    self.run = (own.into(), 0);
                }
                row = rest;
            } else if self.run.1 >= end {
                return Ok(false);
            }
            if !order.is_distinct || self.seen.insert(row.into()) {
                if (order.offset..end).contains(&self.run.1) {
                    cells.extend_from_slice(row);
                }
                self.run.1 += 1;
            }
        }
        Ok(true)
    }
}

impl Iterator for Batches<'_> {
    type Item = Result<Batch, Failure>;

    /// None is empty.
    fn next(&mut self) -> Option<Self::Item> {
        let mut cells = Vec::with_capacity(if self.is_first { 0 } else { BATCH_BYTES * 9 / 8 });
        let goes_on = self.fill(&mut cells);
        self.merged.take_if(|_| goes_on != Ok(true));
        let batch = Batch {
            is_first: std::mem::take(&mut self.is_first),
            columns: self.plan.outputs.len(),
            cells,
        };
        goes_on.map(|_| Some(batch).filter(|batch| batch.size() > 0)).transpose()
    }
}
