//! Keeps numbers, amounts and dates from being ordered as text, where `100` would come before `9`.

use brc_common::plan::{Expr, Look, Operator};

use brc_common::scalar::{Storage, Type};
use brc_common::text::excerpt;

use super::{Binder, Openness, Purpose, Typed};
use crate::Result;
use crate::ranking::{ranks_of_key, refusal};

impl Binder<'_> {
    /// Refuses to order the text of a column of quantities, or a list.
    pub(super) fn check_order(&self, value: &Typed) -> Result<()> {
        if value.of == Type::List {
            return Err(
                "lists cannot be ordered; order by len(), or by an element such as tags[1]".into(),
            );
        }
        let sampled =
            value.quantities.and_then(|column| Some((self.names[column], self.sampled(column)?)));
        sampled.map_or(Ok(()), |(name, sampled)| Err(refusal(name, sampled)))
    }

    /// A column's name, for a message.
    pub(super) fn shown(&self, column: usize) -> String {
        excerpt(self.names[column].as_bytes())
    }

    /// The text of a column and a key that sorts it by value, if the column may hold numbers though its sample did not
    /// give it that type. The sample may lack the column, or have `007` beside `10`. This also applies to the `min` or
    /// `max` of such a column.
    pub(super) fn with_order_key(&mut self, value: &Typed) -> Result<Option<[Expr; 2]>> {
        let Openness::Column(column) = value.openness else {
            let key = |text: &Expr| Ok([text.clone(), self.apply("(order key)", [text.clone()])?]);
            return value.is_of_unknown_type().then(|| key(&value.expr)).transpose();
        };
        let needs_key = self.sampled(column).is_some_and(|own| {
            own.of == Type::Any
                || (own.of, own.look, &own.word) == (Type::Text, Look::Numbers, &None)
        });
        if !needs_key {
            return Ok(None);
        }
        // JSON has no markers, and its empty string is a text.
        let is_json = self.sampled(column).is_some_and(|own| own.is_json);
        let text = match (is_json, self.is_unsampled_member(column)) {
            (_, true) => self.guessed_text_of(column, Purpose::Ordering),
            (true, false) => Expr::Filled(column),
            (false, false) => self.without_markers(column),
        };
        Ok(Some([text.clone(), self.apply("(order key)", [text])?]))
    }

    /// The sort criteria for a value in `ORDER BY`, the most significant first.
    pub fn ranks_of(&mut self, value: Typed) -> Result<Vec<Typed>> {
        let Openness::Column(column) = value.openness else {
            return self.check_order(&value).map(|()| vec![value]);
        };

        let Some(sampled) = self.sampled(column) else { return Ok(vec![value]) };
        let ranks = ranks_of_key(value.expr, value.of, self.names[column], sampled)?;
        Ok(ranks.into_iter().map(|(expr, of)| Typed::new(expr, of)).collect())
    }

    /// Like `ranks_of`, for a select of rows, where no column is a group key.
    pub fn ranks_of_row(&mut self, value: Typed) -> Result<Vec<Typed>> {
        let Openness::Column(column) = value.openness else { return self.ranks_of(value) };
        if self.sampled(column).is_some_and(|own| own.of != Type::Any && own.of != Type::Text) {
            return Ok(vec![self.settle(value, Purpose::Ordering)?]);
        }
        let text = self.read(column, Type::Text)?.expr;
        let ranks = self.ranks_of(Typed { expr: text, ..value })?.into_iter();
        let is_spelled =
            |own: &Typed| own.of == Type::Number && own.expr.storage() == Storage::Text;
        Ok(ranks
            .map(|own| if is_spelled(&own) { Typed::new(own.expr, Type::Name) } else { own })
            .collect())
    }

    /// An extra tie-breaker that sorts a key by value, if the key is a JSON member that the sample lacks. Other keys
    /// need none: they are sorted by value anyway if they turn out to be all numbers.
    pub fn default_rank_of(&self, key: &Typed) -> Option<Typed> {
        let (Openness::Column(column), Expr::Filled(_)) = (key.openness, &key.expr) else {
            return None;
        };
        let rank =
            Expr::Op(Operator::Attempt, vec![Expr::apply("(order key)", [key.expr.clone()])]);
        (self.sampled(column)?.of == Type::Any).then(|| Typed::new(rank, Type::Text))
    }
}
