//! Picks the few groups of a table that may be within a limit, from their raw statistics alone.
//!
//! For the top 10 by a sum, a group whose sum is below the tenth greatest of its own table cannot be printed. So it
//! needs no finishing, no sort key and no row.

use brc_common::plan::{Expr, Function, Plan};

use crate::aggregate::Narrow;
use crate::state::Groups;

/// The ids of the groups that may be within the limit, including ties and groups with no value. `None` if no group can
/// be ruled out this way.
pub fn contenders(plan: &Plan, groups: &Groups) -> Option<Vec<u32>> {
    let (first, needed) = (plan.order.by.first()?, plan.order.rows_needed());
    let Expr::Call(call) = first.expr else { return None };
    if plan.having.is_some() || !(1..groups.len() / 4).contains(&needed) {
        return None;
    }
    let call = plan.calls[call];
    let of_summaries = |value: fn(&Narrow) -> i64| {
        let (all, _) = groups.summaries_of(call.argument?)?.only_narrow_parts()?;
        Some(all.iter().map(|own| (own.count > 0).then(|| value(own))).collect::<Vec<_>>())
    };
    let values = match call.function {
        Function::Rows => {
            groups.ids().map(|id| Some(groups.rows(id) as i64).filter(|&rows| rows > 0)).collect()
        }
        Function::Count => of_summaries(|own| own.count as i64)?,
        Function::Sum => of_summaries(|own| own.sum)?,
        Function::Min => of_summaries(|own| own.min)?,
        Function::Max => of_summaries(|own| own.max)?,
        _ => return None,
    };
    let rank = |value: i64| if first.is_descending { !value } else { value };
    let mut ranks: Vec<i64> = values.iter().flatten().copied().map(rank).collect();
    let last =
        if needed <= ranks.len() { *ranks.select_nth_unstable(needed - 1).1 } else { i64::MAX };
    Some(
        groups
            .ids()
            .filter(|&id| values[id as usize].is_none_or(|value| rank(value) <= last))
            .collect(),
    )
}
