//! The columns that a statement names.

use crate::plan::Comparison;

/// A column that is asked for by its name alone.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Wanted {
    pub name: String,
    /// Some use reads it as a number.
    pub is_number: bool,

    /// A file may lack the column. The name then stands for something else, such as an alias.
    pub is_optional: bool,
    /// Comparisons that every row must pass. They may rule files out by their paths.
    pub tests: Vec<(Comparison, String)>,
}
