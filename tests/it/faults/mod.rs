//! Whatever breaks, a run gives the exact answer or a clear failure.

mod ending;
mod input;
mod messages;
pub mod relay;
pub mod run;
mod sharing;
#[cfg(target_os = "linux")]
mod spilling;
mod workers;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Folder, readings};

/// Cuts the input of [`folder_with_input`] into about a thousand ranges.
const SMALL_RANGES: [&str; 2] = ["--range-size", "512"];

/// A folder that holds `in.txt`, and the answer.
pub fn folder_with_input() -> (Folder, String) {
    let (folder, (content, want)) = (Folder::new(), readings(30_000, 13));
    folder.write("in.txt", content);
    (folder, want)
}

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid as i32).unwrap(), signal).unwrap();
}
