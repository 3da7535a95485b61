//! The gRPC protocol between the coordinator and its workers.
//!
//! Messages become [`brc_common`] types here, and are validated on the way.

mod job;
mod query;
mod result;
mod segment;
pub mod tls;

/// Generated from `brc/v1/*.proto`.
pub mod v1 {
    tonic::include_proto!("brc.v1");
}

/// The encoded `FileDescriptorSet`, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

/// Raised when a peer that ignored a new field would give a wrong answer, or refuse a valid message.
pub const PROTOCOL: u32 = 4;

pub const DEFAULT_PORT: u16 = 7171;

/// A worker scans one range while the next waits, so it never idles for a round trip.
pub const RANGES_IN_FLIGHT: usize = 2;

/// Messages are about 1 MiB, but a key, a bad row or a block may hold the longest record.
pub const MAX_MESSAGE_BYTES: usize = brc_common::Dialect::RECORD_SIZE_LIMIT + (64 << 20);

/// The HTTP/2 flow-control window. The default is too small for a long, fast link.
pub const WINDOW_BYTES: u32 = 16 << 20;

/// The largest HTTP/2 frame. The default would cut each message into many system calls.
pub const FRAME_BYTES: u32 = 1 << 20;

/// A message that breaks the protocol.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Invalid {
    #[error("invalid message: {0}")]
    Message(&'static str),
    #[error(
        "protocol mismatch: one side speaks version {PROTOCOL} and the other {0}; run the same release of brc on both"
    )]
    Protocol(u32),
}

impl From<&'static str> for Invalid {
    fn from(problem: &'static str) -> Self {
        Self::Message(problem)
    }
}

impl From<Invalid> for tonic::Status {
    fn from(invalid: Invalid) -> Self {
        match invalid {
            Invalid::Message(_) => Self::invalid_argument(invalid.to_string()),
            Invalid::Protocol(_) => Self::failed_precondition(invalid.to_string()),
        }
    }
}

fn check_protocol(theirs: u32) -> Result<(), Invalid> {
    if theirs == PROTOCOL { Ok(()) } else { Err(Invalid::Protocol(theirs)) }
}
