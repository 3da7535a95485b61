//! What is asked of the values of a subquery, and rows of several values.

use brc_common::NumberFormat;
use brc_common::plan::{Expr, Given, Literal, Look, Operator};
use brc_common::scalar::{Datum, Storage, Type, lists};

use super::{Binder, Openness, Purpose, Scope, Typed};
use crate::Result;
use crate::term::{Term, ValueType, Values};

fn constant(value: &Datum, ValueType { of, element, is_rounded }: ValueType) -> Typed {
    let literal = match value {
        Datum::Null | Datum::Ratio(_) => Literal::Null(of.storage()),
        Datum::Number(number) => Literal::Number(number.clone()),
        Datum::Text(text) => Literal::Text(String::from_utf8_lossy(text).into()),
    };
    let openness = match of {
        Type::Text if !value.is_null() => Openness::Quoted,
        Type::Text | Type::Name => Openness::Extracted,
        _ => Openness::Settled,
    };
    Typed { openness, element, is_rounded, ..Typed::new(Expr::Constant(literal), of) }
}

impl Binder<'_> {
    /// `sought` are the other arguments of the call.
    pub(super) fn of_query(
        &mut self,
        name: &str,
        sought: &[Term],
        values: &Values,
        scope: Scope,
    ) -> Result<Typed> {
        let (truth, is_exists) =
            (|expr| Ok(Typed::new(expr, Type::Truth)), name == "rows of query");
        if name == "value of query" {
            return Ok(constant(
                values.rows.first().map_or(&Datum::Null, |row| &row[0]),
                values.columns[0],
            ));
        }
        let mut all = Vec::new();
        for (column, term) in sought.iter().enumerate() {
            let value = self.bind(term, scope)?;
            all.push(self.as_member(value, values, column)?);
        }
        if all.is_empty() || values.rows.is_empty() {
            return truth(Expr::integer((!values.rows.is_empty()).into()));
        } else if all.iter().any(|value| value.of == Type::Any) {
            // Its type is not known yet, or it is `NULL`.
            return truth(if is_exists {
                Expr::integer(0)
            } else {
                Expr::Constant(Literal::Null(Storage::Number))
            });
        }
        let mut members = Vec::new();
        // A word equals no number, and a text with a digit that is none is refused below.
        let is_word = |(cell, value): (&Datum, &Typed)| {
            value.of == Type::Number
                && matches!(cell, Datum::Text(text) if !text.iter().any(u8::is_ascii_digit))
        };
        let has_null = |row: &Vec<Datum>| row.iter().any(Datum::is_null);
        for row in
            values.rows.iter().filter(|row| !has_null(row) && !row.iter().zip(&all).any(is_word))
        {
            let mut parts = Vec::new();
            for ((cell, &column), value) in row.iter().zip(&values.columns).zip(&all) {
                let member = self.coerce(constant(cell, column), value.of)?;
                parts.push(Typed { of: value.of, ..member });
            }
            let member = if parts.len() == 1 { parts.remove(0).expr } else { self.row_key(parts)? };
            members.push(lists::quoted(&match member.constant() {
                Some(Datum::Number(number)) => number.to_string().into_bytes(),
                other => other.map(|own| own.text().into()).unwrap_or_default(),
            }));
        }
        let has_null = values.rows.iter().any(has_null);
        let value = if all.len() == 1 { all.remove(0).expr } else { self.row_key(all)? };
        let function = if self.plan_for(&value).storage_of(&value) == Storage::Text {
            "(text in set)"
        } else {
            "(number in set)"
        };
        let is_there = self.apply(
            function,
            [value, Expr::text(&String::from_utf8_lossy(&lists::joined(members)))],
        )?;
        truth(match (is_exists, has_null) {
            (true, _) => self.op(Operator::Case, [is_there, Expr::integer(1), Expr::integer(0)])?,
            (false, true) => Expr::integer(1).only_where(is_there, Storage::Number),
            (false, false) => is_there,
        })
    }

    /// A value, as the type that it shares with a column of a subquery.
    fn as_member(&mut self, value: Typed, values: &Values, column: usize) -> Result<Typed> {
        let is_number = |row: &Vec<Datum>| {
            row[column].is_null() || NumberFormat::plain(row[column].text()).is_some()
        };
        let is_of_text = matches!(value.openness, Openness::Column(own) if self.sample_of(own) == Some(Type::Text));
        let own = if let Openness::Column(own) = value.openness { self.sampled(own) } else { None };
        let is_of_numbers = own.is_some_and(|own| {
            own.of == Type::Number && own.look != Look::Words && !own.oddities.quoted_numbers
        });
        let is_of_markers =
            own.is_some_and(|own| own.of == Type::Number && own.look == Look::Words);
        let of = match values.columns[column].of {
            Type::Text | Type::Name if is_of_numbers => Type::Number,
            Type::Text if is_of_markers => return self.coerce(value, Type::Text),
            Type::Name if !is_of_text && values.rows.iter().all(is_number) => Type::Number,
            Type::Any => return self.settle(value, Purpose::Other),
            of => of,
        };
        // A placeholder for any value of the subquery. It only serves to unify the types, and is never evaluated.
        let member = Typed {
            openness: Openness::Extracted,
            ..Typed::new(
                Expr::Given(if of.storage() == Storage::Text {
                    Given::Record
                } else {
                    Given::Line
                }),
                of,
            )
        };
        let member =
            if of.storage() == Storage::Text { member } else { Typed::new(member.expr, of) };
        Ok(self.unify(vec![value, member], Purpose::Other)?.remove(0))
    }

    /// A text that is the same just where all the values are. A bare column counts as it is written.
    pub(super) fn row_key(&mut self, parts: Vec<Typed>) -> Result<Expr> {
        let mut keys = Vec::new();
        for part in parts {
            let value = match part.openness {
                Openness::Column(column) => Typed::new(self.spelling_of(column), Type::Text),
                _ => self.settle(part, Purpose::Other)?,
            };
            let of = if value.of == Type::Name { Type::Text } else { value.of };
            keys.push(self.sort_key(Typed::new(value.expr, of), [false; 2])?);
        }
        self.apply("concat", keys)
    }

    /// A text that sorts as a value does, descending and with `NULL` first if `direction` says so.
    pub(super) fn sort_key(&self, value: Typed, direction: [bool; 2]) -> Result<Expr> {
        let function = if value.of.storage() == Storage::Text {
            "(sort key of text)"
        } else {
            "(sort key of number)"
        };
        let flags = [direction[0], direction[1], value.of == Type::Name]
            .map(|flag| Expr::integer(flag.into()));
        self.apply(function, [vec![value.expr], flags.into()].concat())
    }
}
