//! Why a command failed. Each kind has its exit code.

use crate::messages;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// Bad data, or a stated limit passed.
    #[error("{0}")]
    Data(String),
    #[error("{0}")]
    Usage(String),
    /// Input or output failed.
    #[error("{0}")]
    Io(String),
    /// The workers could not finish the job.
    #[error("{0}")]
    Workers(String),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub fn io(path: &std::path::Path, cause: impl Into<brc_common::Cause>) -> Self {
        brc_common::Error::io(path, cause).into()
    }

    pub fn exit_code(&self) -> u8 {
        match self {
            Self::Data(_) => 1,
            Self::Usage(_) => 2,
            Self::Io(_) => 3,
            Self::Workers(_) => 4,
        }
    }
}

impl From<brc_common::Error> for Error {
    fn from(error: brc_common::Error) -> Self {
        let kinds = [Self::Data, Self::Usage, Self::Io, Self::Workers];
        kinds[usize::from(error.exit_code()) - 1](messages::error(&error))
    }
}
