//! What a coordinator asks of a worker.

use std::fmt;
use std::sync::Arc;

use crate::plan::Plan;

/// The settings that all ranges of one run share.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Job {
    /// Names the job in logs.
    pub id: u64,
    /// The seed of the job's hash functions.
    pub seed: u64,
    pub task: Task,
    pub on_error: OnError,
    pub tuning: Tuning,
    /// The input may be appended to while it is read.
    pub allow_growth: bool,
    /// In bytes. A worker's own limit applies too.
    pub memory_limit: Option<u64>,
    /// Each range says what text it has read, for a state that will be saved.
    pub reports_passages: bool,
    /// A record whose quotes are still open at the end of a file is left for a later run.
    pub leaves_open_records: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Task {
    CountLines,
    Aggregate(Arc<Plan>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnError {
    Stop,
    /// Count bad rows and go on. A range describes at least its first `report` bad rows.
    Skip {
        report: u64,
    },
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum KernelKind {
    Scalar,
    Avx2,
    Avx512,
    Neon,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IoMode {
    Mmap,
    Read,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HugePages {
    #[default]
    Auto,
    /// Cached parts of files are moved onto huge pages too.
    Collapse,
    Off,
}

impl fmt::Display for KernelKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Scalar => "scalar",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
            Self::Neon => "neon",
        })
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
    /// What it was told to call its host.
    pub host_name: Option<String>,
    pub pid: u32,
    /// `None` if its CPUs span nodes.
    pub numa_node: Option<u32>,
    pub cpus: Vec<usize>,
    pub threads: usize,
    pub kernel: KernelKind,
    /// Jobs that it is serving.
    pub jobs: usize,
}
