//! `brc-coord status`.

use std::collections::HashSet;
use std::io::Write;
use std::path::PathBuf;

use brc_common::{WorkerInfo, topology};

use super::execution::DialingArgs;
use crate::cluster::{Dialer, Host, Target};
use crate::error::{Error, Result};
use crate::output::Destination;
use crate::{driver, stats};

#[derive(clap::Args)]
pub struct StatusArgs {
    /// The workers to ask: one `host[:port]` a line
    #[arg(long, env = "BRC_WORKERS", value_name = "FILE")]
    workers: PathBuf,
    #[command(flatten)]
    dialing: DialingArgs,
}

/// A worker's name, with what it said or why it did not.
type Answer = (String, Result<WorkerInfo, String>);

pub fn execute(args: &StatusArgs) -> Result<()> {
    let (hosts, dialer) = (Host::read_file(&args.workers)?, args.dialing.dialer()?);
    let mut answers: Vec<Answer> = driver::block_on(async {
        let asked = hosts.into_iter().map(|host| ask(dialer.clone(), host));
        Ok(all_at_once(asked).await.concat())
    })?;
    let mut seen = HashSet::new();
    answers.retain(|(name, answer)| {
        seen.insert(answer.as_ref().map(|info| info.instance).map_err(|_| name.clone()))
    });

    let (mut lines, mut absent) = (Vec::new(), Vec::new());
    for (name, answer) in &answers {
        lines.push(line(name, answer.as_ref().ok()));
        absent.extend(answer.as_ref().err().map(|reason| format!("\n  {name}: {reason}")));
    }
    Destination::open(None)?.finish(|out| out.write_all(stats::align(&lines).as_bytes()))?;
    if absent.is_empty() {
        return Ok(());
    }
    let (count, all, reasons) = (absent.len(), answers.len(), absent.concat());
    Err(Error::Workers(format!("cannot reach {count} of {all} workers{reasons}")))
}

async fn ask(dialer: Dialer, host: Host) -> Vec<Answer> {
    let resolve =
        async { host.resolve().await.map_err(|error| format!("cannot resolve it: {error}")) };
    let addresses = match dialer.in_time(resolve).await {
        Ok(addresses) => addresses,
        Err(reason) => return vec![(host.to_string(), Err(reason))],
    };
    let describe = |address| {
        let (dialer, target) = (dialer.clone(), Target::Remote { host: host.clone(), address });
        async move { (target.to_string(), dialer.describe(&target).await) }
    };
    all_at_once(addresses.into_iter().map(describe)).await
}

/// The outputs keep their order.
async fn all_at_once<T: Send + 'static>(
    futures: impl Iterator<Item = impl Future<Output = T> + Send + 'static>,
) -> Vec<T> {
    let numbered = futures.enumerate().map(|(index, future)| async move { (index, future.await) });
    let mut outputs = numbered.collect::<tokio::task::JoinSet<_>>().join_all().await;
    outputs.sort_by_key(|(index, _)| *index);
    outputs.into_iter().map(|(_, output)| output).collect()
}

fn line(name: &str, info: Option<&WorkerInfo>) -> [String; 8] {
    let Some(info) = info else {
        return [name, "down", "", "", "", "", "", ""].map(String::from);
    };
    [
        name.into(),
        "up".into(),
        format!("version {}", info.version.escape_debug()),
        format!("node {}", info.numa_node.map_or("-".into(), |node| node.to_string())),
        format!("cpus {}", topology::format_list(&info.cpus)),
        format!("threads {}", info.threads),
        format!("kernel {}", info.kernel),
        format!("jobs {}", info.jobs),
    ]
}
