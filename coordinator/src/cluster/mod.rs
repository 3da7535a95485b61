//! The workers: where they are, and how to reach one.

mod dialer;
mod fleet;
mod hosts;
mod link;
mod local;
mod pool;
mod process;
mod result;
mod roll_call;
mod ssh;
mod target;

pub use dialer::{Connection, Dialer, explain};
pub use fleet::{Fleet, Site};
pub use hosts::{Host, Listener, is_name};
pub(crate) use link::{Link, LinkEvent, Session};
pub use local::{LOCAL_WORKER_COMMAND, LocalWorker};
pub use process::end_local_workers;
pub(crate) use process::ran_out_of_memory;
pub(crate) use result::{Described, RangeResult, Rows};
pub use roll_call::{Member, roll_call};
pub use ssh::{SSH_WORKER_COMMAND, SshSettings, greeting, release};
pub use target::Target;

/// Where a job's workers come from.
#[derive(Clone)]
pub enum Workers {
    /// Processes to start on this host.
    Local(Vec<LocalWorker>),
    /// Names to resolve, again and again. Any of their workers can read any part of the input.
    Remote(Vec<Host>),
    /// `--each-host`: each host's files can be read only by that host's workers.
    EachHost(&'static Fleet),
}
