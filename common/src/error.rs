//! Why a run failed, as facts. The command line turns them into words and advice.

use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs::Encoding;

use crate::doubt::Doubt;
use crate::failure::{Cause, Failure, FailureKind};
use crate::fault::FaultyRow;
use crate::foreign::Foreign;
use crate::question::Miss;
use crate::saved::Misfit;
use crate::scalar::Refusal;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug)]
pub struct Error {
    pub file: Option<PathBuf>,
    /// From 1.
    pub line: Option<u64>,
    pub problem: Box<Problem>,
}

#[derive(Debug)]
pub enum Problem {
    Failure(Failure),
    /// The marks that were given cannot be used together.
    BadHints(&'static str),
    BadLocation(&'static str),
    StreamGivenTwice,
    /// A statement reads a pipe in two places, but a pipe can be read only once.
    PipeReadTwice,
    ContradictedMark {
        marked: &'static Encoding,
        given: &'static Encoding,
    },
    UnknownColumn {
        miss: Miss,
        header: Vec<String>,
    },
    /// No columns were named, and the file is not just a key and a value. `key` and `value` are columns to suggest.
    NotAPair {
        header: Vec<String>,
        width: usize,
        key: String,
        value: Option<String>,
    },
    /// No row of a log has this column. `similar` lists names like it; if it is empty, the format has no such field.
    NoRowHas {
        column: String,
        similar: Vec<String>,
    },
    /// Columns were given by number, or not at all, but a log has these by name.
    NeedsNames(Vec<String>),
    FilesDisagree {
        other: PathBuf,
        on: Disagreement,
    },

    Foreign(Foreign),
    /// It is no table, and no log of a known format. This is its first line.
    UnknownText(Vec<u8>),
    /// `--records` names no array of the document.
    NoSuchArray(String),
    /// A web server's log has no known format, as this line shows. Or it fits one, but this column may be another.
    NearlyStandard {
        column: Option<String>,
        line: Vec<u8>,
    },
    /// A line of a firewall may have this name once for each layer of its packet.
    NameOfLayers(String),
    /// A JSON array has no end.
    UnclosedArray,
    /// The input was said to be a W3C log, but has no `#Fields:` line.
    NoFieldsLine,
    NotInEncoding(&'static Encoding),
    /// The sample suggests this encoding, whose text must become UTF-8 before it can be split.
    NeedsTranscoding(&'static Encoding),
    /// The sample suggests this Latin code page, and others read the name of a wanted column differently.
    NameInDoubt {
        guess: &'static Encoding,
        name: Vec<u8>,
    },
    /// The separator that the file declares cannot be used.
    BadDialect(&'static str),
    NoRowWithin(usize),
    RecordTooLong {
        limit: usize,
        start: Vec<u8>,
    },
    MisquotedHeader(Vec<u8>),
    HeaderWithReturns(Vec<u8>),
    /// The table can be read in two ways, with different answers.
    Doubt(Doubt),
    TooManyColumns(usize),
    /// The input has this many different names, which is more than `describe` lists.
    TooManyNames(usize),
    BadRow(FaultyRow),
    /// The first row under a header is bad.
    BadFirstRow(FaultyRow),
    /// The numbers of a column carry one sign here, and another in an earlier file.
    UnitsDiffer {
        column: String,
        units: [String; 2],
        other: PathBuf,
    },
    /// A function gave no value for some group.
    Refused(Refusal),
    /// The sample of this column made `NULL` of `NA`, and later words show that it may be a text.
    MarkersAmongWords(String),
    /// What a join or a subquery looks up, or what a window holds, does not fit in this limit.
    TooLargeToHold {
        what: Holding,
        limit: u64,
    },
    /// This member of JSON was taken for text, and turns out to have only numbers and missing values.
    MarkersAmongNumbers(String),
    TooManyBadRows {
        most: u64,
        next: FaultyRow,
    },
    /// Too many bad rows, where only their count is known, as in saved states.
    TooManySkipped {
        most: u64,
        skipped: u64,
    },
    Saved(Misfit),

    NoWorkers {
        wait: Duration,
        absent: Vec<Absence>,
        suspect: Option<Suspect>,
    },
    /// With `--each-host`, these hosts are absent, and no other worker can read their files.
    HostsMissing(Vec<Absence>),
    /// A range has used up its attempts.
    Deadly(Suspect),
    Unproved(Shortfall),
}

#[derive(Debug)]
pub enum Disagreement {
    /// The files disagree on where a name with a comma, a colon or an operator ends.
    Names,
    /// The files disagree on the position of the column with this name.
    Place(String),
}

/// A worker that cannot be reached.
#[derive(Clone, Debug)]
pub struct Absence {
    pub name: String,
    pub reason: Reason,
}

/// Why a worker is not there.
#[derive(Clone, Debug)]
pub enum Reason {
    /// What the system, or the worker, said.
    Given(String),
    /// Like `Given`, where it looks as if only one side used TLS, or had the wrong certificates.
    MaybeTls {
        given: String,
        we_use_tls: bool,
    },
    /// Like `Given`, after a silence so long that a ping went unanswered.
    AfterSilence(String, Duration),
    NoAnswerWithin(Duration),
    NoProgressFor(Duration),
    /// It has no TLS, and runs as another user.
    OtherUser,
    StillDialling,
    ToldToStop,
    /// The host accepts our ssh login, but has no worker and cannot run a copy of this program.
    CannotRunWorker(Obstacle),
}

/// Why a copy of this program does not run on another host.
#[derive(Clone, Debug)]
pub enum Obstacle {
    /// Each as `uname -sm` gives it.
    OtherSystem { theirs: String, ours: String },
    /// It cannot be written to this folder.
    NoCache(String),
    /// What the host said when it was started.
    FailsToStart(String),
}

impl From<String> for Reason {
    fn from(given: String) -> Self {
        Self::Given(given)
    }
}

/// A range, and how many workers were lost while they had it.
#[derive(Debug)]
pub struct Suspect {
    /// Its bytes in the first files that it touches.
    pub parts: Vec<(PathBuf, std::ops::Range<u64>)>,
    pub losses: usize,
}

/// Why the merged results are not known to be the whole answer.
#[derive(Debug)]
pub enum Shortfall {
    Bytes { merged: u64, length: u64 },
    Rows { grouped: u64, scanned: u64 },
    Statistics,
}

impl Error {
    pub fn in_file(file: &Path, problem: Problem) -> Self {
        Self { file: Some(file.into()), ..problem.into() }
    }

    pub fn at(file: &Path, line: u64, problem: Problem) -> Self {
        Self { line: Some(line), ..Self::in_file(file, problem) }
    }

    pub fn misfit(file: &Path, misfit: Misfit) -> Self {
        Self::in_file(file, Problem::Saved(misfit))
    }

    pub fn io(file: &Path, cause: impl Into<Cause>) -> Self {
        Failure::input(file, cause).into()
    }

    /// The code with which a command ends: 1 for bad data, 2 for bad usage, 3 for input or output, 4 for workers.
    pub fn exit_code(&self) -> u8 {
        use Problem::*;

        match &*self.problem {
            Failure(failure) => match failure.kind() {
                FailureKind::Limit => 1,
                FailureKind::Unsupported => 2,
                FailureKind::Input => 3,
            },
            Foreign(_)
            | NearlyStandard { .. }
            | NameOfLayers(_)
            | UnclosedArray
            | NoFieldsLine
            | NotInEncoding(_)
            | NeedsTranscoding(_)
            | NameInDoubt { .. }
            | BadDialect(_)
            | NoRowWithin(_)
            | RecordTooLong { .. }
            | MisquotedHeader(_)
            | HeaderWithReturns(_)
            | Doubt(_)
            | TooManyColumns(_)
            | TooManyNames(_)
            | BadRow(_)
            | BadFirstRow(_)
            | UnitsDiffer { .. }
            | Refused(_)
            | MarkersAmongWords(_)
            | TooLargeToHold { .. }
            | MarkersAmongNumbers(_)
            | TooManyBadRows { .. }
            | TooManySkipped { .. } => 1,
            BadHints(_)
            | BadLocation(_)
            | StreamGivenTwice
            | PipeReadTwice
            | ContradictedMark { .. }
            | UnknownText(_)
            | NoSuchArray(_)
            | UnknownColumn { .. }
            | NotAPair { .. }
            | NoRowHas { .. }
            | NeedsNames(_)
            | FilesDisagree { .. } => 2,
            Saved(misfit) if misfit.is_bad_usage() => 2,
            Saved(_) => 3,
            NoWorkers { .. } | HostsMissing(_) | Deadly(_) | Unproved(_) => 4,
        }
    }

    pub fn is_bad_data(&self) -> bool {
        self.exit_code() == 1
    }

    pub fn is_io(&self) -> bool {
        self.exit_code() == 3
    }

    pub fn is_bad_usage(&self) -> bool {
        self.exit_code() == 2
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { file: None, line: None, problem: problem.into() }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Problem::Failure(failure).into()
    }
}

/// What must be in memory as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holding {
    Lookup,
    Subquery,
    Frame,
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Problem::Refused(refusal).into()
    }
}
