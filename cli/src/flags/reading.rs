//! The flags that say how cells are read, whichever way the question is put.

use brc_common::Hints;
use brc_common::plan::Precision;
use brc_common::question::Question;
use brc_common::text::spelling::Spelling;
use brc_common::time::{TimeFormat, Zone};
use brc_proto::v1::Label;

use super::bad_rows::BadRowFlags;
use super::input::InputFlags;

#[derive(clap::Args)]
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
