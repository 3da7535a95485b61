//! What tests, fuzz targets and benchmarks share: random cases, and one plain reference to hold the kernels to.
//!
//! It panics where the product would report.

mod cases;
mod cells;
#[allow(unsafe_code)]
mod fenced;
mod flags;
mod logs;
mod oracle;
mod scans;
mod sniffer;
mod statements;
mod statistics;
mod workloads;

pub use cases::Case;
pub use cells::{number, time, time_format};
pub use fenced::Fenced;
pub use logs::{Family, fuzz_log};
pub use oracle::Found;
pub use scans::{check_kernels, run_on_a_few_rows, scan};
pub use sniffer::fuzz_sniffer;
pub use workloads::Workload;
