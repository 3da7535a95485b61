//! Tells whether two expressions give the same values, though the samples or the releases that made them differed.

use brc_common::plan::Expr;
use brc_common::time::TimeFormat;

/// An expression that can stand for both, if any. It is `ours`, unless only `theirs` knows the day and month order.
pub fn alike(ours: &Expr, theirs: &Expr) -> Option<Expr> {
    match (ours, theirs) {
        _ if ours == theirs => Some(ours.clone()),
        (Expr::Time(a, TimeFormat::Usual(own)), Expr::Time(b, TimeFormat::Usual(other)))
            if a == b =>
        {
            own.xor(*other).map(|order| Expr::Time(*a, TimeFormat::Usual(Some(order))))
        }
        // They differ only in markers, which `agree_on_markers` looks for.
        (Expr::Spelling(a) | Expr::Filled(a), Expr::Spelling(b) | Expr::Filled(b)) if a == b => {
            Some(ours.clone())
        }
        // As keys, they differ only in JSON's empty string.
        (Expr::Filled(a), Expr::Cell(b)) if a == b => Some(ours.clone()),
        // `(interval)` leaves its argument's value as it is, and only refuses one that is out of range.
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

/// Whether `expr` rounds. A cast gives the same value as `round`, and differs only in how it is printed.
fn rounds(expr: &Expr) -> bool {
    ["round", "(integer)", "(decimal)"].iter().any(|name| expr.arguments_of(name).is_some())
}
