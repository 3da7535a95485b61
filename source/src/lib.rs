//! Where bytes come from: files, listings, pipes, archives, S3, mappings and shared memory.

pub mod buffers;
pub mod decode;
pub mod file;
pub mod growth;
pub mod host;
pub mod listing;
pub mod pipe;
mod root;
pub mod s3;
mod segment;
pub mod spill;
#[allow(unsafe_code)]
pub mod sys;
pub mod windows;

pub use root::{Root, open_input};
pub use segment::{Block, Container, Location, Object, Packed, Segment, Source};
