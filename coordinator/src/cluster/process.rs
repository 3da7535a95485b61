//! The processes of local workers and of ssh, none of which may outlive the coordinator.

use std::io;
use std::process::{Child, Command};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use brc_source::sys::OUT_OF_MEMORY_CODE;

static RAN_OUT_OF_MEMORY: AtomicBool = AtomicBool::new(false);
static CHILDREN: Mutex<Vec<(Child, Role)>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    LocalWorker,
    /// Its exit code is that of whatever ran on the host, so it says nothing about memory.
    Ssh,
}

fn children() -> MutexGuard<'static, Vec<(Child, Role)>> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every local worker and waits for it. None is started for as long as the result is held.
pub fn end_local_workers() -> impl Sized {
    let mut children = children();
    children.iter_mut().for_each(|(child, _)| _ = child.kill());
    children.drain(..).for_each(|(mut child, _)| _ = child.wait());
    children
}

/// Whether some local worker has exited because it ran out of memory.
pub fn ran_out_of_memory() -> bool {
    reap(&mut children());
    RAN_OUT_OF_MEMORY.load(Relaxed)
}

fn reap(children: &mut Vec<(Child, Role)>) {
    children.retain_mut(|(child, role)| {
        let Ok(Some(status)) = child.try_wait() else { return true };
        if *role == Role::LocalWorker && status.code() == Some(OUT_OF_MEMORY_CODE) {
            RAN_OUT_OF_MEMORY.store(true, Relaxed);
        }
        false
    });
}

/// A child process. Dropping this kills it but does not wait, so that its teardown overlaps other work.
pub struct Process(u32);

impl Process {
    pub fn spawn(command: &mut Command, role: Role) -> io::Result<Self> {
        let mut children = children();
        reap(&mut children);
        let child = command.spawn()?;
        let process = Self(child.id());
        children.push((child, role));
        Ok(process)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        children()
            .iter_mut()
            .filter(|(child, _)| child.id() == self.0)
            .for_each(|(child, _)| _ = child.kill());
    }
}
