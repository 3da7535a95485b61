//! Turns the facts of errors and notes into words, with the flags that would help.

mod description;
mod doubts;
mod encodings;
mod errors;
mod failures;
mod harmless;
mod logs;
mod message;
mod notes;
mod recognition;
mod rows;
mod saved;

pub use errors::{absence, error, miss, no_workers, numbered};
pub use harmless::{Shown, harmless};
pub use message::Message;
pub use notes::note;
