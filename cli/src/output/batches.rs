//! Rounds and formats the rows of a large result on several threads, while the last ones are written.

use std::io::{self, Write};

use brc_common::table::Batch;
use rayon::prelude::*;

use super::printer::Printer;

/// The size of one wave of rows. While one is merged, the one before is formatted, and a third is written.
const WAVE_BYTES: usize = 2 << 20;

/// Writes what `format` makes of each batch, in order. Returns whether there were any.
pub fn write_batches(
    out: &mut impl Write,
    printer: &Printer,
    format: impl Fn(&Batch) -> Vec<u8> + Sync,
) -> io::Result<bool> {
    map_batches(printer, format, |text| out.write_all(&text))
}

/// Reads the whole table, and hands what `map` makes of each batch to `take`, in order. Returns whether there were any.
pub fn map_batches<T: Send>(
    printer: &Printer,
    map: impl Fn(&Batch) -> T + Sync,
    mut take: impl FnMut(T) -> io::Result<()>,
) -> io::Result<bool> {
    let mut batches = printer.batches()?;
    let mut next_wave = || {
        let (mut wave, mut bytes) = (Vec::<Batch>::new(), 0);
        while bytes < WAVE_BYTES
            && let Some(batch) = batches.next().transpose()?
        {
            bytes += batch.size();
            wave.push(batch);
        }
        io::Result::Ok(wave)
    };
    let (mut wave, mut ready) = (next_wave()?, Vec::new());
    let has_rows = !wave.is_empty();
    while wave.iter().map(Batch::size).sum::<usize>() >= WAVE_BYTES {
        let (mut next, mut mapped) = (Ok(Vec::new()), Vec::new());
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| next = next_wave());
            scope.spawn(|_| mapped = wave.par_iter().map(&map).collect());
            ready.drain(..).try_for_each(&mut take)
        })?;
        (wave, ready) = (next?, mapped);
    }
    // Most results are one batch, and start no thread.
    match &wave[..] {
        [] | [_] => ready.extend(wave.iter().map(map)),
        _ => ready.par_extend(wave.par_iter().map(&map)),
    }
    ready.into_iter().try_for_each(take).map(|()| has_rows)
}
