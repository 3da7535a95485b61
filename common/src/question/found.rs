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

/// What some files have, whatever is asked of them.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// Those that `*` stands for.
    pub names: Vec<String>,
    /// Later rows may have other names, as in JSON.
    pub is_open: bool,
    /// The size of the files as they are stored. A pipe counts as larger than any file.
    pub bytes: u64,
}
