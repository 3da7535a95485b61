//! Which workers, with how many threads each, are measured.

use std::time::{Duration, Instant};
use std::{fmt, iter};

use brc_common::text::plural;
use brc_coordinator::Placement;
use brc_coordinator::cluster::{Host, Listener, LocalWorker, Member, Target, Workers, roll_call};
use brc_source::host::topology;

use crate::error::{Error, Result};
use crate::flags::ExecutionArgs;
use crate::{console, messages};

/// Up to here every number of threads or workers is tried; beyond it they double.
const DENSE_STEPS: usize = 4;
const SURVEY_PAUSE: Duration = Duration::from_millis(200);

/// Some workers, with the same number of threads each.
pub struct Shape {
    pub targets: Vec<Target>,
    pub threads: usize,
    pub placement: Placement,
}

pub fn describe(workers: usize, threads: usize) -> String {
    format!("{} × {}", plural(workers as u64, "worker"), plural(threads as u64, "thread"))
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&describe(self.targets.len(), self.threads))
    }
}

/// The smallest shape comes first, and the largest last.
pub fn shapes(execution: &ExecutionArgs, placement: &Placement) -> Result<Vec<Shape>> {
    let threads = execution.threads.map(usize::from);
    match &placement.workers {
        Workers::Local(_) => Ok(local(execution.local.map(usize::from), threads, placement)),
        Workers::EachHost(_) => unreachable!("`scale` has no such flag"),
        Workers::Remote(hosts) => {
            let fleet = brc_coordinator::block_on(survey(hosts, placement))?;
            Ok(remote(&fleet, threads.unwrap_or(usize::MAX), placement))
        }
    }
}

/// The counts to try from 1 to `most`. For 20, they are 1, 2, 3, 4, 8, 16 and 20.
fn ladder(most: usize) -> Vec<usize> {
    let next = |&count: &usize| Some(if count < DENSE_STEPS { count + 1 } else { count * 2 });
    iter::successors(Some(1), next).take_while(|&count| count < most).chain([most]).collect()
}

/// The thread counts to try: the whole ladder for the first set of workers, and only 1 and `most` for later sets.
fn thread_counts(is_first: bool, most: usize) -> Vec<usize> {
    let mut counts = ladder(most);
    counts.retain(|&count| is_first || count == 1 || count == most);
    counts
}

fn local(workers: Option<usize>, threads: Option<usize>, placement: &Placement) -> Vec<Shape> {
    let (nodes, most) =
        (LocalWorker::plan(None, None), workers.unwrap_or_else(topology::parallelism));
    let mut counts = ladder(most);
    // Also measure one worker for each NUMA node, which is the default of `run`.
    counts.push(nodes.len().min(most));
    counts.sort();
    counts.dedup();

    let mut shapes = Vec::new();
    for count in counts {
        // Whole nodes come into use one by one, and are then split.
        let team =
            nodes.get(..count).map_or_else(|| LocalWorker::plan(Some(count), None), <[_]>::to_vec);
        let share = team.iter().map(|worker| worker.threads).min().unwrap_or(1);
        let most_threads = match threads {
            Some(asked) if count == 1 || workers.is_some() => asked,
            _ => share.min(threads.unwrap_or(share)),
        };
        for threads in thread_counts(count == 1, most_threads) {
            let team: Vec<_> =
                team.iter().map(|worker| LocalWorker { threads, ..worker.clone() }).collect();
            let targets = team.iter().cloned().map(Target::Local).collect();
            let placement = Placement { workers: Workers::Local(team), ..placement.clone() };
            shapes.push(Shape { targets, threads, placement });
        }
    }
    shapes
}

fn remote(fleet: &[Member], most_threads: usize, placement: &Placement) -> Vec<Shape> {
    // A certificate holds the name, so with TLS the workers behind one name cannot be told apart.
    let keeps_names = placement.dialer.tls.is_some();
    let units: Vec<_> = fleet
        .chunk_by(|a, b| (keeps_names || matches!(a.host, Host::Ssh(_))) && a.host == b.host)
        .collect();
    let host = |member: &Member| match member.target.address() {
        Some(address) if !keeps_names => {
            Host::Listening(Listener { name: address.ip().to_string(), port: address.port() })
        }
        _ => member.host.clone(),
    };

    let mut shapes = Vec::new();
    for count in ladder(units.len()) {
        let team = || units[..count].iter().copied().flatten();
        let workers = Workers::Remote(units[..count].iter().map(|unit| host(&unit[0])).collect());
        let most_threads = team().map(|member| member.info.threads).fold(most_threads, usize::min);
        shapes.extend(thread_counts(count == 1, most_threads).into_iter().map(|threads| Shape {
            targets: team().map(|member| member.target.clone()).collect(),
            threads,
            placement: Placement { workers: workers.clone(), ..placement.clone() },
        }));
    }
    shapes
}

/// The workers that answer, each once, in the order of the hosts file. It waits for the first.
async fn survey(hosts: &[Host], placement: &Placement) -> Result<Vec<Member>> {
    let (started, wait) = (Instant::now(), placement.settings.wait);
    loop {
        let (mut fleet, mut absent) = (Vec::new(), Vec::new());
        for answer in roll_call(hosts, &placement.dialer).await {
            match answer {
                Ok(member) => fleet.push(member),
                Err(absence) => absent.push(absence),
            }
        }
        if !fleet.is_empty() {
            for line in absent.iter().map(messages::absence) {
                console::warn(format_args!("cannot reach worker {line}; it is left out"));
            }
            return Ok(fleet);
        }
        if started.elapsed() >= wait {
            return Err(Error::Workers(messages::no_workers(wait, &absent)));
        }
        tokio::time::sleep(SURVEY_PAUSE).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_counts_are_thinned_out_and_keep_both_ends() {
        assert_eq!(ladder(1), [1]);
        assert_eq!(ladder(3), [1, 2, 3]);
        assert_eq!(ladder(48), [1, 2, 3, 4, 8, 16, 32, 48]);
        assert_eq!(thread_counts(false, 48), [1, 48]);
        assert_eq!(thread_counts(false, 1), [1]);
    }
}
