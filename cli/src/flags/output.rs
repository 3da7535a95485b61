//! The flags that shape the output, and the settings that they come to.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use brc_common::plan::Plan;
use brc_common::table::Column;
use brc_proto::v1::Label;
use clap::{ValueEnum, value_parser};

use crate::error::{Error, Result};
use crate::output::{Format, Report};

/// Text in a file with one of these would mislead whoever opens it.
const BINARY_EXTENSIONS: [&str; 8] = ["bz2", "gz", "ods", "xls", "xlsx", "xz", "zip", "zst"];

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Output")]
pub struct OutputFlags {
    /// The output format [default: by the extension of -o; else brc for the default question, table on a terminal, or csv]
    #[arg(long)]
    format: Option<Format>,
    /// Write to this file, which is replaced whole or not at all
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// Print statistics with exactly N decimals
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(..=1000))]
    pub round: Option<u32>,
}

impl OutputFlags {
    pub fn save(&self, label: &mut Label) {
        // A binary format is not saved, as a later `merge` may want to print its result.
        let format = self.format.filter(|format| !format.is_binary());
        let format = format.and_then(|format| format.to_possible_value());
        (label.format, label.round) = (format.map(|value| value.get_name().into()), self.round);
    }

    /// With a state's flags for those that were not given. The extension of `-o` counts as given.
    pub fn or_saved(&self, label: &Label) -> Self {
        let saved = label.format.as_ref().and_then(|name| Format::from_str(name, false).ok());
        let format = self.format.or(self.format_of_extension()).or(saved);
        Self {
            format,
            round: self.round.or(label.round.map(|places| places.min(1000))),
            ..self.clone()
        }
    }

    pub fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    fn format_of_extension(&self) -> Option<Format> {
        Format::from_str(&self.extension(), true).ok().filter(|&format| format != Format::Raw)
    }

    fn extension(&self) -> String {
        self.file().and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// How a plan's result is printed.
    pub fn report(&self, format: Format, plan: &Plan, guards_formulas: bool) -> Result<Report> {
        let columns = Column::of_plan(plan);
        let mut report = self.report_of(format, &columns, guards_formulas)?;
        let sorted = plan.order.by.iter().filter_map(|criterion| {
            plan.outputs.iter().position(|output| output.expr == criterion.expr)
        });
        let drawn = sorted.into_iter().find(|&column| can_be_drawn(&columns[column]));
        report.drawn = drawn.unwrap_or(report.drawn);
        Ok(report)
    }

    pub fn report_of(
        &self,
        format: Format,
        columns: &[Column],
        guards_formulas: bool,
    ) -> Result<Report> {
        let drawn = columns.iter().position(can_be_drawn);
        if drawn.is_none() && matches!(format, Format::Bars | Format::Svg) {
            return Err(Error::Usage(
                "a chart needs a statistic that is a number, such as a count".into(),
            ));
        }
        let (drawn, is_to_file) = (drawn.unwrap_or(0), self.file().is_some());
        Ok(Report {
            format,
            drawn,
            is_to_file,
            places: self.round,
            guards_formulas,
            has_begun: false,
        })
    }

    /// For a result that cannot have the challenge's columns.
    pub fn format_of_table(&self) -> Result<Format> {
        Some(self.format(false)?).filter(|format| !format.is_brc()).ok_or_else(|| {
            Error::Usage("the brc format is for `run`; try --format csv or --format table".into())
        })
    }

    pub fn format_of_statement(&self) -> Result<Format> {
        if self.format == Some(Format::Raw) { Ok(Format::Raw) } else { self.format_of_table() }
    }

    /// Whether no flag has chosen the format.
    pub fn is_format_open(&self) -> bool {
        self.format.or(self.format_of_extension()).is_none()
    }

    /// `is_challenge` for the question that no flag has changed.
    pub fn format(&self, is_challenge: bool) -> Result<Format> {
        let (file, extension) = (self.file(), self.extension());
        if self.format.is_none() && BINARY_EXTENSIONS.contains(&&*extension) {
            return Err(Error::Usage(format!(
                "-o cannot write .{extension}; use an extension such as .csv or .parquet, or pipe the result into a converter"
            )));
        }
        if self.format == Some(Format::Raw) {
            return Err(Error::Usage("--format raw prints rows, as in: brc-coord sql --format raw 'SELECT * WHERE status >= 500' FILE".into()));
        }
        let asked = self.format.or(self.format_of_extension());
        if asked.is_some_and(Format::is_binary) {
            if !cfg!(feature = "arrow") {
                return Err(Error::Usage("this brc was built without Arrow and Parquet; build it with the feature `arrow`".into()));
            }
            if file.is_none() && stdout().is_terminal() {
                return Err(Error::Usage(
                    "a terminal cannot show this format; give -o FILE, or pipe it".into(),
                ));
            }
        }
        Ok(asked.unwrap_or_else(|| {
            if is_challenge {
                Format::Brc
            } else if file.is_none() && stdout().is_terminal() {
                Format::Table
            } else {
                Format::Csv
            }
        }))
    }
}

fn can_be_drawn(column: &Column) -> bool {
    column.is_statistic && column.is_number()
}
