//! What can be wrong with a saved state, or between one and its input.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

/// One of some equal parts of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 0.
    pub index: u32,
    pub count: u32,
}

impl Shard {
    pub const MOST: u32 = 1_000_000;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parsed = text.split_once('/').and_then(|(index, count)| {
            Some(Self { index: index.trim().parse().ok()?, count: count.trim().parse().ok()? })
        });
        parsed.filter(|shard| shard.index < shard.count && shard.count <= Self::MOST).ok_or(
            format!(
                "expected I/N, as in 0/8, where I is from 0 to N - 1 and N is at most {}",
                Self::MOST
            ),
        )
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Misfit {
    NoState,
    Damaged(&'static str),
    NewerVersion {
        found: u32,
        known: u32,
    },
    /// The state answers `theirs`. `ours` is asked by the run, or by another state.
    OtherQuestion {
        theirs: String,
        ours: String,
        other: Option<PathBuf>,
    },
    /// Another state has the same question, but its samples gave a column another type.
    OtherTypes(PathBuf),
    /// The first few of `count`. `has_rival` if other shards are of another input.
    MissingShards {
        first: Vec<Shard>,
        count: u32,
        has_rival: bool,
    },
    ShardTwice {
        shard: Shard,
        other: PathBuf,
    },
    /// Two files of the input, of which the second is in another state.
    TextTwice {
        files: [PathBuf; 2],
        other: PathBuf,
    },
    /// The shard began within a record, and its input cannot be read again.
    OutOfReach {
        shard: Shard,
        failure: crate::failure::Failure,
    },

    /// It has only the start, or only the end, of what was read under this name.
    Edited(PathBuf),
    /// What was read under its name is nowhere.
    Replaced,
    /// Its header or its separator is no longer taken to be what it was.
    ReadOtherwise,
    Pipe,
}

impl Misfit {
    pub(crate) fn is_bad_usage(&self) -> bool {
        matches!(
            self,
            Self::NoState | Self::OtherQuestion { .. } | Self::OtherTypes(_) | Self::Pipe
        )
    }
}
