//! The columns of a statement, and what the samples show of them.

use crate::plan::Comparison;
use crate::scalar::Type;
use crate::time::TimeFormat;

/// A column that is asked for by its name alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub name: String,
    /// Some use reads it as a number.
    pub is_number: bool,
    /// Some use reads it as a time, or leaves its type to the sample.
    pub is_time: bool,
    pub is_open: bool,
    /// It means something else where a file has no such column.
    pub is_optional: bool,
    /// Comparisons that every row must pass. They may rule files out by their paths.
    pub tests: Vec<(Comparison, String)>,
}

/// What the samples of all files show of a column.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sampled {
    pub is_present: bool,
    /// [`Type::Any`] if they have no value.
    pub of: Type,
    /// Its cells show their order themselves: numbers with no marks or markers such as `NA`, or texts that are no numbers.
    pub is_plain: bool,
    pub time_format: TimeFormat,
    /// A cell that is no number, among others that mostly are.
    pub odd_word: Option<String>,
}
