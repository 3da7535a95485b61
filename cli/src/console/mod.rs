//! Everything that is said on standard error: notes, warnings, errors and the progress bar.

mod line;
pub mod repeats;
pub mod screen;

use std::collections::BTreeSet;
use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};
use std::sync::{Mutex, OnceLock, PoisonError};

use crate::logging::{self, LogFormat};
use brc_common::Note;
use brc_common::text::is_obeyed;
use brc_coordinator::Observer;
use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use tracing::Level;

use crate::error::Error;
use crate::messages::{self, Message};

struct Console {
    quiet: bool,
    format: LogFormat,
    bar: ProgressBar,
}

static CONSOLE: OnceLock<Console> = OnceLock::new();

pub fn init(quiet: bool, format: LogFormat) {
    logging::init(
        format,
        if format == LogFormat::Json && !quiet { Level::INFO } else { Level::WARN },
    );
    CONSOLE.get_or_init(|| Console { quiet, format, bar: ProgressBar::hidden() });
}

fn console() -> &'static Console {
    CONSOLE.get_or_init(|| Console {
        quiet: false,
        format: LogFormat::Text,
        bar: ProgressBar::hidden(),
    })
}

pub fn log_format() -> LogFormat {
    console().format
}

/// Something that was guessed or changed. `--quiet` hides it.
pub fn note(message: impl Display) {
    if !console().quiet {
        match log_format() {
            LogFormat::Text => print(format_args!("note: {message}")),
            LogFormat::Json => tracing::info!("{message}"),
        }
    }
}

/// Records a message, and returns whether this is its first time. Several jobs of one command, or several parts of its
/// result, may produce the same message.
pub fn is_new(message: &str) -> bool {
    static GIVEN: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    GIVEN.lock().unwrap_or_else(PoisonError::into_inner).insert(message.into())
}

pub fn warn_once(message: &str) {
    if is_new(message) {
        warn(message);
    }
}

/// Rows that were left out, or a worker that was lost. Never hidden.
pub fn warn(message: impl Display) {
    match log_format() {
        LogFormat::Text => print(format_args!("warning: {message}")),
        LogFormat::Json => tracing::warn!("{message}"),
    }
}

pub fn error(error: &Error) {
    drop(screen::close());
    match (log_format(), error) {
        // `FILE:LINE:` starts the line, so that editors can jump to it.
        (LogFormat::Text, Error::Data(_)) => print(error),
        (LogFormat::Text, _) => print(format_args!("error: {error}")),
        (LogFormat::Json, _) => tracing::error!(exit_code = error.exit_code(), "{error}"),
    }
}

/// Writes a line above the progress bar, with its control characters escaped.
/// A closed standard error is no reason to fail.
pub fn print(line: impl Display) {
    let line = messages::harmless(&format!("{line}\n"));
    if !screen::takes(&line) {
        console().bar.suspend(|| _ = stderr().write_all(line.as_bytes()));
    }
}

/// Returns the parsed arguments, or prints clap's help or usage error and exits.
pub fn arguments_or_exit<T>(parsed: Result<T, clap::Error>) -> T {
    parsed.unwrap_or_else(|error| {
        // A usage error quotes the argument, which may be a file name with control characters, expanded from `*`.
        let is_harmful =
            |argument: std::ffi::OsString| argument.to_string_lossy().contains(is_obeyed);
        if error.use_stderr() && std::env::args_os().any(is_harmful) {
            print(error.render().to_string().trim_end());
            std::process::exit(error.exit_code());
        }
        error.exit()
    })
}

pub fn tell(notes: Vec<Note>) {
    notes.into_iter().for_each(|note| ConsoleObserver.note(note));
}

/// Tells the user how a run goes, with a progress bar on a terminal.
pub struct ConsoleObserver;

impl Observer for ConsoleObserver {
    fn note(&self, facts: Note) {
        if !repeats::is_worth_telling(&facts) {
            return;
        }
        match messages::note(&facts) {
            Message::Note(text) if is_new(&text) => note(text),
            Message::Note(_) => {}
            Message::Warning(text) => warn(text),
        }
    }

    fn scanning(&self, bytes: Option<u64>) {
        let template = match bytes {
            Some(_) => {
                "{wide_bar} {decimal_bytes} of {decimal_total_bytes}, {decimal_bytes_per_sec}, {eta} left"
            }
            None => "{spinner} {decimal_bytes}, {decimal_bytes_per_sec}",
        };
        start_progress(template, bytes.unwrap_or(u64::MAX));
    }

    fn scanned(&self, bytes: u64) {
        advance(&console().bar, bytes);
    }

    fn finished(&self, done: usize, count: usize) {
        if done == 1 && count > 1 {
            start_progress("{wide_bar} merging and sorting, {percent}%, {eta} left", count as u64);
        }
        advance(&console().bar, done as u64);
    }

    fn phase_ended(&self) {
        clear_progress();
    }
}

fn start_progress(template: &str, length: u64) {
    let Console { quiet, format, bar } = console();
    if !quiet && *format == LogFormat::Text && stderr().is_terminal() && !repeats::is_renewing() {
        bar.set_style(
            ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
        );
        bar.set_length(length);
        bar.reset();
        bar.set_draw_target(ProgressDrawTarget::term_like_with_hz(Box::new(line::Line), 10));
    }
}

fn advance(bar: &ProgressBar, bytes: u64) {
    bar.set_position(bytes.min(bar.length().unwrap_or(u64::MAX)));
}

pub fn clear_progress() {
    console().bar.finish_and_clear();
    console().bar.set_draw_target(ProgressDrawTarget::hidden());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_stops_at_the_length_of_the_input() {
        let bar = ProgressBar::hidden();
        bar.set_length(100);

        for (reported, shown) in [(40, 40), (130, 100)] {
            advance(&bar, reported);
            assert_eq!(bar.position(), shown);
        }
    }
}
