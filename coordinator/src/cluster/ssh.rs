//! Starts a worker on another host with the user's `ssh`, whose standard input and output then carry the connection.
//!
//! The remote command is only `exec sh`, which means the same in every login shell. All else is in `start.sh`.

use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::process::Command;
use std::sync::LazyLock;
use std::time::Duration;

use brc_common::{Obstacle, Reason, checksum};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::watch;
use tokio::time::timeout;

use super::hosts::Login;
use super::process::{Process, Role};

/// The hidden subcommand that makes either program a worker on its standard input and output.
pub const SSH_WORKER_COMMAND: &str = "ssh-worker";
const SCRIPT: &str = include_str!("start.sh");
const BLOCK_BYTES: usize = 256 << 10;
/// The most bytes kept of one line from the host, and of ssh's standard error.
const TEXT_BYTES: usize = 2 << 10;
/// How long ssh gets to finish its complaint, once the connection has ended.
const LAST_WORDS: Duration = Duration::from_millis(250);

/// What a worker that is installed on a host must say of itself, to be used in place of a copy.
pub fn release() -> String {
    format!("{} {}", env!("CARGO_PKG_VERSION"), brc_proto::PROTOCOL)
}

/// What a worker prints before it serves. `nodes` tells the coordinator how many workers the host should have.
pub fn greeting(token: &str, nodes: usize) -> String {
    format!("\n{token} ready {nodes}\n")
}

#[derive(Clone)]
pub struct SshSettings {
    /// A command of the shell, to which the arguments are added.
    pub command: std::ffi::OsString,
    /// How long a host may be silent before its worker serves.
    pub patience: Duration,
    /// The host has other work, which comes first.
    pub is_guest: bool,
}

/// A worker that is ready to serve.
pub struct Started {
    pub stream: BufReader<UnixStream>,
    pub nodes: usize,
    pub process: Process,
}

fn own_program() -> io::Result<File> {
    // On Linux, that is this very program even after an upgrade has replaced its file.
    File::open("/proc/self/exe").or_else(|_| File::open(std::env::current_exe()?))
}

/// The checksum and the size of this program.
static PROGRAM: LazyLock<io::Result<(u64, u64)>> = LazyLock::new(|| {
    let (mut file, mut block, mut hash, mut size) = (own_program()?, vec![0; BLOCK_BYTES], 0, 0);
    while let length @ 1.. = file.read(&mut block)? {
        (hash, size) = (checksum::extend(hash, &block[..length]), size + length as u64);
    }
    Ok((hash, size))
});

/// As `uname -sm` gives it.
fn own_system() -> String {
    let system = rustix::system::uname();
    format!("{} {}", system.sysname().to_string_lossy(), system.machine().to_string_lossy())
}

impl SshSettings {
    /// Starts the worker for the NUMA node with this index. It ends with the thread that calls this, or before.
    pub async fn start(&self, login: &Login, node: usize) -> Result<Started, Reason> {
        let (process, stream, mut complaints) =
            self.spawn(login).map_err(|error| format!("cannot run ssh: {error}"))?;
        let mut stream = BufReader::new(stream);
        match self.converse(&mut stream, node).await {
            Ok(outcome) => outcome.map(|nodes| Started { stream, nodes, process }),
            Err(error) if error.kind() == io::ErrorKind::TimedOut => {
                Err(Reason::NoAnswerWithin(self.patience))
            }
            Err(_) => {
                _ = timeout(LAST_WORDS, complaints.wait_for(|_| false)).await;
                let said = String::from_utf8_lossy(&complaints.borrow()).into_owned();
                let last = said.lines().map(str::trim).rfind(|line| !line.is_empty());
                Err(last
                    .unwrap_or("the connection ended before a worker had started")
                    .to_owned()
                    .into())
            }
        }
    }

    /// Gives also the end of what ssh has said on its standard error.
    fn spawn(&self, login: &Login) -> io::Result<(Process, UnixStream, watch::Receiver<Vec<u8>>)> {
        let pair = || {
            let (ours, theirs) = std::os::unix::net::UnixStream::pair()?;
            ours.set_nonblocking(true)?;
            io::Result::Ok((UnixStream::from_std(ours)?, OwnedFd::from(theirs)))
        };
        let ((stream, theirs), (mut errors, their_errors)) = (pair()?, pair()?);
        // `exec` replaces the shell, so that a kill reaches ssh itself. `env` allows a leading `NAME=value`.
        let (mut line, mut command) = (std::ffi::OsString::from("exec env "), Command::new("sh"));
        line.extend([&*self.command, r#" "$@""#.as_ref()]);
        command
            .args(["-c".as_ref(), &*line, "ssh".as_ref(), "-T".as_ref()])
            .args(login.user.iter().flat_map(|user| ["-l", user]))
            .args(login.port.iter().flat_map(|port| ["-p".into(), port.to_string()]))
            .args(["--", &login.name, "exec sh"])
            .stdin(theirs.try_clone()?)
            .stdout(theirs)
            .stderr(their_errors);
        brc_source::sys::end_with_this_thread(&mut command);
        let (process, (keep, complaints)) =
            (Process::spawn(&mut command, Role::Ssh)?, watch::channel(Vec::new()));
        tokio::spawn(async move {
            let mut block = vec![0; TEXT_BYTES];
            while let Ok(length @ 1..) = errors.read(&mut block).await {
                keep.send_modify(|said| {
                    said.extend(&block[..length]);
                    said.drain(..said.len().saturating_sub(TEXT_BYTES));
                });
            }
        });
        Ok((process, stream, complaints))
    }

    /// Takes the coordinator's side of `start.sh`. The outer error says that the connection broke.
    async fn converse(
        &self,
        stream: &mut BufReader<UnixStream>,
        node: usize,
    ) -> io::Result<Result<usize, Reason>> {
        let (hash, size) = match &*PROGRAM {
            Ok(program) => *program,
            Err(error) => return Ok(Err(format!("cannot read this program: {error}").into())),
        };
        let (token, ours) =
            (format!("brc{:016x}", RandomState::new().hash_one(node)), own_system());
        let (release, guest) = (release(), if self.is_guest { "--guest" } else { "" });
        let call = format!(
            "start {token} '{release}' '{ours}' {hash:016x} {size} --node {node} {guest}\n"
        );
        timeout(self.patience, stream.write_all([SCRIPT, &call].concat().as_bytes())).await??;
        loop {
            let said = timeout(self.patience, next_word(stream, &token)).await??;
            let obstacle = match said.split_once(' ').unwrap_or((&said, "")) {
                ("ready", nodes) => return nodes.parse().map(Ok).map_err(io::Error::other),
                ("copy", _) => {
                    self.send_program(stream).await?;
                    continue;
                }
                ("other-system", theirs) => Obstacle::OtherSystem { theirs: theirs.into(), ours },
                ("no-cache", folder) => Obstacle::NoCache(folder.into()),
                (_, complaint) => Obstacle::FailsToStart(complaint.into()),
            };
            return Ok(Err(Reason::CannotRunWorker(obstacle)));
        }
    }

    async fn send_program(&self, stream: &mut BufReader<UnixStream>) -> io::Result<()> {
        let (mut file, mut block) = (own_program()?, vec![0; BLOCK_BYTES]);
        while let length @ 1.. = file.read(&mut block)? {
            timeout(self.patience, stream.write_all(&block[..length])).await??;
        }
        Ok(())
    }
}

/// The rest of the next line that starts with the token.
async fn next_word(stream: &mut BufReader<UnixStream>, token: &str) -> io::Result<String> {
    loop {
        let mut line = Vec::new();
        if stream.take(TEXT_BYTES as u64).read_until(b'\n', &mut line).await? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        } else if let Some(rest) = line.strip_prefix(token.as_bytes()) {
            return Ok(String::from_utf8_lossy(rest).trim().into());
        }
    }
}
