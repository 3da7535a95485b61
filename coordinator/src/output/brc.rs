//! The challenge's format: `{key=min/mean/max, ...}`.

use std::io::{self, Write};

use brc_common::{Groups, Summary, Tie};

use super::order::{self, Row};

pub fn write(
    out: &mut impl Write,
    groups: &[Groups],
    rows: &[Row],
    places: u32,
    one_per_line: bool,
) -> io::Result<()> {
    let (first, between, end): (&[u8], &[u8], &[u8]) =
        if one_per_line { (b"\n    ", b",\n    ", b"\n}\n") } else { (b"", b", ", b"}\n") };
    out.write_all(b"{")?;
    super::write_batches(out, rows, |index, rows: &[Row]| {
        let mut text = Vec::with_capacity(32 * rows.len());
        for (index, row) in (index..).zip(order::fetched(rows, groups)) {
            text.extend_from_slice(if index == 0 { first } else { between });
            text.extend_from_slice(row.key(groups));
            write_statistics(&row.summaries(groups)[0], places, &mut text);
        }
        text
    })?;
    out.write_all(end)
}

fn write_statistics(summary: &Summary, places: u32, text: &mut Vec<u8>) {
    let (Some(min), Some(sum), Some(max)) = (summary.min(), summary.sum(), summary.max()) else {
        return text.extend_from_slice(b"=NA/NA/NA");
    };
    for (mark, total, count) in [(b'=', min, 1), (b'/', sum, summary.count()), (b'/', max, 1)] {
        text.push(mark);
        total.divide(count.into(), places, Tie::TowardPositive).write_padded(text);
    }
}
