//! Writes an answer in each format, to files that appear whole or not at all.

mod batches;
mod brc;
mod delimited;
mod destination;
mod files;
mod json;
mod report;
mod table;

use std::io::{self, Write};

use brc_coordinator::answer::Sorted;
pub use destination::Destination;
pub use files::Outputs;
pub use report::{Format, Report};

pub fn write(out: &mut impl Write, report: &Report, sorted: &Sorted) -> io::Result<()> {
    match report.format {
        Format::Brc => brc::write(out, report, sorted, false),
        Format::BrcLines => brc::write(out, report, sorted, true),
        Format::Csv => delimited::write(out, report, sorted, b','),
        Format::Tsv => delimited::write(out, report, sorted, b'\t'),
        Format::Table => table::write(out, report, sorted),
        Format::Json => json::write(out, report, sorted, true),
        Format::Jsonl => json::write(out, report, sorted, false),
    }
}
