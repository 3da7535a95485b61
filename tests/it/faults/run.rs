//! A run that is held in mid-job, so that a fault cannot miss it.
//!
//! The coordinator logs two lines for each range, into a pipe that is read only on demand. So it
//! can get no more than a few hundred ranges ahead of the test.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::time::Duration;

use super::SMALL_RANGES;
use crate::support::{Done, Folder};

/// Only a test that has failed waits this long.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// Killed when dropped.
pub struct Run {
    pub process: Child,
    lines: Receiver<String>,
    /// The lines so far, without those about single ranges.
    said: String,
}

impl Run {
    /// Runs `run ARGS in.txt`.
    pub fn start(folder: &Folder, args: &[&str]) -> Self {
        Self::spawn(&mut folder.coord_command(&[&["run"], args, &["in.txt"]].concat()))
    }

    pub fn spawn(command: &mut Command) -> Self {
        command.envs([
            ("RUST_LOG", "brc_coordinator=debug"),
            ("BRC_WAIT", "100"),
            ("BRC_CONNECT_TIMEOUT", "100"),
        ]);
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (log, (sender, lines)) =
            (BufReader::new(process.stderr.take().unwrap()), sync_channel(0));
        std::thread::spawn(move || {
            log.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        Self { process, lines, said: String::new() }
    }

    /// A run in small ranges on these workers.
    pub fn on(folder: &Folder, addresses: &[&str], args: &[&str]) -> Self {
        Self::start(
            folder,
            &[&["--workers", folder.hosts(addresses)], &SMALL_RANGES[..], args].concat(),
        )
    }

    #[track_caller]
    fn next_line(&mut self) -> Option<String> {
        let line = match self.lines.recv_timeout(PATIENCE) {
            Err(RecvTimeoutError::Timeout) => panic!("the run hangs after:\n{}", self.said),
            line => line.ok()?,
        };
        if !line.contains("DEBUG") {
            self.said += &format!("{line}\n");
        }
        Some(line)
    }

    /// Lets the run go on until a line has all of `needles`.
    #[track_caller]
    pub fn until(&mut self, needles: &[&str]) -> String {
        while let Some(line) = self.next_line() {
            if needles.iter().all(|needle| line.contains(needle)) {
                return line;
            }
        }
        panic!("no line had {needles:?}:\n{}", self.said)
    }

    #[track_caller]
    pub fn until_result_from(&mut self, worker: &str) {
        self.until(&["result received", &format!("worker={worker} ")]);
    }

    /// The result must fit in a pipe.
    #[track_caller]
    pub fn finish(mut self) -> Done {
        while self.next_line().is_some() {}
        let mut stdout = String::new();
        self.process.stdout.take().unwrap().read_to_string(&mut stdout).unwrap();
        Done { code: self.process.wait().unwrap().code(), stdout, stderr: self.said.clone() }
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
