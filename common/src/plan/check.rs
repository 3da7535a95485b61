//! Makes sure that the parts of a plan fit together. The engine relies on that.

use super::expr::{Expr, Operator};

use super::{Call, Criterion, Function, Given, Join, Partners, Plan, Window};
use crate::layout::Layout;
use crate::scalar::{Storage, Type};

/// What an expression is worked out for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Row,
    Group,
    /// A row that has the values of its window.
    Window,
}

impl Plan {
    pub fn check(&self) -> Result<(), &'static str> {
        if self.keys.len().max(self.arguments.len()) > 2 * Layout::MAX_COLUMNS {
            return Err("too many columns");
        }
        let is_test = |test: &Expr, scope| self.checked(test, scope) == Some(Storage::Number);
        let is_shown = |expr: &Expr, of: Type| {
            self.checked(expr, if self.yields_rows { Scope::Row } else { Scope::Group })
                .is_some_and(|storage| of == Type::Name || storage == of.storage())
        };
        // A key that is a cell may be ordered as the number that it spells.
        let is_ordered = |Criterion { expr, of, .. }: &Criterion| {
            is_shown(expr, *of) || (matches!(expr, Expr::Key(_)) && is_shown(expr, Type::Text))
        };
        let fits = (self.settled.is_empty() || self.settled.len() == self.columns.len())
            && self.filter.iter().all(|filter| is_test(filter, Scope::Row))
            && self
                .keys
                .iter()
                .chain(&self.arguments)
                .all(|expr| self.checked(expr, Scope::Row).is_some())
            && self.calls.iter().all(|call| self.takes(call))
            && self.having.iter().all(|having| is_test(having, Scope::Group))
            && self.outputs.iter().all(|output| is_shown(&output.expr, output.of))
            && self.order.by.iter().all(is_ordered)
            && (!self.melts
                || (self.columns.len(), &self.keys[..], &self.filter)
                    == (2, &[Expr::Filled(0)], &None))
            && self.order.per <= self.order.by.len()
            && self.joins.iter().all(|join| self.can_join(join))
            && self.has_lines_in_place()
            && match self.yields_rows {
                true => {
                    !self.melts
                        && self.keys.len() + self.arguments.len() + self.calls.len() == 0
                        && !self.outputs.is_empty()
                        && self.window.iter().all(|window| self.fits_window(window))
                }
                false => self.window.is_none(),
            };
        if fits { Ok(()) } else { Err("a plan whose parts do not fit together") }
    }

    fn can_join(&self, join: &Join) -> bool {
        let storage = |expr: &Expr| self.checked(expr, Scope::Row);
        join.on.iter().chain(&join.filter).all(|test| storage(test) == Some(Storage::Number))
            && match &join.partners {
                Partners::Rows { keys, width, .. } => {
                    *width <= 2 * Layout::MAX_COLUMNS
                        && keys.iter().all(|key| storage(key).is_some())
                }
                Partners::Elements(list) => storage(list) == Some(Storage::Text),
            }
    }

    fn has_lines_in_place(&self) -> bool {
        let is_line = |expr: &Expr| *expr == Expr::Given(Given::Line);
        let are_renumbered = self.yields_rows && self.order.by.is_empty() && self.window.is_none();
        let in_place = self.outputs.iter().filter(|output| are_renumbered && is_line(&output.expr));
        self.of_rows().filter(|expr| expr.has(&is_line)).count() == in_place.count()
    }

    fn fits_window(&self, Window { calls, outputs }: &Window) -> bool {
        let mut arguments =
            calls.iter().flat_map(|call| call.argument.into_iter().chain(call.second));
        arguments.all(|index| index < self.outputs.len())
            && outputs.len() <= self.outputs.len()
            && outputs.iter().flatten().all(|expr| self.checked(expr, Scope::Window).is_some())
    }

    fn takes(&self, &Call { function, argument, second }: &Call) -> bool {
        use Function::*;
        let is_given =
            |index: Option<usize>| index.is_some_and(|index| index < self.arguments.len());
        let has_second = match function {
            ArgMin | ArgMax => is_given(second),
            First | Last => second.is_none() || is_given(second),
            List | DistinctList => second.is_none_or(|index| {
                self.arguments.get(index).is_some_and(|own| own.storage() == Storage::Text)
            }),
            _ => second.is_none(),
        };
        let storage = argument.and_then(|index| Some(self.arguments.get(index)?.storage()));
        has_second
            && match function {
                Share => false,
                Rows => argument.is_none(),
                Distinct | RoughDistinct | Mode | List | DistinctList => {
                    storage == Some(Storage::Text)
                }
                First | Last | ArgMin | ArgMax | Least(1..) | Greatest(1..) => storage.is_some(),
                Least(0) | Greatest(0) => false,
                Count
                | Missing
                | Sum
                | Min
                | Mean
                | Max
                | Median
                | Percentile(_)
                | DiscretePercentile(_) => storage == Some(Storage::Number),
                Variance | Deviation | PopulationVariance | PopulationDeviation => {
                    storage == Some(Storage::Number)
                }
            }
    }

    /// `None` if its parts do not fit together.
    fn checked(&self, expr: &Expr, scope: Scope) -> Option<Storage> {
        let fits = match expr {
            Expr::Constant(_) => true,
            Expr::Given(Given::Window { call, .. }) => {
                scope == Scope::Window
                    && self.window.as_ref().is_some_and(|own| *call < own.calls.len())
            }
            Expr::Given(Given::Cell { origin, .. }) => {
                scope == Scope::Row && *origin <= self.joins.len()
            }
            Expr::Given(Given::Record | Given::Line | Given::KnownNames) => scope == Scope::Row,
            Expr::Key(key) => scope == Scope::Group && *key < self.keys.len(),
            Expr::Call(call) | Expr::Total(call) => {
                scope == Scope::Group && *call < self.calls.len()
            }
            Expr::Op(operator, parts) => {
                let storages: Vec<Storage> =
                    parts.iter().map(|part| self.checked(part, scope)).collect::<Option<_>>()?;
                self.suits(*operator, parts, &storages)
            }
            _ => scope == Scope::Row && expr.column()? < self.columns.len(),
        };
        fits.then(|| self.storage_of(expr))
    }

    fn suits(&self, operator: Operator, parts: &[Expr], storages: &[Storage]) -> bool {
        use Storage::Number;
        match (operator, storages) {
            (Operator::Compare(_), [left, right]) => left == right,
            (Operator::All | Operator::And | Operator::Or, _) => {
                storages.iter().all(|&part| part == Number)
            }
            (Operator::Not, [Number]) | (Operator::IsNull, [_]) => true,
            (Operator::Case, [branches @ .., last]) => {
                branches.chunks(2).all(|branch| branch == [Number, *last])
            }
            (Operator::Attempt, [_]) => matches!(
                parts[0],
                Expr::Number(_) | Expr::Time(..) | Expr::Op(Operator::Apply(_), _)
            ),

            (Operator::Apply(function), [first, ..]) => {
                let definition = function.definition();
                let takes = |(index, storage): (usize, &Storage)| match definition.parameter(index)
                {
                    Type::Any => storage == first,
                    own => own.storage() == *storage,
                };
                let constants: Vec<_> = parts.iter().map(Expr::constant).collect();
                (definition.arity.0..=definition.arity.1).contains(&parts.len())
                    && storages.iter().enumerate().all(takes)
                    && function.prepare(&constants, self.zone.as_ref()).is_ok()
            }
            _ => false,
        }
    }
}
