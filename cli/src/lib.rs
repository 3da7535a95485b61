//! The command lines: flags into a question and settings, facts into messages, and an answer into an output format.

mod cleanup;
mod commands;
mod console;
mod error;
mod flags;
mod generate;
mod logging;
mod messages;
mod output;
mod stats;
mod units;
mod worker;

pub use commands::main as coordinator_main;
pub use worker::main as worker_main;
