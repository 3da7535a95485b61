//! CSV and TSV. Both quote as RFC 4180 does.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use brc_common::NumberFormat;
use brc_common::table::Cell;
use brc_common::text::append;

use super::batches::write_batches;
use super::printer::Printer;
use super::shown::escape_from;
use crate::console;

pub fn write(out: &mut impl Write, printer: &Printer, separator: u8) -> io::Result<()> {
    let cells = Cells { printer, separator, was_guarded: AtomicBool::new(false) };
    let mut header = Vec::new();
    printer
        .header_cells()
        .filter(|_| !printer.report.has_begun)
        .for_each(|(column, cell)| cells.write(&mut header, column, cell));
    out.write_all(&header)?;
    write_batches(out, printer, |batch| {
        let mut text = Vec::with_capacity(batch.size() * 3 / 2);
        batch.for_each_cell(
            #[inline(always)]
            |column, cell| cells.write(&mut text, column, cell),
        );
        text
    })?;
    if cells.was_guarded.into_inner() {
        console::warn_once(
            "put ' before keys or names that a spreadsheet would run as formulas; --exact-keys turns that off",
        );
    }
    Ok(())
}

struct Cells<'a> {
    printer: &'a Printer<'a>,
    separator: u8,
    was_guarded: AtomicBool,
}

impl Cells<'_> {
    #[inline(always)]
    fn write(&self, text: &mut Vec<u8>, column: usize, cell: Cell) {
        let Self { printer, separator, .. } = *self;
        let end = if printer.is_last(column) { b'\n' } else { separator };
        match cell {
            Cell::Text(cell) | Cell::List(cell) => {
                let needs_guard = printer.report.guards_formulas && needs_guard(cell);
                if needs_guard {
                    self.was_guarded.store(true, Ordering::Relaxed);
                }
                if printer.is_to_terminal {
                    let mut escaped = cell.to_vec();
                    escape_from(0, &mut escaped);
                    write_text(text, &escaped, needs_guard, separator);
                } else {
                    write_text(text, cell, needs_guard, separator);
                }
            }
            Cell::Number(_)
            | Cell::Estimate(_)
            | Cell::Truth(_)
            | Cell::Time(_)
            | Cell::Interval(_) => printer.print(column, cell, text),
            // Otherwise the row would be a blank line.
            Cell::Null if printer.columns.len() == 1 => text.extend_from_slice(b"\"\""),
            Cell::Null => {}
        }
        text.push(end);
    }
}

/// Whether a spreadsheet may run a text as a formula. Some trim leading white space first, so ` =1` counts too.
#[inline(always)]
fn needs_guard(cell: &[u8]) -> bool {
    cell.first().is_some_and(|first| !first.is_ascii_alphanumeric()) && looks_like_formula(cell)
}

fn looks_like_formula(cell: &[u8]) -> bool {
    let Some(text) = cell.utf8_chunks().next().map(|chunk| chunk.valid()) else { return false };
    let rest = text.trim_start_matches('\'').trim_start();
    // `'=1` gets a guard too, or it would look the same as a guarded `=1`. A number or a lone sign is harmless.
    let is_harmless = || {
        !text.starts_with('\'')
            && (rest.len() == 1 || NumberFormat::plain(rest.as_bytes()).is_some())
    };
    rest.starts_with(['=', '+', '-', '@']) && !is_harmless()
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
