//! The terminal of a command that follows its input. Each answer is drawn over the last one.
//!
//! A frame starts at the top of the screen, so whatever the user types, or a resize does, is gone with the next one.

use std::collections::VecDeque;
use std::io::{IsTerminal, Write, stderr, stdout};
use std::sync::{Mutex, MutexGuard, PoisonError};

const HOME: &str = "\x1b[H";
const ERASE_LINE: &str = "\r\x1b[K";
const ERASE_BELOW: &str = "\x1b[J";
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";
const REMARKS_IN_FRAME: usize = 3;
const REMARKS_KEPT: usize = 1000;

#[derive(Default)]
pub struct Screen {
    /// Notes and warnings, which would otherwise be drawn over.
    remarks: VecDeque<String>,
    /// How many of them the last frame shows, if there is a frame.
    shown: Option<usize>,
}

/// `None` unless answers are drawn.
static SCREEN: Mutex<Option<Screen>> = Mutex::new(None);

fn screen() -> MutexGuard<'static, Option<Screen>> {
    SCREEN.lock().unwrap_or_else(PoisonError::into_inner)
}

/// In columns and lines.
pub fn size() -> (usize, usize) {
    terminal_size::terminal_size_of(stdout())
        .map_or((80, 24), |(width, height)| (width.0.into(), height.0.into()))
}

pub fn open() {
    screen().get_or_insert_default();
}

/// Leaves the last frame standing. Below it come the remarks that it does not show, and the cursor on a clean line.
pub fn close() -> impl Sized {
    let mut screen = screen();
    if let Some(Screen { remarks, shown }) = screen.take() {
        if shown.is_some() {
            _ = write!(stdout(), "{ERASE_LINE}").and_then(|()| stdout().flush());
        }
        let unseen = remarks.iter().take(remarks.len() - shown.unwrap_or(0));
        unseen.for_each(|remark| _ = writeln!(stderr(), "{remark}"));
    }
    screen
}

/// Keeps a message to show in the next frames, if printing it would disturb them. Returns whether it was kept.
pub fn takes(message: &str) -> bool {
    let mut screen = screen();
    let Some(Screen { remarks, shown }) = screen.as_mut().filter(|_| stderr().is_terminal()) else {
        return false;
    };
    remarks.extend(message.lines().map(String::from));
    remarks.drain(..remarks.len().saturating_sub(REMARKS_KEPT));
    *shown = shown.and(Some(0));
    true
}

/// Draws as many lines of an answer as fit, with the remarks and the status below them.
pub fn draw(answer: &str, status: &str) {
    let mut screen = screen();
    let Some(Screen { remarks, shown }) = &mut *screen else { return };
    // The last line is the cursor's, so that nothing scrolls.
    let (height, mut frame) = (size().1, String::new());
    let hidden = remarks.len().saturating_sub(REMARKS_IN_FRAME.min(height / 8));
    let remarks: Vec<_> = remarks.iter().skip(hidden).map(String::as_str).collect();
    let (room, mut lines) =
        (height.saturating_sub(remarks.len() + 2).max(1), Vec::from_iter(answer.lines()));
    if lines.len() > room {
        lines.splice(room - 1.., ["…"]);
    }
    if shown.replace(remarks.len()).is_none() {
        // What was on the screen goes to the terminal's history.
        frame += &"\n".repeat(height);
    }
    frame.extend([HOME, NO_WRAP]);
    for line in lines.into_iter().chain(remarks).chain([status]) {
        frame.extend([ERASE_LINE, line, "\n"]);
    }
    frame.extend([ERASE_BELOW, WRAP]);
    _ = stdout().write_all(frame.as_bytes()).and_then(|()| stdout().flush());
}
