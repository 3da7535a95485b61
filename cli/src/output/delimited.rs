//! CSV and TSV. Both quote as RFC 4180 does.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use brc_common::NumberFormat;
use brc_common::text::append;
use brc_coordinator::answer::{Answer, Cell};

use super::batches::write_batches;
use super::report::Report;
use crate::console;

pub fn write(
    out: &mut impl Write,
    report: &Report,
    answer: &Answer,
    separator: u8,
) -> io::Result<()> {
    let cells = Cells { report, separator, was_guarded: AtomicBool::new(false) };
    let mut header = Vec::new();
    report.header_cells().for_each(|(column, cell)| cells.write(&mut header, column, cell));
    out.write_all(&header)?;
    write_batches(out, answer, |batch| {
        let mut text = Vec::with_capacity(batch.size() * 9 / 8);
        batch.for_each_cell(
            #[inline(always)]
            |column, cell| cells.write(&mut text, column, cell),
        );
        text
    })?;
    if cells.was_guarded.into_inner() {
        console::note(
            "put ' before keys or names that a spreadsheet would run as formulas; --exact-keys turns that off",
        );
    }
    Ok(())
}

struct Cells<'a> {
    report: &'a Report,
    separator: u8,
    was_guarded: AtomicBool,
}

impl Cells<'_> {
    #[inline(always)]
    fn write(&self, text: &mut Vec<u8>, column: usize, cell: Cell) {
        let Self { report, separator, .. } = *self;
        let end = if report.is_last(column) { b'\n' } else { separator };
        match cell {
            Cell::Text(cell) => {
                let needs_guard = report.guards_formulas && needs_guard(cell);
                if needs_guard {
                    self.was_guarded.store(true, Ordering::Relaxed);
                }
                write_text(text, cell, needs_guard, separator);
            }
            Cell::Literal(cell) | Cell::Time(cell) => append(text, cell),
            // Otherwise the row would be a blank line.
            Cell::Empty if report.columns.len() == 1 => text.extend_from_slice(b"\"\""),
            Cell::Empty => {}
        }
        text.push(end);
    }
}

/// Guarding `'=` as well keeps different keys different.
#[inline]
fn needs_guard(cell: &[u8]) -> bool {
    let starts_formula = |byte: &u8| matches!(byte, b'=' | b'+' | b'-' | b'@');
    match cell {
        [b'\'', rest @ ..] => rest.iter().find(|&&byte| byte != b'\'').is_some_and(starts_formula),
        [first, _, ..] => starts_formula(first) && NumberFormat::plain(cell).is_none(),
        _ => false,
    }
}

#[inline(always)]
fn write_text(text: &mut Vec<u8>, cell: &[u8], needs_guard: bool, separator: u8) {
    let needs_quotes = cell
        .iter()
        .any(|&byte| byte <= b',' && (byte == separator || matches!(byte, b'"' | b'\n' | b'\r')));
    if !needs_quotes && !needs_guard {
        return append(text, cell);
    }
    text.extend(needs_quotes.then_some(b'"'));
    text.extend(needs_guard.then_some(b'\''));
    for &byte in cell {
        text.extend((byte == b'"').then_some(b'"'));
        text.push(byte);
    }
    text.extend(needs_quotes.then_some(b'"'));
}
