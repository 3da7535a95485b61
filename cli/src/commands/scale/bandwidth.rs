//! How fast a shape's workers read memory together, and which of them share a bus.

use std::time::Duration;

use brc_common::{Absence, Reason, WorkerInfo};
use brc_proto::v1::MeasureBandwidthRequest;

use super::plan::Shape;
use crate::error::{Error, Result};
use crate::messages;
use brc_coordinator::cluster::{Connection, Dialer, Target, explain};

const READING_MILLISECONDS: u32 = 600;

/// The memory of one NUMA node of one host.
#[derive(Clone, Debug, PartialEq)]
pub struct Bus {
    host: String,
    /// `None` stands for all of a host's nodes, when one of its workers spans them.
    pub numa_node: Option<u32>,
    pub workers: Vec<String>,
    pub bytes_per_second: f64,
}

/// All workers read at the same time, so those on one bus get only their share of it.
pub fn measure(shape: &Shape) -> Result<Vec<Bus>> {
    let fail = |target: &Target, reason| {
        let name = format!("worker {target} did not measure its memory bandwidth");
        Error::Workers(messages::absence(&Absence { name, reason }))
    };
    let Shape { targets, threads, placement } = shape;
    brc_coordinator::block_on(async {
        let mut ready = Vec::new();
        for target in targets {
            ready.push(greet(&placement.dialer, target).await.map_err(|why| fail(target, why))?);
        }
        let (threads, patience) = (*threads as u32, placement.settings.stall_timeout);
        let calls: Vec<_> = ready
            .into_iter()
            .map(|(connection, info)| (info, tokio::spawn(read(connection, threads, patience))))
            .collect();
        let mut readers = Vec::new();
        for (target, (info, call)) in targets.iter().zip(calls) {
            let rate = call.await.unwrap_or_else(|error| Err(error.to_string()));
            readers.push(Bus {
                host: info.host,
                numa_node: info.numa_node,
                workers: vec![target.to_string()],
                bytes_per_second: rate.map_err(|why| fail(target, why.into()))?,
            });
        }
        Ok(join_shared(&readers))
    })
}

async fn greet(dialer: &Dialer, target: &Target) -> Result<(Connection, WorkerInfo), Reason> {
    Ok((dialer.dial(target).await?, dialer.describe(target).await?))
}

async fn read(mut connection: Connection, threads: u32, patience: Duration) -> Result<f64, String> {
    let request = MeasureBandwidthRequest { threads, milliseconds: READING_MILLISECONDS };
    let deadline = patience + Duration::from_millis(READING_MILLISECONDS.into());
    let answer = tokio::time::timeout(deadline, connection.client.measure_bandwidth(request)).await;
    let answer = answer.map_err(|_| format!("no answer within {patience:?} (--stall-timeout)"))?;
    let rate = answer.map_err(explain)?.into_inner().bytes_per_second;
    if rate.is_finite() && rate > 0.0 {
        Ok(rate)
    } else {
        Err("it read nothing; see its log".into())
    }
}

/// Takes one `Bus` for each worker, and merges those whose workers read the same memory.
fn join_shared(readers: &[Bus]) -> Vec<Bus> {
    let mut buses = Vec::<Bus>::new();
    for reader in readers {
        let is_spanned = |other: &Bus| other.host == reader.host && other.numa_node.is_none();
        let numa_node = reader.numa_node.filter(|_| !readers.iter().any(is_spanned));
        // A worker that cannot tell its host is not known to share anything.
        let is_same = |bus: &&mut Bus| {
            !bus.host.is_empty() && bus.host == reader.host && bus.numa_node == numa_node
        };
        match buses.iter_mut().find(is_same) {
            Some(bus) => {
                bus.workers.extend_from_slice(&reader.workers);
                bus.bytes_per_second += reader.bytes_per_second;
            }
            None => buses.push(Bus { numa_node, ..reader.clone() }),
        }
    }
    buses
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bus(host: &str, numa_node: Option<u32>, workers: &[&str]) -> Bus {
        let bytes_per_second = workers.len() as f64;
        let workers = workers.iter().map(|&name| name.into()).collect();
        Bus { host: host.into(), numa_node, workers, bytes_per_second }
    }

    #[test]
    fn workers_share_a_bus_on_one_node_of_one_host() {
        let readers = [
            bus("near", Some(0), &["a"]),
            bus("near", Some(1), &["b"]),
            bus("far", Some(0), &["c"]),
            bus("near", Some(0), &["d"]),
            bus("wide", Some(1), &["e"]),
            bus("wide", None, &["f"]),
        ];
        let buses = [
            bus("near", Some(0), &["a", "d"]),
            bus("near", Some(1), &["b"]),
            bus("far", Some(0), &["c"]),
            bus("wide", None, &["e", "f"]),
        ];
        assert_eq!(join_shared(&readers), buses);
    }
}
