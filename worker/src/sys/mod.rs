//! System calls that need `unsafe`, behind safe wrappers. Other systems get plain fallbacks.

mod bus_guard;
#[cfg(test)]
mod fenced;
mod mapping;
mod placement;

#[cfg(test)]
pub use fenced::Fenced;
pub use mapping::{Mapping, is_safe_to_map};
pub use placement::pin_thread;
