//! Lists, which are held as JSON. Some functions take one as well as a text: `len(tags)` counts elements, and `len(name)`
//! characters.

use brc_common::plan::{Expr, Operator};
use brc_common::scalar::{Scalar, Storage, Type, lists};

use super::{Binder, Openness, Purpose, Typed};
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
            ("contains", [sought]) if self.is_number(sought) || first.element == Type::Number => {
                let sought = self.coerce(sought.clone(), Type::Number)?;
                self.apply("(list has number)", [list, sought.expr])?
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

    pub(super) fn is_list(&self, value: &Typed) -> bool {
        match value.openness {
            Openness::Column(column) => self.sample_of(column) == Some(Type::List),
            Openness::Settled | Openness::Quoted | Openness::Extracted => value.of == Type::List,
        }
    }

    /// Concatenates lists. With `needs_all`, the result is `NULL` if any of them is.
    pub(super) fn joined_lists(&mut self, parts: Vec<Typed>, needs_all: bool) -> Result<Typed> {
        if parts
            .iter()
            .any(|part| !self.is_list(part) && part.of != Type::Any && self.found.is_some())
        {
            return Err("a list can be joined only to a list; ::TEXT gives it as JSON".into());
        }
        let lists = parts.into_iter().map(|part| self.coerce(part, Type::List));
        let lists = lists.collect::<Result<Vec<_>>>()?;
        let is_alike = lists.iter().all(|own| own.element == lists[0].element);
        let element = if is_alike { lists[0].element } else { Type::Any };
        let lists: Vec<Expr> = lists.into_iter().map(|own| own.expr).collect();
        let mut joined = self.apply("list_concat", lists.clone())?;
        for list in lists.into_iter().filter(|_| needs_all) {
            joined = joined.only_where(list.is_present(), Storage::Text);
        }
        Ok(Typed { element, ..Typed::new(joined, Type::List) })
    }

    fn is_number(&self, value: &Typed) -> bool {
        let sampled =
            if let Openness::Column(column) = value.openness { self.sampled(column) } else { None };
        sampled.map_or(value.of == Type::Number, |own| {
            own.of == Type::Number && !own.oddities.quoted_numbers
        })
    }

    /// A settled value as JSON.
    pub(super) fn as_element(&self, value: &Typed) -> Result<Expr> {
        let is_json = matches!(value.of, Type::Number | Type::Truth | Type::List | Type::Any);
        self.apply(
            if is_json { "(element)" } else { "(quoted element)" },
            [self.as_text(value.expr.clone(), value.of)?],
        )
    }

    /// An element that has been taken out as a text. One of JSON has the type that its use needs, as a cell has.
    pub(super) fn of_element(&mut self, text: Expr, element: Type) -> Result<Typed> {
        match element {
            Type::Any | Type::Name => {
                Ok(Typed { openness: Openness::Extracted, ..Typed::new(text, Type::Name) })
            }
            _ => Ok(self.converted(text, element)?.extracted()),
        }
    }

    pub(super) fn list_of(&mut self, parts: Vec<Typed>) -> Result<Typed> {
        let parts = self.unify(parts, Purpose::Other)?;
        let elements =
            parts.iter().map(|part| self.as_element(part)).collect::<Result<Vec<_>>>()?;
        let list =
            if elements.is_empty() { Expr::text("[]") } else { self.apply("(list of)", elements)? };
        Ok(Typed {
            element: parts.first().map_or(Type::Any, |part| part.of),
            ..Typed::new(list, Type::List)
        })
    }

    pub(super) fn element_at(&mut self, list: Typed, index: Typed) -> Result<Typed> {
        let (list, index) = (self.coerce(list, Type::List)?, self.coerce(index, Type::Number)?);
        let text = self.apply("(element at)", [list.expr, index.expr])?;
        self.of_element(text, list.element)
    }

    /// The member `name` of a JSON object.
    pub(super) fn member(&mut self, object: Typed, name: &str) -> Result<Typed> {
        let path = format!("$.{}", String::from_utf8_lossy(&lists::quoted(name.as_bytes())));
        let object = self.coerce(object, Type::Text)?;
        let text = self.apply("->>", [object.expr, Expr::text(&path)])?;
        self.of_element(text, Type::Any)
    }

    /// One value for the rows that have a list in a column, and another for the rest.
    pub(super) fn by_kind(column: usize, of_list: Expr, of_other: Expr) -> Expr {
        Expr::Op(Operator::Case, vec![Expr::List(column).is_present(), of_list, of_other])
    }
}
