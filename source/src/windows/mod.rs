//! Brings text to the scanner, one window after another.

mod ahead;
mod buffer;
mod file;
mod reader;

pub use ahead::read_ahead;
pub use buffer::Buffer;
pub use file::FileWindows;
pub use reader::{feed, feed_part};

/// A stretch of text. Its consumer returns how many bytes it took, and the next window starts with the rest.
pub struct Window<'a> {
    pub bytes: &'a [u8],
    /// Nothing follows these bytes.
    pub is_last: bool,
}
