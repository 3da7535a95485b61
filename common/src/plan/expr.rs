//! What is worked out for each row, or for each group.

use std::cmp::Ordering;

use super::given::Given;
use crate::number::Decimal;
use crate::scalar::{Datum, Scalar, Storage, Type};
use crate::time::TimeFormat;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// The one that holds with its sides swapped.
    pub fn mirrored(self) -> Self {
        match self {
            Self::Less => Self::Greater,
            Self::LessOrEqual => Self::GreaterOrEqual,
            Self::Greater => Self::Less,
            Self::GreaterOrEqual => Self::LessOrEqual,
            Self::Equal | Self::NotEqual => self,
        }
    }

    /// Whether it asks which is greater, and not only whether two are the same.
    pub fn is_ordering(self) -> bool {
        !matches!(self, Self::Equal | Self::NotEqual)
    }

    /// Whether a cell passes, given how it compares with the operand.
    #[inline(always)]
    pub fn accepts(self, order: Ordering) -> bool {
        // A bit each for greater, equal and less, so that no row causes a branch.
        let accepted: u8 = match self {
            Self::Equal => 0b010,
            Self::NotEqual => 0b101,
            Self::Less => 0b001,
            Self::LessOrEqual => 0b011,
            Self::Greater => 0b100,
            Self::GreaterOrEqual => 0b110,
        };
        accepted >> (order as i8 + 1) & 1 == 1
    }
}

/// Columns, keys and calls are given by their index among the plan's.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Expr {
    /// A cell as it is written, for a key. The empty one stands for `NULL` there.
    Cell(usize),
    /// A cell of a column of numbers or times, as it is written. Markers such as `NA` are `NULL`.
    Spelling(usize),
    /// A cell of a column of text. In a table the empty one is `NULL`, and in JSON only `null` and an absent one are.
    Filled(usize),
    /// An array of JSON as it is written, and `NULL` for any other value.
    List(usize),
    Number(usize),
    /// On the clocks of the plan's zone.
    Time(usize, TimeFormat),
    Given(Given),
    Constant(Literal),
    Op(Operator, Vec<Expr>),
    /// The rest are for groups.
    Key(usize),
    Call(usize),
    /// The sum of a call over all groups.
    Total(usize),
}

/// Parts are worked out in order, and only for the rows that need them. A missing value makes a test unknown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    Compare(Comparison),
    /// Like `And`, but each part is worked out for every row, so that their order cannot hide a bad cell.
    All,
    And,
    Or,
    Not,
    IsNull,
    /// Tests and values in turn, and last the value for the rows that pass none.
    Case,
    /// A number, a time or a function, which is missing where it would be an error.
    Attempt,

    Apply(Scalar),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Literal {
    Null(Storage),
    Text(String),
    Number(Decimal),
}

impl Literal {
    pub fn datum(&self) -> Datum<'_> {
        match self {
            Self::Null(_) => Datum::Null,
            Self::Text(text) => Datum::of_text(text.as_bytes()),
            Self::Number(number) => Datum::Number(number.clone()),
        }
    }
}

impl Expr {
    /// The deepest that operators may be nested.
    pub const MAX_DEPTH: usize = 250;

    pub fn integer(integer: i64) -> Self {
        Self::Constant(Literal::Number(Decimal::new(integer.into(), 0)))
    }

    pub fn text(text: &str) -> Self {
        Self::Constant(Literal::Text(text.into()))
    }

    pub fn apply(name: &'static str, parts: impl Into<Vec<Self>>) -> Self {
        Self::Op(Operator::Apply(Scalar::named(name)), parts.into())
    }

    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::Op(Operator::Compare(comparison), vec![self, other])
    }

    pub fn is_present(self) -> Self {
        Self::Op(Operator::Not, vec![Self::Op(Operator::IsNull, vec![self])])
    }

    /// This expression for the rows that pass `test`, and `NULL` for the others.
    pub fn only_where(self, test: Self, storage: Storage) -> Self {
        Self::Op(Operator::Case, vec![test, self, Self::Constant(Literal::Null(storage))])
    }

    /// 1 where this expression has a value and `NULL` elsewhere, so that the rows with a value can be counted.
    pub fn presence(self) -> Self {
        Self::integer(1).only_where(self.is_present(), Storage::Number)
    }

    pub fn parts(&self) -> &[Self] {
        if let Self::Op(_, parts) = self { parts } else { &[] }
    }

    /// Its parts, if it is a call of the function with this name.
    pub fn arguments_of(&self, name: &str) -> Option<&[Self]> {
        let Self::Op(Operator::Apply(function), parts) = self else { return None };
        (function.name() == name).then_some(parts)
    }

    /// Whether it, or a part of it at any depth, passes a test.
    pub fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.parts().iter().any(|part| part.has(test))
    }

    pub fn constant(&self) -> Option<Datum<'_>> {
        if let Self::Constant(literal) = self { Some(literal.datum()) } else { None }
    }

    /// Whether it has a cell or anything else of a row, outside of aggregates.
    pub fn reads_row(&self) -> bool {
        self.column().is_some() || self.has(&|part| matches!(part, Self::Given(_)))
    }

    /// Puts what `new` gives in the place of each part, from the outermost in.
    pub fn replace(&mut self, new: &mut dyn FnMut(&Self) -> Option<Self>) {
        match (new(self), self) {
            (Some(other), this) => *this = other,
            (None, Self::Op(_, parts)) => parts.iter_mut().for_each(|part| part.replace(new)),
            (None, _) => {}
        }
    }

    /// This expression with every column that it reads replaced by `column`.
    pub fn of_column(mut self, column: usize) -> Self {
        self.replace(&mut |part| match part {
            Self::Cell(_) => Some(Self::Cell(column)),
            Self::Spelling(_) => Some(Self::Spelling(column)),
            Self::Filled(_) => Some(Self::Filled(column)),
            Self::List(_) => Some(Self::List(column)),
            Self::Number(_) => Some(Self::Number(column)),
            Self::Time(_, format) => Some(Self::Time(column, format.clone())),
            _ => None,
        });
        self
    }

    /// The first column that it reads.
    pub fn column(&self) -> Option<usize> {
        match self {
            Self::Cell(column)
            | Self::Spelling(column)
            | Self::Filled(column)
            | Self::List(column)
            | Self::Number(column)
            | Self::Time(column, _) => Some(*column),
            _ => self.parts().iter().find_map(Self::column),
        }
    }

    /// Whether the values are held as text or as numbers. `of_group` answers that for keys and calls. The expression
    /// must be well-formed.
    pub fn storage_with(&self, of_group: &dyn Fn(&Self) -> Storage) -> Storage {
        match self {
            Self::Cell(_)
            | Self::Spelling(_)
            | Self::Filled(_)
            | Self::List(_)
            | Self::Constant(Literal::Text(_)) => Storage::Text,
            Self::Constant(Literal::Null(storage)) => *storage,
            Self::Given(given) => given.held().storage(),
            Self::Op(Operator::Case | Operator::Attempt, parts) => {
                parts[parts.len() - 1].storage_with(of_group)
            }
            Self::Op(Operator::Apply(function), parts) => match function.definition().takes {
                [Type::Any] if function.definition().gives == Type::Any => {
                    parts[0].storage_with(of_group)
                }
                _ => function.definition().gives.storage(),
            },
            Self::Key(_) | Self::Call(_) => of_group(self),
            _ => Storage::Number,
        }
    }

    /// The same, for an expression of a row.
    pub fn storage(&self) -> Storage {
        self.storage_with(&|_| Storage::Number)
    }
}
