//! The CPUs that this process may use, and their NUMA nodes.

use std::fs;
use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu {
    pub node: u32,
    pub id: usize,
}

/// The permitted CPUs, node by node, with the hardware threads of one core side by side.
pub fn permitted_cpus() -> Vec<Cpu> {
    describe(permitted_ids(), Path::new("/sys/devices/system"))
}

/// How many threads can run at once, given the cgroup's quota. Call it before pinning.
pub fn parallelism() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Splits `cpus` into `parts` runs, as even as can be. With too few CPUs, runs repeat.
pub fn share_out(cpus: &[Cpu], parts: usize) -> impl Iterator<Item = &[Cpu]> {
    (0..parts).map(move |part| {
        let start = part * cpus.len() / parts;
        &cpus[start..((part + 1) * cpus.len() / parts).max(start + 1)]
    })
}

/// The node that all of `cpus` are on.
pub fn common_node(cpus: &[Cpu]) -> Option<u32> {
    let node = cpus.first()?.node;
    cpus.iter().all(|cpu| cpu.node == node).then_some(node)
}

/// Writes ascending ids as Linux does: `0-3,8`.
pub fn format_list(ids: &[usize]) -> String {
    let runs = ids.chunk_by(|a, b| a + 1 == *b).map(|run| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    });
    runs.collect::<Vec<_>>().join(",")
}

fn read_list(path: &Path) -> Vec<usize> {
    let run = |run: &str| {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        Some(first.parse::<usize>().ok()?..=last.parse().ok()?)
    };
    fs::read_to_string(path)
        .unwrap_or_default()
        .trim()
        .split(',')
        .filter_map(run)
        .flatten()
        .collect()
}

fn describe(ids: Vec<usize>, system: &Path) -> Vec<Cpu> {
    let mut cpus: Vec<Cpu> = ids.into_iter().map(|id| Cpu { node: 0, id }).collect();
    for node in read_list(&system.join("node/online")) {
        let members = read_list(&system.join(format!("node/node{node}/cpulist")));
        cpus.iter_mut()
            .filter(|cpu| members.contains(&cpu.id))
            .for_each(|cpu| cpu.node = node as u32);
    }
    cpus.sort_by_cached_key(|cpu| {
        let siblings =
            read_list(&system.join(format!("cpu/cpu{}/topology/thread_siblings_list", cpu.id)));
        (cpu.node, siblings.first().copied().unwrap_or(cpu.id), cpu.id)
    });
    cpus
}

#[cfg(target_os = "linux")]
fn permitted_ids() -> Vec<usize> {
    match rustix::thread::sched_getaffinity(None) {
        Ok(set) => (0..rustix::thread::CpuSet::MAX_CPU).filter(|&id| set.is_set(id)).collect(),
        Err(_) => (0..parallelism()).collect(),
    }
}

#[cfg(not(target_os = "linux"))]
fn permitted_ids() -> Vec<usize> {
    (0..parallelism()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cpus_are_ordered_by_node_and_shared_out_evenly() {
        let system = tempfile::tempdir().unwrap();
        for (file, list) in
            [("online", "0,2"), ("node0/cpulist", "0,2-3"), ("node2/cpulist", "1,4")]
        {
            let path = system.path().join("node").join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{list}\n")).unwrap();
        }
        let cpus = describe(vec![0, 1, 3, 4], system.path());
        let shares = |parts| {
            let ids = |share: &[Cpu]| share.iter().map(|cpu| cpu.id).collect::<Vec<_>>();
            share_out(&cpus, parts)
                .map(|share| (ids(share), common_node(share)))
                .collect::<Vec<_>>()
        };
        assert_eq!(shares(1), [(vec![0, 3, 1, 4], None)]);
        assert_eq!(shares(2), [(vec![0, 3], Some(0)), (vec![1, 4], Some(2))]);
        assert!(shares(9).iter().all(|(ids, _)| ids.len() == 1));
        assert_eq!(format_list(&[0, 1, 2, 5, 7, 8]), "0-2,5,7-8");
    }
}
