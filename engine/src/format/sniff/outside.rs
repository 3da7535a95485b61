//! Gives a file the columns that come from its path, such as `year` from a folder `year=2026`.

use std::path::Path;

use brc_common::question::{Question, folder_columns, path_columns};
use brc_common::{Column, Layout};

use super::cells::Rows;

/// The name and the cell of each column that a path gives.
pub type PathColumns = Vec<(String, Vec<u8>)>;

/// Those of a path's columns that the question names.
pub fn wanted(file: &Path, question: &Question) -> PathColumns {
    let mut columns = path_columns(file);
    columns.retain(|(own, _)| question.names().any(|name| name.trim() == own));
    // An optional name becomes an empty column in a file that lacks it.
    let aliases =
        question.wanted.iter().filter(|wanted| wanted.is_optional).map(|wanted| &wanted.name);
    let optional =
        question.optional.iter().filter(|own| question.names().any(|name| name.trim() == *own));
    for name in aliases.chain(optional) {
        if columns.iter().all(|(own, _)| own != name) {
            columns.push((name.clone(), Vec::new()));
        }
    }
    columns
}

/// Whether a name may occur in a text, ignoring case. If not, the header cannot have it.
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

/// Where a file has the cells of a column that one of its folders names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Origin {
    Folder,
    /// In its own rows, of which some have another value than the folder.
    Rows,
}

/// The origin of each column that a folder names. One whose own cells all equal the folder's is
/// left out, as both agree.
pub fn origins(rows: &Rows, layout: &Layout, file: &Path) -> Vec<(usize, Origin)> {
    let folders = folder_columns(file);
    let origin = |(place, column): (usize, &Column)| {
        let is_its = |(name, _): &&(String, _)| *name == column.name;
        let (_, given) = folders.iter().find(is_its)?;
        let (mut is_own, mut differs) = (false, false);
        rows(&mut |record| {
            is_own |= !column.is_outside() && record.own_field(column.index).is_some();
            differs = record.cell(layout, place).trim_ascii() != given;
            !differs && !column.is_outside()
        });
        (differs || !is_own).then_some((place, if differs { Origin::Rows } else { Origin::Folder }))
    };
    layout.places.iter().enumerate().filter_map(origin).collect()
}
