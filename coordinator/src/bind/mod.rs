//! Turns a question into a plan, and gives each file the layout that maps its columns to the plan's.

mod findings;
mod times;

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use brc_common::plan::Plan;
use brc_common::question::Question;
use brc_common::{Hints, Note, Result};
use brc_engine::format::sniff::{Head, Sniffer};
use findings::Findings;

use crate::input::{Input, Options};
use crate::observer::Observer;

/// A question whose files are open and understood.
pub struct Bound {
    /// In the order of its keys.
    pub plan: Plan,
    pub input: Input,
    /// What was left out, and what was guessed.
    pub notes: Vec<Note>,
}

pub fn bind(
    question: &Question,
    hints: &Hints,
    files: &[PathBuf],
    options: Options,
    observer: &dyn Observer,
) -> Result<Bound> {
    let (sniffer, findings) = (Sniffer::new(question, hints)?, Mutex::new(Findings::default()));
    let sniff = |head: Head| {
        let sniffed = sniffer.sniff(&head)?;
        Ok(findings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add((head.index, head.name), sniffed))
    };
    let input =
        Input::open_with(files, options, hints.multi_byte_encoding(), Some(&sniff), observer)?;
    let mut notes = input.omissions();
    let plan = findings.into_inner().unwrap_or_else(PoisonError::into_inner).settle(
        question,
        sniffer.numbers()?,
        &mut notes,
    )?;
    Ok(Bound { plan, input, notes })
}
