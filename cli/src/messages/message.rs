//! The two kinds of remark, and how one names the files that it is about.

use brc_common::Files;
use brc_common::text::plural;

use super::harmless::Shown;

pub enum Message {
    /// Something that was guessed or changed.
    Note(String),
    /// Rows that were left out, or a worker that was lost.
    Warning(String),
}

pub fn files(Files { first, count }: &Files) -> String {
    match count - 1 {
        0 => first.shown(),
        others => format!("{} and {}", first.shown(), plural(others, "more file")),
    }
}
