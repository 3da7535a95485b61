//! Asks the workers of a hosts file who they are, once.

use std::collections::HashSet;

use brc_common::{Absence, WorkerInfo};

use super::{Dialer, Host, Target};

/// A worker that answered.
#[derive(Clone)]
pub struct Member {
    pub host: Host,
    pub target: Target,
    pub info: WorkerInfo,
}

/// Each worker once, in the order of the hosts file.
pub async fn roll_call(hosts: &[Host], dialer: &Dialer) -> Vec<Result<Member, Absence>> {
    let asked = hosts.iter().map(|host| ask(dialer.clone(), host.clone()));
    let (mut answers, mut seen) = (all_at_once(asked).await.concat(), HashSet::new());
    answers.retain(|answer| {
        seen.insert(
            answer
                .as_ref()
                .map(|member| member.info.instance)
                .map_err(|absence| absence.name.clone()),
        )
    });
    answers
}

async fn ask(dialer: Dialer, host: Host) -> Vec<Result<Member, Absence>> {
    let resolve = async {
        host.resolve().await.map_err(|error| format!("cannot resolve it: {error}").into())
    };
    let addresses = match dialer.in_time(resolve).await {
        Ok(addresses) => addresses,
        Err(reason) => return vec![Err(Absence { name: host.to_string(), reason })],
    };
    let describe = |address| {
        let (dialer, host) = (dialer.clone(), host.clone());
        async move {
            let target = Target::Remote { host: host.clone(), address };
            match dialer.describe(&target).await {
                Ok(info) => Ok(Member { host, target, info }),
                Err(reason) => Err(Absence { name: target.to_string(), reason }),
            }
        }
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
