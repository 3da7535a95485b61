//! Writes an answer in each format, to files that appear whole or not at all.

mod batches;
mod brc;
mod delimited;
mod destination;
mod files;
mod json;
mod report;
mod state;
mod table;

use std::io::{self, Write};

use brc_coordinator::answer::Answer;
pub use destination::Destination;
pub use files::Outputs;
pub use report::{Format, Report};
pub use state::{Lock, StateFile};

pub fn write(out: &mut impl Write, report: &Report, answer: &Answer) -> io::Result<()> {
    match report.format {
        Format::Brc => brc::write(out, answer, false),
        Format::BrcLines => brc::write(out, answer, true),
        Format::Csv => delimited::write(out, report, answer, b','),
        Format::Tsv => delimited::write(out, report, answer, b'\t'),
        Format::Table => table::write(out, report, answer),
        Format::Json => json::write(out, report, answer, true),
        Format::Jsonl => json::write(out, report, answer, false),
    }
}
