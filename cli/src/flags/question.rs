//! The flags that say what is asked, and of what kind of input.

use brc_common::plan::{Function, Precision};
use brc_common::question::{Condition, Question};
use brc_common::text::spelling::Spelling;
use brc_common::time::{TimeFormat, Zone};
use brc_common::{Guess, Hints, Note};

use super::bad_rows::BadRowFlags;
use super::input::InputFlags;
use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct QuestionArgs {
    #[command(flatten)]
    asked: QuestionFlags,
    #[command(flatten)]
    input: InputFlags,
    #[command(flatten)]
    keys: KeyFlags,
    #[command(flatten)]
    pub bad_rows: BadRowFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "The question")]
struct QuestionFlags {
    /// Key columns, by name or by number from 1. Alone, it counts rows. COL:year, :month, :day, :hour or :minute is a time bucket
    #[arg(short, long, value_name = "COLS")]
    group: Vec<String>,
    /// Value columns. Without -g, all rows are one group
    #[arg(short, long, value_name = "COLS")]
    fields: Vec<String>,
    /// Statistics of each value column: count, missing, sum, min, mean, max, var, stddev, median, a percentile such as p99.9, first or last [default: count,min,mean,max]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',')]
    agg: Vec<Function>,
    /// Take percentiles of values rounded to three significant digits, which bounds their memory
    #[arg(long)]
    approx: bool,
    /// Keep only rows that pass, as in 'status >= 500', with =, !=, <, <=, > or >=. It repeats, and all must hold
    #[arg(long = "where", value_name = "COL OP VALUE")]
    conditions: Vec<Condition>,
    /// How the times in a bucket or a filter are written: a strftime pattern such as '%d/%m/%Y', day-first, month-first, iso, epoch or epoch-ms [default: detected]
    #[arg(long, value_name = "FORMAT")]
    time_format: Option<TimeFormat>,
    /// The IANA time zone of buckets and filters, such as Europe/Berlin. A time with no offset is already in it [default: UTC]
    #[arg(long, value_name = "ZONE")]
    tz: Option<Zone>,
    /// Do not point out a row that looks like the total of the others
    #[arg(long)]
    keep_totals: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Keys")]
struct KeyFlags {
    /// Do not trim or compose keys, and do not guard them against spreadsheets
    #[arg(long)]
    exact_keys: bool,
    /// Join keys that differ only in case
    #[arg(long)]
    ignore_case: bool,
}

impl QuestionArgs {
    /// `is_challenge` if the output shows the challenge's statistics, whatever is asked.
    pub fn question(&self, is_challenge: bool) -> Result<(Question, Hints)> {
        let (QuestionFlags { group, fields, agg, approx, conditions, time_format, tz, .. }, hints) =
            (&self.asked, self.input.hints());
        let functions = match agg.as_slice() {
            _ if is_challenge || self.is_default() => &Function::CHALLENGE[..],
            [] => &Function::USUAL,
            asked => asked,
        };
        let question = Question {
            group: group.clone(),
            fields: fields.clone(),
            functions: functions.into(),
            is_about_numbers: hints.has_decimal_comma.is_some()
                || hints.thousands.is_some()
                || !hints.strip.is_empty(),
            precision: if *approx { Precision::ThreeDigits } else { Precision::Exact },
            conditions: conditions.clone(),
            time_format: time_format.clone(),
            zone: tz.clone(),
            outside: Vec::new(),
            spelling: Spelling {
                encoding: hints.cell_encoding(),
                is_exact: self.keys.exact_keys,
                ignores_case: self.keys.ignore_case,
                keeps_no_break_spaces: false,
            },
        };
        let timed = time_format.as_ref().map(|_| "--time-format").or(tz.as_ref().map(|_| "--tz"));
        if let Some(flag) = timed
            && !question.has_bucket()
            && conditions.is_empty()
        {
            return Err(Error::Usage(format!(
                "{flag} needs a time bucket, as in -g time:day, or a filter on a time"
            )));
        }
        match agg.iter().find(|&&function| function != Function::Count) {
            Some(function) if fields.is_empty() && !question.is_pair() => {
                Err(Error::Usage(format!("-a {function} needs a value column; name one with -f")))
            }
            _ => Ok((question, hints)),
        }
    }

    /// Leaves out the notes that a flag silences.
    pub fn unsilenced(&self, mut notes: Vec<Note>) -> Vec<Note> {
        notes.retain(|note| !(self.keeps_totals() && matches!(note, Note::Guess(_, Guess::Total))));
        notes
    }

    pub fn keeps_totals(&self) -> bool {
        self.asked.keep_totals
    }

    /// The challenge's question, which no flag has changed.
    pub fn is_default(&self) -> bool {
        self.asked.group.is_empty() && self.asked.fields.is_empty() && self.asked.agg.is_empty()
    }

    /// Whether the `brc` formats can show the statistics that were asked for.
    pub fn suits_brc_format(&self) -> bool {
        self.asked.agg.is_empty() || self.asked.agg == Function::CHALLENGE
    }
}
