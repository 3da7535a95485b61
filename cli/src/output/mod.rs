//! Writes a table in each format, to files that appear whole or not at all.

#[cfg(feature = "arrow")]
mod arrow;
mod bars;
mod batches;
mod brc;
pub mod chart;
mod delimited;
mod destination;
mod files;
mod journal;
mod json;
mod printer;
mod raw;
mod replacing;
mod report;
mod shown;
mod state;
mod table;
mod temporary;

use std::io::{IsTerminal, Write};

use brc_coordinator::answer::Table;
pub use destination::{Destination, resolve};
pub use files::Outputs;
pub use journal::Journal;
use printer::Printer;
pub use replacing::check_replaceable;
pub use report::{Format, Report};
pub use state::{Lock, StateFile};

use crate::error::Result;

pub fn write(destination: &mut Destination, report: &Report, table: &Table) -> Result<()> {
    let printer = &Printer::new(report, table, destination.file.is_terminal());
    let picture = (report.format == Format::Svg).then(|| chart::draw(printer)).transpose()?;
    let width = terminal_size::terminal_size_of(&destination.file).map(|(width, _)| width.0.into());
    Ok(destination.write(|out| match picture {
        Some(picture) => out.write_all(picture.as_bytes()),
        #[cfg(feature = "arrow")]
        None if report.format.is_binary() => arrow::write(out, printer),
        None => write_lines(out, printer, width),
    })?)
}

/// For a format whose result [is lines of text](Format::has_lines). With a `width`, they are for a terminal.
pub fn write_text(
    out: &mut impl Write,
    report: &Report,
    table: &Table,
    width: Option<usize>,
) -> std::io::Result<()> {
    write_lines(out, &Printer::new(report, table, width.is_some()), width)
}

fn write_lines(
    out: &mut impl Write,
    printer: &Printer,
    width: Option<usize>,
) -> std::io::Result<()> {
    match printer.report.format {
        Format::Brc => brc::write(out, printer, false),
        Format::BrcLines => brc::write(out, printer, true),
        Format::Csv => delimited::write(out, printer, b','),
        Format::Tsv => delimited::write(out, printer, b'\t'),
        Format::Table => table::write(out, printer, width),
        Format::Json => json::write(out, printer, true),
        Format::Jsonl => json::write(out, printer, false),
        Format::Raw => raw::write(out, printer),
        Format::Bars => bars::write(out, printer, width),
        Format::Svg | Format::Arrow | Format::Parquet => unreachable!("they have no lines"),
    }
}
