//! The cases in which a table has two readings that answer a question differently. Each ends the run with an error.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What a file's head leaves open. Each `row` is the line that it is about, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The row may be a header, or data. `titles` is the number of title lines above it.
    Header { row: Vec<u8>, titles: u64 },
    /// The `titles` lines above this row may be titles over a header, or may be rows of data.
    Titles { row: Vec<u8>, titles: u64 },
    /// Two separators, each with the number of fields that it gives.
    Separator { row: Vec<u8>, ways: [(u8, usize); 2] },
    /// Several blanks together may be one separator, or have empty fields between them.
    Blanks { row: Vec<u8> },
    /// The rows have a field that the header has no name for, which may be the first or the last.
    NamelessField,
    /// The row may hold units, or data. `header_rows` is the header's number of rows with this row, and without it.
    UnderHeader { row: Vec<u8>, header_rows: [usize; 2] },
    /// The row is a header, but the `titles` lines above it seem to be another table, with a header and rows of its
    /// own.
    TwoTables { row: Vec<u8>, titles: u64 },
    /// The last row may not be data: it is a sentence, or holds the sums of the others. `lines` counts from it to the
    /// end.
    LastRow { row: Vec<u8>, is_sentence: bool, lines: u64 },
    /// The comma in this cell may be a decimal mark, or group thousands.
    Commas { column: String, cell: String },
    /// The dot in this cell may be a decimal point, or group thousands.
    Dots { column: String, cell: String },
    /// A file with decimal commas, and two markers of missing values that may be one number.
    SplitMarker([String; 2]),
    /// The row is labelled as a total and may have the sums of other rows, but is not the last.
    InnerTotal { row: Vec<u8> },
    /// This file has a column of its own, while `other` takes it from the name of a folder.
    Folder { column: String, other: PathBuf },
}

/// A row that a worker can read in two ways. Such a row is never skipped as a bad one, since it may be good.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RowDoubt {
    /// A quoted field holds lines that look like whole rows.
    Swallowing,
    /// It starts as a comment does, and goes on as a row.
    Comment,
    /// The table has a single column of words, and this row equals the header. It may be a repeated header, or a value.
    Heading,
    /// The cell at this place is like `1.200`, where the sample had only whole numbers, or the other way round.
    Dots(usize),
    /// The cell at this place lacks the `%` or `¢` that the sample's numbers had.
    BareAmount(usize),
}
