//! `--follow`: repeats a resumed run, as with `--state`, and passes a snapshot of the state from each run to the next.

mod groups;
mod rows;
mod shown;

use std::fs::File;
use std::io::{Write, stdout};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use brc_common::{Cause, Problem};
use brc_coordinator::{Followed, Lookout, Saving, Spool, is_pipe};
use brc_source::listing::has_wildcard;

use super::scanning::Scanning;
use crate::error::{Error, Result};
use crate::messages::Shown;
use crate::output::{Destination, Outputs, resolve};
use crate::{cleanup, console};

/// How long I/O errors are retried. A log rotation that is half done can cause one for a moment.
const PATIENCE: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(50);

pub struct Follower<'a> {
    scanning: Scanning<'a>,
    followed: &'static Followed,
    lookout: Lookout,
    spools: Vec<Arc<Spool>>,
    /// There is nothing to wait for once the pipes have ended.
    has_only_pipes: bool,
    /// The start of every pipe can still be read again.
    are_spools_whole: bool,
    /// Wakes the loop before its period is over: when a pipe ends or its spool is full, or the terminal is resized.
    alarm: (Sender<()>, Receiver<()>),
    /// The file of `--rejects`, unless a state's journal takes the rows.
    rejects: Option<(File, PathBuf)>,
}

/// What came of one look at the input.
enum Renewal {
    Done,
    /// The reader of the output, or the statement's limit, wants no more.
    Enough,
}

/// A failed renewal: its error, and whether it is safe to try again, which it is only if it has written nothing.
struct Setback(Error, bool);

impl<E: Into<Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self(error.into(), true)
    }
}

/// Converts a scan's error. If a bad row stopped the scan and `skips` is false, it suggests `--on-error skip`.
fn scan_error(error: brc_common::Error, skips: bool) -> Error {
    let is_bad_row = matches!(*error.problem, Problem::BadRow(_) | Problem::BadFirstRow(_));
    match error.into() {
        Error::Data(message) if is_bad_row && !skips => {
            Error::Data(message + "\nTo keep following past bad rows, give --on-error skip.")
        }
        other => other,
    }
}

fn spool_file(temp_dir: Option<&Path>) -> Result<(File, PathBuf)> {
    let folder =
        temp_dir.ok_or(Error::Usage("a followed pipe goes through a file in --temp-dir".into()))?;
    let create = || Ok(tempfile::Builder::new().prefix("brc-pipe-").tempfile_in(folder)?.keep()?);
    cleanup::create_until_exit(create).map_err(|error| Error::io(folder, error))
}

/// Empties or creates a file that is then only added to.
fn create_for_appending(name: &Path) -> Result<Destination> {
    Destination::open(Some(name))?.commit()?;
    let mut destination = Destination::open(None)?;
    if name.as_os_str() != "-" {
        destination.file =
            File::options().append(true).open(name).map_err(|error| Error::io(name, error))?;
        destination.name = name.into();
    }
    Ok(destination)
}

/// Whether the pipe that is standard output has lost its reader.
fn is_output_closed() -> bool {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    let output = stdout();
    let mut asked = [PollFd::new(&output, PollFlags::empty())];
    poll(&mut asked, Some(&Timespec::default())).is_ok()
        && asked[0].revents().intersects(PollFlags::ERR | PollFlags::HUP)
}

impl<'a> Follower<'a> {
    pub fn start(mut scanning: Scanning<'a>, files: &[PathBuf]) -> Result<Self> {
        let (alarm, options, mut spools) = (channel(), scanning.options, Vec::new());
        for pipe in files.iter().filter(|file| options.fleet.is_none() && is_pipe(file)) {
            if scanning.saving.state.is_some() {
                return Err(brc_common::Error::misfit(pipe, brc_common::Misfit::Pipe).into());
            } else if !options.has_local_workers {
                return Err(Error::Usage(format!(
                    "{}: only local workers can follow a pipe; give --local",
                    pipe.shown()
                )));
            }
            let (file, wake) =
                (spool_file(scanning.answering.placement.temp_dir.as_deref())?, alarm.0.clone());
            spools.push(Spool::start(pipe, file, options.memory_limit, move || _ = wake.send(())));
        }
        let followed = &*Box::leak(Box::new(Followed::new(spools.clone())));
        scanning.options.followed = Some(followed);
        let (lookout, has_only_pipes) =
            (Lookout::new(files, scanning.options), spools.len() == files.len());
        let mut follower = Self {
            scanning,
            followed,
            lookout,
            spools,
            has_only_pipes,
            are_spools_whole: true,
            alarm,
            rejects: None,
        };
        follower.check_names(files)?;
        console::repeats::start();
        Ok(follower)
    }

    /// Checks the names of inputs and outputs. A folder or a glob may get its first file later, but a plain file name
    /// that does not exist is probably a typo, and is refused.
    fn check_names(&mut self, files: &[PathBuf]) -> Result<()> {
        let is_local = self.scanning.options.fleet.is_none();
        for name in self.lookout.unmatched()? {
            let text = name.to_string_lossy();
            if is_local
                && !name.is_dir()
                && !has_wildcard(&text)
                && !text.starts_with(brc_source::Location::SCHEME)
            {
                return Err(Error::io(
                    &name,
                    name.metadata().err().map_or(Cause::NoFiles, Cause::from),
                ));
            }
            console::warn(format_args!("{}: no file is there yet; waiting for one", name.shown()));
        }
        // An output that is written among the inputs would be read back as rows.
        let args = self.scanning.answering.args;
        let is_followed = |output: &Path| {
            let is_seen =
                !output.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".");
            let has_it = |place: &Path, file: &PathBuf| match file.canonicalize() {
                Ok(own) => place == own || (is_seen && place.starts_with(own)),
                Err(_) => brc_source::listing::would_match(file, place),
            };
            is_local
                && resolve(output).is_ok_and(|place| files.iter().any(|file| has_it(&place, file)))
        };
        if let Some(printed) =
            Path::new("/dev/stdout").canonicalize().ok().filter(|own| own.is_file())
            && is_followed(&printed)
        {
            return Err(Error::Usage(format!(
                "the output goes to {}, which is an input",
                printed.shown()
            )));
        }
        let mut outputs = Outputs::new(is_followed);
        for name in
            [args.output.file(), args.rejects.as_deref(), self.scanning.saving.state.as_deref()]
        {
            outputs.open_if_named(name)?;
        }
        Ok(())
    }

    fn open_rejects(&mut self) -> Result<()> {
        if let Some(name) = self
            .scanning
            .answering
            .args
            .rejects
            .as_ref()
            .filter(|_| self.scanning.answering.journal.is_none())
        {
            self.rejects = Some((create_for_appending(name)?.file, name.clone()));
        }
        Ok(())
    }

    fn reject(&self, rows: &[u8]) -> brc_common::Result<()> {
        self.scanning.answering.journal.iter().try_for_each(|journal| journal.write(rows))?;
        self.rejects.iter().try_for_each(|(file, name)| {
            (&*file).write_all(rows).map_err(|error| brc_common::Error::io(name, error))
        })
    }

    /// Calls `step` once in each period until the input ends. Its argument says whether the input may have changed.
    fn repeat(
        &mut self,
        mut step: impl FnMut(&mut Self, bool) -> Result<Renewal, Setback>,
    ) -> Result<()> {
        let (mut failing_since, prints) =
            (None, self.scanning.answering.args.output.file().is_none());
        self.open_rejects()?;
        loop {
            let began = Instant::now();
            let extents =
                self.spools.iter().map(|spool| spool.extent()).collect::<Result<Vec<_>, _>>()?;
            let is_final = self.has_only_pipes && extents.iter().all(|&(_, has_ended)| has_ended);
            self.scanning.options.saving = Saving::Resumed { is_final };
            let has_changed = self.lookout.sees_change() || is_final || failing_since.is_some();
            let mut pause = self.scanning.saving.every;
            match step(self, has_changed) {
                Ok(Renewal::Enough) => return Ok(()),
                Ok(Renewal::Done) if is_final => return Ok(()),
                Ok(Renewal::Done) => {
                    failing_since = None;
                    self.followed.begin();
                    console::repeats::first_answer_is_given();
                    for (spool, (counted, _)) in
                        self.spools.iter().zip(extents).filter(|_| has_changed)
                    {
                        self.are_spools_whole &= spool.release(counted);
                    }
                }
                Err(Setback(Error::Io(_), true))
                    if !is_final
                        && failing_since.get_or_insert_with(Instant::now).elapsed() < PATIENCE =>
                {
                    pause = RETRY_PAUSE;
                }
                Err(Setback(error, _)) => return Err(error),
            }
            if prints && is_output_closed() {
                return Ok(());
            }
            _ = self.alarm.1.recv_timeout(pause.saturating_sub(began.elapsed()));
        }
    }
}
