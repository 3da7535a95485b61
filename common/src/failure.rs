//! Why input could not be read, or a limit was passed: facts that a worker can send to its coordinator.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use serde::{Deserialize, Serialize};

use crate::foreign::Foreign;
use crate::job::KernelKind;
use crate::room::NoRoom;

/// A reason to end the job that another attempt would not cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The file, object or folder that it is about.
    pub file: Option<PathBuf>,
    /// The remote worker that met it, by the name that its coordinator knows.
    pub worker: Option<String>,
    pub cause: Cause,
}

/// What went wrong. Its wire format is derived by serde, so a new variant needs only its kind below and its message in
/// `cli/src/messages/failures.rs`. A reader passes a cause on inside an [`io::Error`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Cause {
    /// What the operating system, or a library, said.
    System(String),
    NotRegularFile,
    NoFiles,
    /// With `--each-host`, an argument matches no file on any host.
    OnNoHost,
    LinkLoop,
    /// No file has the name, and it is no glob either, for this reason.
    BadGlob(String),
    /// A folder has this file both plain and packed, or packed in two ways. This is the other name.
    StoredTwice(String),

    /// The file changed during the run.
    Changed,
    /// It became shorter during the run, or a mapped page of it could not be read.
    CutShort,
    /// A worker's copy has one size, and the coordinator's another.
    OtherSize {
        worker: u64,
        coordinator: u64,
    },
    OtherContent,

    /// The file does not lie beneath this root of the worker.
    OutsideRoot(String),
    NoRoot,
    OutsidePrefixes,

    Foreign(Foreign),
    /// The last row is labelled as a total, but is not known to be one. `lines` counts from that row to the end.
    DoubtfulTotal {
        row: String,
        lines: u64,
    },
    /// An archive in this format ends too early.
    ArchiveCutShort(String),
    Damaged {
        format: String,
        damage: Box<Cause>,
    },
    WrongChecksum,
    BytesAfterArchive,
    /// A zip file has two members of one name, or bytes that its directory does not list.
    UnlistedMembers,
    /// This member of a zip file is encrypted, or neither stored nor deflated.
    UnreadableMember(String),
    /// A zstd frame needs a window of so many bytes.
    WindowTooLarge(u64),
    DictionaryTooLarge,

    /// A request to S3 failed. `answer` is the status and the error code, or what kept it from getting any.
    Request {
        answer: String,
        trouble: Trouble,
    },
    ObjectChanged,
    WrongBytesServed,
    NoEtag,
    BuiltWithoutS3,

    /// The run needs more memory than this many bytes, and may not spill.
    MemoryLimit(u64),
    NoRoom(NoRoom),
    /// What the system said of the temporary file.
    CannotSpill(String),
    /// The temporary file gave back other bytes than were written to it.
    SpillDamaged,
    WorkersOutOfMemory,
    /// The worker's CPU lacks the instructions.
    NoKernel(KernelKind),
}

/// What a failed request to S3 points to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Trouble {
    Busy,
    NotFound,
    BadKey,
    NoCredentials,
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// The input is missing, refused, different or changed.
    Input,
    /// A stated limit was passed, or the input is sound but of a kind that brc does not read.
    Limit,
    /// The worker cannot do what was asked, such as running a kernel that its CPU lacks.
    Unsupported,
}

impl Cause {
    pub fn kind(&self) -> FailureKind {
        use Cause::*;

        match self {
            Foreign(_)
            | DoubtfulTotal { .. }
            | UnreadableMember(_)
            | WindowTooLarge(_)
            | DictionaryTooLarge
            | MemoryLimit(_)
            | Self::NoRoom(_)
            | WorkersOutOfMemory => FailureKind::Limit,
            NoKernel(_) | StoredTwice(_) => FailureKind::Unsupported,
            System(_)
            | NotRegularFile
            | NoFiles
            | OnNoHost
            | LinkLoop
            | BadGlob(_)
            | Changed
            | CutShort
            | OtherSize { .. }
            | OtherContent
            | OutsideRoot(_)
            | NoRoot
            | OutsidePrefixes
            | ArchiveCutShort(_)
            | Damaged { .. }
            | WrongChecksum
            | BytesAfterArchive
            | UnlistedMembers
            | Request { .. }
            | ObjectChanged
            | WrongBytesServed
            | NoEtag
            | BuiltWithoutS3
            | CannotSpill(_)
            | SpillDamaged => FailureKind::Input,
        }
    }

    /// The cause that a reader has put inside an error, if it has.
    pub fn within(error: &io::Error) -> Option<&Self> {
        error.get_ref()?.downcast_ref()
    }
}

impl Failure {
    pub fn input(file: &Path, cause: impl Into<Cause>) -> Self {
        Self { file: Some(file.into()), worker: None, cause: cause.into() }
    }

    pub fn kind(&self) -> FailureKind {
        self.cause.kind()
    }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        Self { file: None, worker: None, cause }
    }
}

impl From<NoRoom> for Failure {
    fn from(lack: NoRoom) -> Self {
        Cause::NoRoom(lack).into()
    }
}

impl From<Cause> for io::Error {
    fn from(cause: Cause) -> Self {
        Self::other(cause)
    }
}

impl From<&io::Error> for Cause {
    fn from(error: &io::Error) -> Self {
        Self::within(error).cloned().unwrap_or_else(|| Self::System(error.to_string()))
    }
}

impl From<io::Error> for Cause {
    fn from(error: io::Error) -> Self {
        (&error).into()
    }
}

impl From<String> for Cause {
    fn from(said: String) -> Self {
        Self::System(said)
    }
}

impl From<&str> for Cause {
    fn from(said: &str) -> Self {
        Self::System(said.into())
    }
}

/// The bare facts, for a worker's log. What a user reads is worded by the command line.
impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.iter().try_for_each(|file| write!(formatter, "{file:?}: "))?;
        self.cause.fmt(formatter)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{self:?}")
    }
}

impl std::error::Error for Failure {}

impl std::error::Error for Cause {}
