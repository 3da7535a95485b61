//! What happens to bad rows: the run stops at the earliest, or they are skipped and reported.

use std::io::Write;
use std::path::Path;

use brc_common::units::{parse_count, plural};
use brc_common::{BadRow, OnError};

use crate::console;
use crate::error::{Error, Result};
use crate::output::Destination;

/// This many skipped rows are described on standard error.
const EXAMPLES: usize = 5;

#[derive(clap::Args)]
#[command(next_help_heading = "Bad rows")]
pub struct BadRowFlags {
    /// What to do at a bad row [default: stop; skip with --max-errors or --rejects]
    #[arg(long, value_name = "ACTION")]
    on_error: Option<Action>,
    /// Skip at most N bad rows, and fail at the next
    #[arg(long, value_name = "N", value_parser = parse_count)]
    max_errors: Option<u64>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Action {
    Stop,
    Skip,
}

/// The bad rows of a run, taken in the order of the input.
pub struct BadRows {
    skips: bool,
    most: Option<u64>,
    rejects: Option<Destination>,
    skipped: u64,
    examples: Vec<String>,
}

impl BadRows {
    pub fn new(flags: &BadRowFlags, rejects: Option<Destination>) -> Result<Self> {
        let implies_skipping = flags.max_errors.is_some() || rejects.is_some();
        if implies_skipping && flags.on_error == Some(Action::Stop) {
            return Err(Error::Usage("--max-errors and --rejects need --on-error skip".into()));
        }
        let skips = implies_skipping || flags.on_error == Some(Action::Skip);
        Ok(Self { skips, most: flags.max_errors, rejects, skipped: 0, examples: Vec::new() })
    }

    /// Workers describe only as many bad rows as can be needed.
    pub fn on_error(&self) -> OnError {
        let report = match (self.most, &self.rejects) {
            (Some(most), _) => most.saturating_add(1),
            (None, Some(_)) => u64::MAX,
            (None, None) => EXAMPLES as u64,
        };
        if self.skips { OnError::Skip { report } } else { OnError::Stop }
    }

    /// Takes the `count` rows that a range skipped, of which the first are `described`.
    pub fn skip<'a>(
        &mut self,
        count: u64,
        described: &[BadRow],
        locate: impl Fn(&BadRow) -> (&'a Path, u64),
    ) -> Result<()> {
        let describe = |row: &BadRow| {
            let (file, line) = locate(row);
            format!("{}:{line}: {}", file.display(), row.message)
        };
        if let Some(most) = self.most.filter(|&most| self.skipped + count > most) {
            let row =
                described.get((most - self.skipped) as usize).map(describe).unwrap_or_default();
            return Err(Error::Data(format!(
                "{row}\nThat is more than {} (--max-errors).",
                plural(most, "bad row")
            )));
        }
        self.skipped += count;
        let wanted = EXAMPLES - self.examples.len();
        self.examples.extend(described.iter().take(wanted).map(describe));
        let Some(rejects) = &mut self.rejects else { return Ok(()) };
        let mut text = Vec::new();
        for row in described {
            text.extend_from_slice(&row.text);
            text.extend((!matches!(row.text.last(), Some(b'\n' | b'\r'))).then_some(b'\n'));
        }
        rejects.write(|file| file.write_all(&text))
    }

    /// Reports the skipped rows, and gives back the file of rejects.
    pub fn finish(self) -> Option<Destination> {
        self.examples.iter().for_each(console::warn);
        let summary = format!("skipped {}", plural(self.skipped, "bad row"));
        if self.skipped > self.examples.len() as u64 && self.rejects.is_none() {
            console::warn(format!("{summary}; --rejects FILE keeps them all"));
        } else if self.skipped > 0 {
            console::warn(summary);
        } else if self.skips {
            console::note(summary);
        }
        self.rejects
    }
}
