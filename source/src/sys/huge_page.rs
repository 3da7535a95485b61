//! Huge pages on demand. Unlike the advice to use them, this needs no system setting.

use std::io;

/// Moves an aligned extent of a mapping onto a huge page.
#[cfg(target_os = "linux")]
pub fn collapse(extent: &[u8]) -> io::Result<()> {
    const MADV_COLLAPSE: libc::c_int = 25;
    // SAFETY: the advice covers memory that is borrowed, and leaves its content as it is.
    let status =
        unsafe { libc::madvise(extent.as_ptr().cast_mut().cast(), extent.len(), MADV_COLLAPSE) };
    if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

#[cfg(not(target_os = "linux"))]
pub fn collapse(_extent: &[u8]) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
