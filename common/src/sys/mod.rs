//! Safe wrappers for the system calls and instructions that place bytes in memory.

mod copy;
mod huge_page;
mod mapping;
mod shared;

pub use copy::copy_past_cache;
pub use huge_page::collapse;
pub use shared::{Region, SharedMemory};
