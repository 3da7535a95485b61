//! Finds a question's columns in each file, and learns what their samples show.

mod doubts;
mod findings;
mod heads;

mod pruning;
mod shared;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use brc_common::grammar::Grammar;
use brc_common::question::{Found, Question, Survey, folder_columns};
use brc_common::time::TimeFormat;
use brc_common::{Failure, Hints, Need, Note, Result};
use brc_engine::format::sniff::{Head, Sniffer};
use brc_proto::saved::Cover;
pub use doubts::Doubts;
use findings::Findings;
use heads::Heads;
pub(crate) use heads::join_heads;
use pruning::Pruner;

use crate::input::{Input, Options, Pipes, Sniffing};
use crate::observer::Observer;

const BYTES_TO_PLAN_COLUMN: u64 = 4 << 10;

/// A question whose files are open and understood.
pub struct Bound {
    /// What the binder needs to make a plan of it.
    pub found: Found,
    /// If every column is described, the one way in which all their times are read.
    pub time_format: TimeFormat,
    /// The caller must check these against the plan before running it.
    pub doubts: Doubts,
    pub input: Input,
    /// What was left out, and what was guessed.
    pub notes: Vec<Note>,
    /// It has names only if every column is wanted.
    pub survey: Survey,
}

pub fn bind(
    question: &Question,
    hints: &Hints,
    files: &[PathBuf],
    options: Options,
    observer: &dyn Observer,
) -> Result<Bound> {
    bind_after(&Cover::default(), question, hints, files, options, observer)
}

/// The same, for a run that goes on from a state that has counted `earlier`.
pub fn bind_after(
    earlier: &Cover,
    question: &Question,
    hints: &Hints,
    files: &[PathBuf],
    options: Options,
    observer: &dyn Observer,
) -> Result<Bound> {
    bind_stage(earlier, question, hints, files, options, (&Pipes::default(), false), observer)
}

/// Like [`bind_after`], for one of several stages. If the `bool` in `pipes` is set, only the start of each pipe is
/// read, and it is kept so that a later call can read it again.
pub fn bind_stage(
    earlier: &Cover,
    question: &Question,
    hints: &Hints,
    files: &[PathBuf],
    options: Options,
    pipes: (&Pipes, bool),
    observer: &dyn Observer,
) -> Result<Bound> {
    Need::Question
        .check(BYTES_TO_PLAN_COLUMN * question.names().count() as u64, options.memory_limit)
        .map_err(Failure::from)?;
    let (sniffer, findings) = (
        Sniffer::new(question, hints)?,
        Mutex::new((Findings::default(), Doubts::default(), Heads::default())),
    );
    let numbers = sniffer.numbers()?;
    let pruner = Pruner::new(question, &numbers);
    let sniff = |head: Head| {
        let mut sniffed = sniffer.sniff(&head)?;
        pruner.learn(&sniffed);
        // Thousands of files may each have different column names, so only those of the first files are kept.
        sniffed.names.iter_mut().filter(|_| !head.is_seen_in_depth()).for_each(Vec::clear);
        let (findings, doubts, heads) =
            &mut *findings.lock().unwrap_or_else(PoisonError::into_inner);
        doubts.add((head.index, head.name), &sniffed);
        if options.is_saved() {
            heads.add((head.index, head.name), &sniffed);
        }
        Ok(findings.add((head.index, head.name), sniffed))
    };
    let glance = |head: Head| {
        let sniffed = sniffer.sniff(&head)?;
        let (findings, doubts, _) = &mut *findings.lock().unwrap_or_else(PoisonError::into_inner);
        doubts.add_marks(&sniffed);
        findings.add_evidence(sniffed.evidence);
        Ok(sniffed.reading)
    };
    let rules_out = |file: &Path| pruner.rules_out(file);
    let sniffing = Sniffing {
        sniff: &sniff,
        glance: &glance,
        rules_out: (!question.conditions.is_empty()
            || question.wanted.iter().any(|wanted| !wanted.tests.is_empty()))
        .then_some(&rules_out),
        encoding: hints.multi_byte_encoding(),
        counted: &earlier.texts,
        pipes,
    };
    let mut input = Input::open_with(files, options, Some(sniffing), observer)?;
    let mut notes = input.omissions();
    let (findings, mut doubts, heads) =
        findings.into_inner().unwrap_or_else(PoisonError::into_inner);
    doubts.recall_points(&earlier.heads);
    input.heads = heads.into_list();
    input.names_in_logs = findings.names.clone().map(Vec::from_iter);
    let members = findings.members();
    let time_format = findings.common_time_format(question, &mut notes);
    let found = findings.settle(question, &mut notes)?;
    let is_open = input.layouts().any(|layout| layout.is_open());
    let mut survey = Survey {
        is_open,
        bytes: if input.is_complete() { input.length() } else { u64::MAX },
        ..Survey::default()
    };
    if question.wants_all {
        let folders = input.members().iter().take(1).flat_map(|first| folder_columns(&first.name));
        let folders = folders.map(|(name, _)| name);
        let mut seen = HashSet::new();
        survey.names = input
            .column_names()
            .into_iter()
            .filter(|_| input.layouts().any(|layout| layout.grammar == Grammar::Table))
            .chain(members)
            .chain(folders)
            .filter(|name| seen.insert(name.clone()))
            .collect();
    }
    Ok(Bound { found, time_format, doubts, input, notes, survey })
}
