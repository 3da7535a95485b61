//! Finds columns whose cells a version 1 state interpreted differently from this release.
//!
//! Such a state still prints. It goes on unless today's samples have a cell that the two readings differ on, since new
//! rows could then not join its groups.

use brc_common::plan::{Expr, Function, Plan, Sampled};
use brc_common::saved::ChangedMeaning;
use brc_common::scalar::Type;

/// `old` is the state's plan, and `new` that of the same question today. Returns a column's name, and what changed.
pub fn changed_meaning(old: &Plan, new: &Plan) -> Option<(String, ChangedMeaning)> {
    let of_column = |(column, sampled): (usize, &Sampled)| {
        Some((old.columns.get(column)?.clone(), change_in(column, sampled, old, new)?))
    };
    new.settled.iter().enumerate().find_map(of_column)
}

fn change_in(column: usize, sampled: &Sampled, old: &Plan, new: &Plan) -> Option<ChangedMeaning> {
    let has = |plan: &Plan, test: &dyn Fn(&Expr) -> bool| plan.of_rows().any(|expr| expr.has(test));
    let (cell, text, filled) = (Expr::Cell(column), Expr::Spelling(column), Expr::Filled(column));
    let had = |leaf: &Expr| has(old, &|part| part == leaf);
    let calls = |name| {
        move |part: &Expr| part.arguments_of(name).is_some() && part.column() == Some(column)
    };
    let is_new = |name| has(new, &calls(name)) && !has(old, &calls(name));
    let by_value = Expr::apply("(number as text)", [Expr::Number(column)]);
    let is_end = |function| matches!(function, Function::First | Function::Last);
    let kept_ends = old.calls.iter().any(|own| {
        is_end(own.function) && own.argument.is_some_and(|at| old.arguments[at] == text)
    });
    let (oddities, nulls_markers) = (sampled.oddities, sampled.takes_markers_for_null());
    let changes = [
        (
            ChangedMeaning::Spellings,
            oddities.respelled_numbers
                && ((had(&by_value) && !has(new, &|part| *part == by_value))
                    || (kept_ends && sampled.of == Type::Number)),
        ),
        (
            ChangedMeaning::Markers,
            oddities.markers
                && if nulls_markers { had(&filled) && !sampled.is_json } else { had(&text) },
        ),
        (
            ChangedMeaning::EmptyTexts,
            oddities.empty_texts
                && (had(&filled)
                    || (has(new, &|part| *part == filled) && (had(&text) || had(&cell)))),
        ),
        (ChangedMeaning::Lists, oddities.lists && has(new, &|part| *part == Expr::List(column))),
        (
            ChangedMeaning::Blanks,
            oddities.padding && old.spelling.is_exact && (had(&cell) || had(&filled)),
        ),
        (ChangedMeaning::Times, is_new("(after)") || is_new("(time without offset)")),
    ];
    changes.into_iter().find_map(|(change, applies)| applies.then_some(change))
}
