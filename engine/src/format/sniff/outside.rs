//! Gives a file the columns that it lacks and its path has.

use std::path::Path;

use brc_common::Column;
use brc_common::question::{Question, path_columns};

/// Each with its cell.
pub type PathColumns = Vec<(String, Vec<u8>)>;

/// Those of a path's columns that the question names.
pub fn wanted(file: &Path, question: &Question) -> PathColumns {
    let mut columns = path_columns(file);
    columns.retain(|(own, _)| question.names().any(|name| name.trim() == own));
    // A name that need not be a column is an empty one, where a file lacks it.
    for wanted in question.wanted.iter().filter(|wanted| wanted.is_optional) {
        if columns.iter().all(|(own, _)| *own != wanted.name) {
            columns.push((wanted.name.clone(), Vec::new()));
        }
    }
    columns
}

/// Whether a text holds a name in any case, as it does if its header has it.
pub fn occurs(name: &str, text: &[u8]) -> bool {
    !name.is_ascii()
        || name.is_empty()
        || text.windows(name.len()).any(|part| part.eq_ignore_ascii_case(name.as_bytes()))
}

/// The cells of those places that `takes` gives to the path.
pub fn constants(
    places: &[Column],
    from_path: &PathColumns,
    takes: fn(&Column) -> bool,
) -> Vec<(usize, Vec<u8>)> {
    let cell = |(place, column): (usize, &Column)| {
        let (_, cell) = from_path.iter().find(|(name, _)| *name == column.name && takes(column))?;
        Some((place, cell.clone()))
    };
    places.iter().enumerate().filter_map(cell).collect()
}
