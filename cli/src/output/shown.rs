//! Cells as people see them: with nothing in them that a terminal obeys, and shortened where there is no room.

use brc_common::text::is_obeyed;
use brc_coordinator::answer::Cell;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// Puts a cell's text in `shown`, and returns its width on a terminal.
pub fn show(cell: Cell, shown: &mut String) -> usize {
    shown.clear();
    for letter in String::from_utf8_lossy(cell.text()).chars() {
        if is_obeyed(letter) {
            shown.extend(letter.escape_default());
        } else {
            shown.push(letter);
        }
    }
    if shown.is_ascii() { shown.len() } else { shown.width() }
}

/// The same, where text that is wider than `room` has `…` for its middle. A number or a time stays whole.
pub fn show_within(cell: Cell, room: usize, shown: &mut String) -> usize {
    let width = show(cell, shown);
    if width <= room || !matches!(cell, Cell::Text(_)) {
        return width;
    }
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
