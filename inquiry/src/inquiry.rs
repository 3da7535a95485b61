//! What every inquiry has, and how one travels.

use std::ffi::OsString;
use std::path::Path;

use brc_common::{Cause, Error, Failure, Problem, Result, hosted};
use brc_proto::{Invalid, PROTOCOL, v1};
use encoding_rs::Encoding;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::disk::Disk;

pub trait Inquiry: Serialize + DeserializeOwned {
    const NAME: &str;
    /// Whether the inquiry's time grows with the size of the file. If so, it gets no timeout.
    const READS_TEXT: bool = false;
    type Answer: Serialize + DeserializeOwned;

    /// The name of a file that it is about. It goes to the host of that name.
    fn subject(&self) -> &Path;

    /// Any names in the answer have the subject's host in front.
    fn answer(&self, disk: Disk) -> Result<Self::Answer>;
}

/// The errors that an inquiry can meet, as they travel.
#[derive(Serialize, Deserialize)]
enum Trouble {
    Failure { file: Option<OsString>, cause: Cause },
    NotInEncoding { file: OsString, line: u64, encoding: &'static Encoding },
}

impl From<Error> for Trouble {
    fn from(Error { file, line, problem }: Error) -> Self {
        match (*problem, file, line) {
            (Problem::Failure(Failure { file, cause, .. }), ..) => {
                Self::Failure { file: file.map(Into::into), cause }
            }
            (Problem::NotInEncoding(encoding), Some(file), Some(line)) => {
                Self::NotInEncoding { file: file.into(), line, encoding }
            }
            // What is left concerns pipes, such as one that is given twice.
            (_, file, _) => {
                Self::Failure { file: file.map(Into::into), cause: Cause::NotRegularFile }
            }
        }
    }
}

const UNREADABLE: &str = "an inquiry or an answer that cannot be read";

fn to_bytes(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("inquiries hold only bytes, numbers and lists")
}

pub fn encode<I: Inquiry>(inquiry: &I) -> v1::InquireRequest {
    v1::InquireRequest { protocol: PROTOCOL, name: I::NAME.into(), inquiry: to_bytes(inquiry) }
}

pub(crate) fn serve<I: Inquiry>(disk: Disk, encoded: &[u8]) -> Result<Vec<u8>, Invalid> {
    let inquiry: I = postcard::from_bytes(encoded).or(Err(UNREADABLE))?;
    hosted::host(inquiry.subject()).ok_or("an inquiry that names no host")?;
    Ok(to_bytes(&inquiry.answer(disk).map_err(Trouble::from)))
}

/// The outer error says that `host` has broken the protocol.
pub fn decode_answer<I: Inquiry>(
    host: &str,
    response: &v1::InquireResponse,
) -> Result<Result<I::Answer>, Invalid> {
    let answer: Result<_, Trouble> = postcard::from_bytes(&response.answer).or(Err(UNREADABLE))?;
    let name = |file: OsString| hosted::join(Some(host), hosted::path(file.as_ref()));
    Ok(answer.map_err(|trouble| match trouble {
        Trouble::Failure { file, cause } => {
            Failure { file: file.map(name), worker: None, cause }.into()
        }
        Trouble::NotInEncoding { file, line, encoding } => {
            Error::at(&name(file), line, Problem::NotInEncoding(encoding))
        }
    }))
}
