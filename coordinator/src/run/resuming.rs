//! Scans only what a saved state does not cover.

use brc_common::plan::Plan;
use brc_common::{Note, Result};
use brc_proto::v1;

use super::joining::{Joiner, Part};
use super::{Checkpoints, Gathered, Run};
use crate::input::Input;
use crate::merge::BadRowPolicy;
use crate::saved::{SavedState, plan_to_go_on, recognize};
use crate::state::State;

pub struct Resuming<'a> {
    /// `None` for the first run.
    pub saved: Option<SavedState>,
    pub label: &'a v1::Label,
    /// New text may have the name of some that is nowhere.
    pub allows_replaced: bool,
    pub checkpoints: Option<Checkpoints>,
}

impl Run<'_> {
    /// The plan of its result may have the types that the state was made with, in place of those of `plan`.
    pub fn resume(
        self,
        plan: Plan,
        input: &mut Input,
        mut bad_rows: BadRowPolicy,
        Resuming { saved, label, allows_replaced, checkpoints }: Resuming,
    ) -> Result<Gathered> {
        let (plan, has_kept_types) = match &saved {
            Some(saved) => plan_to_go_on(plan, label, saved)?,
            None => (plan, false),
        };
        let (context, plan) = (self.context(&plan), plan.into());
        let mut joiner = Joiner::new(self, &plan, &context, input.options(), bad_rows.again());
        let Part { cover, feeds } = joiner.join(saved.as_slice(), false)?.pop().unwrap_or_default();
        let mut notes = joiner.notes;
        let skipped = cover.counts.tally.bad_rows;
        let recognized = recognize(input, cover, allows_replaced)?;
        notes.extend(recognized.notes);
        notes.extend((has_kept_types && input.length() > 0).then_some(Note::KeptTypes));
        notes.extend((skipped > 0).then_some(Note::SkippedBefore(skipped)));
        notes.into_iter().for_each(|note| self.observer.note(note));

        let moves = recognized.moves;
        let moved = |place: u64| {
            let before = moves.partition_point(|&(old, _)| old <= place).checked_sub(1);
            before.map_or(place, |index| (place - moves[index].0).wrapping_add(moves[index].1))
        };
        let state = feeds
            .into_iter()
            .try_fold(State::new(context), |state, feed| feed.load(state, &moved))?;
        self.scan(&plan, input, bad_rows, (state, recognized.trace), checkpoints.as_ref())
    }
}
