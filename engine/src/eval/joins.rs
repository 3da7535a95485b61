//! Pairs the rows of a batch with their partners, in rounds: the first takes each row's first partner, and so on.
//!
//! The batch stays as it is, so no cell of the input is copied, and what depends only on those is worked out once.

use std::sync::Arc;

use brc_common::plan::{Join, Partners};
use brc_common::scalar::{Refusal, lists};

use super::Evaluator;
use super::compile::Compiler;
use super::keys::Keys;
use super::node::evaluate;
use crate::batch::{Batch, Findings, RowSet};
use crate::side::Lookup;
use crate::table::Joiner;

/// A join, with nodes for its expressions.
pub struct Pairing {
    finder: Finder,
    on: Option<usize>,
    keeps_unmatched: bool,
    filter: Option<usize>,
}

enum Finder {
    Rows(Keys, Box<Joiner>, Option<Arc<Lookup>>),
    Elements(usize),
}

impl Pairing {
    pub fn new<'a>(join: &'a Join, compiler: &mut Compiler<'a>) -> Self {
        Self {
            finder: match &join.partners {
                Partners::Rows { keys, .. } => Finder::Rows(
                    Keys::new(keys.iter().map(|key| compiler.key(key)).collect()),
                    Box::default(),
                    None,
                ),
                Partners::Elements(list) => Finder::Elements(compiler.value(list)),
            },
            on: join.on.as_ref().map(|test| compiler.test(test)),
            keeps_unmatched: join.keeps_unmatched,
            filter: join.filter.as_ref().map(|test| compiler.test(test)),
        }
    }
}

/// A callback that receives rows once their keys and arguments are computed.
pub type Emit<'a> = &'a mut dyn FnMut(&Evaluator, RowSet);

impl Evaluator {
    /// `lookups` has an entry for each join.
    pub fn looking_up(mut self, lookups: &[Option<Arc<Lookup>>]) -> Self {
        for ((join, paired), lookup) in
            self.joins.iter_mut().zip(&mut self.readers.paired[1..]).zip(lookups)
        {
            if let (Finder::Rows(.., own), Some(lookup)) = (&mut join.finder, lookup) {
                (*own, paired.side) = (Some(lookup.clone()), lookup.side.clone());
            }
        }
        self
    }

    /// Takes some rows through the joins from `index` on.
    pub(super) fn join(
        &mut self,
        index: usize,
        batch: Batch,
        rows: RowSet,
        findings: &mut Findings,
        emit: Emit,
    ) {
        if rows.is_empty() {
            return;
        }
        let Some(&Pairing { on, keeps_unmatched, filter, .. }) = self.joins.get(index) else {
            let rows = self.complete(batch, rows, findings);
            return if !rows.is_empty() {
                emit(self, rows)
            };
        };
        let (mut paired, mut unmatched) = (self.find_first(index, batch, rows, findings), rows);
        while !paired.is_empty() {
            self.start_round(index, paired);
            let matched = self.passing(on, batch, paired, findings);
            let passed = self.passing(filter, batch, matched, findings);
            self.join(index + 1, batch, passed, findings, emit);
            unmatched = unmatched.without(matched);
            let own = &mut self.readers.paired[index + 1];
            paired = paired.without(findings.faulty).filter(|row| {
                own.side.next(own.ids[row]).map(|next| own.ids[row] = next).is_some()
            });
        }
        if keeps_unmatched {
            self.start_round(index, RowSet::EMPTY);
            let passed = self.passing(filter, batch, unmatched.without(findings.faulty), findings);
            self.join(index + 1, batch, passed, findings, emit);
        }
    }

    fn start_round(&mut self, index: usize, paired: RowSet) {
        self.readers.paired[index + 1].rows = paired;
        self.nodes
            .iter_mut()
            .filter(|node| node.last_origin > index)
            .for_each(|node| node.forget());
    }

    /// Gives each row its first partner, and returns those that have one.
    fn find_first(
        &mut self,
        index: usize,
        batch: Batch,
        rows: RowSet,
        findings: &mut Findings,
    ) -> RowSet {
        let (nodes, context) = (&mut self.nodes, &mut self.readers.context(batch, findings));
        match &mut self.joins[index].finder {
            Finder::Rows(keys, joiner, lookup) => {
                let rows = keys.make(nodes, context, rows);
                let Some(lookup) = lookup.as_ref().filter(|_| !rows.is_empty()) else {
                    return RowSet::EMPTY;
                };
                let keys = joiner.join(&keys.vectors(nodes, batch), rows);
                lookup.find(keys, rows, &mut self.readers.paired[index + 1].ids)
            }
            &mut Finder::Elements(list) => {
                let rows = evaluate(nodes, list, context, rows);
                let (lists, paired) =
                    (nodes[list].vector(batch), &mut self.readers.paired[index + 1]);
                let side = Arc::make_mut(&mut paired.side);
                side.start_anew(1);
                rows.and(lists.present()).filter(|row| match lists::elements(&lists.datum(row)) {
                    Ok(elements) => {
                        side.push_elements(elements).map(|first| paired.ids[row] = first).is_some()
                    }
                    Err(reason) => {
                        findings.add(row, Refusal::of(reason, &lists.datum(row)).into());
                        false
                    }
                })
            }
        }
    }
}
