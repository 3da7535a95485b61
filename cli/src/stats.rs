//! What a run did, for people and for scripts.

use std::fmt::Write;
use std::time::Duration;

use brc_common::Tally;
use brc_common::text::plural;
use brc_coordinator::{RunStats, WorkerStats};
use brc_source::host::topology;
use indicatif::DecimalBytes;
use serde_json::json;

/// What only the command knows about its run.
pub struct Totals {
    pub groups: usize,
    pub elapsed: Duration,
    /// Which count stands for rows: lines, when nothing is parsed.
    pub rows: fn(&Tally) -> u64,
}

pub fn to_json(stats: &RunStats, totals: &Totals) -> serde_json::Value {
    let worker = |worker: &WorkerStats| {
        json!({
            "address": worker.address,
            "pid": worker.info.pid,
            "numa_node": worker.info.numa_node,
            "cpus": worker.info.cpus,
            "threads": worker.info.threads,
            "kernel": worker.info.kernel.to_string(),
            "io": worker.io(),
            "mapped_bytes": worker.tally.mapped_bytes,
            "huge_page_bytes": worker.tally.huge_page_bytes,
            "bytes": worker.bytes,
            "rows": (totals.rows)(&worker.tally),
            "ranges": worker.ranges,
            "seconds": worker.seconds(),
        })
    };
    json!({
        "rows": (totals.rows)(&stats.tally),
        "filtered_rows": stats.tally.filtered_rows,
        "bad_rows": stats.tally.bad_rows,
        "reference_rows": stats.tally.reference_rows,
        "slow_function_rows": stats.tally.slow_function_rows,
        "spilled_bytes": stats.tally.spilled_bytes,
        "bytes": stats.bytes,
        "groups": totals.groups,
        "seconds": totals.elapsed.as_secs_f64(),
        "retries": stats.retries,
        "workers": stats.workers.iter().map(worker).collect::<Vec<_>>(),
    })
}

pub fn to_text(stats: &RunStats, totals: &Totals) -> String {
    let seconds = totals.elapsed.as_secs_f64();
    let (rows, groups) =
        (plural((totals.rows)(&stats.tally), "row"), plural(totals.groups as u64, "group"));
    let (bytes, rate) =
        (DecimalBytes(stats.bytes), DecimalBytes((stats.bytes as f64 / seconds) as u64));
    let mut text = format!(
        "{rows}, {groups}, {bytes} in {seconds:.3} s ({rate}/s); retries: {}; reference_rows: {}; slow_function_rows: {}; spilled: {}",
        stats.retries,
        stats.tally.reference_rows,
        stats.tally.slow_function_rows,
        DecimalBytes(stats.tally.spilled_bytes)
    );
    let header = ["worker", "node", "cpus", "kernel", "io", "huge", "ranges", "bytes", "busy"]
        .map(String::from);
    let line = |worker: &WorkerStats| {
        [
            worker.address.clone(),
            worker.info.numa_node.map_or("-".into(), |node| node.to_string()),
            topology::format_list(&worker.info.cpus),
            worker.info.kernel.to_string(),
            worker.io().into(),
            format!(
                "{:.0}%",
                100.0 * worker.tally.huge_page_bytes as f64 / worker.bytes.max(1) as f64
            ),
            worker.ranges.to_string(),
            DecimalBytes(worker.bytes).to_string(),
            format!("{:.3} s", worker.seconds()),
        ]
    };
    let mut lines: Vec<_> = [header].into_iter().chain(stats.workers.iter().map(line)).collect();
    // Shorter first puts `local-9` before `local-10`.
    lines[1..].sort_by_key(|[worker, ..]| (worker.len(), worker.clone()));
    _ = write!(text, "\n{}", align(&lines).trim_end());
    text
}

/// Lines of cells, in left-aligned columns.
pub fn align<const COLUMNS: usize>(lines: &[[String; COLUMNS]]) -> String {
    let widths: [usize; COLUMNS] = std::array::from_fn(|at| {
        lines.iter().map(|line| line[at].chars().count()).max().unwrap_or(0)
    });
    let pad = |line: &[String; COLUMNS]| {
        line.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect::<String>()
    };
    lines.iter().map(|line| pad(line).trim_end().to_owned() + "\n").collect()
}
