//! The flags that say what happens to bad rows.

use brc_coordinator::{BadRowPolicy, Rejects};
use brc_proto::v1::Label;

use crate::error::{Error, Result};
use crate::units::parse_count;

#[derive(clap::Args, Clone)]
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

impl BadRowFlags {
    pub fn saved(label: &Label) -> Self {
        Self {
            on_error: label.skips_bad_rows.then_some(Action::Skip),
            max_errors: label.max_errors,
        }
    }

    pub fn skip(&mut self) {
        self.on_error = Some(Action::Skip);
    }

    pub fn policy<'a>(&self, rejects: Option<Rejects<'a>>) -> Result<BadRowPolicy<'a>> {
        let implies_skipping = self.max_errors.is_some() || rejects.is_some();
        if implies_skipping && self.on_error == Some(Action::Stop) {
            return Err(Error::Usage("--max-errors and --rejects need --on-error skip".into()));
        }
        Ok(BadRowPolicy {
            skips: implies_skipping || self.on_error == Some(Action::Skip),
            most: self.max_errors,
            rejects,
        })
    }
}
