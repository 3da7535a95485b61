//! Turns a question into a plan, and gives each file the layout that maps its columns to the plan's.

mod findings;
mod kinds;
mod pruning;
mod times;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use brc_common::plan::Plan;
use brc_common::question::{Question, Sampled};
use brc_common::{Hints, Note, Result};
use brc_engine::format::sniff::{Head, Sniffer};
use findings::Findings;
use pruning::Pruner;

use crate::input::{Input, Options, Sniffing};
use crate::observer::Observer;

/// A question whose files are open and understood.
pub struct Bound {
    /// It has no order yet. That of a statement has only its columns.
    pub plan: Plan,
    /// For each column of a statement.
    pub sampled: Vec<Sampled>,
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
    let numbers = sniffer.numbers()?;
    let pruner = Pruner::new(question, &numbers);
    let sniff = |head: Head| {
        let mut sniffed = sniffer.sniff(&head)?;
        pruner.learn(&sniffed);
        // Thousands of files may each have names of their own.
        sniffed.names.iter_mut().filter(|_| !head.is_seen_in_depth()).for_each(Vec::clear);
        Ok(findings
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .add((head.index, head.name), sniffed))
    };
    let rules_out = |file: &Path| pruner.rules_out(file);
    let sniffing = Sniffing {
        sniff: &sniff,
        rules_out: (!question.conditions.is_empty()
            || question.wanted.iter().any(|wanted| !wanted.tests.is_empty()))
        .then_some(&rules_out),
        encoding: hints.multi_byte_encoding(),
    };
    let mut input = Input::open_with(files, options, Some(sniffing), observer)?;
    let mut notes = input.omissions();
    let mut findings = findings.into_inner().unwrap_or_else(PoisonError::into_inner);
    input.names_in_logs = findings.names.take().map(Vec::from_iter);
    let sampled = findings.sampled(question);
    let plan = findings.settle(question, numbers, &mut notes)?;
    Ok(Bound { plan, sampled, input, notes })
}
