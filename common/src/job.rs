//! What a coordinator asks of a worker.

use std::fmt;

use clap::ValueEnum;

use crate::{Extras, Query};

/// The settings that all ranges of one run share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// Names the job in logs, and seeds its hashes.
    pub id: u64,
    pub task: Task,
    pub tuning: Tuning,
    /// The input may be appended to while it is read.
    pub allow_growth: bool,
    /// For groups, in bytes. A worker's own limit applies too.
    pub memory_limit: Option<u64>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Task {
    CountLines,
    Aggregate(Query),
}

impl Task {
    pub fn extras(&self) -> Extras {
        match self {
            Self::CountLines => Extras::NONE,
            Self::Aggregate(query) => query.extras,
        }
    }
}

/// Choices that change the speed and never the answer. `None` leaves the choice to the worker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tuning {
    pub kernel: Option<KernelKind>,
    pub io: Option<IoMode>,
    pub huge_pages: HugePages,
    /// Use no more than this many of the worker's threads.
    pub threads: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum KernelKind {
    Scalar,
    Avx2,
    Avx512,
    Neon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum IoMode {
    Mmap,
    Read,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum HugePages {
    /// Read pipes, and uncached parts of files, into huge pages
    #[default]
    Auto,
    /// Also move cached parts onto huge pages: slower once, faster after
    Collapse,
    /// Do not ask for huge pages
    Off,
}

impl fmt::Display for KernelKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.to_possible_value().ok_or(fmt::Error)?.get_name())
    }
}

/// What a worker says about itself.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WorkerInfo {
    pub version: String,
    /// Random for each process, so that one worker reached by two addresses is known as one.
    pub instance: u64,
    /// The same for all workers on one running kernel.
    pub host: String,
    pub pid: u32,
    /// `None` if its CPUs span nodes.
    pub numa_node: Option<u32>,
    pub cpus: Vec<usize>,
    pub threads: usize,
    pub kernel: KernelKind,
    /// Jobs that it is serving.
    pub jobs: usize,
}
