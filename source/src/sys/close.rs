//! Closing a file, and hearing of the error that dropping it would lose.

use std::fs::File;
use std::io;
use std::os::fd::IntoRawFd;

/// NFS and FUSE may report a full disk only now.
pub fn close(file: File) -> io::Result<()> {
    // SAFETY: the descriptor was the file's alone, and nothing uses it again, whatever the call returns.
    match unsafe { libc::close(file.into_raw_fd()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
