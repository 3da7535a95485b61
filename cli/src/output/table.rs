//! Aligned columns for a terminal. Rows are measured, then written in batches, so no table is held in memory.

use std::io::{self, Write};

use brc_coordinator::answer::{Answer, Cell};
use unicode_width::UnicodeWidthStr;

use super::batches::{batches, write_batches};
use super::report::Report;

/// A longer cell sticks out, and does not widen every other row.
const WIDEST_COLUMN: usize = 80;
const GAP: usize = 2;

pub fn write(out: &mut impl Write, report: &Report, answer: &Answer) -> io::Result<()> {
    let (mut widths, mut shown) = (vec![0; report.header.len()], Vec::new());
    let mut measure = |column: usize, cell: Cell| {
        widths[column] = widths[column].max(show(cell, &mut shown).min(WIDEST_COLUMN));
    };
    report.header_cells().for_each(|(column, cell)| measure(column, cell));
    for batch in batches(answer)? {
        batch?.for_each_cell(&mut measure);
    }

    let write_cell = |text: &mut Vec<u8>, shown: &mut Vec<u8>, column: usize, cell: Cell| {
        let padding = widths[column].saturating_sub(show(cell, shown));
        let before = if report.is_text[column] { 0 } else { padding };
        text.resize(text.len() + before, b' ');
        text.extend_from_slice(shown);
        text.resize(text.len() + padding - before + GAP, b' ');
        if report.is_last(column) {
            while text.pop_if(|last| *last == b' ').is_some() {}
            text.push(b'\n');
        }
    };
    let mut header = Vec::new();
    report
        .header_cells()
        .for_each(|(column, cell)| write_cell(&mut header, &mut shown, column, cell));
    out.write_all(&header)?;
    write_batches(out, answer, |batch| {
        let (mut text, mut shown) = (Vec::new(), Vec::new());
        batch.for_each_cell(|column, cell| write_cell(&mut text, &mut shown, column, cell));
        text
    })
    .map(drop)
}

/// Puts a cell's text in `shown`, and returns its width on a terminal.
fn show(cell: Cell, shown: &mut Vec<u8>) -> usize {
    shown.clear();
    match cell {
        Cell::Text(text) => escape(&String::from_utf8_lossy(text), shown),
        Cell::Literal(text) | Cell::Time(text) => shown.extend_from_slice(text),
        Cell::Empty => {}
    }
    if shown.is_ascii() {
        return shown.len();
    }
    String::from_utf8_lossy(shown).width()
}

fn escape(text: &str, shown: &mut Vec<u8>) {
    for letter in text.chars() {
        // These break the line, or turn the rest of it around.
        let moves_text = matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
        if letter.is_control() || moves_text {
            shown.extend(letter.escape_default().map(|ascii| ascii as u8));
        } else {
            shown.extend_from_slice(letter.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
}
