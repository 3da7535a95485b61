//! Holds the windows of all zstd frames that are being unpacked to half of a memory limit.

use std::io;
use std::sync::{Arc, Condvar, Mutex, PoisonError};

use brc_common::Cause;

/// Ordinary frames have windows up to this size. They count among a thread's own buffers, and need no reservation.
const USUAL_BYTES: u64 = 8 << 20;

pub struct Windows {
    room: u64,
    used: Mutex<u64>,
    freed: Condvar,
}

pub struct Reservation(Arc<Windows>, u64);

impl Windows {
    pub fn new(memory_limit: u64) -> Arc<Self> {
        Arc::new(Self { room: memory_limit / 2, used: Mutex::new(0), freed: Condvar::new() })
    }

    /// The memory limit for an xz decoder. It always has room for a usual window and the decoder's own tables.
    pub fn largest(&self) -> u64 {
        self.room.max(2 * USUAL_BYTES)
    }

    /// Reserves memory for a window, and waits if other threads have left too little. `None` for a usual window.
    pub fn reserve(self: &Arc<Self>, bytes: u64) -> io::Result<Option<Reservation>> {
        if bytes <= USUAL_BYTES {
            return Ok(None);
        } else if bytes > self.room {
            return Err(Cause::WindowTooLarge(bytes).into());
        }
        let used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let with_room = self.freed.wait_while(used, |used| *used + bytes > self.room);
        *with_room.unwrap_or_else(PoisonError::into_inner) += bytes;
        Ok(Some(Reservation(self.clone(), bytes)))
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        *self.0.used.lock().unwrap_or_else(PoisonError::into_inner) -= self.1;
        self.0.freed.notify_all();
    }
}
