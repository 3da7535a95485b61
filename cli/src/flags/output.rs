//! The flags that shape the output, and the settings that they come to.

use std::io::{IsTerminal, stdout};
use std::path::{Path, PathBuf};

use brc_common::plan::Plan;
use brc_common::scalar::Type;
use brc_proto::v1::Label;
use clap::{ValueEnum, value_parser};

use crate::error::{Error, Result};
use crate::output::{Format, Report};

/// Text in a file with one of these would mislead whoever opens it.
const BINARY_EXTENSIONS: [&str; 9] =
    ["bz2", "gz", "ods", "parquet", "xls", "xlsx", "xz", "zip", "zst"];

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
        let format = self.format.and_then(|format| format.to_possible_value());
        (label.format, label.round) = (format.map(|value| value.get_name().into()), self.round);
    }

    /// With a state's flags for those that were not given. The extension of `-o` counts as given.
    pub fn or_saved(&self, label: &Label) -> Self {
        let saved = label.format.as_ref().and_then(|name| Format::from_str(name, false).ok());
        let format = self.format.or(Format::from_str(&self.extension(), true).ok()).or(saved);
        Self {
            format,
            round: self.round.or(label.round.map(|places| places.min(1000))),
            ..self.clone()
        }
    }

    fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|path| path.as_os_str() != "-")
    }

    fn extension(&self) -> String {
        self.file().and_then(Path::extension).unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// How a plan's result is printed.
    pub fn report(&self, format: Format, plan: &Plan, guards_formulas: bool) -> Report {
        let (header, is_text) = plan
            .outputs
            .iter()
            .map(|output| (output.name.clone(), output.of != Type::Number))
            .unzip();
        Report { format, header, is_text, places: self.round, guards_formulas }
    }

    /// `is_challenge` for the question that no flag has changed.
    pub fn format(&self, is_challenge: bool) -> Result<Format> {
        let (file, extension) = (self.file(), self.extension());
        if self.format.is_none() && BINARY_EXTENSIONS.contains(&&*extension) {
            return Err(Error::Usage(format!(
                "-o writes plain text, not .{extension}; use an extension such as .csv, or pipe the result into a converter"
            )));
        }
        Ok(self.format.or(Format::from_str(&extension, true).ok()).unwrap_or_else(|| {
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
