//! System calls that need `unsafe`, behind safe wrappers. Other systems get plain fallbacks.

mod bus_guard;
#[cfg(any(test, feature = "harness"))]
mod fenced;
mod mapping;
mod placement;

#[cfg(any(test, feature = "harness"))]
pub use fenced::Fenced;
pub use mapping::{Mapping, Pages, is_cached, is_safe_to_map};
pub use placement::pin_thread;
