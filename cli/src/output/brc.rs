//! The challenge's format: `{key=min/mean/max, ...}`.

use std::io::{self, Write};

use super::batches::write_batches;
use super::printer::{Look, Printer};
use super::shown::escape_from;

pub fn write(out: &mut impl Write, printer: &Printer, one_per_line: bool) -> io::Result<()> {
    let (first, between, end): (&[u8], &[u8], &[u8]) =
        if one_per_line { (b"\n    ", b",\n    ", b"\n}\n") } else { (b"", b", ", b"}\n") };
    out.write_all(b"{")?;
    write_batches(out, printer, |batch| {
        let (mut text, mut before) = (
            Vec::with_capacity(batch.size() * 5 / 4),
            if batch.is_first { first } else { between },
        );
        batch.for_each_cell(
            #[inline(always)]
            |column, cell| {
                match column {
                    0 => text.extend_from_slice(std::mem::replace(&mut before, between)),
                    _ => text.push(if column == 1 { b'=' } else { b'/' }),
                }
                let start = text.len();
                printer.print(column, cell, &mut text);
                if text.len() == start && printer.look(column, cell) == Look::Null {
                    text.extend_from_slice(b"NA");
                }
                if printer.is_to_terminal {
                    escape_from(start, &mut text);
                }
            },
        );
        text
    })?;
    out.write_all(end)
}
