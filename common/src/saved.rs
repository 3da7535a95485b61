//! What can be wrong with a saved state, or between one and its input.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use crate::files::Files;

/// One of some equal parts of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const MOST: u32 = 1_000_000;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        parsed.filter(|shard| shard.index < shard.count && shard.count <= Self::MOST).ok_or(
            format!(
                "expected I/N, as in 0/8, where I is from 0 to N - 1 and N is at most {}",
                Self::MOST
            ),
        )
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Misfit {
    NoState,
    Damaged(&'static str),
    NewerVersion {
        found: u32,
        known: u32,
    },
    /// The state answers `theirs`. `ours` is asked by the run, or by another state.
    OtherQuestion {
        theirs: String,
        ours: String,
        other: Option<PathBuf>,
    },
    /// Another state has the same question, but its samples gave a column another type.
    OtherTypes(PathBuf),
    /// The state is of version 1, which read some cells of this column differently.
    ChangedMeaning {
        column: String,
        change: ChangedMeaning,
    },
    /// `count` shards are missing, and `first` lists the first few. `has_rival` is set if other shards are of
    /// another input.
    MissingShards {
        first: Vec<Shard>,
        count: u32,
        has_rival: bool,
    },
    ShardTwice {
        shard: Shard,
        other: PathBuf,
    },
    /// It is a finished part, where states are needed.
    Finished,
    /// The first few of `count`.
    MissingParts {
        first: Vec<Shard>,
        count: u32,
    },
    PartTwice {
        part: Shard,
        other: PathBuf,
    },
    /// This other part was made from other states, or as one of another number.
    OtherOrigin(PathBuf),
    /// The part's rows have another order or other columns, or are fewer than the limit needs.
    FinishedOtherwise,
    /// Two files of the input, of which the second is in another state.
    TextTwice {
        files: [PathBuf; 2],
        other: PathBuf,
    },
    /// The shard began within a record, and its input cannot be read again.
    OutOfReach {
        shard: Shard,
        failure: crate::failure::Failure,
    },

    /// Whether the rows of these files are counted already cannot be told.
    InDoubt(Vec<Doubt>),
    /// `--new` or `--counted` names it.
    NoSuchInput,
    /// `--counted` names a line of it, but it has only so many.
    FewerLines(u64),
    /// The inputs were rotated each time that the run began again.
    NeverStill,
    Pipe,
}

impl Misfit {
    pub(crate) fn is_bad_usage(&self) -> bool {
        matches!(
            self,
            Self::NoState
                | Self::FinishedOtherwise
                | Self::OtherQuestion { .. }
                | Self::OtherTypes(_)
                | Self::ChangedMeaning { .. }
                | Self::NoSuchInput
                | Self::FewerLines(_)
                | Self::Pipe
        )
    }
}

/// A file whose rows may be new, and may be counted already.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Doubt {
    pub file: PathBuf,
    pub why: Why,
    /// If some of the file's rows were counted, how many of its lines those likely are. `None` stands for all.
    pub counted_lines: Option<u64>,
    /// How many of those lines cannot have been counted, as the state has counted fewer.
    pub surplus_lines: u64,
}

/// Each path is that of the other file or text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Why {
    /// It has some of the text that was counted under its name, and not all.
    Edited,
    /// The text that was counted under its name is in no input. It may have been found elsewhere.
    Replaced { now: Option<PathBuf> },
    /// It has rows of a counted text whose file is gone.
    Resembles(PathBuf),
    /// It is named as if a counted text that is gone had been rotated to it, but its text is another.
    RotatedOtherwise(PathBuf),
    /// It is new just when a counted text has been split.
    PerhapsPart(PathBuf),
    /// It starts with all of a counted text, which may also have been written twice.
    StartsAlike(PathBuf),
    /// It is named as a rotated copy of a log that starts with it, but its lines may also have been written twice.
    PerhapsCopy(PathBuf),
    /// It is named as another file, packed or unpacked, but their texts differ.
    UnlikeTwin(PathBuf),
    /// Its header or its separator is no longer taken to be what it was.
    ReadOtherwise,
}

/// What the user says of a file that a state cannot tell about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Claim {
    /// None of the rows that are in doubt was counted.
    New,
    /// The rows in the file's first `lines` lines were counted. `None` stands for the whole file.
    Counted { lines: Option<u64> },
}

#[derive(Default)]
pub struct Claims {
    pub files: Vec<(PathBuf, Claim)>,
    /// Text that is unlike what was counted under its name is new.
    pub allows_replaced: bool,
}

/// What a run that goes on from a state has to tell.
#[derive(Clone, Debug)]
pub enum SavedNote {
    /// They are other inputs under other names, or copies of them, and are counted once.
    Copies(Files),
    /// `--new` or `--counted` has settled them.
    Claimed(Files),
    /// They end within quotes, and that record waits for the next run.
    OpenRecord(Files),
}

/// What a state of version 1 did, and a run of today does not.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangedMeaning {
    /// It counted distinct numbers by value, and kept a first or last number as it was written.
    Spellings,
    /// It took `NA` for text in some uses of a column of numbers, and for missing in some of one of text.
    Markers,
    /// It took JSON's `""` for `NULL`.
    EmptyTexts,
    /// It took JSON's arrays for text.
    Lists,
    /// It kept the blank after a separator in a statement's texts.
    Blanks,
    /// It added 24 hours as a day of the calendar, and kept an offset in a cast to `TIMESTAMP`.
    Times,
    /// It took text in another encoding for Windows-1252.
    Encoding,
}
