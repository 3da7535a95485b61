//! JSON and JSON Lines. Numbers are written with all their digits, never through a float.

use std::io::{self, Write};

use brc_coordinator::answer::{Answer, Cell};

use super::batches::write_batches;
use super::report::Report;

pub fn write(
    out: &mut impl Write,
    report: &Report,
    answer: &Answer,
    is_array: bool,
) -> io::Result<()> {
    let label = |(column, name): (usize, Cell)| {
        let mut label = vec![if column == 0 { b'{' } else { b',' }];
        write_string(&mut label, name.text());
        label.push(b':');
        label
    };
    let labels: Vec<Vec<u8>> = report.header_cells().map(label).collect();
    if is_array {
        out.write_all(b"[")?;
    }
    let has_rows = write_batches(out, answer, |batch| {
        let (mut text, mut is_first) = (Vec::new(), batch.is_first);
        batch.for_each_cell(|column, cell| {
            if is_array && column == 0 {
                text.extend_from_slice(if std::mem::take(&mut is_first) { b"\n" } else { b",\n" });
            }
            text.extend_from_slice(&labels[column]);
            match cell {
                Cell::Text(cell) | Cell::Time(cell) => write_string(&mut text, cell),
                Cell::Literal(cell) => text.extend_from_slice(cell),
                Cell::Empty => text.extend_from_slice(b"null"),
            }
            if report.is_last(column) {
                text.extend_from_slice(if is_array { b"}" } else { b"}\n" });
            }
        });
        text
    })?;
    if is_array {
        out.write_all(if has_rows { b"\n]\n" } else { b"]\n" })?;
    }
    Ok(())
}

fn write_string(text: &mut Vec<u8>, cell: &[u8]) {
    // Writing a string to memory cannot fail.
    _ = serde_json::to_writer(text, &String::from_utf8_lossy(cell));
}
