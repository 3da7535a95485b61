//! Scans only what a saved state does not cover. If the files are rotated meanwhile, it looks at them again.

use std::path::PathBuf;
use std::time::Duration;

use brc_common::plan::Plan;
use brc_common::saved::{Claims, Why};
use brc_common::{Error, Misfit, Note, Problem, Result};
use brc_proto::saved::Cover;
use brc_proto::v1;

use super::joining::{Feed, Joined, Joiner, load_held};
use super::{Checkpoints, Gathered, Run};
use crate::bind::join_heads;
use crate::input::{Change, Input, Options, Sight, is_object};
use crate::merge::BadRowPolicy;
use crate::saved::{
    Recognized, SavedState, align_encodings, check_claims, keep_last_lines, other_question,
    plan_to_go_on, recognize,
};
use crate::state::{Closed, State};
use crate::stats::RunStats;

/// A run gives up when the files have been rotated during so many of its attempts.
const MOST_ATTEMPTS: usize = 100;
/// New files may appear all the time, so they cause a retry only during this many first attempts.
const ATTEMPTS_FOR_ADDITIONS: usize = 5;
/// The wait before a retry. It outlasts the moment in a rotation when a log's name has no file.
const PAUSE: Duration = Duration::from_millis(20);

pub struct Resuming<'a> {
    /// `None` for the first run.
    pub saved: Option<SavedState>,
    pub label: &'a v1::Label,
    pub claims: Claims,
    pub checkpoints: Option<Checkpoints>,
    /// Lists and opens the input anew, for a state that has counted so much.
    pub reopen: &'a dyn Fn(&Cover) -> Result<Input>,
}

/// The groups that a run goes on from.
enum Groups<'a> {
    Saved(Vec<Feed<'a>>),
    /// With those of the ranges that it has merged itself.
    Held(Closed),
}

impl Groups<'_> {
    fn load(self, state: State, moves: &[(u64, u64)]) -> Result<State> {
        let moved = |place: u64| {
            let before = moves.partition_point(|&(old, _)| old <= place).checked_sub(1);
            before.map_or(place, |index| (place - moves[index].0).wrapping_add(moves[index].1))
        };
        match self {
            Self::Saved(feeds) => {
                feeds.into_iter().try_fold(state, |state, feed| feed.load(state, &moved))
            }
            Self::Held(groups) => load_held(state, groups, &moved),
        }
    }
}

/// Calls `open` again if it fails on a local file, until it has failed twice with no rotation in between.
pub fn open_steadily<T>(
    arguments: &[PathBuf],
    options: Options,
    open: impl Fn() -> Result<T>,
) -> Result<T> {
    let mut sight = None::<Sight>;
    for attempt in 0..MOST_ATTEMPTS {
        match open() {
            Err(error) if may_come_of_rotation(&error) => {
                if sight.is_some_and(|sight| {
                    !calls_for_another_look(sight.change_since(options), attempt)
                }) {
                    return Err(error);
                }
            }
            opened => return opened,
        }
        std::thread::sleep(PAUSE);
        sight = Some(Sight::take(arguments, options));
    }
    open()
}

fn may_come_of_rotation(error: &Error) -> bool {
    let file = match &*error.problem {
        Problem::Failure(failure) => failure.file.as_deref(),
        _ => error.file.as_deref(),
    };
    error.is_io() && file.is_some_and(|file| !is_object(file))
}

/// Whether layout flags such as `--skip` or `-d` differ from the state's. That is allowed only if a counted file is
/// still read the same way under the new flags.
fn has_other_layout(saved: &SavedState, label: &v1::Label) -> bool {
    let earlier = &saved.contents.label.layout;
    earlier.is_some() && *earlier != label.layout && !saved.is_blank()
}

fn is_read_otherwise(error: &Error) -> bool {
    let Problem::Saved(Misfit::InDoubt(doubts)) = &*error.problem else { return false };
    doubts.iter().any(|doubt| doubt.why == Why::ReadOtherwise)
}

pub(super) fn calls_for_another_look(change: Change, attempt: usize) -> bool {
    match change {
        Change::Nothing => false,
        Change::Addition => attempt < ATTEMPTS_FOR_ADDITIONS,
        Change::Rotation => true,
    }
}

impl Run<'_> {
    /// Adds the uncounted input to a saved state. The result keeps the state's groups, with the outputs of `plan`.
    pub fn resume(
        self,
        plan: Plan,
        input: &mut Input,
        mut bad_rows: BadRowPolicy,
        Resuming { mut saved, label, claims, checkpoints, reopen }: Resuming,
    ) -> Result<Gathered> {
        let plan = match &saved {
            Some(saved) => plan_to_go_on(plan, label, saved)?,
            None => plan,
        };
        saved.iter_mut().try_for_each(|saved| align_encodings(saved, input))?;
        check_claims(&claims, input)?;
        let (context, plan) = (self.context(&plan), plan.into());
        let mut joiner = Joiner::new(self, &plan, &context, input.options(), bad_rows.again());
        let Joined { mut cover, feeds } =
            joiner.join(saved.as_slice(), false, &[])?.pop().unwrap_or_default();
        let skipped = cover.counts.tally.bad_rows;
        let notes =
            joiner.notes.into_iter().chain((skipped > 0).then_some(Note::SkippedBefore(skipped)));
        let mut notes_to_tell: Vec<_> = notes.collect();
        // With no rows to see, the plan may not be the one that rows would have given.
        let is_plan_blind = cover.texts.is_empty() && input.length() == 0;

        let (mut groups, mut stats, mut notes) =
            (Groups::Saved(feeds), RunStats::default(), Vec::new());
        for attempt in 0..MOST_ATTEMPTS {
            if attempt > 0 {
                tracing::debug!(attempt, "the input was rotated, and is opened again");
                *input = reopen(&cover)?;
            }
            let has_moved =
                |input: &Input| calls_for_another_look(input.change_since_listing(), attempt);
            // Files are opened one after another, so a verdict holds only if none has moved since the listing.
            let recognized = recognize(input, &cover, &claims);
            input.options().check_hosts()?;
            if !is_plan_blind
                && recognized.as_ref().err().is_none_or(may_come_of_rotation)
                && has_moved(input)
            {
                continue;
            }
            if let Some(saved) = saved.as_ref().filter(|saved| has_other_layout(saved, label))
                && recognized.as_ref().map_or_else(is_read_otherwise, |own| !own.has_counted_file)
            {
                return Err(other_question(saved, label, None));
            }
            let Recognized { mut trace, moves, notes: of_files, .. } = recognized?;
            trace.cover.heads = join_heads(&cover.heads, &input.heads, &plan)?;

            notes_to_tell.drain(..).chain(of_files).for_each(|note| self.observer.note(note));

            let start = (groups.load(State::new(context.clone()), &moves)?, trace);
            let most = bad_rows.most.map(|most| most.saturating_sub(stats.tally.bad_rows));
            let policy = BadRowPolicy { most, ..bad_rows.again() };
            let (mut gathered, error) =
                self.scan_until_failure(&plan, input, policy, start, checkpoints.as_ref())?;
            stats.add(std::mem::take(&mut gathered.stats));
            notes.append(&mut gathered.notes);
            match error {
                None => {
                    gathered
                        .held
                        .pieces
                        .iter_mut()
                        .for_each(|(cover, _)| keep_last_lines(&mut cover.texts, input));
                    return Ok(Gathered { stats, notes, ..gathered });
                }
                Some(error) if may_come_of_rotation(&error) && has_moved(input) => {
                    let (counted, held) = gathered.held.pieces.remove(0);
                    (cover, groups) = (counted, Groups::Held(held));
                    notes.retain(|note| {
                        matches!(note, Note::BadRow { .. } | Note::Skipped { rows: 1.., .. })
                    });
                }
                Some(error) => return Err(error),
            }
        }
        Err(Problem::Saved(Misfit::NeverStill).into())
    }
}
