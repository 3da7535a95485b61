//! Cuts the input, schedules the workers, and merges and prints their results.
//!
//! A run goes `commands` → `input` (with `sniff`, which finds the `question`'s columns) → `driver` (the
//! `scheduler`, connected to the `cluster`) → `merge` → `keys` → `output`.

mod cleanup;
mod cluster;
mod commands;
mod console;
mod driver;
mod error;
mod generate;
mod input;
mod keys;
mod merge;
mod output;
mod pipe;
mod question;
mod scheduler;
mod sniff;
mod stats;

pub use cluster::LOCAL_WORKER_COMMAND;
pub use commands::main;

/// What fuzz targets and benchmarks need of the coordinator.
#[cfg(feature = "harness")]
pub mod harness {
    pub use crate::merge::Partitions;
    pub use crate::sniff::fuzz::fuzz_sniffer;
}
