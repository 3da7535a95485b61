//! What `run` and `sql` share: the scan of all the input, of a shard, or of what a state does not cover.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use brc_common::plan::Plan;
use brc_common::question::Question;
use brc_common::saved::Claims;
use brc_common::{Hints, Note};
use brc_coordinator::{
    BadRowPolicy, Bound, Checkpoints, Gathered, Held, Input, Options, Pipes, Resuming, Run,
    SavedState, Saving, bind_after, bind_stage, open_steadily,
};
use brc_proto::saved::Cover;
use brc_proto::v1::Label;
use brc_source::Location;
use brc_sql::Planned;

use super::answering::{Answering, AnsweringArgs, Ending};
use crate::console::{ConsoleObserver, tell};
use crate::error::{Error, Result};
use crate::flags::{EachHostFlags, ReadingArgs, SavingFlags};
use crate::messages::Shown;
use crate::output::{Destination, Journal, Lock, Report, StateFile, resolve};

#[derive(clap::Args)]
pub struct ScanningArgs {
    #[command(flatten)]
    pub answering: AnsweringArgs,
    #[command(flatten)]
    pub saving: SavingFlags,
    #[command(flatten)]
    pub hosts: EachHostFlags,
}

pub struct Scanning<'a> {
    pub answering: Answering<'a>,
    pub saving: &'a SavingFlags,
    pub reading: &'a ReadingArgs,
    pub options: Options,
    /// What the run goes on from, if anything.
    pub saved: Option<SavedState>,
    /// Binds the input again, once it has been bound.
    binder: OnceCell<Binder>,
    _lock: Option<Lock>,
}

/// A question that groups one table, ready to be run.
pub struct Prepared {
    /// The answer depends on `now()`, so it can change with no new row.
    pub reads_clock: bool,
    pub bound: Bound,
    pub planned: Planned,
    pub report: Report,
    pub label: Label,
}

/// Lists and opens the input. Its argument is what the state has already counted.
type Binder = Box<dyn Fn(&Cover) -> brc_common::Result<Bound>>;

impl<'a> Scanning<'a> {
    pub fn start(args: &'a ScanningArgs, reading: &'a ReadingArgs, job_id: u64) -> Result<Self> {
        let (mut answering, saving) = (Answering::start(&args.answering, job_id)?, &args.saving);
        let (mut lock, mut saved) = (None, None);
        if let Some(name) = &saving.state {
            if name.starts_with(Location::SCHEME) || name.as_os_str() == "-" {
                return Err(Error::Usage(
                    "--state needs a file, which it locks; only --save and merge take s3://".into(),
                ));
            }
            // Refuse a file that is not a state before creating a lock file beside it.
            SavedState::open(name)
                .err()
                .filter(|error| error.is_bad_usage())
                .map_or(Ok(()), Err)?;
            lock = Some(Lock::take(name)?);
            saved = SavedState::open(name)?;
            Journal::recover(
                name,
                saved.as_ref().map_or(0, |saved| saved.contents.label.rejects_batch),
            )?;
            answering.add_rejects_with(name)?;
        }
        let options = args.answering.execution.input_options(saving.saving());
        Ok(Self {
            answering,
            saving,
            reading,
            options,
            saved,
            binder: OnceCell::new(),
            _lock: lock,
        })
    }

    /// The names of the columns that the state's groups were made of, if there is one.
    pub fn saved_columns(&self) -> &[String] {
        self.saved.as_ref().map_or(&[], SavedState::columns)
    }

    pub fn is_saved(&self) -> bool {
        self.saving.state.is_some() || self.saving.save.is_some()
    }

    /// `pipes` are those whose start has been looked at already.
    pub fn bind(
        &self,
        question: &Question,
        hints: &Hints,
        files: &[PathBuf],
        pipes: &Pipes,
    ) -> Result<Bound> {
        let options = self.options;
        let is_seen = |state: &&PathBuf| {
            !state.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        };
        if let Some(state) =
            self.saving.state.as_ref().filter(is_seen).filter(|_| options.fleet.is_none())
            && let Ok(place) = resolve(state)
            && files.iter().any(|own| own.canonicalize().is_ok_and(|own| place.starts_with(own)))
        {
            return Err(Error::Usage(format!(
                "{} is among the inputs; keep the state elsewhere",
                state.shown()
            )));
        }
        let question =
            &Question { optional: self.answering.args.optional.clone(), ..question.clone() };
        if !matches!(options.saving, Saving::Resumed { .. }) {
            return Ok(bind_stage(
                &Cover::default(),
                question,
                hints,
                files,
                options,
                (pipes, false),
                &ConsoleObserver,
            )?);
        }
        let has_time_format = question.time_format.is_some();
        let (question, hints, files) = (question.clone(), hints.clone(), files.to_vec());
        let binder = move |earlier: &Cover| {
            open_steadily(&files, options, || {
                bind_after(earlier, &question, &hints, &files, options, &ConsoleObserver)
            })
        };
        let earlier = self.saved.as_ref().and_then(SavedState::cover);
        let mut bound =
            self.binder.get_or_init(|| Box::new(binder))(earlier.unwrap_or(&Cover::default()))?;
        self.saved.iter().for_each(|saved| saved.settle(&mut bound.found, has_time_format));
        Ok(bound)
    }

    /// Fails if the input has two readings that answer this question differently. Otherwise it stores the output flags
    /// in the label, and returns the notes about what was guessed.
    pub fn check(
        &self,
        Prepared { bound, planned, label, .. }: &mut Prepared,
    ) -> Result<Vec<Note>> {
        let mut notes = std::mem::take(&mut bound.notes);
        notes.extend(bound.doubts.check(&planned.plan)?);
        notes.append(&mut planned.notes);
        self.answering.args.output.save(label);
        Ok(notes)
    }

    /// Moves out the saved state and the binder, which a resumed run needs. The next renewal then binds afresh.
    pub fn take_resumption(&mut self) -> Option<Resumption> {
        Some(Resumption { binder: self.binder.take()?, saved: self.saved.take() })
    }

    /// With `--checkpoint`, what saves the state during a scan.
    pub fn checkpoints(&self) -> Option<impl FnOnce(&Label) -> Checkpoints + use<'a>> {
        let (name, interval) = self.saving.state.as_ref().zip(self.saving.checkpoint())?;
        let journal = self.answering.journal.clone();
        Some(move |label: &Label| checkpoints(name, label, journal, interval))
    }

    pub fn finish(mut self, mut prepared: Prepared) -> Result<()> {
        let (notes, resumption, checkpoints) =
            (self.check(&mut prepared)?, self.take_resumption(), self.checkpoints());
        let Prepared {
            bound: Bound { mut input, .. },
            planned: Planned { plan, .. },
            report,
            label,
            ..
        } = prepared;
        let Self { answering, saving, reading, _lock, .. } = self;
        let (stamps, claims) = (input.stamps(), saving.claims()?);
        let ending = Ending {
            label,
            bad_rows: &reading.bad_rows,
            report: saving.save.is_none().then_some(&report),
            state: saving.save.as_deref().or(saving.state.as_deref()),
            is_input: &|path| stamps.contain(path),
        };
        answering.finish(ending, |run, bad_rows, label| {
            tell(notes);
            let run = if saving.save.is_some() { run.for_parts() } else { run };
            Ok(match (saving.shard, resumption) {
                (Some(shard), _) => run.gather_shard(plan, &mut input, bad_rows, shard),
                (None, None) => run.gather(plan, &mut input, bad_rows),
                (None, Some(own)) => own.resume(
                    run,
                    (plan, label),
                    &mut input,
                    bad_rows,
                    claims,
                    checkpoints.map(|own| own(label)),
                ),
            }?)
        })
    }
}

pub struct Resumption {
    saved: Option<SavedState>,
    binder: Binder,
}

impl Resumption {
    pub fn resume(
        self,
        run: Run,
        (plan, label): (Plan, &Label),
        input: &mut Input,
        bad_rows: BadRowPolicy,
        claims: Claims,
        checkpoints: Option<Checkpoints>,
    ) -> brc_common::Result<Gathered> {
        let reopen = &|earlier: &Cover| Ok((self.binder)(earlier)?.input);
        run.resume(
            plan,
            input,
            bad_rows,
            Resuming { saved: self.saved, label, claims, checkpoints, reopen },
        )
    }
}

fn checkpoints(
    name: &Path,
    label: &Label,
    journal: Option<Arc<Journal>>,
    interval: Duration,
) -> Checkpoints {
    let (name, label) = (name.to_owned(), label.clone());
    let save = move |held: &Held| {
        let mut state = StateFile::Local(Destination::open(Some(&name))?);
        let rejects_batch = journal.as_ref().map_or(Ok(0), |journal| journal.seal())?;
        state.write(held, &Label { rejects_batch, ..label.clone() })?;
        state.commit()?;
        journal.iter().try_for_each(|journal| journal.deliver(rejects_batch))
    };
    Checkpoints { interval, save: Arc::new(save) }
}
