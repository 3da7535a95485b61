//! Lists, reads and writes S3 objects, with the endpoint and the credentials of this process's `AWS_*` variables.
//!
//! Calls block, and may come from any thread. No error holds a secret.

#[cfg_attr(not(feature = "s3"), path = "absent.rs")]
mod client;
mod download;
#[cfg(feature = "s3")]
mod errors;
#[cfg(feature = "s3")]
mod settings;
#[cfg(feature = "s3")]
mod upload;

pub use client::Client;
pub use download::Download;
