//! Moves the ends of ranges to likely record starts. In S3 or on another host, finding such a cut takes requests, so it
//! is done on a background thread.

use std::collections::BTreeMap;

use brc_common::{Error, Result};
use tokio::task::JoinSet;

use crate::input::{Cut, Input};

#[derive(Default)]
pub struct Cuts {
    /// The cuts, keyed by the position that was asked for. `None` while the probe is still running.
    known: BTreeMap<u64, Option<u64>>,
    probes: JoinSet<(u64, Result<u64>)>,
}

impl Cuts {
    /// `None` until a probe has found it.
    pub fn near(&mut self, near: u64, input: &Input) -> Result<Option<u64>> {
        // Any position between a cut and the one that it was asked for has the same cut.
        if let Some((&asked, &cut)) = self.known.range(..=near).next_back()
            && (asked == near || cut >= Some(near))
        {
            return Ok(cut);
        }
        let cut = match input.cut(near)? {
            Cut::Found(cut) => Some(cut),
            Cut::Probe(probe) => {
                self.probes.spawn_blocking(move || (near, probe()));
                None
            }
        };
        self.known.insert(near, cut);
        Ok(cut)
    }

    /// Waits until a probe has ended, which may be never.
    pub async fn arrival(&mut self) -> Result<()> {
        let Some(ended) = self.probes.join_next().await else {
            return std::future::pending().await;
        };
        let (near, cut) =
            ended.map_err(|error| Error::io("cannot probe".as_ref(), error.to_string()))?;
        self.known.insert(near, Some(cut?));
        Ok(())
    }

    pub fn forget_before(&mut self, position: u64) {
        while self
            .known
            .first_key_value()
            .is_some_and(|(&near, &cut)| near.max(cut.unwrap_or(u64::MAX)) < position)
        {
            self.known.pop_first();
        }
    }
}
