//! Survives the SIGBUS that a mapped file raises when it is cut short or cannot be read.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use std::sync::OnceLock;

thread_local! {
    /// The start and end of the mapping that this thread is reading.
    static GUARDED: Cell<(usize, usize)> = const { Cell::new((0, 0)) };
    static FAULTED: Cell<bool> = const { Cell::new(false) };
}

/// What handled the signal before us. It gets every fault that is not ours.
static PREVIOUS: OnceLock<libc::sigaction> = OnceLock::new();

/// While it lives, a fault by this thread turns the whole mapping into zeros, and is remembered.
///
/// A thread has one at a time.
pub struct BusGuard(PhantomData<*const ()>);

impl BusGuard {
    /// # Safety
    /// `start` must be the page-aligned start of a read-only mapping of `length` bytes that outlives the guard.
    pub unsafe fn new(start: *const u8, length: usize) -> Self {
        PREVIOUS.get_or_init(install);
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

/// Returns the action that it replaced.
fn install() -> libc::sigaction {
    // SAFETY: all zeros is a valid `sigaction`, and the handler has the signature that SA_SIGINFO implies.
    unsafe {
        let [mut ours, mut previous]: [libc::sigaction; 2] = std::mem::zeroed();
        ours.sa_sigaction = on_bus_error as *const () as usize;
        // A handler of stack overflows can only run on the spare stack.
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(libc::SIGBUS, &ours, &mut previous);
        previous
    }
}

extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let (start, end) = GUARDED.get();
    let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_FIXED;
    // SAFETY: the kernel passes a valid `info`. Only the guarded mapping is replaced, and its owner
    // unmaps the replacement. `mmap` is a plain system call, which a handler may make.
    let is_absorbed = unsafe {
        (start..end).contains(&((*info).si_addr() as usize))
            && libc::mmap(start as *mut c_void, end - start, libc::PROT_READ, flags, -1, 0)
                != libc::MAP_FAILED
    };
    if is_absorbed { FAULTED.set(true) } else { pass_on(signal, info, context) }
}

fn pass_on(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    type Detailed = extern "C" fn(c_int, *mut libc::siginfo_t, *mut c_void);
    type Plain = extern "C" fn(c_int);
    let (handler, flags) = PREVIOUS
        .get()
        .map_or((libc::SIG_DFL, 0), |previous| (previous.sa_sigaction, previous.sa_flags));
    // SAFETY: the handler was installed for this signal, and its flags say which signature it has.
    // A handler may call `signal` and `raise`.
    unsafe {
        match handler {
            libc::SIG_DFL | libc::SIG_IGN => {
                libc::signal(signal, libc::SIG_DFL);
                libc::raise(signal);
            }
            _ if flags & libc::SA_SIGINFO != 0 => {
                std::mem::transmute::<usize, Detailed>(handler)(signal, info, context)
            }
            _ => std::mem::transmute::<usize, Plain>(handler)(signal),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::process::ExitStatusExt;
    use std::process::Command;

    use super::*;

    const EARLIER: &str = "BRC_TEST_EARLIER_HANDLER";
    const HANDLED: i32 = 42;

    extern "C" fn earlier_handler(_signal: c_int) {
        // SAFETY: a handler may end the process.
        unsafe { libc::_exit(HANDLED) }
    }

    /// Reads past the end of a file, in a mapping that is not the guarded one.
    fn fault_elsewhere(earlier: libc::sighandler_t) {
        let file = tempfile::tempfile().unwrap();
        // SAFETY: the fault is the purpose, and this process exists only to have it.
        unsafe {
            libc::signal(libc::SIGBUS, earlier);
            let map = || memmap2::MmapOptions::new().len(4096).map(&file).unwrap();
            let (guarded, foreign) = (map(), map());
            let _guard = BusGuard::new(guarded.as_ptr(), guarded.len());
            std::ptr::read_volatile(foreign.as_ptr());
        }
    }

    #[test]
    fn a_foreign_fault_goes_to_the_handler_that_was_there_before() {
        match std::env::var(EARLIER).as_deref() {
            Ok("own") => return fault_elsewhere(earlier_handler as *const () as usize),
            Ok(_) => return fault_elsewhere(libc::SIG_DFL),
            Err(_) => {}
        }
        let run = |earlier| {
            let mut child = Command::new(std::env::current_exe().unwrap());
            child.arg("a_foreign_fault").env(EARLIER, earlier).output().unwrap().status
        };
        assert_eq!(run("own").code(), Some(HANDLED));
        assert_eq!(run("default").signal(), Some(libc::SIGBUS));
    }
}
