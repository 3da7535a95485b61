//! Keeps what a message repeats, such as a file's name, from acting on the terminal that shows it.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use brc_common::text::is_obeyed;

/// A whole message, with every control character escaped but the line ends of its own lines.
pub fn harmless(message: &str) -> String {
    message.split('\n').map(escaped).collect::<Vec<_>>().join("\n")
}

fn escaped(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for letter in text.chars() {
        if is_obeyed(letter) { shown.extend(letter.escape_default()) } else { shown.push(letter) }
    }
    shown
}

pub trait Shown {
    /// A name for a message. A line end in it is escaped too, so that it cannot forge a second
    /// message, and so is a byte that is not UTF-8.
    fn shown(&self) -> String;
}

impl Shown for Path {
    fn shown(&self) -> String {
        let mut shown = String::new();
        for chunk in brc_common::hosted::spelled(self).as_bytes().utf8_chunks() {
            shown += &escaped(chunk.valid());
            _ = write!(shown, "{}", chunk.invalid().escape_ascii());
        }
        shown
    }
}
