//! Input that could be read, but is past a limit or of a kind that brc does not take.

use std::io;
use std::path::Path;

use brc_common::{Failure, FailureKind};

#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refusal(String);

pub fn refuse(reason: String) -> io::Error {
    io::Error::other(Refusal(reason))
}

pub fn is_refusal(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Refusal>())
}

/// For any error of reading a file.
pub fn failure(name: &Path, error: &io::Error) -> Failure {
    let kind = if is_refusal(error) { FailureKind::Limit } else { FailureKind::Input };
    Failure { kind, ..Failure::input(name, error) }
}
