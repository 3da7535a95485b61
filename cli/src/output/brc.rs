//! The challenge's format: `{key=min/mean/max, ...}`.

use std::io::{self, Write};

use brc_common::{Tie, Value};
use brc_coordinator::answer::{Cell, Sorted};

use super::batches::write_batches;
use super::report::Report;

pub fn write(
    out: &mut impl Write,
    report: &Report,
    sorted: &Sorted,
    one_per_line: bool,
) -> io::Result<()> {
    let (first, between, end): (&[u8], &[u8], &[u8]) =
        if one_per_line { (b"\n    ", b",\n    ", b"\n}\n") } else { (b"", b", ", b"}\n") };
    let places = report.places.unwrap_or(1);
    out.write_all(b"{")?;
    write_batches(out, sorted.rows(), |rows| {
        let (mut text, mut before) =
            (Vec::with_capacity(32 * rows.len()), if rows.start == 0 { first } else { between });
        sorted.for_each_cell(rows, |column, cell| {
            match column {
                0 => text.extend_from_slice(std::mem::replace(&mut before, between)),
                _ => text.push(if column == 1 { b'=' } else { b'/' }),
            }
            match cell {
                Cell::Text(key) | Cell::Literal(key) | Cell::Time(key) => {
                    text.extend_from_slice(key)
                }
                Cell::Number(Value::Exact(number)) => {
                    number.divide(1, places, Tie::TowardPositive).write_padded(&mut text)
                }
                Cell::Number(Value::Ratio(sum, count)) => {
                    sum.divide(*count, places, Tie::TowardPositive).write_padded(&mut text)
                }
                Cell::Number(_) | Cell::Empty => text.extend_from_slice(b"NA"),
            }
        });
        text
    })?;
    out.write_all(end)
}
