//! Workers on this host: this executable again, each on one end of a socket pair.
//!
//! The pair has no name, so nobody else can connect and nothing is left to remove. A worker exits
//! when it closes, so none outlives a coordinator that was killed.

use std::io;
use std::os::fd::{OwnedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use brc_source::host::topology::{self, Cpu};

use super::process::{Process, Role};

/// The hidden subcommand that makes `brc-coord` a worker.
pub const LOCAL_WORKER_COMMAND: &str = "local-worker";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LocalWorker {
    pub index: usize,
    pub cpus: Vec<Cpu>,
    pub threads: usize,
    /// Where the blocks of streams lie.
    pub shared_memory: Option<RawFd>,
    pub temp_dir: Option<PathBuf>,
}

impl LocalWorker {
    /// Shares out the permitted CPUs among `count` workers, or else one for each NUMA node.
    pub fn plan(count: Option<usize>, threads: Option<usize>) -> Vec<Self> {
        let (cpus, quota) = (topology::permitted_cpus(), topology::parallelism());
        let shares: Vec<&[Cpu]> = match count {
            Some(count) => topology::share_out(&cpus, count).collect(),
            None => cpus.chunk_by(|a, b| a.node == b.node).collect(),
        };
        let worker = |(index, share): (usize, &[Cpu])| {
            let within_quota = (share.len() * quota).div_ceil(cpus.len()).min(share.len());
            Self {
                index,
                cpus: share.to_vec(),
                threads: threads.unwrap_or(within_quota),
                shared_memory: None,
                temp_dir: None,
            }
        };
        shares.into_iter().enumerate().map(worker).collect()
    }

    pub(super) fn start(
        &self,
        arguments: &[String],
    ) -> io::Result<(Process, tokio::net::UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        let cpus: Vec<String> = self.cpus.iter().map(|cpu| cpu.id.to_string()).collect();

        // An upgrade may have replaced the program while a followed question goes on.
        let program = Some(std::env::current_exe()?).filter(|program| program.exists());
        let mut command = Command::new(program.unwrap_or("/proc/self/exe".into()));
        command
            .args([
                LOCAL_WORKER_COMMAND,
                "--cpus",
                &cpus.join(","),
                "--threads",
                &self.threads.to_string(),
            ])
            .args(arguments)
            .args(self.shared_memory.map(|descriptor| format!("--shared-memory={descriptor}")))
            .args(
                self.temp_dir.iter().flat_map(|folder| ["--temp-dir".as_ref(), folder.as_os_str()]),
            )
            .stdin(OwnedFd::from(theirs))
            .stdout(Stdio::null())
            // Keeps Ctrl-C from reaching the worker. If it did, the coordinator would see a crash and start another.
            .process_group(0);
        ours.set_nonblocking(true)?;
        Ok((
            Process::spawn(&mut command, Role::LocalWorker)?,
            tokio::net::UnixStream::from_std(ours)?,
        ))
    }
}
