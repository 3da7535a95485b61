//! Live logs, whose last line may be unfinished.

use std::io;

use crate::decode::{self, Decoding};
use encoding_rs::{UTF_16BE, UTF_16LE};

/// Even, so that no unit of UTF-16 is split.
const STEP_BYTES: u64 = 64 << 10;

/// Where the last whole line ends. An archive is read to its end, where a member must end.
///
/// `read(offset, length)` returns that many of the `size` stored bytes.
pub fn settled_size(
    size: u64,
    decoding: Decoding,
    read: impl Fn(u64, usize) -> io::Result<Vec<u8>>,
) -> io::Result<u64> {
    let magic = read(0, size.min(decode::MAGIC_BYTES) as usize)?;
    if decode::is_archive(&magic) {
        return Ok(size);
    }
    for line_end in *b"\n\r" {
        let unit = match decoding.encoding_of(&magic) {
            Some(encoding) if encoding == UTF_16LE => &[line_end, 0][..],
            Some(encoding) if encoding == UTF_16BE => &[0, line_end],
            _ => &[line_end],
        };
        for start in (0..size.div_ceil(STEP_BYTES)).rev().map(|step| step * STEP_BYTES) {
            let bytes = read(start, STEP_BYTES.min(size - start) as usize)?;
            if let Some(index) = bytes.chunks_exact(unit.len()).rposition(|other| other == unit) {
                return Ok(start + ((index + 1) * unit.len()) as u64);
            }
        }
    }
    Ok(0)
}
