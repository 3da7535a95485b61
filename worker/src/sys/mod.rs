//! System calls that need `unsafe`, behind safe wrappers. Other systems get plain fallbacks.

mod bus_guard;
mod mapping;
mod placement;

pub use mapping::{Mapping, is_safe_to_map};
pub use placement::pin_thread;
