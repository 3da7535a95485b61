//! The reference evaluator of expressions, for one row or group at a time. The engine's kernels must agree with it.

use super::expr::{Expr, Operator};
use crate::scalar::{Datum, Refusal, Routine};
use crate::time::Zone;

/// An expression whose functions are ready to be called.
pub struct Program<'e> {
    pub expr: &'e Expr,
    routine: Option<Routine>,
    parts: Vec<Self>,
}

/// Gives the value of a cell, a key or a call.
pub type Leaves<'a, E> = &'a dyn Fn(&Expr) -> Result<Datum<'static>, E>;

impl<'e> Program<'e> {
    /// Its parts must fit together.
    pub fn new(expr: &'e Expr, zone: Option<&Zone>) -> Result<Self, String> {
        let routine = match expr {
            Expr::Op(Operator::Apply(function), parts) => Some(
                function.prepare(&parts.iter().map(Expr::constant).collect::<Vec<_>>(), zone)?,
            ),
            _ => None,
        };
        let parts =
            expr.parts().iter().map(|part| Self::new(part, zone)).collect::<Result<_, _>>()?;
        Ok(Self { expr, routine, parts })
    }

    pub fn run<E: From<Refusal>>(&self, leaves: Leaves<E>) -> Result<Datum<'e>, E> {
        let (truth, parts) =
            (|holds: Option<bool>| holds.map_or(Datum::Null, Datum::integer), &self.parts[..]);
        let Expr::Op(operator, _) = self.expr else {
            return self.expr.constant().map_or_else(|| leaves(self.expr), Ok);
        };
        Ok(match operator {
            Operator::All => {
                let verdicts = parts.iter().map(|part| Ok(part.run(leaves)?.truth()));
                let verdicts = verdicts.collect::<Result<Vec<_>, E>>()?;
                let is_known = verdicts.contains(&Some(false)) || !verdicts.contains(&None);
                truth(is_known.then(|| !verdicts.contains(&Some(false))))
            }
            Operator::Compare(comparison) => {
                let (left, right) = (parts[0].run(leaves)?, parts[1].run(leaves)?);
                truth(
                    (!left.is_null() && !right.is_null())
                        .then(|| comparison.accepts(left.compare(&right))),
                )
            }
            Operator::And | Operator::Or => {
                let (decisive, mut is_known) = (*operator == Operator::Or, true);
                for part in parts {
                    match part.run(leaves)?.truth() {
                        Some(holds) if holds == decisive => return Ok(truth(Some(decisive))),
                        holds => is_known &= holds.is_some(),
                    }
                }
                truth(is_known.then_some(!decisive))
            }
            Operator::Not => truth(parts[0].run(leaves)?.truth().map(|holds| !holds)),
            Operator::IsNull => truth(Some(parts[0].run(leaves)?.is_null())),
            Operator::Case => {
                for [test, value] in parts.as_chunks().0 {
                    if test.run(leaves)?.truth() == Some(true) {
                        return value.run(leaves);
                    }
                }
                parts[parts.len() - 1].run(leaves)?
            }
            Operator::Attempt if parts[0].routine.is_some() => {
                parts[0].apply(leaves)?.unwrap_or(Datum::Null)
            }
            Operator::Attempt => parts[0].run(leaves).unwrap_or(Datum::Null),
            Operator::Apply(_) => self.apply(leaves)??,
        })
    }

    /// Calls the function. The outer error comes from evaluating an argument, and the inner one from the function
    /// itself.
    fn apply<E: From<Refusal>>(&self, leaves: Leaves<E>) -> Result<Result<Datum<'e>, Refusal>, E> {
        let arguments =
            self.parts.iter().map(|part| part.run(leaves)).collect::<Result<Vec<_>, E>>()?;
        let (Expr::Op(Operator::Apply(function), parts), Some(routine)) =
            (self.expr, &self.routine)
        else {
            unreachable!("only a function has a routine")
        };
        if !function.definition().sees_nulls && arguments.iter().any(Datum::is_null) {
            return Ok(Ok(Datum::Null));
        }
        let blamed = parts.iter().position(|part| part.constant().is_none()).unwrap_or(0);
        Ok(routine(&arguments)
            .map(Datum::into_owned)
            .map_err(|reason| Refusal::of(reason, &arguments[blamed])))
    }
}
