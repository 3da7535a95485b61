//! `--stats` and `--stats-json`.

use std::io::Write;
use std::path::PathBuf;

use crate::console;
use crate::error::Result;
use crate::output::Destination;
use crate::stats::{self, Totals};
use brc_coordinator::RunStats;

#[derive(clap::Args)]
#[command(next_help_heading = "Statistics")]
pub struct StatsArgs {
    /// Say on standard error what the run did
    #[arg(long)]
    stats: bool,
    /// Write the same as JSON
    #[arg(long, value_name = "FILE")]
    pub stats_json: Option<PathBuf>,
}

impl StatsArgs {
    pub fn tell(&self, stats: &RunStats, totals: &Totals) {
        tracing::info!(
            rows = (totals.rows)(&stats.tally),
            bytes = stats.bytes,
            groups = totals.groups,
            "job finished"
        );
        if self.stats {
            console::print(stats::to_text(stats, totals));
        }
    }
}

pub fn write_json(json: Option<&mut Destination>, stats: &RunStats, totals: &Totals) -> Result<()> {
    let Some(json) = json else { return Ok(()) };
    Ok(json.write(|file| {
        file.write_all(format!("{:#}\n", stats::to_json(stats, totals)).as_bytes())
    })?)
}
