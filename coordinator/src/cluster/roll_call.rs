//! Asks the workers of a hosts file who they are, once.

use std::collections::HashSet;

use brc_common::{Absence, Reason, WorkerInfo};

use super::dialer::Dialer;
use super::hosts::Host;
use super::target::Target;

/// A worker that answered.
#[derive(Clone)]
pub struct Member {
    pub host: Host,
    pub target: Target,
    pub info: WorkerInfo,
}

/// Each worker once, in the order of the hosts file.
pub async fn roll_call(hosts: &[Host], dialer: &Dialer) -> Vec<Result<Member, Absence>> {
    let asked = hosts.iter().map(|host| call(dialer.clone(), host.clone()));
    let (answers, mut seen) = (all_at_once(asked.collect()).await.concat(), HashSet::new());
    let is_first = |answer: &Result<Member, Absence>| {
        seen.insert(
            answer
                .as_ref()
                .map(|member| member.info.instance)
                .map_err(|absence| absence.name.clone()),
        )
    };
    answers
        .into_iter()
        .map(|answer| answer.map_err(|(_, absence)| absence))
        .filter(is_first)
        .collect()
}

/// Asks the workers of one line of the hosts file who they are. An error has no target if the line did not resolve.
pub(super) async fn call(
    dialer: Dialer,
    host: Host,
) -> Vec<Result<Member, (Option<Target>, Absence)>> {
    let resolved = match host {
        Host::Ssh(_) => dialer.resolve(&host).await,
        Host::Listening(_) => {
            dialer.in_time(dialer.resolve(&host)).await.map_err(|reason| match reason {
                Reason::Given(error) => format!("cannot resolve it: {error}").into(),
                other => other,
            })
        }
    };
    let describe = |target: Target| {
        let (dialer, host) = (dialer.clone(), host.clone());
        async move {
            match dialer.describe(&target).await {
                Ok(info) => Ok(Member { host, target, info }),
                Err(reason) => {
                    Err((Some(target.clone()), Absence { name: target.to_string(), reason }))
                }
            }
        }
    };
    match resolved {
        Ok(targets) => all_at_once(targets.into_iter().map(describe).collect()).await,
        Err(reason) => vec![Err((None, Absence { name: host.to_string(), reason }))],
    }
}

/// The outputs keep their order.
pub(super) async fn all_at_once<T: Send + 'static>(
    futures: Vec<impl Future<Output = T> + Send + 'static>,
) -> Vec<T> {
    let numbered =
        futures.into_iter().enumerate().map(|(index, future)| async move { (index, future.await) });
    let mut outputs = numbered.collect::<tokio::task::JoinSet<_>>().join_all().await;
    outputs.sort_by_key(|(index, _)| *index);
    outputs.into_iter().map(|(_, output)| output).collect()
}
