//! logfmt: the kernels agree with the reference.

#![no_main]

use brc_engine::harness::{Family, fuzz_log};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fuzz_log(Family::Logfmt, input);
});
