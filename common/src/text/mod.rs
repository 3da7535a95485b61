//! Cells as text: blanks, spellings, keys, and excerpts for messages.

mod blanks;
pub mod key;
pub mod spelling;
mod words;

pub use blanks::{is_blank, trim_blanks, without_cr};
pub use words::{excerpt, plural};
