//! The processes of local workers, none of which may outlive the coordinator.

use std::io;
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};

static CHILDREN: Mutex<Vec<Child>> = Mutex::new(Vec::new());

fn children() -> MutexGuard<'static, Vec<Child>> {
    CHILDREN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Ends every local worker and waits for it. None is started for as long as the result is held.
pub fn end_local_workers() -> impl Sized {
    let mut children = children();
    children.iter_mut().for_each(|child| _ = child.kill());
    children.drain(..).for_each(|mut child| _ = child.wait());
    children
}

/// It is killed when this is dropped, and waited for only later, so its teardown overlaps other work.
pub struct Process(u32);

impl Process {
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        let mut children = children();
        children.retain_mut(|child| !matches!(child.try_wait(), Ok(Some(_))));
        let child = command.spawn()?;
        let process = Self(child.id());
        children.push(child);
        Ok(process)
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        children()
            .iter_mut()
            .filter(|child| child.id() == self.0)
            .for_each(|child| _ = child.kill());
    }
}
