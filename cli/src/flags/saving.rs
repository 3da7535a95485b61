//! The flags that make a state of a run, or go on from one.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use brc_common::Shard;
use brc_common::saved::{Claim, Claims};
use brc_coordinator::Saving;

use crate::error::{Error, Result};
use crate::messages::Shown;
use crate::units::parse_seconds;

#[derive(clap::Args)]
#[command(next_help_heading = "Saved states")]
pub struct SavingFlags {
    /// Write the state to a file or to s3://bucket/key, for `merge`, and print no result
    #[arg(long, value_name = "FILE", conflicts_with_all = ["state", "output"])]
    pub save: Option<PathBuf>,
    /// With --save: do only part I of N of the input, from 0
    #[arg(long, value_name = "I/N", requires = "save", conflicts_with_all = ["state", "allow_growth", "each_host"])]
    pub shard: Option<Shard>,
    /// Read only what this state does not cover, print the whole result, and replace or create the state
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
    /// With --state: save that often during the run, so that a killed run goes on [default: never; with --follow, 10]
    #[arg(long, value_name = "SECONDS", requires = "state", conflicts_with = "save", value_parser = parse_seconds)]
    checkpoint: Option<Duration>,
    /// With --state: the files are complete, so read a last line that has no end
    #[arg(long = "final", requires = "state", conflicts_with_all = ["save", "allow_growth"])]
    is_final: bool,
    /// With --state: add a file that has the name of one whose text is gone
    #[arg(long, requires = "state", conflicts_with = "save")]
    allow_replaced: bool,
    /// With --state: the rows of this file are new, though they look like counted ones. May be repeated
    #[arg(long, value_name = "FILE", requires = "state", conflicts_with = "save")]
    new: Vec<PathBuf>,
    /// With --state: the rows of this file, or of its first LINES lines, are counted already. May be repeated
    #[arg(long, value_name = "FILE[:LINES]", requires = "state", conflicts_with = "save")]
    counted: Vec<PathBuf>,
    /// Keep going, and renew the answer as rows are written, through rotation and new files
    #[arg(long, conflicts_with_all = ["save", "is_final", "stats", "stats_json"], help_heading = "Following")]
    pub follow: bool,
    /// With --follow: how often to renew the answer
    #[arg(long, value_name = "SECONDS", default_value = "1", requires = "follow", value_parser = parse_seconds, help_heading = "Following")]
    pub every: Duration,
}

impl SavingFlags {
    /// How often the state is saved before the command ends.
    pub fn checkpoint(&self) -> Option<Duration> {
        self.checkpoint.or(self.follow.then_some(Duration::from_secs(10)))
    }

    pub fn claims(&self) -> Result<Claims> {
        let counted: Vec<_> = self.counted.iter().map(|value| split_lines(value)).collect();
        if let Some((name, _)) = counted.iter().find(|(name, _)| self.new.contains(name)) {
            return Err(Error::Usage(format!(
                "{} is given to both --new and --counted; leave one out",
                name.shown()
            )));
        }
        let new = self.new.iter().map(|name| (name.clone(), Claim::New));
        let counted = counted.into_iter().map(|(name, lines)| (name, Claim::Counted { lines }));
        Ok(Claims { files: new.chain(counted).collect(), allows_replaced: self.allow_replaced })
    }

    pub fn saving(&self) -> Saving {
        match self {
            Self { state: Some(_), .. } | Self { follow: true, .. } => {
                Saving::Resumed { is_final: self.is_final }
            }
            Self { shard: Some(_), .. } => Saving::Shard,
            Self { save: Some(_), .. } => Saving::Whole,
            _ => Saving::None,
        }
    }
}

/// `FILE:LINES`, unless a file has all of that for its name.
fn split_lines(value: &Path) -> (PathBuf, Option<u64>) {
    let bytes = value.as_os_str().as_bytes();
    let split = || {
        let colon = bytes.iter().rposition(|&byte| byte == b':').filter(|_| !value.exists())?;
        let lines = str::from_utf8(&bytes[colon + 1..]).ok()?.parse().ok()?;
        Some((OsStr::from_bytes(&bytes[..colon]).into(), Some(lines)))
    };
    split().unwrap_or((value.into(), None))
}
