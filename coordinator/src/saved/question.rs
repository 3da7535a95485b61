//! Tells whether the groups of two plans can be merged.

use brc_common::plan::Plan;
use brc_common::text::spelling::fold_case;
use brc_common::{Error, Misfit, Result};
use brc_proto::v1;

use super::file::SavedState;

/// The plan that all of some states answer, in the words and the order of the first, and that state.
pub fn common_plan(states: &[SavedState]) -> Result<(Plan, &SavedState)> {
    let first = states.iter().find(|state| !state.is_blank()).unwrap_or(&states[0]);
    let (mut plan, label) = (first.contents.plan.clone(), &first.contents.label);
    for state in states {
        let (theirs, is_same) =
            (&state.contents.plan, state.contents.label.question == label.question);
        let is_ordered_alike = !label.is_statement || theirs.order == plan.order;
        plan = match unify(&plan, theirs, is_same).filter(|_| is_ordered_alike) {
            Some(both) => both,
            None if is_same && state.is_blank() => plan,
            None if is_same => {
                return Err(Error::misfit(&state.name, Misfit::OtherTypes(first.name.clone())));
            }
            None => return Err(other_question(state, label, Some(first))),
        };
    }
    Ok((plan, first))
}

/// The plan by which a run adds to a state, and whether that is the state's in place of its own.
pub fn plan_to_go_on(plan: Plan, label: &v1::Label, state: &SavedState) -> Result<(Plan, bool)> {
    let (theirs, is_same) = (&state.contents.plan, state.contents.label.question == label.question);
    if state.contents.label.reading != label.reading && !state.is_blank() {
        return Err(other_question(state, label, None));
    }
    match unify(&plan, theirs, is_same) {
        Some(both) => Ok((both, false)),
        None if is_same && state.is_blank() => Ok((plan, false)),
        // Each row is checked against the earlier guess, as in a run whose sample was the earlier input.
        None if is_same && label.is_statement => Ok((theirs.clone(), true)),
        None if is_same => Ok((Plan { order: plan.order, ..theirs.clone() }, true)),
        None => Err(other_question(state, label, None)),
    }
}

fn other_question(state: &SavedState, ours: &v1::Label, other: Option<&SavedState>) -> Error {
    let [theirs, ours] =
        [&state.contents.label, ours].map(|own| own.question.clone() + &own.reading);
    let other = other.map(|other| other.name.clone());
    Error::misfit(&state.name, Misfit::OtherQuestion { theirs, ours, other })
}

/// `ours`, with any order of day and month that only `theirs` has settled, if they differ only in names and order.
fn unify(ours: &Plan, theirs: &Plan, is_same_question: bool) -> Option<Plan> {
    let names = |plan: &Plan| plan.columns.iter().map(|name| fold_case(name)).collect::<Vec<_>>();
    if !is_same_question && names(ours) != names(theirs) {
        return None;
    }
    let (mut ours, mut theirs) = (v1::Plan::from(ours), v1::Plan::from(theirs));
    for formats in time_formats(&mut ours).zip(time_formats(&mut theirs)) {
        let is_settled = |format: &str| matches!(format, "day-first" | "month-first");
        match formats {
            (open, settled) if open == "auto" && is_settled(settled) => open.clone_from(settled),
            (settled, open) if open == "auto" && is_settled(settled) => open.clone_from(settled),
            _ => {}
        }
    }
    let unnamed = |mut plan: v1::Plan| {
        plan.columns.iter_mut().for_each(String::clear);
        plan.outputs.iter_mut().for_each(|output| output.name.clear());
        v1::Plan { order: None, ..plan }
    };
    (unnamed(ours.clone()) == unnamed(theirs)).then(|| ours.try_into().ok())?
}

fn time_formats(plan: &mut v1::Plan) -> impl Iterator<Item = &mut String> {
    let of_rows = plan.filter.iter_mut().chain(&mut plan.keys).chain(&mut plan.arguments);
    of_rows.flat_map(|expr| &mut expr.steps).filter_map(|step| match &mut step.kind {
        Some(v1::step::Kind::Time(time)) => Some(&mut time.format),
        _ => None,
    })
}
