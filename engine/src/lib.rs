//! From bytes to groups. It knows nothing of files or networks.
//!
//! A [`format`](mod@format) fills a batch with cells, `eval` works out the plan's expressions for it, and
//! [`aggregate`]s add them to the groups of a [`state`]. The pair kernel does all that at once for `key;value` rows.
//! [`finish`] turns merged groups into the rows of a result.

pub mod aggregate;
mod batch;
mod eval;
pub mod finish;
pub mod format;
#[cfg(any(test, feature = "harness"))]
pub mod harness;
mod ledger;
mod melt;
#[allow(unsafe_code)]
mod pairs;
mod pipeline;
pub mod rows;
mod scanner;
mod side;
#[allow(unsafe_code)]
mod simd;
mod sink;
pub mod state;
mod table;
mod transform;
pub mod window;

pub use batch::{BadCell, Fault, Flaw, Place, Syntax};
pub use ledger::{Rejected, Stop};
pub use pipeline::Window;
pub use scanner::Scanner;
pub use simd::Kernel;
pub use sink::SinkContents;
