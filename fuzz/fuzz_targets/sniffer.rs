//! Any head of a file gives a valid way to read it, or an error.

#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| brc_engine::harness::fuzz_sniffer(data));
