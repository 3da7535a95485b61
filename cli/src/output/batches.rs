//! Formats the rows of a large result on several threads, while the last ones are written.

use std::io::{self, Write};

use brc_common::table::Batch;
use rayon::prelude::*;

use super::printer::Printer;

/// So many batches are merged while as many are formatted, and as many written.
const WAVE: usize = 16;

/// Writes what `format` makes of each batch, in order. Returns whether there were any.
pub fn write_batches(
    out: &mut impl Write,
    printer: &Printer,
    format: impl Fn(&Batch) -> Vec<u8> + Sync,
) -> io::Result<bool> {
    let mut batches = printer.batches()?;
    let mut next_wave = || batches.by_ref().take(WAVE).collect::<io::Result<Vec<_>>>();
    let mut write = |texts: &[Vec<u8>]| texts.iter().try_for_each(|text| out.write_all(text));
    let (mut wave, mut texts) = (next_wave()?, Vec::new());
    let has_rows = !wave.is_empty();
    // Most results have less than a wave, and start no thread.
    while wave.len() == WAVE {
        let (mut next, mut formatted) = (Ok(Vec::new()), Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = next_wave());
            scope.spawn(|_| formatted = wave.par_iter().map(&format).collect());
            write(&texts)
        })?;
        (wave, texts) = (next?, formatted);
    }
    texts.extend(wave.iter().map(format));
    write(&texts).map(|()| has_rows)
}
