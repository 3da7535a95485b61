//! Opens files and runs subqueries for a statement that is being planned.

use std::time::{SystemTime, UNIX_EPOCH};

use brc_common::plan::{Function, Lookup, Source, Stage};
use brc_common::question::{Question, Survey, Wanted};
use brc_common::scalar::Datum;
use brc_common::text::spelling::{Spelling, fold_case};
use brc_common::{Doubt, Hints, Note, Problem};
use brc_coordinator::{Bound, Options, Pipes, Saving, Stages, bind_stage};
use brc_proto::saved::Cover;
use brc_proto::v1::Label;
use brc_sql::{Catalog, Opened, Planned, Table};

use super::super::scanning::{Prepared, Scanning};
use super::asked::Asked;
use crate::console::{ConsoleObserver, tell};
use crate::error::{Error, Result};
use crate::flags::ReadingArgs;
use crate::output::Format;

pub enum Runner<'a, 'r> {
    /// The statement groups one table, and may resume from a state.
    OneScan(&'a Scanning<'r>),
    Stages(&'a mut Stages<'r>),
}

pub struct Files<'a, 'r> {
    asked: &'a Asked<'a>,
    options: Options,
    runner: Runner<'a, 'r>,
    pipes: Pipes,
    /// The inputs opened so far. Each becomes `None` when the stage that reads it takes it.
    opened: Vec<Option<Bound>>,
    notes: Vec<Note>,
    pub started: SystemTime,
    pub has_read_clock: bool,
    /// A followed table was looked at, and has no columns yet.
    is_blank: std::cell::Cell<bool>,
    /// The planner carries errors as plain strings, so the real error, with its exit code, is kept here.
    failure: Option<Error>,
}

impl<'a, 'r> Files<'a, 'r> {
    pub fn new(asked: &'a Asked<'a>, options: Options, runner: Runner<'a, 'r>) -> Self {
        let (pipes, opened, notes, is_blank) = Default::default();
        Self {
            asked,
            options,
            runner,
            pipes,
            opened,
            notes,
            started: SystemTime::now(),
            has_read_clock: false,
            is_blank,
            failure: None,
        }
    }

    pub fn plan(&mut self) -> Result<Stage> {
        let Asked { statement, format, .. } = self.asked;
        statement
            .plan(self, *format == Format::Raw)
            .map_err(|words| self.failure.take().unwrap_or(Error::Usage(words)))
    }

    pub fn lacks_columns(&self) -> bool {
        self.is_blank.get()
    }

    /// Plans a statement that starts by grouping one table. A state keeps those groups, and the rest is worked out from them.
    pub fn prepare(&mut self) -> Result<Prepared> {
        let (asked, mut stage, mut later) = (self.asked, self.plan()?, Vec::new());
        let plan = loop {
            stage = match stage.source {
                _ if !stage.lookups.is_empty() => return Err(asked.cannot_be_kept("has a join")),
                Source::Files(_) if !stage.plan.yields_rows => break stage.plan,
                Source::Results(mut earlier) if earlier.len() == 1 => {
                    later.insert(0, stage.plan);
                    earlier.remove(0)
                }
                Source::Results(_) => return Err(asked.cannot_be_kept("has a UNION")),
                Source::Files(_) | Source::Nothing => {
                    return Err(
                        asked.cannot_be_kept("does not start by grouping the rows of its files")
                    );
                }
            };
        };
        Ok(Prepared {
            reads_clock: self.has_read_clock,
            bound: self.opened.pop().flatten().expect("a grouping of files has opened them"),
            report: asked.report(asked.format, later.last().unwrap_or(&plan))?,
            label: Label { later_stages: later.iter().map(Into::into).collect(), ..asked.label() },
            planned: Planned { plan, notes: std::mem::take(&mut self.notes) },
        })
    }

    /// Moves the opened inputs of a stage to the runner, and does the same for every stage that it reads from.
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

    fn reads_once(&self) -> bool {
        matches!(self.runner, Runner::OneScan(_)) || self.options.followed.is_some()
    }

    fn in_words<T>(&mut self, outcome: Result<T>) -> brc_sql::Result<T> {
        outcome.map_err(|error| self.failure.insert(error).to_string())
    }

    fn question_for(&self, reading: &ReadingArgs) -> (Question, Hints) {
        let ((question, hints), optional) =
            (reading.question(), self.asked.args.scanning.answering.optional.clone());
        let spelling = Spelling { is_exact: true, ..question.spelling };
        (Question { functions: vec![Function::Rows], spelling, optional, ..question }, hints)
    }

    fn bind(&self, table: &Table, question: &Question, hints: &Hints) -> brc_common::Result<Bound> {
        let (files, pipes, nothing) =
            (self.asked.tables.find(table).0, (&self.pipes, question.wants_all), Cover::default());
        let saving =
            if self.options.followed.is_some() { self.options.saving } else { Saving::None };
        let earlier = match &self.runner {
            Runner::Stages(stages) if !question.wants_all => stages.followed(),
            Runner::Stages(_) | Runner::OneScan(_) => None,
        };
        bind_stage(
            earlier.unwrap_or(&nothing),
            question,
            hints,
            files,
            Options { saving, ..self.options },
            pipes,
            &ConsoleObserver,
        )
    }

    fn look_at(&self, table: &Table) -> Result<Survey> {
        if let Some(survey) = self.asked.followed_columns.get() {
            return Ok(survey.clone());
        }
        let (question, hints) = self.question_for(self.asked.tables.find(table).1);
        let question = Question { wants_all: true, ..question };
        let with_header =
            || self.bind(table, &question, &Hints { has_header: Some(true), ..hints.clone() });
        let is_named = |bound: &Bound| {
            bound
                .survey
                .names
                .iter()
                .any(|name| self.asked.statement.words.contains(&name.to_lowercase()))
        };
        let mut survey = match self.bind(table, &question, &hints) {
            // A first row that may be data is a header if the statement names one of its cells.
            Err(error) if matches!(*error.problem, Problem::Doubt(Doubt::Header { .. })) => {
                with_header().ok().filter(is_named).ok_or(error)?
            }
            bound => bound?,
        }
        .survey;
        self.is_blank.set(survey.names.is_empty() && !survey.is_open);
        let added: Vec<_> = question
            .optional
            .into_iter()
            .filter(|name| survey.is_open && !survey.names.contains(name))
            .collect();
        survey.names.extend(added);
        if self.options.followed.is_some() && !self.lacks_columns() {
            self.asked.followed_columns.get_or_init(|| survey.clone());
        }
        Ok(survey)
    }

    fn open_files(&mut self, table: &Table, wanted: Vec<Wanted>) -> Result<Opened> {
        let (files, reading) = self.asked.tables.find(table);
        let (mut question, hints) = self.question_for(reading);
        let bound = match self.runner {
            _ if !self.opened.is_empty() && self.reads_once() => {
                return Err(self
                    .asked
                    .cannot_be_kept("reads its files more than once, or several tables"));
            }
            Runner::OneScan(scanning) => {
                question.wanted = in_order_of(scanning.saved_columns(), wanted);
                scanning.bind(&question, &hints, files, &self.pipes)?
            }
            Runner::Stages(_) => {
                question.wanted = wanted;
                let bound = self.bind(table, &question, &hints)?;
                let stamps = bound.input.stamps();
                self.asked.args.scanning.answering.check_outputs(&|path| stamps.contain(path))?;
                bound
            }
        };
        let opened = Opened { number: self.opened.len(), question, found: bound.found.clone() };
        self.opened.push(Some(bound));
        Ok(opened)
    }
}

impl Catalog for Files<'_, '_> {
    fn question(&self) -> Question {
        self.question_for(&self.asked.args.reading).0
    }

    fn now(&mut self) -> brc_sql::Result<i64> {
        let micros =
            self.started.duration_since(UNIX_EPOCH).map_or(0, |since| since.as_micros() as i64);
        self.has_read_clock = true;
        let is_saved = self.reads_once() && self.options.followed.is_none();
        self.in_words(if is_saved {
            Err(self
                .asked
                .cannot_be_kept("asks for the present time, which would differ from run to run"))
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
        let rows = match self.reads_once() {
            true => Err(self.asked.cannot_be_kept("has a subquery within an expression")),
            false => self.hand_over(stage).and_then(|stage| match &mut self.runner {
                Runner::Stages(stages) => Ok(stages.values(stage)?),
                Runner::OneScan(_) => unreachable!("it reads once"),
            }),
        };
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
