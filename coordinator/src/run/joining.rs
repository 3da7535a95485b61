//! Joins the pieces of saved states, once their shards are proved to tile and their texts to differ.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::plan::Plan;
use brc_common::{Error, Misfit, Note, Problem, Result, Shard};
use brc_engine::state::Partial;
use brc_proto::saved::{Cover, MOST};
use brc_proto::v1;

use super::{Gathered, Run};
use crate::bind::join_heads;
use crate::input::{Input, Options, Saving};
use crate::merge::BadRowPolicy;
use crate::saved::{SavedState, Trace, append_shards, append_whole, check_apart, shown_name};
use crate::state::{Closed, Context, State};
use crate::stats::RunStats;

const SHARDS_TO_NAME: usize = 10;

/// Pieces that have been joined.
#[derive(Default)]
pub(super) struct Joined<'a> {
    pub cover: Cover,
    pub feeds: Vec<Feed<'a>>,
}

/// Where the groups of one piece come from.
pub(super) struct Feed<'a> {
    state: &'a SavedState,
    pub piece: &'a Cover,
    /// The groups of a new scan, if the piece had to be read again. They replace the saved ones.
    scanned: Option<Closed>,
    /// The offset added to its places, so that its rows come after those of earlier inputs.
    shift: u64,
}

impl<'a> Feed<'a> {
    pub fn load(self, state: State, moved: &dyn Fn(u64) -> u64) -> Result<State> {
        let whole = self.piece.whole_section();
        self.load_some(state, vec![whole], moved, &mut |partial| vec![partial])
    }

    /// Its index, if that holds for this plan and router.
    pub fn index(&self, Context { schema, router, .. }: &Context) -> Option<&'a v1::Index> {
        let holds = self.scanned.is_none() && self.state.contents.plan.calls == schema.plan.calls;
        self.piece.index.as_ref().filter(|own| holds && own.routing == router.fingerprint())
    }

    /// Adds what `select` keeps of each partial in `sections`. If the piece was scanned again, `sections` is ignored
    /// and `select` sees all its partials.
    pub fn load_some(
        self,
        mut state: State,
        sections: Vec<v1::Section>,
        moved: &dyn Fn(u64) -> u64,
        select: &mut Select,
    ) -> Result<State> {
        let schema = state.context().schema.clone();
        let moved = |place: u64| moved(place.wrapping_add(self.shift));
        if let Some(groups) = self.scanned {
            let mut partials = groups.into_partials();
            return load(state, || partials.next().transpose(), &moved, select);
        }
        for section in sections {
            state = load(state, self.state.partials(section, &schema)?, &moved, select)?;
        }
        Ok(state)
    }
}

type Select<'a> = dyn FnMut(Partial) -> Vec<Partial> + 'a;

/// Adds groups that are in memory, with the places of their rows `moved`.
pub(super) fn load_held(state: State, groups: Closed, moved: &dyn Fn(u64) -> u64) -> Result<State> {
    let mut partials = groups.into_partials();
    load(state, || partials.next().transpose(), moved, &mut |partial| vec![partial])
}

fn load(
    state: State,
    mut next: impl FnMut() -> Result<Option<Partial>>,
    moved: &dyn Fn(u64) -> u64,
    select: &mut Select,
) -> Result<State> {
    let (schema, mut waiting) = (state.context().schema.clone(), Vec::new());
    state.absorb(|| {
        while waiting.is_empty()
            && let Some(partial) = next()?
        {
            waiting = select(partial);
        }
        let mut partial = waiting.pop();
        partial.iter_mut().for_each(|partial| partial.renumber(&schema, moved));
        Ok(partial)
    })
}

impl Joined<'_> {
    fn shards(&self) -> v1::Shards {
        self.cover.shards.unwrap_or_default()
    }

    /// Of the state that its first piece is from.
    fn name(&self) -> &Path {
        &self.feeds[0].state.name
    }
}

pub(super) struct Joiner<'a, 'r> {
    run: Run<'a>,
    plan: &'a Arc<Plan>,
    context: &'a Arc<Context>,
    options: Options,
    bad_rows: BadRowPolicy<'r>,
    pub notes: Vec<Note>,
    /// Of the shards that were read again.
    pub stats: RunStats,
}

impl<'a, 'r> Joiner<'a, 'r> {
    pub fn new(
        run: Run<'a>,
        plan: &'a Arc<Plan>,
        context: &'a Arc<Context>,
        options: Options,
        bad_rows: BadRowPolicy<'r>,
    ) -> Self {
        // What was appended since the shards ran is no part of their input.
        let options = Options { allow_growth: true, saving: Saving::Shard, ..options };
        Self {
            run,
            plan,
            context,
            options,
            bad_rows,
            notes: Vec::new(),
            stats: RunStats::default(),
        }
    }

    /// Gives one part, unless shards are missing or there is no state.
    ///
    /// `new` lists the files whose rows, the user says, are in no other state.
    pub fn join<'s>(
        &mut self,
        states: &'s [SavedState],
        may_lack: bool,
        new: &[PathBuf],
    ) -> Result<Vec<Joined<'s>>> {
        let inputs = by_input(states)?;
        let has_rival = inputs.iter().filter(|parts| parts[0].cover.shards.is_some()).count() > 1;
        inputs.iter().try_for_each(|parts| check_shards(parts, may_lack, has_rival))?;
        let inputs: Vec<_> =
            inputs.into_iter().map(|parts| self.chain(parts)).collect::<Result<_>>()?;
        let numbered = inputs.iter().enumerate().flat_map(|(input, parts)| {
            parts.iter().map(move |part: &Joined| (input, part.name(), &part.cover))
        });
        check_apart(numbered, new, Input::empty(self.options).reader())?;
        let mut joined = Vec::<Joined>::new();
        for Joined { cover, mut feeds } in inputs.into_iter().flatten() {
            match joined.last_mut() {
                Some(last) if last.cover.shards.is_none() && cover.shards.is_none() => {
                    feeds.iter_mut().for_each(|feed| feed.shift += last.cover.places);
                    last.cover.heads = join_heads(&last.cover.heads, &cover.heads, self.plan)?;
                    append_whole(&mut last.cover, cover);
                    last.feeds.extend(feeds);
                }
                _ => joined.push(Joined { cover, feeds }),
            }
        }
        Ok(joined)
    }

    /// Joins each run of shards in which every one began where the one before it ended.
    fn chain<'s>(&mut self, parts: Vec<Joined<'s>>) -> Result<Vec<Joined<'s>>> {
        let mut chained = Vec::<Joined>::new();
        for mut next in parts {
            let adjacent =
                chained.last_mut().filter(|last| last.shards().last + 1 == next.shards().first);
            if let Some(last) = adjacent {
                let (ended, is_proved) = (last.shards().ended, last.shards().began_with_file);
                if ended != next.shards().began && (is_proved || last.shards().first == 0) {
                    next = self.read_again(&last.cover, next)?;
                }
                if ended == next.shards().began {
                    append_shards(&mut last.cover, next.cover);
                    last.feeds.extend(next.feeds);
                    continue;
                }
            }
            chained.push(next);
        }
        Ok(chained)
    }

    /// Scans a part from where the one before it ended.
    fn read_again<'s>(&mut self, before: &Cover, mut part: Joined<'s>) -> Result<Joined<'s>> {
        let (name, shards) = (part.name().to_owned(), part.shards());
        let (shard, began) = (
            Shard { index: shards.first, count: shards.count },
            before.shards.unwrap_or_default().ended,
        );
        let damaged =
            || Error::misfit(&name, Misfit::Damaged("its shards do not fit those before them"));
        let (mut input, lines_before) = self.reopen(&part.cover, before).ok_or_else(damaged)?;
        let mut trace = Trace {
            of_member: (0..part.cover.texts.len()).map(Some).collect(),
            ..Trace::default()
        };
        let blank =
            |text| v1::Text { read: Some(v1::Passage::default()), last_rows: Vec::new(), ..text };
        trace.cover.texts = part.cover.texts.into_iter().map(blank).collect();
        (trace.cover.places, trace.cover.heads) = (part.cover.places, part.cover.heads);
        trace.cover.shards = Some(v1::Shards { began, ..shards });

        let start = (State::new(self.context.clone()), trace);
        let scanned = self.run.scan_shards(
            self.plan,
            &mut input,
            self.bad_rows.again(),
            start,
            Some(lines_before),
        );
        let Gathered { mut held, stats, notes, .. } =
            scanned.map_err(|error| match &*error.problem {
                Problem::Failure(failure) if error.is_io() => {
                    Error::misfit(&name, Misfit::OutOfReach { shard, failure: failure.clone() })
                }
                _ => error,
            })?;
        // The lines that are no rows are told of for all shards together.
        let of_rows =
            |note: &Note| matches!(note, Note::BadRow { .. } | Note::Skipped { rows: 1.., .. });
        self.notes.extend(
            [Note::ShardReadAgain(shard)].into_iter().chain(notes.into_iter().filter(of_rows)),
        );
        self.stats.add(stats);
        let (cover, groups) = held.pieces.remove(0);
        part.feeds.truncate(1);
        part.feeds[0].scanned = Some(groups);
        Ok(Joined { cover, feeds: part.feeds })
    }

    /// The files of some shards, and the lines that those before them read of the file that they ended in.
    fn reopen(&self, cover: &Cover, before: &Cover) -> Option<(Input, u64)> {
        let (began, limit) = (before.shards?.ended, cover.shards?.limit);
        let start = cover.texts.first()?.whereabouts.as_ref()?.position;
        let (mut files, mut end, mut lines) = (Vec::new(), start, 0);
        for text in &cover.texts {
            let v1::Whereabouts { position, segment, header_lines } = text.whereabouts.clone()?;
            let segment = segment?.into_saved(self.plan).ok().filter(|_| position == end)?;
            end = end.checked_add(segment.length())?;
            if (position..end).contains(&began) {
                let earlier = before.texts.iter().find(|own| own.first_place == text.first_place);
                lines = earlier.and_then(|own| own.read.as_ref()).map_or(0, |read| read.lines);
            }
            files.push((shown_name(text), segment, header_lines));
        }
        let is_within = start <= began && began.max(limit) <= end;
        is_within.then(|| (Input::reopen(files, start, self.options), lines))
    }
}

/// The pieces of each input, in the order in which the inputs first come. Shards are in their own order.
fn by_input(states: &[SavedState]) -> Result<Vec<Vec<Joined<'_>>>> {
    let (mut inputs, mut total) = (Vec::<Vec<Joined>>::new(), 0);
    for (state, piece) in states
        .iter()
        .flat_map(|state| state.contents.pieces.iter().map(move |piece| (state, piece)))
    {
        if state.contents.part.is_some() {
            return Err(Error::misfit(&state.name, Misfit::Finished));
        }
        total += piece.counts.tally.rows.max(piece.places);
        if total > MOST {
            return Err(Error::misfit(&state.name, Misfit::Damaged("it counts too many rows")));
        }
        let part = Joined {
            cover: state.cover_of(piece),
            feeds: vec![Feed { state, piece, scanned: None, shift: 0 }],
        };
        let input = |cover: &Cover| {
            cover.shards.map(|shards| (shards.input_hash, shards.count, cover.places))
        };
        let is_same = |parts: &&mut Vec<Joined>| input(&parts[0].cover) == input(piece);
        match piece.shards.and_then(|_| inputs.iter_mut().find(is_same)) {
            Some(parts) => parts.push(part),
            None => inputs.push(vec![part]),
        }
    }
    inputs.iter_mut().for_each(|parts| parts.sort_by_key(|part| part.shards().first));
    Ok(inputs)
}

/// Makes sure that no shard of an input comes twice, and unless `may_lack` that each comes.
fn check_shards(parts: &[Joined], may_lack: bool, has_rival: bool) -> Result<()> {
    let Some(v1::Shards { count, .. }) = parts[0].cover.shards else { return Ok(()) };
    let shard = |index| Shard { index, count };
    if let Some([one, other]) =
        parts.array_windows().find(|[one, other]| other.shards().first <= one.shards().last)
    {
        let twice =
            Misfit::ShardTwice { shard: shard(other.shards().first), other: one.name().into() };
        return Err(Error::misfit(other.name(), twice));
    }
    let starts = parts.iter().map(|part| part.shards().first).chain([count]);
    let ends = [0].into_iter().chain(parts.iter().map(|part| part.shards().last + 1));
    let missing = ends.zip(starts).flat_map(|(end, start)| end..start);
    let (first, count) =
        (missing.clone().take(SHARDS_TO_NAME).map(shard).collect(), missing.count() as u32);
    if may_lack || count == 0 {
        return Ok(());
    }
    Err(Error::misfit(parts[0].name(), Misfit::MissingShards { first, count, has_rival }))
}
