//! Why an archive cannot be unpacked.

use std::io::{self, Read};
use std::path::Path;

use brc_common::{Failure, FailureKind};

/// It is sound, but past a limit or of a kind that brc does not take.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Refusal(String);

pub fn refuse(reason: String) -> io::Error {
    io::Error::other(Refusal(reason))
}

fn is_refusal(error: &io::Error) -> bool {
    error.get_ref().is_some_and(|cause| cause.is::<Refusal>())
}

/// For any error of reading a file.
pub fn failure(name: &Path, error: &io::Error) -> Failure {
    let kind = if is_refusal(error) { FailureKind::Limit } else { FailureKind::Input };
    Failure { kind, ..Failure::input(name, error) }
}

/// A decoder, with the name of its format for errors.
pub struct Archive<R>(pub &'static str, pub R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| explain(self.0, error))
    }
}

pub fn explain(format: &str, error: io::Error) -> io::Error {
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    match error.kind() {
        _ if is_refusal(&error) => error,
        _ if cause == Some(&liblzma::stream::Error::MemLimit) => refuse(
            "its dictionary needs more than half of the memory limit; raise --memory-limit".into(),
        ),
        io::ErrorKind::Interrupted => error,
        io::ErrorKind::UnexpectedEof => {
            io::Error::other(format!("the {format} archive is cut short"))
        }
        _ => io::Error::other(format!("cannot unpack the {format} archive: {error}")),
    }
}
