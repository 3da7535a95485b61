//! The gRPC protocol between the coordinator and its workers.
//!
//! Messages become the other crates' types here, and are validated on the way.

mod encoding;
mod enums;
mod expr;
mod faults;
mod grammar;
mod invalid;
mod job;
mod layout;
mod plan;
mod raw_texts;
mod result;
mod sampled;
pub mod saved;
mod segment;
mod stages;
pub mod stored;
pub mod tls;

pub use invalid::{Invalid, PROTOCOL};

/// Generated from `brc/v1/*.proto`.
#[allow(clippy::large_enum_variant, reason = "a job is sent once")]
pub mod v1 {
    tonic::include_proto!("brc.v1");
}

/// The encoded `FileDescriptorSet`, for gRPC reflection.
pub const DESCRIPTORS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/descriptors.bin"));

pub const DEFAULT_PORT: u16 = 7171;

/// A worker scans one range while the next waits, so it never idles for a round trip.
pub const RANGES_IN_FLIGHT: usize = 2;

/// Messages are about 1 MiB, but a key, a bad row or a block may hold the longest record.
pub const MAX_MESSAGE_BYTES: usize = brc_common::Dialect::RECORD_SIZE_LIMIT + (64 << 20);

/// The HTTP/2 flow-control window. The default is too small for a long, fast link.
pub const WINDOW_BYTES: u32 = 16 << 20;

/// The largest HTTP/2 frame. The default would cut each message into many system calls.
pub const FRAME_BYTES: u32 = 1 << 20;
