//! Sorts the groups and writes them.

mod brc;
mod destination;
mod order;

use std::io::{self, Write};

use brc_common::Groups;
pub use destination::Destination;
use order::Row;
use rayon::prelude::*;

/// Rows are formatted in batches of this many, side by side.
const BATCH_ROWS: usize = 1 << 13;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// {key=min/mean/max, ...}
    Brc,
    /// The same, with one key on each line
    BrcLines,
}

pub fn write(out: &mut impl Write, format: Format, groups: &[Groups]) -> io::Result<()> {
    brc::write(out, groups, format == Format::BrcLines)
}

/// Writes what `format` makes of each batch of rows, in order. It is also told the batch's first index.
fn write_batches(
    out: &mut impl Write,
    rows: &[Row],
    format: impl Fn(usize, &[Row]) -> Vec<u8> + Sync,
) -> io::Result<()> {
    if rows.len() <= 2 * BATCH_ROWS {
        return out.write_all(&format(0, rows));
    }
    let wave_rows = 8 * rayon::current_num_threads() * BATCH_ROWS;
    for (wave, rows) in rows.chunks(wave_rows).enumerate() {
        let batches = rows.par_chunks(BATCH_ROWS).enumerate();
        let texts: Vec<Vec<u8>> = batches
            .map(|(batch, rows)| format(wave * wave_rows + batch * BATCH_ROWS, rows))
            .collect();
        texts.iter().try_for_each(|text| out.write_all(text))?;
    }
    Ok(())
}
