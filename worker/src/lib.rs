//! The gRPC service that scans byte ranges and returns partial statistics.
//!
//! A range travels `service` → `session` → `job`, which splits it among threads and feeds each one's scanner.

mod access;
mod bandwidth;
mod connections;
mod health;
mod job;
mod metrics;
mod monitor;
mod pool;
mod server;
mod service;
mod session;
mod users;
mod worker;

pub use access::Access;
pub use server::{listen, serve_standard_input, serve_standard_streams};
pub use users::Audience;
pub use worker::Worker;
