//! The flags that say how cells are read, whichever way the question is put.

use brc_common::Hints;
use brc_common::plan::Precision;
use brc_common::question::Question;
use brc_common::text::spelling::Spelling;
use brc_common::time::{TimeFormat, Zone};
use brc_proto::v1::Label;
use brc_sql::{Setting, Table};

use super::bad_rows::BadRowFlags;
use super::input::InputFlags;
use crate::error::{Error, Result};

#[derive(clap::Args, Clone)]
#[command(next_help_heading = "Times and values")]
pub struct ReadingArgs {
    /// How times are written: a strftime pattern such as '%d/%m/%Y', day-first, month-first, iso, epoch or epoch-ms [default: detected]
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<TimeFormat>,
    /// The IANA time zone of buckets and filters, such as Europe/Berlin. A time with no offset is already in it [default: UTC]
    #[arg(long, value_name = "ZONE")]
    tz: Option<Zone>,
    /// Take percentiles of values rounded to three significant digits, which bounds their memory
    #[arg(long)]
    approx: bool,
    /// Do not trim or compose keys, and do not guard them against spreadsheets
    #[arg(long)]
    exact_keys: bool,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    pub bad_rows: BadRowFlags,
}

impl ReadingArgs {
    /// With the options of a function such as `read_csv` in place of any flags that they stand for.
    pub fn with_options_of(&self, table: &Table, is_only_table: bool) -> Result<Self> {
        let (mut new, Some(function)) = (self.clone(), &table.function) else {
            return Ok(self.clone());
        };
        for (name, value) in &table.options {
            let outcome = match (name.as_str(), value) {
                (
                    "dateformat" | "timestampformat" | "date_format" | "timestamp_format",
                    Setting::Text(format),
                ) => match format.parse() {
                    Ok(format)
                        if new.time_format.as_ref().is_some_and(|other| *other != format) =>
                    {
                        Err("a table has one format of times; strptime() reads another".into())
                    }
                    parsed => parsed.map(|format| new.time_format = Some(format)),
                },
                ("ignore_errors", _) if value.truth() == Some(false) => Ok(()),
                ("ignore_errors", _) if is_only_table => {
                    new.bad_rows.skip();
                    Ok(())
                }
                ("ignore_errors", _) => {
                    Err("bad rows are skipped in all tables or in none; give --on-error skip"
                        .into())
                }
                _ => new.input.take_option(name, value, function.contains("csv")),
            };
            outcome.map_err(|problem: String| {
                Error::Usage(format!("{function}: {name}: {problem}"))
            })?;
        }
        Ok(new)
    }

    /// A question that asks for nothing yet.
    pub fn question(&self) -> (Question, Hints) {
        let hints = self.input.hints();
        let question = Question {
            precision: if self.approx { Precision::ThreeDigits } else { Precision::Exact },
            time_format: self.time_format.clone(),
            zone: self.tz.clone(),
            spelling: Spelling { is_exact: self.exact_keys, ..Spelling::default() },
            ..Question::default()
        };
        (question, hints)
    }

    /// For a question that was put as `asked`, with the flags here that change what it means.
    pub fn label(&self, asked: String) -> Label {
        let flags = [
            self.time_format.as_ref().map(|format| format!("--time-format '{}'", format.as_str())),
            self.tz.as_ref().map(|zone| format!("--tz {}", zone.name())),
            self.input.hints().cell_encoding().map(|own| format!("--encoding {}", own.name())),
            self.approx.then(|| "--approx".into()),
            self.exact_keys.then(|| "--exact-keys".into()),
        ];
        let words: Vec<_> = [asked].into_iter().chain(flags.into_iter().flatten()).collect();
        let guards_formulas = !self.exact_keys;
        Label {
            question: words.join(" "),
            reading: self.input.spelled(),
            layout: Some(self.input.spelled_layout()),
            guards_formulas,
            ..Label::default()
        }
    }
}
