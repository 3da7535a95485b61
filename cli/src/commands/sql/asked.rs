//! A statement, with its tables and the way in which its result is shown.

use std::cell::OnceCell;

use brc_common::plan::Plan;
use brc_common::question::Survey;
use brc_proto::v1::Label;
use brc_sql::Statement;

use super::SqlArgs;
use super::tables::Tables;
use crate::error::{Error, Result};
use crate::flags::ReadingArgs;
use crate::output::{Format, Report};

pub struct Asked<'a> {
    pub args: &'a SqlArgs,
    pub statement: Statement,
    pub tables: Tables,
    pub format: Format,
    /// The columns that `*` stood for when a followed table first had any. They stay, as a header has been printed.
    pub followed_columns: OnceCell<Survey>,
}

impl<'a> Asked<'a> {
    pub fn of(args: &'a SqlArgs) -> Result<Self> {
        let statement = Statement::parse(&args.statement).map_err(Error::Usage)?;
        let (tables, format) =
            (Tables::of(&statement, args)?, args.scanning.answering.output.format_of_statement()?);
        Ok(Self { args, statement, tables, format, followed_columns: OnceCell::new() })
    }

    pub fn reading(&self) -> &ReadingArgs {
        self.tables.first_reading().unwrap_or(&self.args.reading)
    }

    pub fn label(&self) -> Label {
        Label { is_statement: true, ..self.reading().label(self.args.statement.trim().into()) }
    }

    pub fn report(&self, format: Format, plan: &Plan) -> Result<Report> {
        self.args.scanning.answering.output.report(format, plan, self.label().guards_formulas)
    }

    /// The error for a statement that cannot be saved or followed. `reason` completes "it ...", as in "has a join".
    pub fn cannot_be_kept(&self, reason: &str) -> Error {
        Error::Usage(match self.args.scanning.saving.follow {
            true => format!(
                "this statement cannot be followed: new rows are added to the groups of one table, or printed as they come, and it {reason}"
            ),
            false => format!(
                "this statement cannot be saved: a state holds the groups of one table, and it {reason}"
            ),
        })
    }
}
