//! What this host allows a process.

pub mod memory;
pub mod topology;
