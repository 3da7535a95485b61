//! The flags that make every path mean the files of each host.

use std::sync::OnceLock;

use brc_common::Note;
use brc_coordinator::cluster::Fleet;

use super::execution::ExecutionArgs;
use crate::console;
use crate::error::Result;

#[derive(clap::Args)]
#[command(next_help_heading = "Where the work runs")]
pub struct EachHostFlags {
    /// Every path and glob means the files of each host in --workers; put globs in quotes
    #[arg(long, requires = "workers", conflicts_with = "local")]
    pub each_host: bool,
    /// With --each-host: go on without the rows of hosts that are missing, and name those in a warning
    #[arg(long, requires = "each_host")]
    pub allow_missing_hosts: bool,
}

impl EachHostFlags {
    /// Runs a command once the hosts have answered. If one is lost and may be missing, it runs again without that.
    ///
    /// A command that `follows` its input has given answers already, so for it a host may be missing only at the start.
    pub fn around(
        &self,
        execution: &ExecutionArgs,
        follows: bool,
        command: impl Fn() -> Result<()>,
    ) -> Result<()> {
        if !self.each_host {
            return command();
        }
        static FLEET: OnceLock<Fleet> = OnceLock::new();
        let fleet = execution.assemble(&FLEET)?;
        loop {
            if self.allow_missing_hosts {
                console::tell(fleet.leave_out_lost().into_iter().map(Note::HostLeftOut).collect());
            }
            fleet.check()?;
            let ended = command();
            // A lost host explains, and so outranks, whatever else went wrong.
            if ended.is_ok() || fleet.check().is_ok() {
                return ended;
            } else if follows {
                fleet.check()?;
            }
        }
    }
}
