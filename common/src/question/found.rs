//! What the files show of the columns that a question wants.

use super::selection::Selection;
use crate::plan::Sampled;

#[derive(Clone, Debug, Default)]
pub struct Found {
    pub selection: Selection,
    /// One for each of [`Selection::columns`].
    pub sampled: Vec<Sampled>,
    /// The names of all columns of the first file, or those that the first lines of logs have.
    pub header: Vec<String>,
}
