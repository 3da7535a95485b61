//! The flags that say where and how a job runs, which several commands share.

use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::Duration;

use brc_common::units::{parse_seconds, parse_size};
use brc_common::{HugePages, IoMode, Job, KernelKind, Task, Tuning, memory};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueEnum, value_parser};

use crate::cluster::{Dialer, Host, LocalWorker, Workers};
use crate::driver::Placement;
use crate::error::{Error, Result};
use crate::{input, scheduler};

#[derive(Args)]
#[command(next_help_heading = "Where the work runs")]
pub struct ExecutionArgs {
    /// Use the running workers in this file: one `host[:port]` a line
    #[arg(long, env = "BRC_WORKERS", value_name = "FILE")]
    pub workers: Option<PathBuf>,
    /// Start N workers on this host [default: one for each NUMA node]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(1..=1024))]
    pub local: Option<u16>,
    /// Threads for each local worker; at most this many of a remote worker's
    #[arg(short = 'j', long, value_name = "N", value_parser = value_parser!(u16).range(1..=4096))]
    pub threads: Option<u16>,
    /// Memory for groups, in each process [default: 60% of the machine's or cgroup's]
    #[arg(long, env = "BRC_MEMORY_LIMIT", value_name = "BYTES", value_parser = parse_size)]
    memory_limit: Option<u64>,
    /// For a live log: read up to the last newline that is there at the start
    #[arg(long)]
    allow_growth: bool,

    /// Fix the size of ranges
    #[arg(long, value_name = "BYTES", value_parser = parse_size, help_heading = "Tuning")]
    range_size: Option<u64>,
    /// The instruction set to scan with
    #[arg(long, default_value = "auto", value_parser = auto_or::<KernelKind>(), help_heading = "Tuning")]
    kernel: Auto<KernelKind>,
    /// Map the file or read it; auto maps what is cached on large or huge pages
    #[arg(long, value_name = "MODE", default_value = "auto", value_parser = auto_or::<IoMode>(), help_heading = "Tuning")]
    io: Auto<IoMode>,
    /// What to do about huge pages
    #[arg(long, value_name = "MODE", default_value = "auto", help_heading = "Tuning")]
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
}

#[derive(Args)]
#[command(next_help_heading = "Connections and faults")]
pub struct DialingArgs {
    /// Use mutual TLS, with the folder that `certs` wrote
    #[arg(long, env = "BRC_TLS_DIR", value_name = "DIR")]
    tls_dir: Option<PathBuf>,
    /// How long a worker may take to answer when dialled
    #[arg(long, env = "BRC_CONNECT_TIMEOUT", value_name = "SECONDS", default_value = "5", value_parser = parse_seconds)]
    connect_timeout: Duration,
    /// How long a worker may take to answer a ping
    #[arg(long, env = "BRC_KEEPALIVE_TIMEOUT", value_name = "SECONDS", default_value = "8", value_parser = parse_seconds)]
    keepalive_timeout: Duration,
}

/// A choice that `auto` leaves to the workers.
#[derive(Clone, Copy)]
struct Auto<T>(Option<T>);

fn auto_or<T: ValueEnum + Send + Sync + 'static>() -> impl TypedValueParser<Value = Auto<T>> {
    let names = T::value_variants().iter().filter_map(T::to_possible_value);
    PossibleValuesParser::new([PossibleValue::new("auto")].into_iter().chain(names))
        .map(|name| Auto(T::from_str(&name, false).ok()))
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
        let workers = match self.hosts_file() {
            Some(hosts) => Workers::Remote(Host::read_file(hosts)?),
            None => Workers::Local(LocalWorker::plan(
                self.local.map(usize::from),
                self.threads.map(usize::from),
            )),
        };
        let Self { range_size, stall_timeout, wait, max_attempts, .. } = *self;
        let settings = scheduler::Settings { range_size, stall_timeout, wait, max_attempts };
        Ok(Placement { workers, dialer: self.dialing.dialer()?, settings })
    }

    pub fn job(&self, id: u64, task: Task) -> Job {
        let threads = self.threads.map(usize::from);
        let tuning =
            Tuning { kernel: self.kernel.0, io: self.io.0, huge_pages: self.huge_pages, threads };
        // Remote workers have limits of their own, which suit their machines.
        let memory_limit =
            if self.hosts_file().is_none() { Some(self.memory_limit()) } else { self.memory_limit };
        Job { id, task, tuning, allow_growth: self.allow_growth, memory_limit }
    }

    pub fn memory_limit(&self) -> u64 {
        self.memory_limit.unwrap_or_else(memory::default_limit)
    }

    pub fn input_options(&self) -> input::Options {
        input::Options {
            allow_growth: self.allow_growth,
            has_local_workers: self.hosts_file().is_none(),
            huge_pages: self.huge_pages,
            encoding: None,
        }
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
        Ok(Dialer {
            tls,
            connect_timeout: self.connect_timeout,
            keepalive_timeout: self.keepalive_timeout,
        })
    }
}
