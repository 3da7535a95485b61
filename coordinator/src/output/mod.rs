//! Sorts the groups and writes them.

mod brc;
mod delimited;
mod destination;
mod flags;
mod json;
mod order;
mod report;
mod sorting;
mod table;

use std::io::{self, Write};

use brc_common::Groups;
pub use destination::Destination;
use flags::Format;
pub use flags::OutputFlags;
use order::Row;
use rayon::prelude::*;
pub use report::Report;

use crate::merge::GROUPS_TO_SHARE;

/// Rows are formatted in batches of this many, side by side.
const BATCH_ROWS: usize = 1 << 10;

pub fn write(out: &mut impl Write, report: &Report, groups: &[Groups]) -> io::Result<()> {
    let rows = &sorting::sorted_rows(report, groups);
    let brc_places = report.places.unwrap_or(1);
    match report.format {
        Format::Brc => brc::write(out, groups, rows, brc_places, false),
        Format::BrcLines => brc::write(out, groups, rows, brc_places, true),
        Format::Csv => delimited::write(out, report, groups, rows, b','),
        Format::Tsv => delimited::write(out, report, groups, rows, b'\t'),
        Format::Table => table::write(out, report, groups, rows),
        Format::Json => json::write(out, report, groups, rows, true),
        Format::Jsonl => json::write(out, report, groups, rows, false),
    }
}

/// Writes what `format` makes of each batch of rows, in order. It is also told the batch's first index.
fn write_batches(
    out: &mut impl Write,
    rows: &[Row],
    format: impl Fn(usize, &[Row]) -> Vec<u8> + Sync,
) -> io::Result<()> {
    if rows.len() < GROUPS_TO_SHARE {
        return out.write_all(&format(0, rows));
    }
    let wave_rows = 32 * rayon::current_num_threads() * BATCH_ROWS;
    let mut write = |texts: &[Vec<u8>]| texts.iter().try_for_each(|text| out.write_all(text));
    let (mut ready, mut next) = (Vec::new(), Vec::new());
    for (wave, rows) in rows.chunks(wave_rows).enumerate() {
        let batches = rows.par_chunks(BATCH_ROWS).enumerate();
        let texts =
            batches.map(|(batch, rows)| format(wave * wave_rows + batch * BATCH_ROWS, rows));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| texts.collect_into_vec(&mut next));
            write(&ready)
        })?;
        std::mem::swap(&mut ready, &mut next);
    }
    write(&ready)
}
