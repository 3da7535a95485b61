//! Scans byte ranges and returns partial statistics.
//!
//! A range travels `service` → `session` → `job` (split among threads) → `input` → `scan` → `kernel` → `sink`.

mod access;
mod bandwidth;
mod cli;
#[cfg(feature = "harness")]
pub mod harness;
mod health;
mod input;
mod job;
#[allow(unsafe_code)]
mod kernel;
mod metrics;
mod pool;
mod root;
mod scan;
mod server;
mod service;
mod session;
mod sink;
#[allow(unsafe_code)]
mod sys;

pub use cli::{command_line, local_main, main};
