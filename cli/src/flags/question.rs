//! The flags that say what is asked.

use brc_common::Hints;
use brc_common::plan::{Function, Plan};
use brc_common::question::{Condition, Question};

use brc_common::text::spelling::Spelling;
use brc_proto::v1::Label;

use super::reading::ReadingArgs;
use crate::error::{Error, Result};
use crate::output::Format;

#[derive(clap::Args)]
#[command(next_help_heading = "The question")]
pub struct QuestionArgs {
    /// Key columns, by name or by number from 1. Alone, it counts rows. COL:year, :quarter, :month, :week, :day, :weekday, :hour, :minute or a length such as :15m is a time bucket, and COL:2.5 a bin of numbers
    #[arg(short, long, value_name = "COLS")]
    group: Vec<String>,
    /// Value columns. Without -g, all rows are one group
    #[arg(short, long, value_name = "COLS")]
    fields: Vec<String>,
    #[arg(short, long, value_name = "LIST", value_delimiter = ',')]
    #[arg(help = format!("Statistics of each value column: {} [default: count,min,mean,max]", Function::choices()))]
    agg: Vec<Function>,
    /// Keep only rows that pass, as in 'status >= 500', with =, !=, <, <=, > or >=. It repeats, and all must hold
    #[arg(long = "where", value_name = "COL OP VALUE")]
    conditions: Vec<Condition>,
    /// Join keys that differ only in case
    #[arg(long)]
    ignore_case: bool,
    #[command(flatten)]
    pub reading: ReadingArgs,
}

impl QuestionArgs {
    /// `is_challenge` if the output shows the challenge's statistics, whatever is asked.
    pub fn question(&self, is_challenge: bool) -> Result<(Question, Hints)> {
        let (Self { group, fields, agg, conditions, .. }, (bare, hints)) =
            (self, self.reading.question());
        let functions = match agg.as_slice() {
            _ if is_challenge || self.is_default() => &Function::CHALLENGE[..],
            [] => &Function::USUAL,
            asked => asked,
        };
        let question = Question {
            group: group.clone(),
            fields: fields.clone(),
            functions: functions.into(),
            conditions: conditions.clone(),
            spelling: Spelling { ignores_case: self.ignore_case, ..bare.spelling },
            ..bare
        };
        let timed = question
            .time_format
            .as_ref()
            .map(|_| "--time-format")
            .or(question.zone.as_ref().map(|_| "--tz"));
        if let Some(flag) = timed
            && !question.has_bucket()
            && conditions.is_empty()
        {
            return Err(Error::Usage(format!(
                "{flag} needs a time bucket, as in -g time:day, or a filter on a time"
            )));
        }
        match agg.iter().find(|function| {
            !matches!(function, Function::Count | Function::Rows | Function::Share)
        }) {
            Some(function) if fields.is_empty() && !question.is_pair() => {
                Err(Error::Usage(format!("-a {function} needs a value column; name one with -f")))
            }
            _ => Ok((question, hints)),
        }
    }

    /// The challenge's question, which no flag has changed.
    pub fn is_default(&self) -> bool {
        self.group.is_empty() && self.fields.is_empty() && self.agg.is_empty()
    }

    /// A state is compared with a later question by these words, so they must stay as they are.
    pub fn label(&self, question: &Question) -> Label {
        let list =
            |flag, all: &[String]| (!all.is_empty()).then(|| format!("{flag} {}", all.join(",")));
        let functions: Vec<_> = question.functions.iter().map(Function::to_string).collect();
        let lists = [list("-g", &self.group), list("-f", &self.fields), list("-a", &functions)];
        let conditions = self.conditions.iter().map(|own| format!("--where '{}'", own.text));
        let others =
            [(self.ignore_case, "--ignore-case"), (!question.needs_numbers(), "(of text)")];
        let others = others.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.into());
        let words: Vec<_> = lists.into_iter().flatten().chain(conditions).chain(others).collect();
        Label { is_challenge: self.is_default(), ..self.reading.label(words.join(" ")) }
    }

    /// Makes sure that a format can show the plan's columns.
    pub fn check_output(&self, format: Format, plan: &Plan) -> Result<()> {
        let suits = (plan.keys.len(), plan.arguments.len()) == (1, 1)
            && (self.agg.is_empty() || self.agg == Function::CHALLENGE);
        if suits || !format.is_brc() { Ok(()) } else { Err(unsuited_to_brc()) }
    }
}

pub fn unsuited_to_brc() -> Error {
    let problem = "the brc format shows min, mean and max of one value column, by one key column";
    Error::Usage(format!("{problem}; try --format csv or --format table"))
}
