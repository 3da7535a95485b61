//! Formats the rows of a large result on several threads, while the last ones are written.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

const BATCH_ROWS: usize = 1 << 10;
/// Fewer are formatted on the spot, as handing them to other threads would take longer.
const ROWS_TO_SHARE: usize = 1 << 15;

/// Writes what `format` makes of each batch of so many rows, in order.
pub fn write_batches(
    out: &mut impl Write,
    rows: usize,
    format: impl Fn(Range<usize>) -> Vec<u8> + Sync,
) -> io::Result<()> {
    if rows < ROWS_TO_SHARE {
        return out.write_all(&format(0..rows));
    }
    let wave_rows = 32 * rayon::current_num_threads() * BATCH_ROWS;
    let mut write = |texts: &[Vec<u8>]| texts.iter().try_for_each(|text| out.write_all(text));
    let (mut ready, mut next) = (Vec::new(), Vec::new());
    for wave in (0..rows).step_by(wave_rows) {
        let firsts = (wave..rows.min(wave + wave_rows)).into_par_iter().step_by(BATCH_ROWS);
        let texts = firsts.map(|first| format(first..rows.min(first + BATCH_ROWS)));
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| texts.collect_into_vec(&mut next));
            write(&ready)
        })?;
        std::mem::swap(&mut ready, &mut next);
    }
    write(&ready)
}
