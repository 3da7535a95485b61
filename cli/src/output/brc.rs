//! The challenge's format: `{key=min/mean/max, ...}`.

use std::io::{self, Write};

use brc_coordinator::answer::{Answer, Cell};

use super::batches::write_batches;

pub fn write(out: &mut impl Write, answer: &Answer, one_per_line: bool) -> io::Result<()> {
    let (first, between, end): (&[u8], &[u8], &[u8]) =
        if one_per_line { (b"\n    ", b",\n    ", b"\n}\n") } else { (b"", b", ", b"}\n") };
    out.write_all(b"{")?;
    write_batches(out, answer, |batch| {
        let (mut text, mut before) = (
            Vec::with_capacity(batch.size() * 9 / 8),
            if batch.is_first { first } else { between },
        );
        batch.for_each_cell(|column, cell| {
            match column {
                0 => text.extend_from_slice(std::mem::replace(&mut before, between)),
                _ => text.push(if column == 1 { b'=' } else { b'/' }),
            }
            match cell {
                Cell::Text(key) | Cell::Literal(key) | Cell::Time(key) => {
                    text.extend_from_slice(key)
                }
                Cell::Empty => text.extend_from_slice(b"NA"),
            }
        });
        text
    })?;
    out.write_all(end)
}
