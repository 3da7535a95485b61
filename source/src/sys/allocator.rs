//! How the allocator behaves when memory is short.

use std::alloc::{GlobalAlloc, Layout};

use crate::host::topology::parallelism;

/// The same exit code as for any other exceeded limit.
pub const OUT_OF_MEMORY_CODE: i32 = 1;

/// The Rust bindings have no name for this option. Its number is stable across mimalloc releases.
const PURGE_DELAY_MILLISECONDS: libmimalloc_sys::mi_option_t = 15;

/// Trades a little speed for less memory if `limit` is tight. Call it before other threads start to work.
pub fn fit_allocator_to(limit: u64) {
    if limit / (parallelism() as u64) < 512 << 20 {
        return_freed_memory_soon();
    }
    // Huge pages cost each thread some 20 MiB. Processes that this one starts go without them too.
    if limit < 256 << 20 {
        #[cfg(target_os = "linux")]
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}

/// By default mimalloc keeps freed memory for a second, in which a thread can free hundreds of megabytes.
fn return_freed_memory_soon() {
    // SAFETY: it makes two plain stores. Commands call it as they start, when the only other thread waits for signals.
    unsafe { libmimalloc_sys::mi_option_set(PURGE_DELAY_MILLISECONDS, 10) }
}

/// Ends the process with a message, in place of an abort, when the system has no more memory for it.
pub struct ExitWhenFull<A>(pub A);

#[inline(always)]
fn or_exit(memory: *mut u8) -> *mut u8 {
    if memory.is_null() { exit() } else { memory }
}

#[cold]
fn exit() -> ! {
    let message = b"error: out of memory; raise this process's limits (ulimit -v), or lower --memory-limit or --threads\n";
    // SAFETY: the message is valid for its length, and neither call allocates or unwinds.
    unsafe {
        libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
        libc::_exit(OUT_OF_MEMORY_CODE)
    }
}

// SAFETY: each call goes to an allocator with the same contract, and its result is passed on unless it is null.
unsafe impl<A: GlobalAlloc> GlobalAlloc for ExitWhenFull<A> {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        or_exit(unsafe { self.0.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        or_exit(unsafe { self.0.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the contract.
        or_exit(unsafe { self.0.realloc(memory, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract.
        unsafe { self.0.dealloc(memory, layout) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_option_that_is_changed_is_the_delay_of_a_second() {
        // SAFETY: no other test touches the options.
        let delay = || unsafe { libmimalloc_sys::mi_option_get(PURGE_DELAY_MILLISECONDS) };
        assert_eq!(delay(), 1000);
        return_freed_memory_soon();
        assert_eq!(delay(), 10);
    }
}
