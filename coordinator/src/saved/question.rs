//! Tells whether a state answers a question.
//!
//! A state's plan defines its groups: the filter, the keys, and the arguments of the statistics. Whatever a question
//! makes of those afterwards may change from run to run, as `HAVING`, `ORDER BY` and `sum(v) * 2` do.

use brc_common::plan::{Call, Expr, Look, Plan};
use brc_common::question::Found;
use brc_common::scalar::Type;
use brc_common::text::spelling::fold_case;
use brc_common::time::TimeFormat;
use brc_common::{Error, Misfit, Result};
use brc_engine::aggregate::GroupLayout;
use brc_proto::saved::Contents;
use brc_proto::v1;

use super::alike::{alike, all_alike};
use super::file::SavedState;
use super::meanings::changed_meaning;

impl SavedState {
    /// The names of the columns that its groups were made of.
    pub fn columns(&self) -> &[String] {
        if self.is_blank() { &[] } else { &self.contents.plan.columns }
    }

    /// Gives each column the type that it has in the state, whatever today's samples show. Every new row is then
    /// checked against that, as in one run whose sample was the earlier input.
    ///
    /// `has_time_format` if the user named one, which is then not replaced.
    pub fn settle(&self, found: &mut Found, has_time_format: bool) {
        let names = found.selection.columns().map(|column| &column.name);
        let settled = self.columns().iter().zip(&self.contents.plan.settled);
        for ((name, today), (own, settled)) in names.zip(&mut found.sampled).zip(settled) {
            if fold_case(name) != fold_case(own) {
                continue;
            }
            // The earlier sample had only a placeholder such as `-`. Keeping its type would sort new numbers as text.
            let is_dash = |word: &String| !word.contains(char::is_alphanumeric);
            if settled.look == Look::Words
                && settled.word.as_ref().is_some_and(is_dash)
                && matches!(today.look, Look::Numbers | Look::Amounts | Look::Times)
            {
                continue;
            }
            let newer = std::mem::replace(today, settled.clone());
            // Later dates may show an order of day and month that the earlier ones did not need.
            if has_time_format || settled.time_format == TimeFormat::Usual(None) {
                today.time_format = newer.time_format;
            }
        }
    }
}

/// The plan that all of some states answer, in the words and the order of the first, and that state.
pub fn common_plan(states: &[SavedState]) -> Result<(Plan, &SavedState)> {
    let first = states.iter().find(|state| !state.is_blank()).unwrap_or(&states[0]);
    let (mut plan, label) = (first.contents.plan.clone(), &first.contents.label);
    for state in states {
        let (theirs, is_same) =
            (&state.contents.plan, state.contents.label.question == label.question);
        let shows_same = is_same
            || (has_same_columns(&plan, theirs)
                && shows_alike(&plan, theirs, label)
                && state.contents.label.later_stages == label.later_stages);
        plan = match with_same_groups(&plan, theirs)
            .filter(|_| shows_same && agree_on_markers(states, state))
        {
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

/// Whether no column has markers that one state took for `NULL`, and words in the sample of another.
fn agree_on_markers(states: &[SavedState], state: &SavedState) -> bool {
    let Contents { plan, pieces, .. } = &state.contents;
    let with_markers = pieces.iter().flat_map(|piece| &piece.counts.sightings.with_markers);
    let has_words = |&column: &usize| {
        let mut others = states.iter().filter_map(|other| other.contents.plan.settled.get(column));
        others.any(|own| own.of == Type::Text && own.word.is_some())
    };
    !with_markers.filter(|column| plan.nulled_by_sample.contains(column)).any(has_words)
}

/// The plan by which a run adds to a state: the state's groups, and what `ours` makes of them.
pub fn plan_to_go_on(ours: Plan, label: &v1::Label, state: &SavedState) -> Result<Plan> {
    let (theirs, is_same) = (&state.contents.plan, state.contents.label.question == label.question);
    if state.is_blank() && is_same {
        return Ok(ours);
    }
    if !reads_alike(label, &state.contents.label) {
        return Err(other_question(state, label, None));
    }
    let adopted =
        (is_same || has_same_columns(&ours, theirs)).then(|| adopt(&ours, theirs)).flatten();
    if theirs.settled.is_empty()
        && (is_same || adopted.is_some())
        && let Some((column, change)) = changed_meaning(theirs, &ours)
    {
        return Err(Error::misfit(&state.name, Misfit::ChangedMeaning { column, change }));
    }
    match adopted {
        Some(plan) => Ok(plan),
        // Another release bound the same words in its own way, or to the types of its own samples.
        None if is_same && label.is_statement => Ok(theirs.clone()),
        None if is_same => Ok(Plan { order: ours.order, ..theirs.clone() }),
        None => Err(other_question(state, label, None)),
    }
}

pub fn other_question(state: &SavedState, ours: &v1::Label, other: Option<&SavedState>) -> Error {
    let [theirs, ours] =
        [&state.contents.label, ours].map(|own| own.question.clone() + &own.reading + own.layout());
    let other = other.map(|other| other.name.clone());
    Error::misfit(&state.name, Misfit::OtherQuestion { theirs, ours, other })
}

/// Whether two commands have the same flags for how their input is written.
fn reads_alike(ours: &v1::Label, theirs: &v1::Label) -> bool {
    // `--encoding` is the only such flag that is stored in the question's text, and the plan does not show it.
    let encoding = |label: &v1::Label| {
        label
            .question
            .rsplit_once(" --encoding ")
            .and_then(|(_, rest)| rest.split(' ').next().map(String::from))
    };
    // No file can show whether `--keep-totals` made a difference, so it must match. Version 1 has no `layout`.
    let keeps_totals = |label: &v1::Label| label.layout().contains(" --keep-totals");
    ours.reading == theirs.reading
        && encoding(ours) == encoding(theirs)
        && (theirs.layout.is_none() || keeps_totals(ours) == keeps_totals(theirs))
}

fn has_same_columns(ours: &Plan, theirs: &Plan) -> bool {
    let names = |plan: &Plan| plan.columns.iter().map(|name| fold_case(name)).collect::<Vec<_>>();
    names(ours) == names(theirs)
}

/// Whether two plans print the same of the same groups, but for the names.
fn shows_alike(ours: &Plan, theirs: &Plan, label: &v1::Label) -> bool {
    let shown =
        |plan: &Plan| plan.outputs.iter().map(|own| (own.expr.clone(), own.of)).collect::<Vec<_>>();
    (&ours.calls, &ours.having, shown(ours)) == (&theirs.calls, &theirs.having, shown(theirs))
        && (!label.is_statement || ours.order == theirs.order)
}

/// `ours`, if the groups of both plans can be merged.
fn with_same_groups(ours: &Plan, theirs: &Plan) -> Option<Plan> {
    let settings =
        |plan: &Plan| (plan.columns.len(), plan.precision, plan.spelling, plan.zone.clone());
    let plan = Plan {
        filter: all_alike(ours.filter.as_slice(), theirs.filter.as_slice())?.pop(),
        keys: all_alike(&ours.keys, &theirs.keys)?,
        arguments: all_alike(&ours.arguments, &theirs.arguments)?,
        nulled_by_sample: &ours.nulled_by_sample | &theirs.nulled_by_sample,
        typed_by_sample: &ours.typed_by_sample | &theirs.typed_by_sample,
        ..ours.clone()
    };
    let keeps_same = GroupLayout::new(&plan).kinds == GroupLayout::new(theirs).kinds;
    (settings(ours) == settings(theirs) && keeps_same).then_some(plan)
}

/// `ours`, with the arguments of `theirs`, if all its statistics follow from what those keep.
///
/// A state that has `sum(v)` has the count and the extremes of `v` too, but not its median.
fn adopt(ours: &Plan, theirs: &Plan) -> Option<Plan> {
    let mut plan = Plan { arguments: theirs.arguments.clone(), ..ours.clone() };
    let mut moves = Vec::new();
    for argument in &ours.arguments {
        let joined = theirs
            .arguments
            .iter()
            .enumerate()
            .find_map(|(index, own)| Some((index, alike(argument, own)?)));
        let (index, both): (usize, Expr) = joined?;
        plan.arguments[index] = both;
        moves.push(index);
    }
    for Call { argument, second, .. } in &mut plan.calls {
        argument.iter_mut().chain(second).for_each(|index| *index = moves[*index]);
    }
    // The statistics that are no longer asked for are kept up all the same.
    let dropped: Vec<Call> =
        theirs.calls.iter().copied().filter(|call| !plan.calls.contains(call)).collect();
    plan.calls.extend(dropped);
    with_same_groups(&plan, theirs)
}
