//! The size of a pipe.

use std::fs::File;

/// The most that an ordinary user may ask for by default.
#[cfg(target_os = "linux")]
const WIDE_BYTES: usize = 1 << 20;

/// The usual 64 KiB makes writer and reader take turns. A refusal only costs that speed.
#[cfg(target_os = "linux")]
pub fn widen(pipe: &File) {
    if rustix::pipe::fcntl_getpipe_size(pipe).is_ok_and(|bytes| bytes < WIDE_BYTES) {
        _ = rustix::pipe::fcntl_setpipe_size(pipe, WIDE_BYTES);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn widen(_pipe: &File) {}
