//! Works out the plan's expressions for a group.

use brc_common::plan::{Call, Expr, Plan, Program};
use brc_common::scalar::{Datum, Refusal};
use brc_common::text::key;
use brc_common::{Decimal, Value};
use brc_engine::state::{GROUPS_TO_SHARE, Groups, State};
use rayon::prelude::*;

use super::ranks::Row;

/// Where the values of an expression come from.
pub enum Source<'a> {
    Key(usize),
    Call(Call),
    Computed(Program<'a>),
}

pub struct Finisher<'a> {
    pub plan: &'a Plan,
    pub groups: &'a [Groups],
    /// For each call, its sum over all groups if that is used.
    totals: Vec<Option<Decimal>>,
}

impl<'a> Finisher<'a> {
    pub fn new(plan: &'a Plan, state: &'a State) -> Self {
        fn mark(expr: &Expr, is_used: &mut [bool]) {
            if let Expr::Total(call) = *expr {
                is_used[call] = true;
            }
            expr.parts().iter().for_each(|part| mark(part, is_used));
        }
        let mut is_used = vec![false; plan.calls.len()];
        plan.outputs.iter().for_each(|output| mark(&output.expr, &mut is_used));
        let add = |sum: Decimal, part: &Decimal| &sum + part;
        let total = |call: Call| {
            let of_groups = |groups: &Groups| {
                groups.filled().fold(0.into(), |sum, id| {
                    add(sum, Datum::from(groups.finish(call, id)).parts().0)
                })
            };
            state.map(of_groups).iter().fold(0.into(), add)
        };
        let totals = plan
            .calls
            .iter()
            .zip(is_used)
            .map(|(&call, is_used)| is_used.then(|| total(call)))
            .collect();
        Self { plan, groups: state.partitions(), totals }
    }

    pub fn source(&self, expr: &'a Expr) -> Source<'a> {
        match expr {
            Expr::Key(_) | Expr::Call(_) => self.source_of_leaf(expr),
            _ => Source::Computed(
                Program::new(expr, self.plan.zone.as_ref()).expect("the plan has passed its check"),
            ),
        }
    }

    #[inline]
    pub fn cell(&self, row: Row, key: usize) -> &'a [u8] {
        key::cells(row.key(self.groups), self.plan.keys.len()).nth(key).unwrap_or_default()
    }

    pub fn datum(&self, source: &Source<'a>, row: Row) -> Result<Datum<'a>, Refusal> {
        match source {
            Source::Key(key) => Ok(self.plan.key_value(*key, self.cell(row, *key))),
            Source::Call(call) => Ok(row.value(self.groups, *call).into()),
            Source::Computed(program) => program.run(&|leaf| match *leaf {
                Expr::Total(call) => {
                    Ok(self.totals[call].clone().map_or(Datum::Null, Datum::Number))
                }
                _ => self.datum(&self.source_of_leaf(leaf), row).map(Datum::into_owned),
            }),
        }
    }

    fn source_of_leaf(&self, leaf: &Expr) -> Source<'a> {
        match *leaf {
            Expr::Key(key) => Source::Key(key),
            Expr::Call(call) => Source::Call(self.plan.calls[call]),
            _ => unreachable!("a group has keys and calls"),
        }
    }

    /// For a row that has been [checked](Self::check).
    #[inline]
    pub fn value(&self, source: &Source<'a>, row: Row) -> Option<Value> {
        match source {
            Source::Call(call) => row.value(self.groups, *call),
            _ => self.datum(source, row).ok()?.into_value(),
        }
    }

    /// Makes sure that each row has a value. Of several errors it gives the same one on every run.
    pub fn check(&self, source: &Source<'a>, rows: &[Row]) -> Result<(), Refusal> {
        let least = |rows: &[Row]| {
            let refusals = rows.iter().filter_map(|&row| self.datum(source, row).err());
            refusals.map(|Refusal { reason, value }| (value, reason)).min()
        };
        let found = match source {
            Source::Key(_) | Source::Call(_) => None,
            _ if rows.len() < GROUPS_TO_SHARE => least(rows),
            _ => rows.par_chunks(1 << 10).filter_map(least).min(),
        };
        found.map_or(Ok(()), |(value, reason)| Err(Refusal { reason, value }))
    }
}
