//! A question in the one form that workers and the merge know, whichever way it was put.

mod expr;
mod function;

pub use expr::{Comparison, Expr, Literal, Type};
pub use function::{Function, Percent};

use crate::layout::Layout;
use crate::text::spelling::Spelling;
use crate::time::Zone;

/// The result has a column for each key, and then one for each call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The names of the wanted columns. Each file's [`Layout`] says where it has them.
    pub columns: Vec<String>,
    /// Keys and arguments are read only for the rows that pass.
    pub filter: Option<Expr>,
    pub keys: Vec<Expr>,
    pub arguments: Vec<Expr>,
    pub calls: Vec<Call>,
    /// Of percentiles.
    pub precision: Precision,
    /// Which spellings of a text are the same.
    pub spelling: Spelling,
    /// Of buckets, and of times that have no offset. Without one, that is UTC.
    pub zone: Option<Zone>,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Call {
    pub function: Function,
    /// Its index among the plan's arguments.
    pub argument: Option<usize>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Exact,
    /// Values are rounded to three significant digits.
    ThreeDigits,
}

/// The order of the result's rows. Ties go by key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Order {
    /// A column of the result, or else the keys.
    pub by: Option<usize>,
    pub is_descending: bool,
    /// The one key goes by UTF-16 code units, as in the challenge.
    pub is_utf16: bool,
    pub limit: Option<u64>,
}

impl Plan {
    /// Makes sure that its parts fit together. The engine relies on that.
    pub fn check(&self) -> Result<(), &'static str> {
        let type_of = |expr: &Expr| expr.type_in(self.columns.len());
        let takes = |call: &Call| match call
            .argument
            .map(|index| self.arguments.get(index).and_then(type_of))
        {
            None => call.function == Function::Rows,
            Some(Some(Type::Number)) => call.function != Function::Rows,
            Some(Some(Type::Text)) => call.function.takes_text(),
            Some(_) => false,
        };
        if self.keys.len().max(self.arguments.len()) > Layout::MAX_COLUMNS {
            return Err("too many columns");
        }
        let is_typed = self.filter.iter().all(|filter| type_of(filter) == Some(Type::Truth))
            && self.keys.iter().all(|key| type_of(key) == Some(Type::Name))
            && self
                .arguments
                .iter()
                .all(|argument| matches!(type_of(argument), Some(Type::Number | Type::Text)))
            && self.calls.iter().all(takes)
            && self.order.by.is_none_or(|column| column < self.keys.len() + self.calls.len());
        if is_typed { Ok(()) } else { Err("a plan whose parts do not fit together") }
    }

    /// The name of the column that a key or an argument reads.
    pub fn name_of(&self, expr: &Expr) -> &str {
        expr.column().map_or("", |column| &self.columns[column])
    }

    pub fn has_exact_percentiles(&self) -> bool {
        let is_percentile =
            |call: &Call| matches!(call.function, Function::Median | Function::Percentile(_));
        self.precision == Precision::Exact && self.calls.iter().any(is_percentile)
    }
}
