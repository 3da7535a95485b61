//! Envelopes, documents of JSON, LTSV and patterns: the kernels agree with the reference, wherever a window ends.

#![no_main]

use brc_engine::harness::{Family, fuzz_log};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fuzz_log(Family::Envelopes, input);
});
