//! Records as they stand in their files.

use std::io::{self, Write};

use brc_common::table::Cell;

use super::batches::write_batches;
use super::printer::Printer;
use super::shown::escape_from;

pub fn write(out: &mut impl Write, printer: &Printer) -> io::Result<()> {
    write_batches(out, printer, |batch| {
        let mut text = Vec::with_capacity(batch.size());
        batch.for_each_cell(|_, cell| {
            let (Cell::Text(record), start) = (cell, text.len()) else { return };
            if printer.is_to_terminal {
                text.extend_from_slice(record.trim_ascii_end());
                escape_from(start, &mut text);
            } else {
                text.extend_from_slice(record);
            }
            text.extend((!text[start..].ends_with(b"\n")).then_some(b'\n'));
        });
        text
    })
    .map(drop)
}
