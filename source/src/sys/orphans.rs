//! Keeps a child process from outliving this one.

use std::process::Command;

/// Has the system kill the child when the thread that starts it ends, even if this process is killed.
#[cfg(target_os = "linux")]
pub fn end_with_this_thread(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Signal, set_parent_process_death_signal};
    // SAFETY: between fork and exec, the closure makes one system call, and neither allocates nor locks.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
}

#[cfg(not(target_os = "linux"))]
pub fn end_with_this_thread(_command: &mut Command) {}
