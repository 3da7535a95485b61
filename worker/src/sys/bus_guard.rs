//! Survives the SIGBUS that a mapped file raises when it is cut short or cannot be read.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::Once;

thread_local! {
    /// The start and end of the mapping that this thread is reading.
    static GUARDED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static FAULTED: Cell<bool> = const { Cell::new(false) };
}

/// While it lives, a fault by this thread turns the whole mapping into zeros, and is remembered.
///
/// A thread has one at a time.
pub struct BusGuard(PhantomData<*const ()>);

impl BusGuard {
    /// # Safety
    /// `start` must be the page-aligned start of a read-only mapping of `length` bytes that outlives the guard.
    pub unsafe fn new(start: *const u8, length: usize) -> Self {
        static INSTALL: Once = Once::new();
        INSTALL.call_once(|| {
            // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO implies.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = on_bus_error as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO;
                libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
            }
        });
        GUARDED.set((start as usize, start as usize + length));
        FAULTED.set(false);
        Self(PhantomData)
    }

    pub fn has_faulted(&self) -> bool {
        // The handler may have run during any read of the mapping.
        std::sync::atomic::compiler_fence(std::sync::atomic::Ordering::SeqCst);
        FAULTED.get()
    }
}

impl Drop for BusGuard {
    fn drop(&mut self) {
        GUARDED.set((0, 0));
    }
}

extern "C" fn on_bus_error(_signal: c_int, info: *mut libc::siginfo_t, _context: *mut c_void) {
    let (start, end) = GUARDED.get();
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the kernel passes a valid `info`. Only the guarded mapping is replaced, and its owner
    // unmaps the replacement. Both calls are plain system calls, which a handler may make.
    unsafe {
        if (start..end).contains(&((*info).si_addr() as usize))
            && libc::mmap(start as *mut c_void, end - start, libc::PROT_READ, flags, -1, 0)
                != libc::MAP_FAILED
        {
            FAULTED.set(true);
        } else {
            // Not ours: the access runs again, and ends the process as usual.
            libc::signal(libc::SIGBUS, libc::SIG_DFL);
        }
    }
}
