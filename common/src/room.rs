//! What cannot be spilled, and so must fit in the memory limit before the work begins.

use serde::{Deserialize, Serialize};

/// Every process has this much, however small its limit.
const LEAST_ROOM: u64 = 32 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Need {
    /// For its columns, expressions and patterns.
    Question,
    /// For the copies of one key or value on its way to the output.
    LongValue,
    /// For what is known of each file, or member of a zip file.
    Files,
    ParquetColumns,
}

/// A [`Need`] of about so many bytes does not fit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NoRoom {
    pub need: Need,
    pub bytes: u64,
    pub limit: u64,
}

impl Need {
    /// How much memory a need may take: half of the limit, but at least `LEAST_ROOM`. The rest is for groups and sorts.
    pub fn room(limit: u64) -> u64 {
        LEAST_ROOM.max(limit / 2)
    }

    pub fn check(self, bytes: u64, limit: u64) -> Result<(), NoRoom> {
        if bytes <= Self::room(limit) { Ok(()) } else { Err(NoRoom { need: self, bytes, limit }) }
    }
}
