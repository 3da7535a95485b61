//! Where each answer of a followed question goes: to a file, a pipe or a terminal.

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, IsTerminal, Write, stdout};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use brc_common::Tally;
use brc_coordinator::answer::Table;
use signal_hook::consts::SIGWINCH;
use signal_hook::iterator::Signals;

use crate::console::screen;
use crate::error::{Error, Result};
use crate::output::{self, Destination, Format, Report};

/// No screen has more lines.
const MOST_LINES: u64 = 1000;
/// The rows-per-second figure is measured over at least this long.
const RATE_TIME: Duration = Duration::from_millis(900);

pub struct Display {
    target: Target,
    /// The reader of the pipe has all that it wants.
    pub is_closed: bool,
}

enum Target {
    File(PathBuf),
    /// With a hash of the last answer that it got.
    Pipe(Option<u64>),
    Terminal(Option<Box<Frame>>),
}

struct Frame {
    table: Table,
    report: Report,
    tally: Tally,
    /// The answer as it was last written, with the width that it was made for.
    text: Option<(usize, String)>,
    /// When the rate was last measured, the row count at that time, and the rate in rows per second.
    rate: (Instant, u64, f64),
}

struct Hashing(DefaultHasher);

impl Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The present time of day, in the local time zone.
fn clock() -> impl std::fmt::Display {
    jiff::tz::TimeZone::system().to_datetime(jiff::Timestamp::now()).strftime("%T").to_string()
}

fn failed(error: io::Error) -> Error {
    Error::io("standard output".as_ref(), error)
}

impl Display {
    /// `on_resize` is called when a terminal needs a new frame at once.
    pub fn new(file: Option<&Path>, on_resize: impl Fn() + Send + 'static) -> Self {
        let target = match file {
            Some(file) => Target::File(file.into()),
            None if stdout().is_terminal() => {
                // If SIGWINCH cannot be caught, a resized screen is still redrawn at the next renewal.
                let signals = Signals::new([SIGWINCH]).ok();
                std::thread::spawn(move || {
                    signals.into_iter().for_each(|mut own| own.forever().for_each(|_| on_resize()))
                });
                screen::open();
                Target::Terminal(None)
            }
            None => Target::Pipe(None),
        };
        Self { target, is_closed: false }
    }

    pub fn check(&self, report: &Report) -> Result<()> {
        match report.format.has_lines() || matches!(self.target, Target::File(_)) {
            true => Ok(()),
            false => Err(Error::Usage("answers in this format cannot follow each other; give -o FILE, which each then replaces".into())),
        }
    }

    /// `tally` is that of all rows so far.
    pub fn show(&mut self, mut table: Table, mut report: Report, tally: Tally) -> Result<()> {
        match &mut self.target {
            Target::File(name) => {
                let mut file = Destination::open(Some(name))?;
                output::write(&mut file, &report, &table)?;
                file.commit()?;
            }
            Target::Pipe(last) => {
                // The answer may be too large to hold, so it is formatted once to hash it, and again if it has changed.
                let mut hashing = Hashing(DefaultHasher::new());
                output::write_text(&mut hashing, &report, &table, None).map_err(failed)?;
                if last.replace(hashing.0.finish()) != *last {
                    let mut pipe = Destination::open(None)?;
                    output::write(&mut pipe, &report, &table)?;
                    pipe.write(|out| out.write_all(b"\n"))?;
                    self.is_closed = pipe.is_closed;
                }
            }
            Target::Terminal(frame) => {
                table.truncate(MOST_LINES);
                report.format =
                    if report.format.is_brc() { Format::BrcLines } else { report.format };
                let rate =
                    frame.take().map_or((Instant::now(), tally.good_rows(), 0.0), |last| last.rate);
                *frame = Some(Frame { table, report, tally, text: None, rate }.into());
            }
        }
        Ok(())
    }

    /// Draws the last answer again, with the present time, if there is a terminal.
    pub fn tick(&mut self) -> Result<()> {
        let Target::Terminal(Some(frame)) = &mut self.target else { return Ok(()) };
        let (Frame { table, report, tally, text, rate }, width) = (&mut **frame, screen::size().0);
        if text.as_ref().is_none_or(|(made_for, _)| *made_for != width) {
            let mut bytes = Vec::new();
            output::write_text(&mut bytes, report, table, Some(width)).map_err(failed)?;
            *text = Some((width, String::from_utf8_lossy(&bytes).into()));
        }
        let rows = tally.good_rows();
        if rate.0.elapsed() >= RATE_TIME {
            *rate = (
                Instant::now(),
                rows,
                rows.saturating_sub(rate.1) as f64 / rate.0.elapsed().as_secs_f64(),
            );
        }
        let skipped = if tally.bad_rows > 0 {
            format!(", {} skipped", tally.bad_rows)
        } else {
            String::new()
        };
        let status = format!("{rows} rows{skipped}, {:.0} a second, at {}", rate.2, clock());
        screen::draw(text.as_ref().map_or("", |(_, text)| text), &status);
        Ok(())
    }
}
