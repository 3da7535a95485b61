//! Makes the groups of one run out of saved states.

use std::path::PathBuf;
use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::{Note, Problem, Result, Tally};
use brc_proto::saved::Cover;
use brc_proto::v1;

use super::absent::LogNames;
use super::joining::{Feed, Joined, Joiner};
use super::{Gathered, Run, gathered};
use crate::input::{Options, Stamps};
use crate::merge::BadRowPolicy;
use crate::saved::{Held, SavedState, common_plan, shown_name};
use crate::state::State;

/// States of one question.
pub struct Merging {
    pub(super) states: Vec<SavedState>,
    /// Its outputs and its order may be changed.
    pub plan: Plan,
    pub label: v1::Label,
    /// The user has said of these files that no other state has their rows.
    pub new_files: Vec<PathBuf>,
}

impl Merging {
    pub const MOST_PARTS: u32 = brc_engine::finish::Share::MOST_PARTS;

    pub fn open(arguments: &[PathBuf]) -> Result<Self> {
        let states = SavedState::open_all(arguments)?;
        let (plan, first) = common_plan(&states)?;
        Ok(Self { plan, label: first.contents.label.clone(), new_files: Vec::new(), states })
    }

    /// Whether they are parts that `merge --part` has finished.
    pub fn are_finished(&self) -> bool {
        self.states.iter().any(|state| state.contents.part.is_some())
    }

    /// The plan before any change to its outputs or its order.
    pub(super) fn saved_plan(&self) -> Result<Plan> {
        Ok(common_plan(&self.states)?.0)
    }

    /// The files that they were made of, and perhaps they themselves.
    pub fn files(&self, with_states: bool) -> Stamps {
        let pieces = self.states.iter().flat_map(|state| &state.contents.pieces);
        let states = self.states.iter().filter(|_| with_states).map(|state| state.name.clone());
        Stamps::of(states.chain(pieces.flat_map(|piece| &piece.texts).map(shown_name)))
    }
}

impl Run<'_> {
    /// Unless `may_lack`, every shard must be there.
    pub fn merge(
        self,
        Merging { states, plan, new_files, .. }: Merging,
        options: Options,
        bad_rows: BadRowPolicy,
        may_lack: bool,
    ) -> Result<Gathered> {
        let (context, plan, most) = (self.context(&plan), Arc::new(plan), bad_rows.most);
        let mut joiner = Joiner::new(self, &plan, &context, options, bad_rows);
        let parts = joiner.join(&states, may_lack, &new_files)?;
        let Joiner { mut notes, stats, .. } = joiner;
        let mut pieces = Vec::new();
        for Joined { cover, feeds } in parts {
            let load = |state, feed: Feed| feed.load(state, &|place| place);
            pieces.push((
                cover,
                feeds.into_iter().try_fold(State::new(context.clone()), load)?.close()?,
            ));
        }
        if let [(Cover { counts, shards: None, .. }, _)] = &pieces[..] {
            notes.extend(notes_of_input(&counts.tally, &stats.tally, most)?);
        }
        Ok(Gathered {
            held: Held { plan, pieces },
            stats,
            notes,
            names: LogNames::of_states(states.iter().map(|state| &state.contents.label)),
            described: None,
        })
    }
}

/// What there is to say of all that some states have counted. `read_again` is what this run has told of already.
pub(super) fn notes_of_input(
    all: &Tally,
    read_again: &Tally,
    most_bad_rows: Option<u64>,
) -> Result<Vec<Note>> {
    if let Some(most) = most_bad_rows.filter(|&most| all.bad_rows > most) {
        return Err(Problem::TooManySkipped { most, skipped: all.bad_rows }.into());
    }
    let skipped = all.bad_rows - read_again.bad_rows;
    Ok((skipped > 0)
        .then_some(Note::SkippedBefore(skipped))
        .into_iter()
        .chain(gathered::notes_of_lines(all))
        .collect())
}
