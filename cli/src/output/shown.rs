//! Cells as people see them: with nothing in them that a terminal obeys, and shortened where there is no room.

use brc_common::table::Cell;
use brc_common::text::is_obeyed;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::printer::{Look, Printer};

/// Shows one cell after another, in the same memory.
pub struct Shown<'a> {
    printer: &'a Printer<'a>,
    printed: Vec<u8>,
    /// The text of the cell that was shown last.
    pub text: String,
}

impl<'a> Shown<'a> {
    pub fn new(printer: &'a Printer) -> Self {
        Self { printer, printed: Vec::new(), text: String::new() }
    }

    /// Shows a cell whole, and returns its width on a terminal.
    pub fn whole(&mut self, column: usize, cell: Cell) -> usize {
        self.text.clear();
        push_escaped(self.printer.text(column, cell, &mut self.printed), &mut self.text);
        if self.text.is_ascii() { self.text.len() } else { self.text.width() }
    }

    /// Shows a cell and returns its width. A text that is wider than `room` has its middle replaced by `…`.
    pub fn within(&mut self, column: usize, cell: Cell, room: usize) -> usize {
        match self.whole(column, cell) {
            width if width <= room || !self.may_shorten(column, cell) => width,
            _ => shorten(&mut self.text, room),
        }
    }

    /// A number or a time stays whole.
    pub fn may_shorten(&self, column: usize, cell: Cell) -> bool {
        matches!(self.printer.look(column, cell), Look::Text | Look::List)
    }
}

/// Escapes what a terminal would obey in `text`, from `start` on. A line break becomes `\n`, and ESC `\u{1b}`.
#[cold]
pub fn escape_from(start: usize, text: &mut Vec<u8>) {
    let mut escaped = String::new();
    push_escaped(&text.split_off(start), &mut escaped);
    text.extend_from_slice(escaped.as_bytes());
}

fn push_escaped(text: &[u8], out: &mut String) {
    for letter in String::from_utf8_lossy(text).chars() {
        if is_obeyed(letter) {
            out.extend(letter.escape_default());
        } else {
            out.push(letter);
        }
    }
}

/// Returns the new width.
fn shorten(shown: &mut String, room: usize) -> usize {
    fn length_within(letters: impl Iterator<Item = char>, mut room: usize) -> usize {
        // A selector of emoji widens the letter before it.
        let width =
            |letter: char| if letter == '\u{fe0f}' { 1 } else { letter.width().unwrap_or(0) };
        let fits =
            |letter: &char| room.checked_sub(width(*letter)).map(|left| room = left).is_some();
        letters.take_while(fits).map(char::len_utf8).sum()
    }
    let start = length_within(shown.chars(), room / 2);
    let end = length_within(shown[start..].chars().rev(), room.saturating_sub(1 + room / 2));
    shown.replace_range(start..shown.len() - end, "…");
    shown.width()
}
