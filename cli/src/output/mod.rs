//! Writes an answer in each format, to files that appear whole or not at all.

#[cfg(feature = "arrow")]
mod arrow;
mod bars;
mod batches;
mod brc;
pub mod chart;
mod column;
mod delimited;
mod destination;
mod files;
mod json;
mod readback;
mod replacing;
mod report;
mod shown;
mod state;
mod table;

use std::io::Write;

use brc_coordinator::answer::Answer;
pub use column::Column;
pub use destination::{Destination, resolve};
pub use files::Outputs;
pub use replacing::check_replaceable;
pub use report::{Format, Report};
pub use state::{Lock, StateFile};

use crate::error::Result;

pub fn write(destination: &mut Destination, report: &Report, answer: &Answer) -> Result<()> {
    let picture =
        (report.format == Format::Svg).then(|| chart::draw(report, answer)).transpose()?;
    let width = terminal_size::terminal_size_of(&destination.file).map(|(width, _)| width.0.into());
    Ok(destination.write(|out| match report.format {
        Format::Brc => brc::write(out, answer, false),
        Format::BrcLines => brc::write(out, answer, true),
        Format::Csv => delimited::write(out, report, answer, b','),
        Format::Tsv => delimited::write(out, report, answer, b'\t'),
        Format::Table => table::write(out, report, answer, width),
        Format::Json => json::write(out, report, answer, true),
        Format::Jsonl => json::write(out, report, answer, false),
        Format::Bars => bars::write(out, report, answer, width),
        Format::Svg => out.write_all(picture.unwrap_or_default().as_bytes()),
        #[cfg(feature = "arrow")]
        Format::Arrow | Format::Parquet => arrow::write(out, report, answer),
        #[cfg(not(feature = "arrow"))]
        Format::Arrow | Format::Parquet => unreachable!("the flags refuse them"),
    })?)
}
