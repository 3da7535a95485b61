//! Which encoding each column of a plan is read in.

use brc_common::Layout;
use brc_common::plan::{Expr, Function, Operator, Plan};
use brc_common::text::encoding::TextEncoding;

/// Each column normally has the file's encoding. If the code page is in doubt but the plan only asks whether a cell is
/// present, as `count(name)` does, the guess is accepted: every code page gives the same answer.
pub fn of_columns(plan: &Plan, layout: &Layout) -> Vec<TextEncoding> {
    let of_column = |column| match layout.encoding_of(column) {
        TextEncoding::Doubted(guess) if !plan.melts && !needs_letters(plan, column) => {
            TextEncoding::Given(guess)
        }
        own => own,
    };
    (0..layout.places.len()).map(of_column).collect()
}

fn needs_letters(plan: &Plan, column: usize) -> bool {
    let is_only_counted = |index: usize| {
        let mut calls = plan
            .calls
            .iter()
            .filter(|call| call.argument == Some(index) || call.second == Some(index));
        plan.arguments[index].parts().is_empty()
            && calls.all(|call| matches!(call.function, Function::Count | Function::Missing))
    };
    let counted: Vec<&Expr> = (0..plan.arguments.len())
        .filter(|&index| is_only_counted(index))
        .map(|index| &plan.arguments[index])
        .collect();
    let mut others =
        plan.of_rows().filter(|expr| !counted.iter().any(|own| std::ptr::eq(*own, *expr)));
    others.any(|expr| uses_value(expr, column))
}

fn uses_value(expr: &Expr, column: usize) -> bool {
    match (expr, expr.parts()) {
        (Expr::Op(Operator::IsNull, _), [part]) if part.parts().is_empty() => false,
        (_, []) => expr.column() == Some(column),
        (_, parts) => parts.iter().any(|part| uses_value(part, column)),
    }
}
