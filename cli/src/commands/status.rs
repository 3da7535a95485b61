//! `brc-coord status`.

use std::io::Write;
use std::path::PathBuf;

use brc_common::Absence;
use brc_coordinator::cluster::{Member, roll_call};
use brc_source::host::topology;

use crate::error::{Error, Result};
use crate::flags::{DialingArgs, read_hosts};
use crate::output::Destination;
use crate::{messages, stats};

#[derive(clap::Args)]
pub struct StatusArgs {
    /// The workers to ask: one `host[:port]` a line
    #[arg(long, env = "BRC_WORKERS", value_name = "FILE")]
    workers: PathBuf,
    #[command(flatten)]
    dialing: DialingArgs,
}

pub fn execute(args: &StatusArgs) -> Result<()> {
    let (hosts, dialer) = (read_hosts(&args.workers)?, args.dialing.dialer()?);
    let answers =
        brc_coordinator::block_on(async { Ok::<_, Error>(roll_call(&hosts, &dialer).await) })?;
    let lines: Vec<_> = answers.iter().map(line).collect();
    let absent = answers.iter().filter_map(|answer| answer.as_ref().err());
    let absent: Vec<_> =
        absent.map(|absent| format!("\n  {}", messages::absence(absent))).collect();
    Destination::open(None)?.finish(|out| out.write_all(stats::align(&lines).as_bytes()))?;
    if absent.is_empty() {
        return Ok(());
    }
    let (count, all, reasons) = (absent.len(), answers.len(), absent.concat());
    Err(Error::Workers(format!("cannot reach {count} of {all} workers{reasons}")))
}

fn line(answer: &Result<Member, Absence>) -> [String; 8] {
    let Member { target, info, .. } = match answer {
        Ok(member) => member,
        Err(absence) => return [&absence.name, "down", "", "", "", "", "", ""].map(String::from),
    };
    [
        target.to_string(),
        "up".into(),
        format!("version {}", info.version.escape_debug()),
        format!("node {}", info.numa_node.map_or("-".into(), |node| node.to_string())),
        format!("cpus {}", topology::format_list(&info.cpus)),
        format!("threads {}", info.threads),
        format!("kernel {}", info.kernel),
        format!("jobs {}", info.jobs),
    ]
}
