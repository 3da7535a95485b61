//! The steps as a table and as JSON.

use std::path::Path;

use brc_common::text::plural;
use indicatif::DecimalBytes;
use serde_json::{Value, json};

use super::bandwidth::Bus;
use super::step::Step;
use crate::stats;

pub const GIGABYTE: f64 = 1e9;
const COLUMNS: usize = 80;

pub struct Report {
    file: String,
    bytes: u64,
    runs: u16,
    /// Job by job, from the smallest shape to the largest.
    pub steps: Vec<Step>,
}

impl Report {
    pub fn new(file: &Path, bytes: u64, runs: u16, mut steps: Vec<Step>) -> Self {
        steps.sort_by_key(|step| step.work);
        Self { file: file.display().to_string(), bytes, runs, steps }
    }

    /// The steps of each job.
    pub fn jobs(&self) -> impl Iterator<Item = &[Step]> {
        self.steps.chunk_by(|a, b| a.work == b.work)
    }

    /// Each step with its scaling efficiency: its rate for each thread, against that of its job's first step.
    fn efficiencies(&self) -> impl Iterator<Item = (&Step, f64)> {
        self.jobs().flat_map(|steps| steps.iter().map(|step| (step, step.efficiency(&steps[0]))))
    }

    /// As the largest shape saw them.
    pub fn buses(&self) -> &[Bus] {
        self.steps.last().map_or(&[], |step| &step.buses)
    }

    pub fn method(&self) -> String {
        let runs = plural(self.runs.into(), "whole run");
        format!("{} of input, median of {runs}", DecimalBytes(self.bytes))
    }

    pub fn to_json(&self) -> Value {
        let bus = |bus: &Bus| {
            json!({
                "numa_node": bus.numa_node,
                "workers": bus.workers,
                "bandwidth_bytes_per_second": bus.bytes_per_second,
            })
        };
        let step = |(step, efficiency): (&Step, f64)| {
            json!({
                "job": step.work.name(),
                "workers": step.workers,
                "threads": step.threads,
                "seconds": step.elapsed.as_secs_f64(),
                "bytes_per_second": step.rate(),
                "bandwidth_bytes_per_second": step.bandwidth(),
                "efficiency": efficiency,
                "bound": step.bound().name(),
                "buses": step.buses.iter().map(bus).collect::<Vec<_>>(),
            })
        };
        let steps: Vec<_> = self.efficiencies().map(step).collect();
        json!({ "file": self.file, "bytes": self.bytes, "runs": self.runs, "steps": steps })
    }

    pub fn to_text(&self) -> String {
        let header = [
            "job",
            "workers",
            "threads",
            "buses",
            "  GB/s",
            "bandwidth",
            "share",
            "efficiency",
            "bound",
        ];
        // Each number is as wide as its heading, so that digits line up.
        let line = |(step, efficiency): (&Step, f64)| {
            let decimals = if step.rate() < 999.0 * GIGABYTE { 2 } else { 0 };
            [
                step.work.name().into(),
                format!("{:7}", step.workers),
                format!("{:7}", step.threads),
                format!("{:5}", step.buses.len()),
                format!("{:6.*}", decimals, step.rate() / GIGABYTE),
                format!("{:9.2}", step.bandwidth() / GIGABYTE),
                format!("{:4.0}%", 100.0 * step.share_of_bandwidth()),
                format!("{:9.0}%", 100.0 * efficiency),
                step.bound().name().into(),
            ]
        };
        let mut lines = vec![header.map(String::from)];
        lines.extend(self.efficiencies().map(line));
        let buses: String = (1..).zip(self.buses()).map(describe_bus).collect();
        format!("{}\n{buses}{}\n", stats::align(&lines), self.method())
    }
}

fn describe_bus((number, bus): (usize, &Bus)) -> String {
    let node = bus.numa_node.map_or("several nodes".into(), |node| format!("node {node}"));
    let users = if bus.workers.len() > 1 { "shared by" } else { "used by" };
    let rate = bus.bytes_per_second / GIGABYTE;
    let mut lines = vec![format!("memory bus {number} ({node}): {rate:.2} GB/s, {users}")];
    for (index, name) in bus.workers.iter().enumerate() {
        let word = format!(" {name}{}", if index + 1 < bus.workers.len() { "," } else { "" });
        match lines.last_mut().filter(|line| line.len() + word.len() <= COLUMNS) {
            Some(line) => line.push_str(&word),
            None => lines.push(format!(" {word}")),
        }
    }
    lines.join("\n") + "\n"
}
