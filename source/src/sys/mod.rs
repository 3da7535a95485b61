//! System calls and instructions that need `unsafe`, behind safe wrappers. Other systems get plain fallbacks.

mod aligned;
mod allocator;
mod bus_guard;
mod close;
mod copy;
mod huge_page;
mod mapping;
mod orphans;
mod placement;
mod resolver;
mod shared;

pub use allocator::{ExitWhenFull, OUT_OF_MEMORY_CODE, fit_allocator_to};
pub use close::close;
pub use copy::copy_past_cache;
pub use mapping::{Mapping, is_cached, is_safe_to_map};
pub use orphans::end_with_this_thread;
pub use placement::pin_thread;
pub use resolver::avoid_name_service_plugins;
pub use shared::{Region, SharedMemory};
