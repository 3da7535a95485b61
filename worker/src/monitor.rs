//! Prometheus metrics. They are counts alone: no path, key or value of the data is among them.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use axum::extract::State;
use axum::http::header::CONTENT_TYPE;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, text};
use prometheus_client::metrics::MetricType::{Counter, Gauge};
use prometheus_client::registry::Registry;

use crate::metrics::Totals;
use crate::worker::Worker;
use brc_engine::Kernel;

/// Answers `GET /metrics`.
pub fn router(worker: Arc<Worker>) -> axum::Router {
    let scrape = async |State(worker): State<Arc<Worker>>| {
        let mut registry = Registry::with_prefix("brc_worker");
        registry.register_collector(Box::new(Snapshot::of(&worker)));
        let mut page = String::new();
        text::encode_registry(&mut page, &registry).expect("a string takes any text");
        ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], page)
    };
    axum::Router::new().route("/metrics", axum::routing::get(scrape)).with_state(worker)
}

#[derive(Debug)]
struct Snapshot {
    totals: Totals,
    active_jobs: u64,
    threads: u64,
    memory_used: u64,
    memory_limit: u64,
}

impl Snapshot {
    fn of(worker: &Worker) -> Self {
        Self {
            totals: *worker.metrics.totals(),
            active_jobs: worker.jobs() as u64,
            threads: worker.pool.size() as u64,
            memory_used: worker.memory.used.load(Relaxed),
            memory_limit: worker.memory.allowance.memory,
        }
    }
}

impl Collector for Snapshot {
    // `encode_counter` would put `_total` on the sample and not on its description. That is OpenMetrics, which
    // `promtool` rejects; `encode_gauge` writes a name as it is, which gives the classic format that all read.
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        let (totals, tally) = (&self.totals, &self.totals.tally);
        let counters = [
            ("jobs_total", "Jobs accepted.", totals.jobs),
            ("ranges_total", "Ranges scanned.", totals.ranges),
            ("abandoned_ranges_total", "Ranges called off by a job.", totals.abandoned_ranges),
            ("scanned_bytes_total", "Bytes of the ranges scanned.", totals.bytes),
            ("huge_page_bytes_total", "Bytes scanned on huge pages.", tally.huge_page_bytes),
            ("uncached_bytes_total", "Bytes not found in the page cache.", tally.uncached_bytes),
            ("lines_total", "Line ends scanned.", tally.lines),
            ("rows_total", "Rows that went into a group.", tally.rows),
            ("bad_rows_total", "Rows that could not be read.", tally.bad_rows),
        ];
        let gauges = [
            ("active_jobs", "Jobs being served.", self.active_jobs),
            ("threads", "Scanning threads.", self.threads),
            ("group_memory_bytes", "Memory held by the groups of all jobs.", self.memory_used),
            ("group_memory_limit_bytes", "The limit on memory for groups.", self.memory_limit),
        ];
        for (kind, metrics) in [(Counter, &counters[..]), (Gauge, &gauges[..])] {
            for &(name, help, value) in metrics {
                encoder.encode_descriptor(name, help, None, kind)?.encode_gauge(&(value as f64))?;
            }
        }

        let help = "Time spent scanning, summed over threads.";
        let mut busy = encoder.encode_descriptor("busy_seconds_total", help, None, Counter)?;
        busy.encode_gauge(&(tally.busy_nanos as f64 / 1e9))?;

        let help = "Ranges and jobs that failed on this worker.";
        let mut failures = encoder.encode_descriptor("failures_total", help, None, Counter)?;
        for (kind, count) in [
            ("input", totals.input_failures),
            ("limit", totals.limit_failures),
            ("unsupported", totals.unsupported_failures),
            ("protocol", totals.protocol_failures),
        ] {
            failures.encode_family(&[("kind", kind)])?.encode_gauge(&(count as f64))?;
        }

        let kernel = Kernel::fastest().kind().to_string();
        let labels = [("version", env!("CARGO_PKG_VERSION")), ("kernel", &kernel)];
        let help = "The release, and the fastest kernel of this CPU.";
        let mut build = encoder.encode_descriptor("build_info", help, None, Gauge)?;
        build.encode_family(&labels)?.encode_gauge(&1.0)
    }
}
