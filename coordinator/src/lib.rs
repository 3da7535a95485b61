//! Cuts the input, schedules the workers, and merges and prints their results.
//!
//! A run goes `commands` → `input` → `driver` (the `scheduler`, connected to the `cluster`) → `merge` → `output`.

mod cleanup;
mod cluster;
mod commands;
mod console;
mod driver;
mod error;
mod generate;
mod input;
mod merge;
mod output;
mod scheduler;
mod stats;

pub use cluster::LOCAL_WORKER_COMMAND;
pub use commands::main;
