//! Keeps numbers, amounts and dates from being ordered as text, where `100` would come before `9`.

use brc_common::plan::{Expr, Operator};
use brc_common::question::Look;
use brc_common::scalar::Type;
use brc_common::text::excerpt;

use super::{Binder, Openness, Typed};
use crate::Result;

impl Binder<'_> {
    /// Refuses to order the text of a column of quantities, or a list.
    pub(super) fn check_order(&self, value: &Typed) -> Result<()> {
        if value.of == Type::List {
            return Err(
                "lists cannot be ordered; order by len(), or by an element such as tags[1]".into(),
            );
        }
        let Some((column, sampled)) =
            value.quantities.and_then(|own| Some((own, self.sampled(own)?)))
        else {
            return Ok(());
        };
        let (name, word) = (self.shown(column), sampled.word.as_deref().unwrap_or_default());
        let word = excerpt(word.as_bytes());
        let (what, cure) = match sampled.look {
            Look::Times if sampled.has_times => (
                "times".into(),
                "compare it with a time such as '2026-01-31 12:00', and write ::TIMESTAMP where it stands alone; --na makes a word a missing value",
            ),
            Look::Times => (
                format!("times such as {word}"),
                "--time-format or strptime() says how they are written",
            ),
            Look::Amounts if sampled.word.is_some() => (
                format!("amounts such as {word}"),
                "--thousands, --decimal-comma or --strip says how a number is written, and regexp_extract() takes one out of its unit",
            ),
            _ if sampled.word.is_some() => (
                format!("numbers, and words such as {word}"),
                "--na makes a word a missing value, and TRY_CAST(… AS DOUBLE) makes them all so",
            ),
            _ => ("numbers".into(), "compare it with a number, or write ::DOUBLE"),
        };
        Err(format!(
            "{name} holds {what}, and would be ordered as text. To order it by value, {cure}. If text is meant, write {name}::TEXT, or in --where put the value in quotes"
        ))
    }

    /// A column's name, for a message.
    pub(super) fn shown(&self, column: usize) -> String {
        excerpt(self.names[column].as_bytes())
    }

    /// The text of a column that may hold numbers though the sample gave it no such type, and a text that sorts as
    /// its values do. The sample may lack the column, or have `007` beside `10`.
    pub(super) fn with_order_key(&mut self, value: &Typed) -> Result<Option<[Expr; 2]>> {
        let Openness::Column(column) = value.openness else { return Ok(None) };
        let needs_key = self.sampled(column).is_some_and(|own| {
            own.of == Type::Any
                || (own.of, own.look, &own.word) == (Type::Text, Look::Numbers, &None)
        });
        let text = Expr::Text(column);
        needs_key.then(|| Ok([text.clone(), self.apply("(order key)", [text])?])).transpose()
    }

    /// What a value in `ORDER BY` is ordered by first, if its text would not do.
    ///
    /// A key is printed as it is written. One that is no number or time among such comes where `NULL` does.
    pub fn rank_of(&mut self, value: &Typed) -> Result<Option<Typed>> {
        let Openness::Column(column) = value.openness else {
            return self.check_order(value).map(|()| None);
        };
        self.sample_of(column);
        let Some(sampled) = self.sampled(column) else { return Ok(None) };
        let of = match sampled.look {
            _ if sampled.of == Type::Any => return self.order_key_of(column).map(Some),
            Look::Numbers if sampled.is_plain => return Ok(None),
            Look::Numbers | Look::Codes => Type::Number,
            Look::Times if sampled.has_times => Type::Timestamp,
            Look::Words => return Ok(None),
            Look::Times | Look::Amounts => {
                let text = self.read(column, Type::Text)?;
                return self.check_order(&text).map(|()| None);
            }
        };
        let read = self.read(column, of)?;
        Ok(Some(Typed { expr: self.op(Operator::Attempt, [read.expr])?, ..read }))
    }

    /// The same for a key that settles ties, where any order will do, but numbers are expected in theirs.
    pub fn default_rank_of(&mut self, key: &Typed) -> Result<Option<Typed>> {
        let is_unsampled = |column| self.sampled(column).is_some_and(|own| own.of == Type::Any);
        match (key.openness, &key.expr) {
            (Openness::Column(column), Expr::Filled(_)) if is_unsampled(column) => {
                let rank = self.order_key_of(column)?;
                Ok(Some(Typed { expr: self.op(Operator::Attempt, [rank.expr])?, ..rank }))
            }
            _ => Ok(None),
        }
    }

    fn order_key_of(&self, column: usize) -> Result<Typed> {
        Ok(Typed::new(self.apply("(order key)", [Expr::Filled(column)])?, Type::Text))
    }
}
