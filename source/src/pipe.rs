//! The size of a pipe. The usual 64 KiB makes writer and reader take turns too often.

use std::fs::File;

/// What a pipe of this size holds is still in the second-level cache when it is read.
pub const BYTES_TO_READ: usize = 256 << 10;
/// The most that an ordinary user may ask for by default.
pub const BYTES_TO_WRITE: usize = 1 << 20;

/// Grows a pipe's buffer to `bytes`. Failure is ignored, as it only costs speed.
#[cfg(target_os = "linux")]
pub fn widen(pipe: &File, bytes: usize) {
    if rustix::pipe::fcntl_getpipe_size(pipe).is_ok_and(|size| size < bytes) {
        _ = rustix::pipe::fcntl_setpipe_size(pipe, bytes);
    }
}

#[cfg(not(target_os = "linux"))]
pub fn widen(_pipe: &File, _bytes: usize) {}
