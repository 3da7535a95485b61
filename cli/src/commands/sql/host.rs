//! Opens files and runs subqueries for a statement that is being planned.

use std::time::{SystemTime, UNIX_EPOCH};

use brc_common::plan::{Function, Lookup, Source, Stage};
use brc_common::question::{Question, Survey, Wanted};
use brc_common::scalar::Datum;
use brc_common::text::spelling::{Spelling, fold_case};
use brc_common::{Doubt, Hints, Note, Problem};
use brc_coordinator::{Bound, Pipes, Saving, Stages, bind_stage};
use brc_proto::saved::Cover;
use brc_sql::{Host, Opened, Statement, Table};

use super::tables::Tables;
use super::{SqlArgs, cannot_be_saved};
use crate::commands::scanning::Scanning;
use crate::console::{Watcher, tell};
use crate::error::{Error, Result};
use crate::flags::ReadingArgs;

pub enum Runner<'a, 'r> {
    /// It groups one table, and may go on from a state.
    OneScan(&'a Scanning<'r>),
    Stages(&'a mut Stages<'r>),
}

pub struct Files<'a, 'r> {
    statement: &'a Statement,
    tables: &'a Tables,
    args: &'a SqlArgs,
    runner: Runner<'a, 'r>,
    pipes: Pipes,
    /// Each is taken by the stage that reads it.
    opened: Vec<Option<Bound>>,
    notes: Vec<Note>,
    started: SystemTime,
    /// The planner knows only words, so the kind of a failure waits here.
    failure: Option<Error>,
}

impl<'a, 'r> Files<'a, 'r> {
    pub fn new(
        statement: &'a Statement,
        tables: &'a Tables,
        args: &'a SqlArgs,
        runner: Runner<'a, 'r>,
    ) -> Self {
        let (pipes, opened, notes) = Default::default();
        Self {
            statement,
            tables,
            args,
            runner,
            pipes,
            opened,
            notes,
            started: SystemTime::now(),
            failure: None,
        }
    }

    pub fn plan(&mut self, is_raw: bool) -> Result<Stage> {
        self.statement
            .plan(self, is_raw)
            .map_err(|words| self.failure.take().unwrap_or(Error::Usage(words)))
    }

    /// The files of the one scan, and what planning has to say.
    pub fn into_only(mut self) -> (Bound, Vec<Note>) {
        (self.opened.pop().flatten().expect("a grouping of files has opened them"), self.notes)
    }

    /// Gives the runner the inputs of a stage, and of those that it reads.
    pub fn hand_over(&mut self, Stage { plan, source, lookups }: Stage) -> Result<Stage> {
        let source = match (source, &mut self.runner) {
            (Source::Files(number), Runner::Stages(stages)) => {
                let Bound { input, notes, doubts, .. } =
                    self.opened[number].take().expect("each stage has opened its own files");
                self.notes.extend(notes.into_iter().chain(doubts.check(&plan)?));
                tell(std::mem::take(&mut self.notes));
                Source::Files(stages.add_input(input))
            }
            (Source::Results(stages), _) => Source::Results(
                stages.into_iter().map(|own| self.hand_over(own)).collect::<Result<_>>()?,
            ),
            (other, _) => other,
        };
        let lookups = lookups
            .into_iter()
            .map(|Lookup { stage, keys }| Ok(Lookup { stage: self.hand_over(stage)?, keys }));
        Ok(Stage { plan, source, lookups: lookups.collect::<Result<_>>()? })
    }

    fn in_words<T>(&mut self, outcome: Result<T>) -> brc_sql::Result<T> {
        outcome.map_err(|error| self.failure.insert(error).to_string())
    }

    fn question_for(&self, reading: &ReadingArgs) -> (Question, Hints) {
        let ((question, hints), optional) =
            (reading.question(), self.args.scanning.answering.optional.clone());
        let spelling = Spelling { is_exact: true, ..question.spelling };
        (Question { functions: vec![Function::Rows], spelling, optional, ..question }, hints)
    }

    fn bind(&self, table: &Table, question: &Question, hints: &Hints) -> brc_common::Result<Bound> {
        let (files, options) = (
            self.tables.find(table).0,
            self.args.scanning.answering.execution.input_options(Saving::None),
        );
        bind_stage(
            &Cover::default(),
            question,
            hints,
            files,
            options,
            (&self.pipes, question.wants_all),
            &Watcher,
        )
    }

    fn look_at(&self, table: &Table) -> Result<Survey> {
        let (question, hints) = self.question_for(self.tables.find(table).1);
        let question = Question { wants_all: true, ..question };
        let with_header =
            || self.bind(table, &question, &Hints { has_header: Some(true), ..hints.clone() });
        let is_named = |bound: &Bound| {
            bound
                .survey
                .names
                .iter()
                .any(|name| self.statement.words.contains(&name.to_lowercase()))
        };
        let mut survey = match self.bind(table, &question, &hints) {
            // A first row that may be data is a header if the statement names one of its cells.
            Err(error) if matches!(*error.problem, Problem::Doubt(Doubt::Header { .. })) => {
                with_header().ok().filter(is_named).ok_or(error)?
            }
            bound => bound?,
        }
        .survey;
        let added: Vec<_> = question
            .optional
            .into_iter()
            .filter(|name| survey.is_open && !survey.names.contains(name))
            .collect();
        survey.names.extend(added);
        Ok(survey)
    }

    fn open_files(&mut self, table: &Table, wanted: Vec<Wanted>) -> Result<Opened> {
        let (files, reading) = self.tables.find(table);
        let (mut question, hints) = self.question_for(reading);
        let bound = match self.runner {
            Runner::OneScan(_) if !self.opened.is_empty() => {
                return Err(cannot_be_saved("reads its files more than once, or several tables"));
            }
            Runner::OneScan(scanning) => {
                question.wanted = in_order_of(scanning.saved_columns(), wanted);
                scanning.bind(&question, &hints, files, &self.pipes)?
            }
            Runner::Stages(_) => {
                question.wanted = wanted;
                let bound = self.bind(table, &question, &hints)?;
                let stamps = bound.input.stamps();
                self.args.scanning.answering.check_outputs(&|path| stamps.contain(path))?;
                bound
            }
        };
        let opened = Opened { number: self.opened.len(), question, found: bound.found.clone() };
        self.opened.push(Some(bound));
        Ok(opened)
    }
}

impl Host for Files<'_, '_> {
    fn question(&self) -> Question {
        self.question_for(&self.args.reading).0
    }

    fn now(&mut self) -> brc_sql::Result<i64> {
        let micros =
            self.started.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64);
        let is_saved = matches!(self.runner, Runner::OneScan(_));
        self.in_words(if is_saved {
            Err(cannot_be_saved("asks for the present time, which would differ from run to run"))
        } else {
            Ok(micros)
        })
    }

    fn survey(&mut self, table: &Table) -> brc_sql::Result<Survey> {
        self.in_words(self.look_at(table))
    }

    fn open(&mut self, table: &Table, wanted: Vec<Wanted>) -> brc_sql::Result<Opened> {
        let opened = self.open_files(table, wanted);
        self.in_words(opened)
    }

    fn rows_of(&mut self, stage: Stage) -> brc_sql::Result<Vec<Vec<Datum<'static>>>> {
        let rows = self.hand_over(stage).and_then(|stage| match &mut self.runner {
            Runner::Stages(stages) => Ok(stages.values(stage)?),
            Runner::OneScan(_) => Err(cannot_be_saved("has a subquery within an expression")),
        });
        self.in_words(rows)
    }

    fn note(&mut self, note: Note) {
        self.notes.push(note);
    }
}

/// A state's groups go on reading the columns that they were made of, under the same numbers, however the statement
/// that shows them has changed.
fn in_order_of(saved: &[String], mut wanted: Vec<Wanted>) -> Vec<Wanted> {
    let mut take =
        |name: &String| match wanted.iter().position(|own| fold_case(&own.name) == fold_case(name))
        {
            Some(index) => wanted.remove(index),
            None => Wanted { name: name.clone(), is_optional: true, ..Wanted::default() },
        };
    [saved.iter().map(&mut take).collect(), wanted].concat()
}
