//! Tells whether two expressions give the same values, though the samples or the releases that made them differed.

use brc_common::plan::{Expr, Literal, Operator};
use brc_common::time::TimeFormat;

/// The one that serves for both, if there is one. It is `ours`, unless only `theirs` knows the order of some dates.
pub fn alike(ours: &Expr, theirs: &Expr) -> Option<Expr> {
    match (ours, theirs) {
        _ if ours == theirs => Some(ours.clone()),
        (Expr::Time(a, TimeFormat::Usual(own)), Expr::Time(b, TimeFormat::Usual(other)))
            if a == b =>
        {
            own.xor(*other).map(|order| Expr::Time(*a, TimeFormat::Usual(Some(order))))
        }
        // A text that may have been `NA` is wrapped in a check, so these two differ in no cell that was seen.
        (Expr::Text(a) | Expr::Filled(a), Expr::Text(b) | Expr::Filled(b)) if a == b => {
            Some(ours.clone())
        }
        // As keys, they differ only in JSON's empty string.
        (Expr::Filled(a), Expr::Cell(b)) if a == b => Some(ours.clone()),
        (checked, &Expr::Text(column)) | (&Expr::Text(column), checked)
            if is_checked_text(checked, column) =>
        {
            Some(checked.clone())
        }
        // It only refuses what is out of range.
        (Expr::Op(operator, parts), _) if ours.arguments_of("(interval)").is_some() => {
            Some(Expr::Op(*operator, vec![alike(&parts[0], theirs)?]))
        }
        (Expr::Op(own, parts), Expr::Op(other, others))
            if own == other || (rounds(ours) && rounds(theirs)) =>
        {
            Some(Expr::Op(*own, all_alike(parts, others)?))
        }
        _ => None,
    }
}

pub fn all_alike(ours: &[Expr], theirs: &[Expr]) -> Option<Vec<Expr>> {
    let pairs = (ours.len() == theirs.len()).then(|| ours.iter().zip(theirs))?;
    pairs.map(|(ours, theirs)| alike(ours, theirs)).collect()
}

/// A cast rounds as `round` does, and only shows otherwise.
fn rounds(expr: &Expr) -> bool {
    ["round", "(integer)", "(decimal)"].iter().any(|name| expr.arguments_of(name).is_some())
}

/// Whether it is a column's text in the rows where that is a number or a time, as it is once the sample has a marker.
fn is_checked_text(expr: &Expr, column: usize) -> bool {
    let Expr::Op(Operator::Case, parts) = expr else { return false };
    let [test, Expr::Filled(own), Expr::Constant(Literal::Null(_))] = &parts[..] else {
        return false;
    };
    let read = test.parts().first().and_then(|is_null| is_null.parts().first());
    read.is_some_and(|read| {
        matches!(*read, Expr::Number(other) | Expr::Time(other, _) if other == column)
            && *own == column
            && *test == read.clone().is_present()
    })
}
