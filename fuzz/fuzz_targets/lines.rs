//! Lines that follow a template: the kernels agree with the reference.

#![no_main]

use brc_engine::harness::{Family, fuzz_log};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fuzz_log(Family::Lines, input);
    if let Ok(text) = str::from_utf8(input) {
        _ = text.parse::<brc_common::grammar::Template>();
    }
});
