//! The functions that take a list as well as a text: `len(tags)` counts elements, and `len(name)` characters.

use brc_common::plan::{Expr, Operator};
use brc_common::scalar::{Scalar, Type};

use super::{Binder, Openness, Typed};
use crate::Result;

impl Binder<'_> {
    /// `None` if the function takes only text, or its first argument can be no list.
    pub(super) fn of_list(&mut self, function: Scalar, parts: &[Typed]) -> Result<Option<Typed>> {
        let [first, rest @ ..] = parts else { return Ok(None) };
        let (list, column) = match first.openness {
            Openness::Column(column) if self.sampled(column).is_some_and(|own| own.is_json) => {
                (Expr::List(column), Some(column))
            }
            _ if first.of == Type::List => (first.expr.clone(), None),
            _ => return Ok(None),
        };
        let of_list = match (function.name(), rest) {
            ("length", []) => self.apply("(length of list)", [list])?,
            ("contains", [sought]) if sought.of == Type::Number => {
                self.apply("(list has number)", [list, sought.expr.clone()])?
            }
            ("contains", [sought]) => {
                let sought = self.coerce(sought.clone(), Type::Text)?;
                self.apply("(list has text)", [list, sought.expr])?
            }
            _ => return Ok(None),
        };
        let gives = function.definition().gives;
        let Some(column) = column else { return Ok(Some(Typed::new(of_list, gives))) };
        // Each row of JSON says for itself what it has, so nothing is taken from the sample.
        let texts = parts.iter().map(|part| Ok(self.coerce(part.clone(), Type::Text)?.expr));
        let texts = texts.collect::<Result<Vec<_>>>()?;
        let of_text = self.op(Operator::Apply(function), texts)?;
        Ok(Some(Typed::new(Self::by_kind(column, of_list, of_text), gives)))
    }

    /// One value for the rows that have a list in a column, and another for the rest.
    pub(super) fn by_kind(column: usize, of_list: Expr, of_other: Expr) -> Expr {
        Expr::Op(Operator::Case, vec![Expr::List(column).is_present(), of_list, of_other])
    }
}
