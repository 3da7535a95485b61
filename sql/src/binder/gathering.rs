//! The aggregates that gather values into a list, or that have an order of their own.

use brc_common::plan::{self, Expr, Function};
use brc_common::scalar::{Storage, Type};

use super::aggregates::Rows;
use super::{Binder, Purpose, Scope, Typed};
use crate::Result;
use crate::term::{Call, Sorting};

impl Binder<'_> {
    /// A text that sorts as the rows of a call do, if it has `ORDER BY`.
    fn order_within(
        &mut self,
        order: &[Sorting],
        is_reversed: bool,
        scope: Scope,
    ) -> Result<Option<Expr>> {
        let mut keys = Vec::new();
        for Sorting { term, is_descending, has_nulls_first } in order {
            let value = self.bind(term, scope)?;
            for rank in self.ranks_of_row(value)? {
                keys.push(self.sort_key(
                    rank,
                    [is_descending, has_nulls_first].map(|own| *own != is_reversed),
                )?);
            }
        }
        (!keys.is_empty()).then(|| self.apply("concat", keys)).transpose()
    }

    /// `element` is each as JSON, or `NULL` to leave it out.
    fn gathered(
        &mut self,
        element: Expr,
        order: Option<Expr>,
        is_distinct: bool,
        rows: &Rows,
    ) -> Result<Expr> {
        let function = if is_distinct { Function::DistinctList } else { Function::List };
        let [argument, second] = [Some(element), order]
            .map(|expr| expr.map(|expr| self.arguments.number_of(rows.of(expr))));
        let list = self.place(plan::Call { function, argument, second });
        self.apply("(gathered)", [list])
    }

    pub(super) fn list(
        &mut self,
        value: Typed,
        call: &Call,
        rows: &Rows,
        scope: Scope,
    ) -> Result<Typed> {
        let is_unknown = self.have_unknown_type(std::slice::from_ref(&value));
        let (value, order) =
            (self.settle(value, Purpose::Other)?, self.order_within(&call.order_by, false, scope)?);
        let list = self.gathered(self.as_element(&value)?, order, call.is_distinct, rows)?;
        let element = if is_unknown || value.quantities.is_some() { Type::Name } else { value.of };
        Ok(Typed { element, ..Typed::new(list, Type::List) })
    }

    pub(super) fn joined_texts(
        &mut self,
        mut parts: Vec<Typed>,
        call: &Call,
        rows: &Rows,
        scope: Scope,
    ) -> Result<Typed> {
        let separator = parts
            .split_off(1)
            .pop()
            .map_or(Ok(Expr::text(",")), |own| self.coerce(own, Type::Text).map(|own| own.expr))?;
        if separator.constant().is_none() {
            return Err("the separator must be a constant".into());
        }
        let (text, order) = (
            self.coerce(parts.remove(0), Type::Text)?,
            self.order_within(&call.order_by, false, scope)?,
        );
        let element = self.as_element(&text)?.only_where(text.expr.is_present(), Storage::Text);
        let list = self.gathered(element, order, call.is_distinct, rows)?;
        Ok(Typed::new(self.apply("array_to_string", [list, separator])?, Type::Text))
    }

    /// A statistic of the distinct values of a number, a time or an interval.
    pub(super) fn of_distinct(
        &mut self,
        function: Function,
        value: Typed,
        rows: &Rows,
    ) -> Result<Typed> {
        let element = self.apply("(number as text)", [value.expr])?;
        let list = self.gathered(element, None, true, rows)?;
        let statistic =
            self.apply("(statistic of list)", [list, Expr::text(&function.to_string())])?;
        let has_end = matches!(
            function,
            Function::Sum
                | Function::Median
                | Function::Percentile(_)
                | Function::DiscretePercentile(_)
        );
        // Dividing by 1 makes the result a quotient, so that it is printed with a quotient's digits.
        Ok(Typed::new(
            if has_end {
                statistic
            } else {
                self.apply("(exact /)", [statistic, Expr::integer(1)])?
            },
            value.of,
        ))
    }

    /// The value of the first row in the order of a call, or of the last.
    pub(super) fn end_in_order(
        &mut self,
        value: Typed,
        call: &Call,
        (is_last, takes_null): (bool, bool),
        rows: &Rows,
        scope: Scope,
    ) -> Result<Typed> {
        let value = self.settle(value, Purpose::Other)?;
        let order = self.order_within(&call.order_by, is_last, scope)?.unwrap_or(Expr::text(""));
        if !takes_null {
            return Ok(self.picked(Function::ArgMin, value, order, rows));
        }
        // `arg_min` passes over `NULL`, so a second call says whether its row is the first of all.
        let has_value = Expr::Op(
            plan::Operator::Case,
            vec![value.expr.clone().is_present(), Expr::integer(1), Expr::integer(0)],
        );
        let has_value = self
            .picked(Function::ArgMin, Typed::new(has_value, Type::Truth), order.clone(), rows)
            .expr;
        let picked = self.picked(Function::ArgMin, value, order, rows);
        Ok(Typed { expr: picked.expr.clone().only_where(has_value, picked.of.storage()), ..picked })
    }
}
