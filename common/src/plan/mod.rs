//! A question in the one form that workers and the merge know, whichever way it was put.

mod check;
mod column_type;
pub mod description;
mod expr;
mod given;
mod output;
mod program;
mod reading;
mod sampled;
mod stage;
mod window;

pub use crate::statistic::{Function, Percent};
pub use column_type::{BucketLabel, ColumnType};
pub use expr::{Comparison, Expr, Literal, Operator};
pub use given::{Decimals, Given, Held};
pub use output::{Criterion, Order, Output};
pub use program::Program;
pub use sampled::{Look, Oddities, Sampled};
pub use stage::{Join, Lookup, Partners, Source, Stage};
pub use window::{Edge, Frame, Window, WindowCall, WindowFunction};

use std::collections::BTreeSet;

use crate::scalar::{Datum, Storage};
use crate::text::key;
use crate::text::spelling::Spelling;
use crate::time::Zone;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// The names of the wanted columns. Each file's layout says where it has them.
    pub columns: Vec<String>,
    /// What each column's sample showed when the plan was made. A saved state keeps this, so that later runs read the
    /// columns in the same way.
    ///
    /// It is empty for a description, and for a plan from a state of version 1.
    pub settled: Vec<Sampled>,
    /// The columns whose type only their sample gave. A later `01234` shows that one of them is no column of numbers.
    pub typed_by_sample: BTreeSet<usize>,
    /// The columns in which a marker such as `NA` is `NULL` even when read as text, only because the sample has no
    /// words.
    pub nulled_by_sample: BTreeSet<usize>,
    /// Each cell of a record becomes a row of two columns: its column's name, which is the only key, and its value.
    /// Each record also becomes one row with neither, which counts the records.
    pub melts: bool,
    /// Keys and arguments are read only for the rows that pass.
    pub filter: Option<Expr>,
    /// The joins, which are applied in order to the rows that pass the filter.
    pub joins: Vec<Join>,
    /// The result is rows, not groups. The outputs and sort criteria are then expressions of a row, and the plan has no
    /// keys or calls.
    pub yields_rows: bool,
    /// The window functions over the rows that the plan yields.
    pub window: Option<Window>,
    pub keys: Vec<Expr>,
    pub arguments: Vec<Expr>,
    pub calls: Vec<Call>,
    /// How exact percentiles are.
    pub precision: Precision,
    /// Which spellings of a cell are the same.
    pub spelling: Spelling,
    /// The zone of time buckets, and of times that have no offset. `None` means UTC.
    pub zone: Option<Zone>,
    /// Only the groups that pass are printed.
    pub having: Option<Expr>,
    pub outputs: Vec<Output>,
    pub order: Order,
}

/// Arguments are given by their index among the plan's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Call {
    pub function: Function,
    pub argument: Option<usize>,
    /// The argument that `arg_min` and `arg_max` compare. For `first` and `last`, a row counts if this argument is not
    /// `NULL`, even where its value is.
    pub second: Option<usize>,
}

impl Call {
    pub const ROWS: Self = Self { function: Function::Rows, argument: None, second: None };

    pub fn of(function: Function, argument: usize) -> Self {
        Self { function, argument: Some(argument), second: None }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Precision {
    #[default]
    Exact,
    /// Values are rounded to three significant digits.
    ThreeDigits,
}

impl Plan {
    /// The name of the column that a key or an argument reads.
    pub fn name_of(&self, expr: &Expr) -> &str {
        expr.column().map_or("", |column| &self.columns[column])
    }

    /// How the values of an expression are held, be it of a row or of a group.
    pub fn storage_of(&self, expr: &Expr) -> Storage {
        expr.storage_with(&|leaf| match *leaf {
            Expr::Key(key) => self.keys[key].storage(),
            Expr::Call(call) => match self.calls[call] {
                Call { function, argument: Some(index), .. } if function.gives_argument() => {
                    self.arguments[index].storage()
                }
                _ => Storage::Number,
            },
            _ => Storage::Number,
        })
    }

    /// Which texts of an expression are the same.
    pub fn spelling_of(&self, expr: &Expr) -> Spelling {
        match expr {
            Expr::Cell(_) | Expr::Spelling(_) => self.spelling,
            // The names that are described stand as they are.
            _ if self.melts => Spelling { is_exact: true, ..Spelling::default() },
            _ => self.spelling,
        }
    }

    /// The value of a key, from its cell in a group's key.
    pub fn key_value<'a>(&self, index: usize, cell: &'a [u8]) -> Datum<'a> {
        match &self.keys[index] {
            _ if cell.is_empty() => Datum::Null,
            Expr::Cell(_) => Datum::of_text(cell),
            other if other.storage() == Storage::Text => Datum::of_text(key::unmarked(cell)),
            _ => key::number(cell).map_or(Datum::Null, Datum::Number),
        }
    }
}
