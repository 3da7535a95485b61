//! The flags that make a state of a run, or go on from one.

use std::path::PathBuf;
use std::time::Duration;

use brc_common::Shard;
use brc_coordinator::Saving;

use crate::units::parse_seconds;

#[derive(clap::Args)]
#[command(next_help_heading = "Saved states")]
pub struct SavingFlags {
    /// Write the state to a file or to s3://bucket/key, for `merge`, and print no result
    #[arg(long, value_name = "FILE", conflicts_with_all = ["state", "output"])]
    pub save: Option<PathBuf>,
    /// With --save: do only part I of N of the input, from 0
    #[arg(long, value_name = "I/N", requires = "save", conflicts_with_all = ["state", "allow_growth"])]
    pub shard: Option<Shard>,
    /// Read only what this state does not cover, print the whole result, and replace or create the state
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// With --state: save that often during the run, so that a killed run goes on
    #[arg(long, value_name = "SECONDS", requires = "state", conflicts_with = "save", value_parser = parse_seconds)]
    pub checkpoint: Option<Duration>,
    /// With --state: the files are complete, so read a last line that has no end
    #[arg(long = "final", requires = "state", conflicts_with_all = ["save", "allow_growth"])]
    is_final: bool,
    /// With --state: add a file that has the name of one whose text is gone
    #[arg(long, requires = "state", conflicts_with = "save")]
    pub allow_replaced: bool,
}

impl SavingFlags {
    pub fn saving(&self) -> Saving {
        match self {
            Self { state: Some(_), .. } => Saving::Resumed { is_final: self.is_final },
            Self { shard: Some(_), .. } => Saving::Shard,
            Self { save: Some(_), .. } => Saving::Whole,
            _ => Saving::None,
        }
    }
}
