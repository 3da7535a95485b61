//! Follows a question that has groups. Each renewal adds the new rows to a snapshot, and gives the whole answer.

use std::cell::Cell;
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use brc_common::Tally;
use brc_common::saved::Claims;
use brc_coordinator::{Rejects, SavedState, Snapshot};

use super::super::scanning::{Prepared, Scanning};
use super::shown::Display;
use super::{Follower, Renewal, Setback, scan_error};
use crate::error::{Error, Result};
use crate::output::{Destination, StateFile, check_replaceable};
use crate::{cleanup, console};

const SNAPSHOT_NAME: &str = "the answer so far";
/// Guesses about types and headers look at no more than this many bytes of a file.
const SAMPLED_BYTES: u64 = 128 << 10;

/// The last snapshot that the file of `--state` does not have yet. An interrupt saves it too.
static UNSAVED: Mutex<Option<(PathBuf, Arc<Snapshot>)>> = Mutex::new(None);

fn unsaved() -> MutexGuard<'static, Option<(PathBuf, Arc<Snapshot>)>> {
    UNSAVED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn save() -> Result<()> {
    let mut unsaved = unsaved();
    let Some((name, snapshot)) = &*unsaved else { return Ok(()) };
    let mut file = Destination::open(Some(name))?;
    file.write(|out| std::io::copy(&mut snapshot.read_all(), out).map(drop))?;
    StateFile::Local(file).commit()?;
    *unsaved = None;
    Ok(())
}

struct Groups {
    /// `None` before the first answer.
    snapshot: Option<Arc<Snapshot>>,
    /// The bad rows that this command has skipped.
    skipped: u64,
    reads_clock: bool,
    saved_at: Option<Instant>,
    display: Display,
}

impl Follower<'_> {
    pub fn follow_groups(mut self, prepare: impl Fn(&Scanning) -> Result<Prepared>) -> Result<()> {
        self.scanning.saving.state.iter().try_for_each(|name| check_replaceable(name))?;
        cleanup::before_interrupt(|| save().unwrap_or_else(|error| console::error(&error)));
        let wake = self.alarm.0.clone();
        let display =
            Display::new(self.scanning.answering.args.output.file(), move || _ = wake.send(()));
        let mut groups =
            Groups { snapshot: None, skipped: 0, reads_clock: false, saved_at: None, display };
        let interval = self.scanning.saving.checkpoint();
        let ended = self.repeat(|this, has_changed| {
            if has_changed || groups.reads_clock {
                this.renew_or_start_again(&mut groups, &prepare)?;
            }
            if groups.saved_at.is_none_or(|at| Some(at.elapsed()) >= interval) {
                save().map_err(|error| Setback(error, false))?;
                groups.saved_at = Some(Instant::now());
            }
            groups.display.tick()?;
            Ok(if groups.display.is_closed { Renewal::Enough } else { Renewal::Done })
        });
        let saved = save();
        drop(console::screen::close());
        ended.and(saved)
    }

    /// Renews the answer, and scans again from the start where that is needed and safe: the first rows may have
    /// suggested a type or a header that later rows contradict.
    fn renew_or_start_again(
        &mut self,
        groups: &mut Groups,
        prepare: &impl Fn(&Scanning) -> Result<Prepared>,
    ) -> Result<(), Setback> {
        // While the input is this small, a run without `--follow` would guess from all of it, so guess again.
        let is_small = groups.skipped == 0 && self.lookout.bytes() < SAMPLED_BYTES;
        if !(is_small && self.can_start_again(groups.snapshot.as_ref())) {
            match self.renew(groups, prepare, None) {
                Err(Setback(_, true)) if self.can_start_again(groups.snapshot.as_ref()) => {}
                renewed => return renewed,
            }
        }
        let earlier = (groups.snapshot.take(), std::mem::take(&mut groups.skipped));
        let renewed = self.renew(groups, prepare, earlier.0.as_ref());
        renewed.inspect_err(|_| (groups.snapshot, groups.skipped) = earlier)
    }

    /// Whether it is safe to drop a snapshot and scan everything again: all counted text must still be there, and
    /// there must be no state or file of rejects, which would get rows twice.
    fn can_start_again(&self, snapshot: Option<&Arc<Snapshot>>) -> bool {
        let Scanning { saving, answering, .. } = &self.scanning;
        let keeps_nothing = saving.state.is_none() && answering.args.rejects.is_none();
        let is_all_there = |snapshot: &Arc<Snapshot>| {
            let state = SavedState::of_snapshot(SNAPSHOT_NAME.as_ref(), snapshot.clone());
            state.is_ok_and(|state| state.is_all_in(&self.lookout))
        };
        keeps_nothing && self.are_spools_whole && snapshot.is_some_and(is_all_there)
    }

    /// `dropped` is the snapshot that a scan from the start is to replace.
    fn renew(
        &mut self,
        groups: &mut Groups,
        prepare: &impl Fn(&Scanning) -> Result<Prepared>,
        dropped: Option<&Arc<Snapshot>>,
    ) -> Result<(), Setback> {
        let (saving, is_first) = (self.scanning.saving, groups.snapshot.is_none());
        let name = saving.state.clone().unwrap_or(SNAPSHOT_NAME.into());
        self.scanning.take_resumption();
        self.scanning.saved = match (&groups.snapshot, &saving.state) {
            (Some(snapshot), _) => Some(SavedState::of_snapshot(&name, snapshot.clone())?),
            (None, Some(state)) => SavedState::open(state)?,
            (None, None) => None,
        };
        if let Some(cover) =
            self.scanning.saved.as_ref().filter(|_| is_first).and_then(SavedState::cover)
        {
            self.followed.go_on_from(
                cover,
                name.metadata()
                    .map_or(i64::MAX, |own| own.mtime() * 1_000_000_000 + own.mtime_nsec()),
            );
        }
        let mut prepared = prepare(&self.scanning)?;
        groups.display.check(&prepared.report)?;
        console::tell(self.scanning.check(&mut prepared)?);
        let resumption =
            self.scanning.take_resumption().expect("a followed question is bound as a resumed one");
        let Prepared { bound, planned, report, mut label, reads_clock } = prepared;
        groups.reads_clock = reads_clock;
        let (mut input, answering, has_rejected) =
            (bound.input, &self.scanning.answering, Cell::new(false));

        let mut reject = |rows: &[u8]| {
            has_rejected.set(has_rejected.get() || !rows.is_empty());
            self.reject(rows)
        };
        let mut bad_rows = self
            .scanning
            .reading
            .bad_rows
            .policy(answering.args.rejects.as_ref().map(|_| &mut reject as Rejects))?;
        (label.skips_bad_rows, label.max_errors) = (bad_rows.skips, bad_rows.most);
        bad_rows.most = bad_rows.most.map(|most| most.saturating_sub(groups.skipped));
        // After the first answer, a new file under a known name is a rotation, and needs no flag to be read.
        let claims = if is_first {
            saving.claims()?
        } else {
            Claims { files: Vec::new(), allows_replaced: true }
        };
        let checkpoints = self.scanning.checkpoints().filter(|_| is_first).map(|own| own(&label));
        let gathered = resumption.resume(
            answering.run(),
            (planned.plan, &label),
            &mut input,
            bad_rows,
            claims,
            checkpoints,
        );
        let mut gathered = gathered.map_err(|error| {
            Setback(scan_error(error, label.skips_bad_rows), !has_rejected.get())
        })?;

        if dropped.is_some() && !self.can_start_again(dropped) {
            return Err(Error::Io("the input was rotated while it was read again".into()).into());
        }

        let mut finish = || {
            gathered.names.allow_absent(&answering.args.optional);
            gathered.names.save(&mut label);
            label.rejects_batch =
                answering.journal.as_ref().map_or(Ok(0), |journal| journal.seal())?;
            let snapshot = Arc::new(Snapshot::take(
                &gathered.held,
                &label,
                answering.placement.temp_dir.as_deref(),
            )?);
            Ok::<_, Error>((gathered.held.tally(), snapshot))
        };
        let (all, snapshot): (Tally, _) = finish().map_err(|error| Setback(error, false))?;
        let (table, stats, _) = answering
            .table_of(gathered, &label, &report)
            .map_err(|error| Setback(error, !has_rejected.get()))?;
        *unsaved() = saving.state.clone().map(|name| (name, snapshot.clone()));
        (groups.snapshot, groups.skipped) = (Some(snapshot), groups.skipped + stats.tally.bad_rows);
        // Rejected rows reach their file only with a state that has counted them.
        if let Some(journal) =
            answering.journal.as_ref().filter(|_| label.rejects_batch != 0 || is_first)
        {
            save()
                .and_then(|()| Ok(journal.deliver(label.rejects_batch)?))
                .map_err(|error| Setback(error, false))?;
        }
        groups.display.show(table, report, all).map_err(|error| Setback(error, false))
    }
}
