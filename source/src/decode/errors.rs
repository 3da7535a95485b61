//! Why an archive cannot be unpacked.

use std::io::{self, Read};

use brc_common::{Cause, FailureKind};

/// A decoder, with the name of its format for errors.
pub struct Archive<R>(pub &'static str, pub R);

impl<R: Read> Read for Archive<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.1.read(buffer).map_err(|error| explain(self.0, error))
    }
}

pub fn explain(format: &str, error: io::Error) -> io::Error {
    let is_past_a_limit = Cause::within(&error).is_some_and(|own| own.kind() == FailureKind::Limit);
    let of_xz = error.get_ref().and_then(|cause| cause.downcast_ref());
    match error.kind() {
        _ if is_past_a_limit => error,
        _ if of_xz == Some(&liblzma::stream::Error::MemLimit) => Cause::DictionaryTooLarge.into(),
        io::ErrorKind::Interrupted => error,
        io::ErrorKind::UnexpectedEof => Cause::ArchiveCutShort(format.into()).into(),
        _ => Cause::Damaged { format: format.into(), damage: Box::new(error.into()) }.into(),
    }
}
