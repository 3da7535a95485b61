//! The sum of a statistic over all groups, which a share of the total needs before any group can be finished.

use std::sync::Arc;

use brc_common::Decimal;
use brc_common::plan::{Expr, Plan};
use brc_common::scalar::Datum;

use crate::aggregate::GroupLayout;
use crate::state::{Groups, Partial};
use crate::table::KeyHasher;

/// For each of the plan's calls, its sum so far, or `None` if no output uses that.
#[derive(Clone)]
pub struct Totals(Vec<Option<Decimal>>);

impl Totals {
    /// Starts at zero each total that an output uses.
    pub fn new(plan: &Plan) -> Self {
        let mut totals = Self(vec![None; plan.calls.len()]);
        plan.outputs.iter().for_each(|output| totals.want_those_in(&output.expr));
        totals
    }

    fn want_those_in(&mut self, expr: &Expr) {
        if let Expr::Total(call) = *expr {
            self.0[call] = Some(0.into());
        }
        expr.parts().iter().for_each(|part| self.want_those_in(part));
    }

    /// Whether any output uses a total. If not, the pass over the groups can be left out.
    pub fn are_wanted(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    pub fn add_groups(&mut self, groups: &Groups, plan: &Plan) {
        for (total, &call) in self.0.iter_mut().zip(&plan.calls) {
            let Some(total) = total else { continue };
            for id in groups.filled() {
                *total += Datum::from(groups.finish(call, id)).parts().0;
            }
        }
    }

    /// Sums and counts add up, so a key may come again in another partial.
    pub fn add_partial(&mut self, partial: &Partial, schema: &Arc<GroupLayout>) {
        if self.are_wanted() {
            let mut groups = Groups::new(schema.clone(), KeyHasher::new(0));
            groups.merge(partial);
            self.add_groups(&groups, &schema.plan);
        }
    }

    /// Those that are wanted, in the order of the plan's calls.
    pub fn sums(&mut self) -> impl Iterator<Item = &mut Decimal> {
        self.0.iter_mut().flatten()
    }

    /// Adds the totals of other groups.
    pub fn add(&mut self, other: &Self) {
        for (total, part) in self.0.iter_mut().flatten().zip(other.0.iter().flatten()) {
            *total += part;
        }
    }

    pub(super) fn of_call(&self, call: usize) -> Datum<'static> {
        self.0[call].clone().map_or(Datum::Null, Datum::Number)
    }
}
