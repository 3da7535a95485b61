//! Finds what a name stands for, a column or an alias, and reads a column as the type that its use needs.

use brc_common::plan::{Expr, Look, Sampled};
use brc_common::question::Wanted;
use brc_common::scalar::Type;
use brc_common::time::TimeFormat;

use super::{Binder, Openness, Purpose, Scope, Typed};
use crate::Result;
use crate::term::{Step, written};

impl Binder<'_> {
    pub(super) fn path(&mut self, steps: &[Step], scope: Scope) -> Result<Typed> {
        let (select, [Step::Name(name)]) = (self.select, steps) else {
            return Ok(self.column(steps, false));
        };
        let Some(item) = select.item_named(name, scope.aliases) else {
            return Ok(self.column(steps, false));
        };
        let (term, of_item) =
            (&select.items[item].0, Scope { aliases: item, prefers_aliases: false, ..scope });
        if scope.prefers_aliases && !select.groups_by(name) {
            return self.bind(term, of_item);
        }
        // Only the files can say whether they have a column of that name.
        let column = self.column(steps, true);
        let Openness::Column(index) = column.openness else { return Ok(column) };

        match self.sampled(index) {
            Some(sampled) if self.wanted[index].is_optional && !sampled.is_present => {
                self.bind(term, of_item)
            }
            Some(_) => Ok(column),
            // The name may turn out to be the alias, so bind that too, to learn its columns. Any error in it is
            // reported later.
            None => {
                _ = self.bind(term, of_item);
                Ok(column)
            }
        }
    }

    pub(super) fn column(&mut self, mut steps: &[Step], is_optional: bool) -> Typed {
        if let [Step::Name(text), rest @ ..] = steps
            && matches!(rest, [Step::Name(_), ..])
            && self.select.qualifier.as_ref().is_some_and(|table| table.eq_ignore_ascii_case(text))
        {
            steps = rest;
        }
        let name = written(steps);
        let known = self.wanted.iter().position(|own| own.name == name);
        let index = known.unwrap_or(self.wanted.len());
        self.wanted.extend(known.is_none().then(|| Wanted {
            name,
            is_optional,
            ..Wanted::default()
        }));
        self.wanted[index].is_optional &= is_optional;
        // Only the files can say whether `k` and `K` are one column.
        let is_same = |other: &usize| {
            self.names[*other] == self.names[index]
                && self.wanted[*other].name.eq_ignore_ascii_case(&self.wanted[index].name)
        };
        let index = (0..index.min(self.names.len())).find(is_same).unwrap_or(index);
        Typed::column(index)
    }

    /// A bare column among the keys of a statement. Its cells stay as they are written, so `007` and `7` are two.
    pub fn key_of(&self, column: usize) -> Typed {
        // In a key the empty cell is `NULL`, which a text of JSON must be kept apart from.
        let may_be_empty = self.sampled(column).is_some_and(|own| {
            own.is_json && (!own.takes_markers_for_null() || own.oddities.empty_texts)
        });
        let expr = if may_be_empty { Expr::Filled(column) } else { Expr::Cell(column) };
        Typed { expr, ..Typed::column(column) }
    }

    pub(super) fn read(&mut self, column: usize, to: Type) -> Result<Typed> {
        let expr = match to {
            Type::Text | Type::Name => {
                let is_quantity =
                    |look| matches!(look, Look::Numbers | Look::Amounts | Look::Times);
                let quantities =
                    self.sampled(column).filter(|own| is_quantity(own.look)).map(|_| column);
                return Ok(Typed { quantities, ..Typed::new(self.checked_text_of(column), to) });
            }
            Type::List => {
                let refusal = Expr::apply("(no list)", [Expr::Filled(column)]);
                Self::by_kind(column, Expr::List(column), refusal)
            }
            Type::Truth => self.apply("(truth)", [Expr::Spelling(column)])?,
            Type::Number | Type::Any => {
                self.wanted[column].is_number |= to == Type::Number;

                Expr::Number(column)
            }
            Type::Date | Type::Timestamp | Type::Instant => {
                let sampled = self.sampled(column);
                let format = sampled.map_or(TimeFormat::Iso, |own| own.time_format.clone());
                let is_date = sampled.is_some_and(|own| own.of == Type::Date);
                let of = if is_date { Type::Date } else { Type::Timestamp };
                return Ok(Typed::new(Expr::Time(column, format), of));
            }
            Type::Interval => {
                return Err(
                    "a column cannot be read as an interval; write INTERVAL (column) SECOND".into(),
                );
            }
        };
        Ok(Typed::new(expr, to))
    }

    /// A column's cells as text. In JSON every value but `null` has one, even the empty string among numbers.
    pub(super) fn text_of(&self, column: usize) -> Expr {
        match self.sampled(column) {
            Some(own) if own.takes_markers_for_null() && !own.is_json => Expr::Spelling(column),
            _ => Expr::Filled(column),
        }
    }

    /// Like `text_of`, but the run fails if later rows show that markers such as `NA` were text and not `NULL`.
    fn checked_text_of(&mut self, column: usize) -> Expr {
        match self.text_of(column) {
            Expr::Spelling(_) => self.spelling_of(column),
            _ if self.sampled(column).is_some_and(Sampled::is_blank_table_column) => {
                self.without_markers(column)
            }
            text => text,
        }
    }

    /// A column's cells as they are written, but for those that are `NULL` in a value of the column's own type.
    pub(super) fn spelling_of(&mut self, column: usize) -> Expr {
        match self.sampled(column) {
            // Its values are words in any case.
            Some(own) if own.of == Type::Truth => Expr::Spelling(column),
            Some(own)
                if own.takes_markers_for_null()
                    || own.of == Type::Number
                    || own.is_blank_table_column() =>
            {
                self.without_markers(column)
            }
            _ if self.is_unsampled_member(column) => {
                self.guessed_text_of(column, Purpose::Presence)
            }
            _ => Expr::Filled(column),
        }
    }

    /// Whether some of its files have a decimal point, and others a decimal comma.
    pub fn has_two_spellings(&self, column: usize) -> bool {
        self.sampled(column).is_some_and(|own| (own.of, own.look) == (Type::Number, Look::Amounts))
    }

    /// Whether the column is a member of JSON for which the sample has no value.
    pub(super) fn is_unsampled_member(&self, column: usize) -> bool {
        self.sampled(column).is_some_and(|own| own.is_json && own.of == Type::Any)
    }

    /// Reads a JSON member that the sample lacks, on the guess that it holds text. The run fails if the guess proves
    /// wrong: if the member has only numbers and `""` (which would then be `NULL`), or if a list is passed on as text.
    pub(super) fn guessed_text_of(&mut self, column: usize, purpose: Purpose) -> Expr {
        self.typed_by_sample.insert(column);
        let text = Expr::Filled(column);
        match purpose {
            Purpose::Presence => text,
            Purpose::Ordering | Purpose::Other => {
                Self::by_kind(column, Expr::apply("(late list)", [text.clone()]), text)
            }
        }
    }

    /// A column's cells as they are written, on the guess that it holds no text.
    pub(super) fn without_markers(&mut self, column: usize) -> Expr {
        self.nulled_by_sample.insert(column);
        Expr::Spelling(column)
    }
}
