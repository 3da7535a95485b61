//! `brc-coord sql`.

use std::path::{Path, PathBuf};

use brc_common::plan::Function;
use brc_common::question::{Question, Wanted};
use brc_common::text::spelling::{Spelling, fold_case};
use brc_proto::v1::Label;
use brc_sql::Statement;

use super::scanning::{Scanning, ScanningArgs};
use crate::error::{Error, Result};
use crate::flags::ReadingArgs;

#[derive(clap::Args)]
pub struct SqlArgs {
    /// One SELECT that groups one input, in DuckDB's dialect
    statement: String,
    /// The input, unless FROM names it in single quotes: files, folders, globs or s3://; - is standard input
    #[arg(value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    reading: ReadingArgs,
    #[command(flatten)]
    scanning: ScanningArgs,
}

pub fn execute(args: &SqlArgs, job_id: u64) -> Result<()> {
    let scanning = Scanning::start(&args.scanning, &args.reading, job_id)?;
    let output = &args.scanning.answering.output;
    let (statement, format) =
        (Statement::parse(&args.statement).map_err(Error::Usage)?, output.format_of_table()?);
    let (question, hints) = args.reading.question();
    let label = Label { is_statement: true, ..args.reading.label(args.statement.trim().into()) };
    let wanted = statement.select.wanted(question.zone.as_ref()).map_err(Error::Usage)?;
    let question = Question {
        wanted: in_order_of(scanning.saved_columns(), wanted),
        functions: vec![Function::Rows],
        spelling: Spelling { is_exact: true, ..question.spelling },
        ..question
    };
    let bound = scanning.bind(&question, &hints, &input(&statement, &args.files)?)?;
    let planned = statement.select.plan(&question, &bound.found).map_err(Error::Usage)?;
    let report = output.report(format, &planned.plan, label.guards_formulas)?;
    scanning.finish(bound, planned, &report, label)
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

fn input(statement: &Statement, files: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let named = statement.table.as_ref().filter(|table| Path::new(table).exists());
    match (&statement.input, files) {
        (Some(_), [_, ..]) => Err(Error::Usage("the input is given both in FROM and after the statement; leave one out".into())),
        (None, [_, ..]) => Ok(files.into()),
        (path, []) => path.as_ref().or(named).map(|path| vec![path.into()]).ok_or_else(|| {
            Error::Usage("there is no input; write FROM 'file.csv', or give files after the statement, with - for standard input".into())
        }),
    }
}
