//! Where a table can be read in two ways that give a question different answers. Each is a refusal.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What a file's head leaves open. Each `row` is the line that it is about, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The row may be a header, or data. It stands below so many lines of titles.
    Header { row: Vec<u8>, titles: u64 },
    /// The row may be a header below so many lines of titles, or those may be rows.
    Titles { row: Vec<u8>, titles: u64 },
    /// Two separators, each with the number of fields that it gives.
    Separator { row: Vec<u8>, ways: [(u8, usize); 2] },
    /// Several blanks together may be one separator, or have empty fields between them.
    Blanks { row: Vec<u8> },
    /// The rows have a field that the header has no name for, which may be the first or the last.
    NamelessField,
    /// The row may hold units, or data. The header has so many rows with it, and without.
    UnderHeader { row: Vec<u8>, header_rows: [usize; 2] },
    /// The row is a header, and so is one of the so many lines above it, which has rows of its own.
    TwoTables { row: Vec<u8>, titles: u64 },
    /// The last row may be no data, for it is a sentence or has the sums of the others. So many lines start with it.
    LastRow { row: Vec<u8>, is_sentence: bool, lines: u64 },
    /// The comma in this cell may be a decimal mark, or group thousands.
    Commas { column: String, cell: String },
    /// The dot in this cell may be a decimal point, or group thousands.
    Dots { column: String, cell: String },
    /// The row is labelled as a total and may have the sums of other rows, but is not the last.
    InnerTotal { row: Vec<u8> },
    /// This file has a column of its own, while `other` takes it from the name of a folder.
    Folder { column: String, other: PathBuf },
}

/// The same for a row that a worker meets. It is never skipped as a bad one, since it may be good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowDoubt {
    /// A quoted field holds lines that look like whole rows.
    Swallowing,
    /// It starts as a comment does, and goes on as a row.
    Comment,
    /// It repeats the header of a single column of words, and so may be one of those.
    Heading,
    /// The cell at this place is like `1.200`, where the sample had only whole numbers, or the other way round.
    Dots(usize),
    /// The cell at this place lacks the `%` or `¢` that the sample's numbers had.
    BareAmount(usize),
}
