//! What a run did, for people and for scripts.

use std::fmt::Write;
use std::time::Duration;

use brc_common::units::plural;
use brc_common::{RangeSummary, Tally, WorkerInfo, topology};
use indicatif::DecimalBytes;
use serde_json::json;

use crate::cluster::Target;

/// Counts only merged ranges.
#[derive(Default)]
pub struct RunStats {
    pub bytes: u64,
    pub tally: Tally,
    pub retries: u64,
    /// One for each process that took part.
    pub workers: Vec<WorkerStats>,
}

pub struct WorkerStats {
    pub address: String,
    pub info: WorkerInfo,
    pub bytes: u64,
    pub ranges: u64,
    pub tally: Tally,
}

/// What only the command knows about its run.
pub struct Totals {
    pub groups: usize,
    pub elapsed: Duration,
    /// Which count stands for rows: lines, when nothing is parsed.
    pub rows: fn(&Tally) -> u64,
}

impl WorkerStats {
    /// The way by which most of its bytes were read.
    fn io(&self) -> &'static str {
        match (self.tally.mapped_bytes, self.tally.read_bytes) {
            (0, 0) => "none",
            (mapped, read) if mapped >= read => "mmap",
            _ => "read",
        }
    }

    /// How long its threads were scanning, on average.
    pub fn seconds(&self) -> f64 {
        self.tally.busy_nanos as f64 / 1e9 / self.info.threads as f64
    }
}

impl RunStats {
    /// The index of a worker's entry, which is made if the process is new.
    pub fn entry(&mut self, target: &Target, info: &WorkerInfo) -> usize {
        self.workers.iter().position(|worker| worker.info.instance == info.instance).unwrap_or_else(
            || {
                let address = target
                    .address()
                    .map_or_else(|| target.to_string(), |address| address.to_string());
                self.workers.push(WorkerStats {
                    address,
                    info: info.clone(),
                    bytes: 0,
                    ranges: 0,
                    tally: Tally::default(),
                });
                self.workers.len() - 1
            },
        )
    }

    pub fn record(&mut self, entry: usize, summary: &RangeSummary) {
        let worker = &mut self.workers[entry];
        worker.ranges += u64::from(summary.bytes > 0);
        for (bytes, tally) in
            [(&mut worker.bytes, &mut worker.tally), (&mut self.bytes, &mut self.tally)]
        {
            *bytes += summary.bytes;
            *tally += summary.tally;
        }
    }

    pub fn to_json(&self, totals: &Totals) -> serde_json::Value {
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
            "rows": (totals.rows)(&self.tally),
            "filtered_rows": self.tally.filtered_rows,
            "bad_rows": self.tally.bad_rows,
            "bytes": self.bytes,
            "groups": totals.groups,
            "seconds": totals.elapsed.as_secs_f64(),
            "retries": self.retries,
            "workers": self.workers.iter().map(worker).collect::<Vec<_>>(),
        })
    }

    pub fn to_text(&self, totals: &Totals) -> String {
        let seconds = totals.elapsed.as_secs_f64();
        let (rows, groups) =
            (plural((totals.rows)(&self.tally), "row"), plural(totals.groups as u64, "group"));
        let (bytes, rate) =
            (DecimalBytes(self.bytes), DecimalBytes((self.bytes as f64 / seconds) as u64));
        let mut text = format!(
            "{rows}, {groups}, {bytes} in {seconds:.3} s ({rate}/s); retries: {}",
            self.retries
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
        let mut lines: Vec<_> = [header].into_iter().chain(self.workers.iter().map(line)).collect();
        // Shorter first puts `local-9` before `local-10`.
        lines[1..].sort_by_key(|[worker, ..]| (worker.len(), worker.clone()));
        _ = write!(text, "\n{}", align(&lines).trim_end());
        text
    }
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
