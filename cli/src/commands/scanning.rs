//! What `run` and `sql` share: the scan of all the input, of a shard, or of what a state does not cover.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use brc_common::Hints;
use brc_common::question::Question;
use brc_coordinator::{Bound, Checkpoints, Held, Resuming, SavedState, bind};
use brc_proto::v1::Label;
use brc_source::Location;
use brc_sql::Planned;

use super::answering::{Answering, AnsweringArgs, Ending, tell};
use crate::console::Watcher;
use crate::error::{Error, Result};
use crate::flags::{ReadingArgs, SavingFlags};
use crate::output::{Destination, Lock, Report, StateFile, resolve};

#[derive(clap::Args)]
pub struct ScanningArgs {
    #[command(flatten)]
    pub answering: AnsweringArgs,
    #[command(flatten)]
    saving: SavingFlags,
}

pub struct Scanning<'a> {
    answering: Answering<'a>,
    saving: &'a SavingFlags,
    reading: &'a ReadingArgs,
    /// That of `--state`, if it is there.
    saved: Option<SavedState>,
    _lock: Option<Lock>,
}

impl<'a> Scanning<'a> {
    pub fn start(args: &'a ScanningArgs, reading: &'a ReadingArgs, job_id: u64) -> Result<Self> {
        let (answering, saving) = (Answering::start(&args.answering, job_id)?, &args.saving);
        let (mut lock, mut saved) = (None, None);
        if let Some(name) = &saving.state {
            if name.starts_with(Location::SCHEME) || name.as_os_str() == "-" {
                return Err(Error::Usage(
                    "--state needs a file, which it locks; only --save and merge take s3://".into(),
                ));
            }
            // What is no state is refused before anything is made beside it.
            SavedState::open(name)
                .err()
                .filter(|error| error.is_bad_usage())
                .map_or(Ok(()), Err)?;
            lock = Some(Lock::take(name)?);
            saved = SavedState::open(name)?;
        }
        Ok(Self { answering, saving, reading, saved, _lock: lock })
    }

    pub fn bind(&self, question: &Question, hints: &Hints, files: &[PathBuf]) -> Result<Bound> {
        let is_seen = |state: &&PathBuf| {
            !state.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
        };
        if let Some(state) = self.saving.state.as_ref().filter(is_seen)
            && let Ok(place) = resolve(state)
            && files.iter().any(|own| own.canonicalize().is_ok_and(|own| place.starts_with(own)))
        {
            return Err(Error::Usage(format!(
                "{} is among the inputs; keep the state elsewhere",
                state.display()
            )));
        }
        let options = self.answering.args.execution.input_options(self.saving.saving());
        Ok(bind(question, hints, files, options, &Watcher)?)
    }

    pub fn finish(
        self,
        bound: Bound,
        planned: Planned,
        report: &Report,
        mut label: Label,
    ) -> Result<()> {
        let (Self { answering, saving, reading, saved, _lock }, Bound { mut input, mut notes, .. }) =
            (self, bound);
        let plan = planned.plan;
        notes.extend(planned.notes);
        answering.args.output.save(&mut label);
        let stamps = input.stamps();
        let ending = Ending {
            label,
            bad_rows: &reading.bad_rows,
            report: saving.save.is_none().then_some(report),
            state: saving.save.as_deref().or(saving.state.as_deref()),
            is_input: &|path| stamps.contain(path),
        };
        answering.finish(ending, |run, bad_rows, label| {
            tell(notes, label);
            Ok(match (saving.shard, &saving.state) {
                (Some(shard), _) => run.gather_shard(plan, &mut input, bad_rows, shard),
                (None, None) => run.gather(plan, &mut input, bad_rows),
                (None, Some(name)) => {
                    let checkpoints =
                        saving.checkpoint.map(|interval| checkpoints(name, label, interval));
                    let resuming = Resuming {
                        saved,
                        label,
                        allows_replaced: saving.allow_replaced,
                        checkpoints,
                    };
                    run.resume(plan, &mut input, bad_rows, resuming)
                }
            }?)
        })
    }
}

fn checkpoints(name: &Path, label: &Label, interval: std::time::Duration) -> Checkpoints {
    let (name, label) = (name.to_owned(), label.clone());
    let save = move |held: &Held| {
        let mut state = StateFile::Local(Destination::open(Some(&name))?);
        state.write(held, &label)?;
        state.commit()
    };
    Checkpoints { interval, save: Arc::new(save) }
}
