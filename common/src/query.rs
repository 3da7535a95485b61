//! The question that workers answer.

use crate::Layout;
use crate::spelling::Spelling;
use crate::time::TimeFormat;

/// The question, apart from where its columns lie in each file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Query {
    /// How many key columns.
    pub keys: usize,
    /// How many value columns.
    pub fields: usize,
    pub extras: Extras,
    pub time_format: TimeFormat,
    /// How filters compare text.
    pub spelling: Spelling,
    pub on_error: OnError,
}

/// What is kept of each value column beyond its count, sum and extremes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extras {
    pub squares: bool,
    /// How often each distinct value occurs.
    pub counts: Option<Precision>,
}

impl Extras {
    pub const NONE: Self = Self { squares: false, counts: None };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    Exact,
    /// Values are rounded to three significant digits.
    ThreeDigits,
}

impl Query {
    /// The plainest query that reads a layout's columns.
    pub fn new(layout: &Layout, on_error: OnError) -> Self {
        Self {
            keys: layout.keys.len(),
            fields: layout.values.len(),
            extras: Extras::NONE,
            time_format: TimeFormat::default(),
            spelling: Spelling::default(),
            on_error,
        }
    }

    /// Whether a layout names as many columns as the query reads.
    pub fn suits(&self, layout: &Layout) -> bool {
        (layout.keys.len(), layout.values.len()) == (self.keys, self.fields)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Stop,
    /// Count bad rows and go on. A range describes at least its first `report` bad rows.
    Skip {
        report: u64,
    },
}
