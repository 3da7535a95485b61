//! The flags that shape the output, and the settings that they come to.

use std::collections::HashSet;
use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use brc_common::excerpt;
use brc_common::units::parse_count;
use clap::{ValueEnum, value_parser};

use super::report::{Report, Source};
use crate::error::{Error, Result};
use crate::question::{Aggregate, Columns, Names, Question};

/// Text in a file with one of these would mislead whoever opens it.
const BINARY_EXTENSIONS: [&str; 9] =
    ["bz2", "gz", "ods", "parquet", "xls", "xlsx", "xz", "zip", "zst"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// {key=min/mean/max, ...}
    Brc,
    /// The same, with one key on each line
    BrcLines,
    Csv,
    Tsv,
    /// Aligned columns
    Table,
    /// An array of objects
    Json,
    /// One object on each line
    #[value(alias = "ndjson")]
    Jsonl,
}

impl Format {
    pub fn is_brc(self) -> bool {
        matches!(self, Self::Brc | Self::BrcLines)
    }
}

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
    round: Option<u32>,
}

impl OutputFlags {
    /// `guards_formulas` keeps spreadsheets from running keys.
    pub fn report(
        &self,
        question: &Question,
        names: &Names,
        guards_formulas: bool,
    ) -> Result<Report> {
        let format = self.format(question)?;
        let aggregates =
            if format.is_brc() { &Aggregate::CHALLENGE } else { question.aggregates() };
        let (header, sources): (Vec<String>, Vec<Source>) =
            columns(aggregates, names).into_iter().unzip();
        if format.is_brc() {
            check_brc(question, names)?;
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
            let found = columns.find_one(name).map(|index| sources[index]);
            found.map_err(|miss| {
                Error::Usage(format!("--sort: {miss}; the output has {}", columns.list()))
            })
        };
        Ok(Report {
            format,
            sort: self.sort.as_deref().map(find).transpose()?,
            is_descending: self.desc,
            limit: self.limit.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX),
            places: self.round,
            guards_formulas,
            keys: names.keys.len(),
            header,
            sources,
        })
    }

    fn format(&self, question: &Question) -> Result<Format> {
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

fn check_brc(question: &Question, names: &Names) -> Result<()> {
    if (names.keys.len(), names.fields.len()) == (1, 1) && question.suits_brc_format() {
        return Ok(());
    }
    let problem = "the brc format shows min, mean and max of one value column, by one key column";
    Err(Error::Usage(format!("{problem}; try --format csv or --format table")))
}

fn columns(aggregates: &[Aggregate], names: &Names) -> Vec<(String, Source)> {
    let mut columns: Vec<_> = names.keys.iter().cloned().zip((0..).map(Source::Key)).collect();
    if names.fields.is_empty() {
        columns.push(("count".into(), Source::Rows));
    }
    for (field, name) in names.fields.iter().enumerate() {
        let column =
            |&aggregate| (format!("{name}_{aggregate}"), Source::Statistic(field, aggregate));
        columns.extend(aggregates.iter().map(column));
    }
    columns
}
