//! What a user should hear of a run that goes on, as facts. The command line turns them into words.

use std::path::PathBuf;

use encoding_rs::Encoding;

use crate::error::Absence;
use crate::fault::FaultyRow;
use crate::files::Files;
use crate::layout::Layout;
use crate::plan::description::CellKind;
use crate::saved::{SavedNote, Shard};
use crate::time::DayOrder;

/// Something that a file's head suggested. They are told in this order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guess {
    MarkedEncoding(&'static Encoding),
    SeparatorLine,
    /// So many lines above the header were passed over.
    Titles(u64),
    /// The row on this line is a header.
    Header(u64),
    /// The sample is not UTF-8, and suggests this.
    Encoding(&'static Encoding),
    DecimalComma,
    /// The last row has this label and the sums of the others, and was left out.
    Total {
        line: u64,
        label: Vec<u8>,
    },
    BlankSeparator,
    EscapedQuotes,
    PlainQuotes,
    /// So many comments above the table were passed over.
    LeadingComments(u64),
    /// The names are in the comment on this line.
    CommentedHeader(u64),
    /// The rows start with a name that the header has no column for.
    RowNames,
    TrailingSeparators,
    /// So many rows of units, or rules, were passed over from this line on.
    UnderHeader {
        line: u64,
        rows: u64,
    },
    Thousands(String),
    Accounting,
    /// The numbers of a column carry this sign.
    Unit {
        column: String,
        unit: String,
    },
    /// The log's times have no year, so this year was taken from the file's own time and given to its last line.
    Year(u16),
    /// This column has durations such as `18ms`.
    Durations(String),
    /// The elements of this member of a document are its records.
    Records(String),
    /// So many lines before the first record of a log were passed over.
    Banner(u64),
}

/// Why a file is not read.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
pub enum Omission {
    /// Its name starts with a dot, or it is not a regular file.
    Hidden,
    /// The program that wrote its folder, such as Spark, does not count it as data.
    Leftover,
    /// Its text is read under another name.
    Copy,
}

#[derive(Clone, Debug)]
pub enum Note {
    Guess(Files, Guess),
    /// An argument stands for them, but they are not read.
    PassedOver(Files, Omission),
    /// No argument stands for a file on these hosts.
    HostsWithoutFiles(Vec<String>),
    /// It is missing, and the run was allowed to go on without it.
    HostLeftOut(Absence),
    /// So many files were not read, as their paths fail a filter.
    RuledOut(u64),
    UnfinishedLine(Files),
    /// A last line is unfinished, and is left for the later run that continues this one.
    WaitingLine(Files),
    Saved(SavedNote),
    /// The runs that made a state skipped so many bad rows.
    SkippedBefore(u64),
    /// The shard began in the middle of a record, so it was read again.
    ShardReadAgain(Shard),
    /// A pipe is silent while an earlier one is not read.
    WaitingForPipe(PathBuf),

    BadRow {
        file: PathBuf,
        line: u64,
        row: FaultyRow,
    },
    /// `are_all_shown` if each had a note, or went to the file of rejects.
    Skipped {
        rows: u64,
        are_all_shown: bool,
    },
    BareSeparators(u64),
    ShortRows(u64),
    RepeatedHeadings(u64),
    CommentLines(u64),
    FooterLines(u64),
    /// The folder that a run spills to is itself memory.
    SpilledToMemory(PathBuf),
    /// The sample showed the order of day and month in the dates of a column.
    Dates {
        column: String,
        order: DayOrder,
    },
    /// No record had this column. `others` are the columns that the first records had.
    NeverFound {
        column: String,
        others: Vec<String>,
    },
    /// All of so many rows failed the filter.
    NothingPassed(u64),
    /// How many values each column lacks.
    Missing(Vec<(String, u64)>),

    /// All that was settled of a table that is described.
    Reading {
        file: PathBuf,
        layout: Box<Layout>,
        header_line: Option<u64>,
        skipped_lines: u64,
    },
    /// The order of day and month in the dates of all columns. `None` if the dates leave it open.
    DayOrder(Option<DayOrder>),
    /// How many cells of each kind a column has, and the first of them. The commonest come first.
    Mixed {
        column: String,
        kinds: Vec<(CellKind, u64, Vec<u8>)>,
    },
    /// So many counts of distinct cells are estimates.
    Estimates(u64),
    /// This path leads to the last element that is described of an array.
    LongArray(String),
    /// The names that a firewall repeats within a line were not described.
    LayersLeftOut,

    KeysJoined(u64),
    /// The cells of two keys.
    KeysDifferInCase([Vec<Vec<u8>>; 2]),

    Unresolved(Absence),
    Unreachable(Absence),
    Lost(Absence),
    Rejoined(String),
    NeverAnswered(String),
    FellSilent(String),
    /// A worker could not move cached input onto huge pages.
    NotCollapsed {
        worker: String,
        /// The number that its system gave for the error.
        errno: i32,
    },
}

impl Note {
    /// Whether the note says what a result lacks. Such a note does not apply to a later stage that reads the result.
    pub fn is_of_result(&self) -> bool {
        matches!(self, Self::Missing(_) | Self::NothingPassed(_))
    }
}

impl Guess {
    /// Guesses of one kind share a topic, and are told once for all files.
    pub fn topic(&self) -> u8 {
        match self {
            Self::MarkedEncoding(_) => 0,
            Self::SeparatorLine => 1,
            Self::Titles(_) => 2,
            Self::Header(_) => 4,
            Self::Encoding(_) => 5,
            Self::DecimalComma => 6,

            Self::Total { .. } => 9,
            Self::BlankSeparator => 10,
            Self::EscapedQuotes => 11,
            Self::PlainQuotes => 12,
            Self::LeadingComments(_) => 13,
            Self::CommentedHeader(_) => 14,
            Self::RowNames => 15,
            Self::TrailingSeparators => 17,
            Self::UnderHeader { .. } => 18,
            Self::Thousands(_) => 20,
            Self::Accounting => 21,
            Self::Unit { .. } => 22,
            Self::Year(_) => 23,
            Self::Durations(_) => 24,
            Self::Records(_) => 25,
            Self::Banner(_) => 26,
        }
    }
}
