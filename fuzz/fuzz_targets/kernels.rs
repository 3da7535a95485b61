//! Every kernel of this CPU finds what the reference reader does, and reads nothing beyond its input.

#![no_main]

use brc_engine::harness::{Case, Fenced, check_kernels};

const MAX_BYTES: usize = 4 << 10;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [dialect, question, window, pieces @ ..] = input else { return };
    // Kernels engage only on long runs of rows, so a piece's first byte says how often the rest comes.
    let mut data = Vec::new();
    for (&times, piece) in pieces.split(|&byte| byte == 0xff).filter_map(<[u8]>::split_first) {
        data.extend(piece.repeat(1 + usize::from(times % 64)));
        data.truncate(MAX_BYTES);
    }
    let step = if *window < 128 { 100 + 31 * usize::from(*window) } else { usize::MAX };
    let case = Case::random(u16::from_le_bytes([*dialect, *question]).into());
    check_kernels(&case, Fenced::new(&data, true).bytes(), step);
});
