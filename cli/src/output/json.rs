//! JSON and JSON Lines. Numbers are written with all their digits, never through a float.

use std::io::{self, Write};

use brc_common::table::Column;
use brc_common::text::is_obeyed;

use super::batches::write_batches;
use super::printer::{Look, Printer};

pub fn write(out: &mut impl Write, printer: &Printer, is_array: bool) -> io::Result<()> {
    let label = |(index, column): (usize, &Column)| {
        let mut label = vec![if index == 0 { b'{' } else { b',' }];
        write_string(&mut label, column.name.as_bytes());
        if printer.is_to_terminal {
            escape_from(0, &mut label);
        }
        label.push(b':');
        label
    };
    let labels: Vec<Vec<u8>> = printer.columns.iter().enumerate().map(label).collect();
    if is_array {
        out.write_all(b"[")?;
    }
    let has_rows = write_batches(out, printer, |batch| {
        let (mut text, mut buffer, mut is_first) = (Vec::new(), Vec::new(), batch.is_first);
        batch.for_each_cell(|column, cell| {
            if is_array && column == 0 {
                text.extend_from_slice(if std::mem::take(&mut is_first) { b"\n" } else { b",\n" });
            }
            text.extend_from_slice(&labels[column]);
            let start = text.len();
            match printer.look(column, cell) {
                Look::Text | Look::Time => {
                    write_string(&mut text, printer.text(column, cell, &mut buffer))
                }
                Look::Literal | Look::List => printer.print(column, cell, &mut text),
                Look::Null => text.extend_from_slice(b"null"),
            }
            if printer.is_to_terminal {
                escape_from(start, &mut text);
            }
            if printer.is_last(column) {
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

/// JSON may hold some characters that a terminal obeys, such as U+009B. Their escapes mean the same to its readers.
fn escape_from(start: usize, json: &mut Vec<u8>) {
    for letter in String::from_utf8_lossy(&json.split_off(start)).chars() {
        // Writing to memory cannot fail.
        _ = match letter {
            // Within a string these are escaped already, so they are white space between the elements of a list.
            '\t' | '\n' | '\r' => write!(json, " "),
            _ if is_obeyed(letter) => write!(json, "\\u{:04x}", u32::from(letter)),
            _ => write!(json, "{letter}"),
        };
    }
}
