//! What one stage offers to the next, and what the next stage demands of it.
//!
//! A bare column has no type until it is used, and that may be several stages later. So it is offered with its sample,
//! and the stage that reads the files is asked for each way in which it is read: as a number, a time or a text.

use std::collections::BTreeSet;

use brc_common::plan::{Decimals, Expr, Held, Sampled};
use brc_common::scalar::{Storage, Type};

use super::numbered::Numbered;
use super::types::{BY_RANK, type_name};
use crate::Result;

#[derive(Clone)]
pub struct Offer {
    pub name: String,
    /// Of an open column, the type that its sample gives it.
    pub of: Type,
    pub held: Held,
    /// If it is a list.
    pub element: Type,
    /// The column's sample, if the column is open or is the text of a column of numbers or times.
    pub sampled: Option<Sampled>,
    pub is_open: bool,
    /// Of an open column: the id of its relation of files, and its name there.
    pub home: Option<(usize, String)>,
    /// It is a key of groups, and so prints as it is written.
    pub is_key: bool,
    /// Some column that it may come from has times with offsets.
    pub may_have_offsets: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Read {
    /// How an open column is read, written for column 0: `Number(0)` asks for its cells as numbers.
    Like(Expr),
    As(Type),
}

#[derive(Default)]
pub struct Demands {
    /// Each item that is read, with how it is read. These become the columns of the result.
    pub reads: Numbered<(usize, Read)>,
    /// The items whose guessed types must be checked. See the fields of the same names in `Plan`.
    pub typed_by_sample: BTreeSet<usize>,
    pub nulled_by_sample: BTreeSet<usize>,
    /// The reader gives the same result for any order of rows.
    pub ignores_order: bool,
}

fn is_of_values(sampled: &Sampled) -> bool {
    sampled.of.storage() == Storage::Number
        && sampled.of != Type::Any
        && !sampled.oddities.quoted_numbers
}

impl Offer {
    /// The type that it has where no use tells one.
    pub fn own_type(&self) -> Type {
        match self.sampled.as_ref().filter(|_| self.is_open) {
            _ if self.is_open && self.of == Type::Any => Type::Name,
            // JSON says that `"1.10"` is a string.
            Some(own) if own.of == Type::Number && own.oddities.quoted_numbers => Type::Text,
            _ => self.of,
        }
    }

    /// The offer for a union with `NULL`. An open column of numbers or times gets its type, so that its `NA` equals
    /// that `NULL`. Keys stay as they are written.
    fn beside_null(self) -> Self {
        match self.is_open && !self.is_key && self.sampled.as_ref().is_some_and(is_of_values) {
            true => Self { is_open: false, sampled: None, ..self },
            false => self,
        }
    }

    /// For a column that has the rows of both.
    pub fn united(mut self, other: Self) -> Result<Self> {
        let is_null = |own: &Self| own.of == Type::Any && !own.is_open;
        if is_null(&self) {
            return Ok(Self { name: self.name, ..other.beside_null() });
        } else if is_null(&other) {
            return Ok(self.beside_null());
        }
        if self.sampled.iter().zip(&other.sampled).any(|(ours, theirs)| ours.has_other_unit(theirs))
        {
            return Err(format!(
                "the column {} of a UNION has two currencies or units; ::DOUBLE takes only their numbers",
                self.name
            ));
        }
        self.may_have_offsets |= other.may_have_offsets;
        self.is_key &= other.is_key;
        if let (true, Some(ours), Some(theirs)) =
            (self.is_open && other.is_open, &mut self.sampled, &other.sampled)
            // Two columns may write one value in two ways, as `12` and `12.00`.
            && (self.home == other.home || !is_of_values(ours))
            && (ours.of, ours.look, &ours.time_format, &ours.numbers)
                == (theirs.of, theirs.look, &theirs.time_format, &theirs.numbers)
            && (ours.is_json, ours.has_times, ours.word.is_some(), ours.oddities)
                == (theirs.is_json, theirs.has_times, theirs.word.is_some(), theirs.oddities)
        {
            ours.is_plain &= theirs.is_plain;
            ours.has_open_order |= theirs.has_open_order;
            return Ok(self);
        }
        let types = [self.own_type(), other.own_type()];
        let is_quantity = |of: &Type| matches!(of, Type::Number | Type::Truth);
        let of = match BY_RANK.into_iter().find(|of| types.contains(of)).unwrap_or(Type::Name) {
            _ if types.contains(&Type::Text) => Type::Text,
            of if types.iter().all(|own| [of, Type::Name].contains(own)) => of,
            of if types.iter().all(|own| own.is_time()) || types.iter().all(is_quantity) => of,
            _ => {
                return Err(format!(
                    "the column {} of a UNION has both {} and {}; cast one of them",
                    self.name,
                    type_name(self.of),
                    type_name(other.of)
                ));
            }
        };
        let decimals = [self.held, other.held]
            .map(|held| if let Held::Number(own) = held { own } else { Decimals::Exact });
        let held = if Held::Text.storage() == of.storage() {
            Held::Text
        } else {
            Held::Number(decimals[0].max(decimals[1]))
        };
        let element = if self.element == other.element { self.element } else { Type::Any };
        let is_text = |own: &Self| of == Type::Text && own.of == Type::Text;
        let sampled = self.sampled.clone().filter(|_| is_text(&self) && is_text(&other));
        Ok(Self { of, held, element, sampled, is_open: false, ..self })
    }
}
