//! The flags that say where and how a job runs, which several commands share.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use brc_common::text::excerpt;
use brc_common::{HugePages, IoMode, KernelKind, Tuning};
use brc_coordinator::cluster::{Dialer, Fleet, Host, LocalWorker, SshSettings, Workers};
use brc_coordinator::{Options, Placement, Run, Saving, Settings};
use brc_source::host::memory;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, value_parser};

use super::temp_dir::TempDir;
use crate::console::{self, ConsoleObserver};
use crate::error::{Error, Result};
use crate::logging::LogFormat;
use crate::messages::Shown;
use crate::units::{parse_seconds, parse_size};

#[derive(Args)]
#[command(next_help_heading = "Where the work runs")]
pub struct ExecutionArgs {
    /// Use the workers in this file: a running one at each `host[:port]`, and new ones at each `ssh://[user@]host[:port]`
    #[arg(long, env = "BRC_WORKERS", value_name = "FILE")]
    pub workers: Option<PathBuf>,
    /// Start N workers on this host [default: one for each NUMA node]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub local: Option<u16>,
    /// Threads for each local worker; at most this many of a remote worker's
    #[arg(short = 'j', long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Memory for each process; what does not fit is spilled [default: 60% of the machine's or cgroup's]
    #[arg(long, env = "BRC_MEMORY_LIMIT", value_name = "BYTES", value_parser = parse_size)]
    memory_limit: Option<u64>,
    #[command(flatten)]
    temp_dir: TempDir,
    /// For a live log: read up to the last newline that is there at the start
    #[arg(long)]
    allow_growth: bool,

    /// Fix the size of ranges
    #[arg(long, value_name = "BYTES", value_parser = parse_size, help_heading = "Tuning")]
    range_size: Option<u64>,
    /// The instruction set to scan with
    #[arg(long, default_value = "auto", value_parser = one_of(&KERNELS), help_heading = "Tuning")]
    kernel: Auto<KernelKind>,
    /// Map the file or read it; auto maps what is cached on large or huge pages
    #[arg(long, value_name = "MODE", default_value = "auto", value_parser = one_of(&IO_MODES), help_heading = "Tuning")]
    io: Auto<IoMode>,
    /// What to do about huge pages
    #[arg(long, value_name = "MODE", default_value = "auto", value_parser = one_of(&HUGE_PAGES), help_heading = "Tuning")]
    huge_pages: HugePages,

    #[command(flatten)]
    pub dialing: DialingArgs,
    /// How long to go on with no worker reachable
    #[arg(long, env = "BRC_WAIT", value_name = "SECONDS", default_value = "10", value_parser = parse_seconds)]
    wait: Duration,
    /// Take its ranges from a worker that shows no progress for this long
    #[arg(long, env = "BRC_STALL_TIMEOUT", value_name = "SECONDS", default_value = "30", value_parser = parse_seconds)]
    stall_timeout: Duration,
    /// Give up when this many workers were lost with one range
    #[arg(long, env = "BRC_MAX_ATTEMPTS", value_name = "N", default_value = "5", value_parser = value_parser!(u32).range(1..))]
    max_attempts: u32,
    /// With `--each-host`, once the hosts have been dialled.
    #[arg(skip)]
    fleet: OnceLock<&'static Fleet>,
}

#[derive(Args)]
#[command(next_help_heading = "Connections and faults")]
pub struct DialingArgs {
    /// Use mutual TLS, with the folder that `certs` wrote
    #[arg(long, env = "BRC_TLS_DIR", value_name = "DIR")]
    tls_dir: Option<PathBuf>,
    /// How long a worker may take to answer when dialled [default: 5; over ssh, 30]
    #[arg(long, env = "BRC_CONNECT_TIMEOUT", value_name = "SECONDS", value_parser = parse_seconds)]
    connect_timeout: Option<Duration>,
    /// How long a worker may take to answer a ping
    #[arg(long, env = "BRC_KEEPALIVE_TIMEOUT", value_name = "SECONDS", default_value = "8", value_parser = parse_seconds)]
    keepalive_timeout: Duration,
}

/// A choice that `auto` leaves to the workers.
#[derive(Clone, Copy)]
struct Auto<T>(Option<T>);

/// Each with its name and its help.
type Choices<T> = [(&'static str, Option<&'static str>, T)];

const KERNELS: [(&str, Option<&str>, Auto<KernelKind>); 5] = [
    ("auto", None, Auto(None)),
    ("scalar", None, Auto(Some(KernelKind::Scalar))),
    ("avx2", None, Auto(Some(KernelKind::Avx2))),
    ("avx512", None, Auto(Some(KernelKind::Avx512))),
    ("neon", None, Auto(Some(KernelKind::Neon))),
];
const IO_MODES: [(&str, Option<&str>, Auto<IoMode>); 3] = [
    ("auto", None, Auto(None)),
    ("mmap", None, Auto(Some(IoMode::Mmap))),
    ("read", None, Auto(Some(IoMode::Read))),
];
const HUGE_PAGES: [(&str, Option<&str>, HugePages); 3] = [
    ("auto", Some("Read pipes, and uncached parts of files, into huge pages"), HugePages::Auto),
    (
        "collapse",
        Some("Also move cached parts onto huge pages: slower once, faster after"),
        HugePages::Collapse,
    ),
    ("off", Some("Do not ask for huge pages"), HugePages::Off),
];

fn one_of<T: Copy + Send + Sync>(choices: &'static Choices<T>) -> impl TypedValueParser<Value = T> {
    let names = choices.iter().map(|&(name, help, _)| {
        help.into_iter().fold(PossibleValue::new(name), PossibleValue::help)
    });
    PossibleValuesParser::new(names)
        .map(|name| choices.iter().find(|choice| choice.0 == name).unwrap_or(&choices[0]).2)
}

pub fn read_hosts(path: &Path) -> Result<Vec<Host>> {
    let text = std::fs::read(path).map_err(|error| {
        let cure = "--workers takes a file with a host[:port] on each line, and --local a number";
        Error::io(path, format!("{error}; {cure}"))
    })?;
    let problem = match Host::parse_all(&String::from_utf8_lossy(&text)) {
        Ok(hosts) if !hosts.is_empty() => return Ok(hosts),
        Ok(_) => "1: no workers; list one host[:port] on each line".into(),
        Err((number, line)) => format!(
            "{number}: {}: expected host[:port] or ssh://[user@]host[:port], with an IPv6 address in brackets",
            excerpt(line.as_bytes())
        ),
    };
    Err(Error::Usage(format!("{}:{problem}", path.shown())))
}

pub fn new_job_id() -> u64 {
    RandomState::new().hash_one(std::process::id())
}

impl ExecutionArgs {
    pub fn placement(&self) -> Result<Placement> {
        let is_inherited =
            |hosts: &PathBuf| std::env::var_os("BRC_WORKERS").is_some_and(|named| named == *hosts);
        if self.local.is_some() && !self.workers.as_ref().is_none_or(is_inherited) {
            return Err(Error::Usage("give --workers or --local, not both".into()));
        }
        let workers = match (self.fleet.get(), self.hosts_file()) {
            (Some(fleet), _) => Workers::EachHost(fleet),
            (None, Some(hosts)) => Workers::Remote(read_hosts(hosts)?),
            (None, None) => Workers::Local(LocalWorker::plan(
                self.local.map(usize::from),
                self.threads.map(usize::from),
            )),
        };
        brc_source::sys::fit_allocator_to(self.own_memory_limit());
        let Self { range_size, stall_timeout, wait, max_attempts, .. } = *self;
        let settings = Settings { range_size, stall_timeout, wait, max_attempts };
        Ok(Placement {
            workers,
            dialer: self
                .fleet
                .get()
                .map_or_else(|| self.dialing.dialer(), |fleet| Ok(fleet.dialer.clone()))?,
            settings,
            temp_dir: self.temp_dir.folder(),
        })
    }

    /// Dials every host, keeps them in `place`, and has all later runs read their files.
    pub(super) fn assemble(&self, place: &'static OnceLock<Fleet>) -> Result<&'static Fleet> {
        let hosts = self.hosts_file().map(read_hosts).transpose()?.unwrap_or_default();
        let mut dialer = self.dialing.dialer()?;
        dialer.ssh.is_guest = true;
        Ok(self.fleet.get_or_init(|| {
            place.get_or_init(|| Fleet::assemble(&hosts, dialer, self.wait, self.stall_timeout))
        }))
    }

    pub fn run<'a>(&self, id: u64, placement: &'a Placement) -> Run<'a> {
        let threads = self.threads.map(usize::from);
        let tuning =
            Tuning { kernel: self.kernel.0, io: self.io.0, huge_pages: self.huge_pages, threads };
        Run {
            id,
            seed: id,
            placement,
            tuning,
            memory_limit: self.memory_limit,
            observer: &ConsoleObserver,
        }
    }

    pub fn input_options(&self, saving: Saving) -> Options {
        Options {
            saving,
            fleet: self.fleet.get().copied(),
            followed: None,
            allow_growth: self.allow_growth,
            has_local_workers: self.hosts_file().is_none(),
            huge_pages: self.huge_pages,
            memory_limit: self.own_memory_limit(),
        }
    }

    pub fn own_memory_limit(&self) -> u64 {
        self.memory_limit.unwrap_or_else(memory::default_limit)
    }

    /// `--local` wins over a hosts file, which may have come from the environment.
    fn hosts_file(&self) -> Option<&Path> {
        self.workers.as_deref().filter(|_| self.local.is_none())
    }
}

impl DialingArgs {
    pub fn dialer(&self) -> Result<Dialer> {
        let tls = self.tls_dir.as_deref().map(brc_proto::tls::coordinator_config).transpose();
        let tls = tls.map_err(|error| Error::Usage(error.to_string()))?;
        let log_format = if console::log_format() == LogFormat::Json { "json" } else { "text" };
        Ok(Dialer {
            tls,
            local_arguments: vec![format!("--log-format={log_format}")],
            connect_timeout: self.connect_timeout.unwrap_or(Duration::from_secs(5)),
            ssh: SshSettings {
                command: std::env::var_os("BRC_SSH")
                    .filter(|own| !own.is_empty())
                    .unwrap_or("ssh".into()),
                // A login may pass through other hosts, or wait for its user to touch a key.
                patience: self.connect_timeout.unwrap_or(Duration::from_secs(30)),
                is_guest: false,
            },
            keepalive_timeout: self.keepalive_timeout,
        })
    }
}
