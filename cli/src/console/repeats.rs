//! Keeps a command that renews its answer every second from saying the same again and again.

use std::collections::HashSet;
use std::mem::{Discriminant, discriminant};
use std::sync::{Mutex, PoisonError};

use brc_common::Note;
use brc_common::saved::SavedNote;

/// The most bad rows that are shown while following.
const EXAMPLES: usize = 5;

#[derive(Default)]
struct Told {
    kinds: HashSet<(Discriminant<Note>, u8)>,
    bad_rows: usize,
    has_answered: bool,
}

/// `None` unless the command follows its input.
static TOLD: Mutex<Option<Told>> = Mutex::new(None);

fn with_told<T>(change: impl FnOnce(&mut Option<Told>) -> T) -> T {
    change(&mut TOLD.lock().unwrap_or_else(PoisonError::into_inner))
}

pub fn start() {
    with_told(|told| _ = told.get_or_insert_default());
}

pub fn first_answer_is_given() {
    with_told(|told| told.iter_mut().for_each(|told| told.has_answered = true));
}

pub fn is_renewing() -> bool {
    with_told(|told| told.as_ref().is_some_and(|told| told.has_answered))
}

pub fn is_worth_telling(note: &Note) -> bool {
    with_told(|told| {
        let Some(Told { kinds, bad_rows, has_answered }) = told else { return true };
        match note {
            // An unfinished last line, or a filter that no row has passed yet, is normal in a live log.
            Note::WaitingLine(_) | Note::NothingPassed(_) => false,
            Note::Saved(SavedNote::OpenRecord(_)) => super::is_new(&format!("{note:?}")),
            Note::SkippedBefore(_) => !*has_answered,
            Note::Skipped { rows, .. } => *rows > 0,
            Note::Lost(_) | Note::Rejoined(_) | Note::HostLeftOut(_) => true,
            // These notes list what was left out, so each different list is shown once.
            Note::PassedOver(..) | Note::HostsWithoutFiles(_) => {
                super::is_new(&format!("{note:?}"))
            }
            Note::BadRow { .. } => {
                *bad_rows += 1;
                *bad_rows <= EXAMPLES
            }
            other => {
                let topic = if let Note::Guess(_, guess) = other { guess.topic() } else { 0 };
                kinds.insert((discriminant(other), topic)) || !*has_answered
            }
        }
    })
}
