//! The flags that shape the output, and the settings that they come to.

use std::collections::HashSet;
use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use brc_common::plan::{Call, Expr, Order, Plan};
use brc_common::question::Columns;
use brc_common::text::excerpt;
use clap::{ValueEnum, value_parser};

use super::question::QuestionArgs;
use crate::error::{Error, Result};
use crate::messages;
use crate::output::{Format, Report};
use crate::units::parse_count;

/// Text in a file with one of these would mislead whoever opens it.
const BINARY_EXTENSIONS: [&str; 9] =
    ["bz2", "gz", "ods", "parquet", "xls", "xlsx", "xz", "zip", "zst"];

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The output format [default: by the extension of -o; else brc for the default question, table on a terminal, or csv]
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file, which is replaced whole or not at all
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Sort by this output column, and ties by key [default: by key]
    #[arg(long, value_name = "COL")]
    sort: Option<String>,
    /// Sort from the greatest down
    #[arg(long)]
    desc: bool,
    /// Print only the first N groups
    #[arg(long, value_name = "N", value_parser = parse_count)]
    limit: Option<u64>,
    /// Print statistics with exactly N decimals
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1000))]
    pub round: Option<u32>,
}

impl OutputFlags {
    /// How a plan's result is printed, and in which order.
    pub fn report(
        &self,
        format: Format,
        question: &QuestionArgs,
        plan: &Plan,
    ) -> Result<(Report, Order)> {
        let (header, is_text): (Vec<String>, Vec<bool>) = columns(plan).unzip();
        if format.is_brc() {
            check_brc(question, plan)?;
        } else {
            let mut seen = HashSet::new();
            if let Some(name) = header.iter().find(|&name| !seen.insert(name)) {
                return Err(Error::Usage(format!(
                    "two output columns would be named {}",
                    excerpt(name.as_bytes())
                )));
            }
        }
        let find = |name: &str| {
            let columns = Columns::named(header.clone());
            let explain = |miss| {
                format!(
                    "--sort: {}; the output has {}",
                    messages::miss(&miss),
                    messages::numbered(columns.header())
                )
            };
            columns.find_one(name).map_err(|miss| Error::Usage(explain(miss)))
        };
        let by = self.sort.as_deref().map(find).transpose()?;
        let order =
            Order { by, is_descending: self.desc, is_utf16: format.is_brc(), limit: self.limit };
        Ok((
            Report {
                format,
                header,
                is_text,
                places: self.round,
                guards_formulas: !plan.spelling.is_exact,
            },
            order,
        ))
    }

    pub fn format(&self, question: &QuestionArgs) -> Result<Format> {
        let file = self.output.as_deref().filter(|path| path.as_os_str() != "-");
        let extension =
            file.and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase();
        if self.format.is_none() && BINARY_EXTENSIONS.contains(&&*extension) {
            return Err(Error::Usage(format!(
                "-o writes plain text, not .{extension}; use an extension such as .csv, or pipe the result into a converter"
            )));
        }
        Ok(self.format.or(Format::from_str(&extension, true).ok()).unwrap_or_else(|| {
            if question.is_default() {
                Format::Brc
            } else if file.is_none() && stdout().is_terminal() {
                Format::Table
            } else {
                Format::Csv
            }
        }))
    }
}

fn check_brc(question: &QuestionArgs, plan: &Plan) -> Result<()> {
    if (plan.keys.len(), plan.arguments.len()) == (1, 1) && question.suits_brc_format() {
        return Ok(());
    }
    let problem = "the brc format shows min, mean and max of one value column, by one key column";
    Err(Error::Usage(format!("{problem}; try --format csv or --format table")))
}

/// The name of each output column, and whether it holds text.
fn columns(plan: &Plan) -> impl Iterator<Item = (String, bool)> {
    let statistic = |&Call { function, argument }| match argument
        .map(|index: usize| &plan.arguments[index])
    {
        Some(argument) => {
            (format!("{}_{function}", plan.name_of(argument)), matches!(argument, Expr::Text(_)))
        }
        None => ("count".into(), false),
    };
    plan.keys
        .iter()
        .map(|key| (plan.name_of(key).into(), true))
        .chain(plan.calls.iter().map(statistic))
}
