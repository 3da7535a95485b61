//! A table of the keys and one statistic, with a bar after each row. Those of negative values go left from zero.

use std::io::{self, Write};

use brc_common::table::{Batch, Cell};

use super::batches::map_batches;
use super::printer::Printer;
use super::table::{Block, GAP, fit, measure};
use crate::console;

/// The width to fill when the output is not a terminal.
const USUAL_WIDTH: usize = 80;
const EIGHTHS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];

pub fn write(out: &mut impl Write, printer: &Printer, room: Option<usize>) -> io::Result<()> {
    let (room, mut least, mut most) = (room.unwrap_or(USUAL_WIDTH), 0f64, 0f64);
    let (drawn, mut undrawn) = (printer.report.drawn, 0);
    let values_of = |batch: &Batch| {
        let mut values = Vec::new();
        batch.for_each_cell(|column, cell| {
            if column == drawn && !matches!(cell, Cell::Null) {
                values.push(printer.float(column, cell));
            }
        });
        values
    };
    map_batches(printer, values_of, |values| {
        for value in values {
            match value {
                Some(value) => (least, most) = (least.min(value), most.max(value)),
                None => undrawn += 1,
            }
        }
        Ok(())
    })?;
    let extents = measure(printer)?;
    if undrawn > 0 {
        console::warn(format_args!("values that are too large or too small for a bar: {undrawn}"));
    }
    let keys = (0..extents.len()).filter(|&column| !printer.columns[column].is_statistic);
    let widths = fit(&keys.chain([drawn]).collect::<Vec<_>>(), &extents, 2 * room / 3);
    let length = room.saturating_sub(widths.iter().map(|(_, width)| width + GAP).sum());

    // Values are halved so that their span cannot overflow. With negative values, one character of the width is
    // reserved for the axis and one for rounding.
    let (has_axis, span) = (least < 0.0, most / 2.0 - least / 2.0);
    let cells =
        |value: f64| value / 2.0 / span * length.saturating_sub(2 * usize::from(has_axis)) as f64;
    let left = cells(-least).round() as usize;
    let bar = |row: &[Cell], text: &mut String| {
        let value = printer.float(drawn, row[drawn]).unwrap_or(0.0);
        if has_axis {
            let (halves, filled) =
                ((2.0 * cells(-value)).round() as usize, cells(-value).round() as usize);
            let tip = if halves % 2 == 1 && halves / 2 < left { "▐" } else { "" };
            let whole = if tip.is_empty() { filled } else { halves / 2 };
            text.push_str(&format!("{:>left$}│", format!("{tip}{}", "█".repeat(whole))));
        }
        let eighths =
            ((8.0 * cells(value)).round() as usize).max(usize::from(value > 0.0 && length > 0));
        text.extend(std::iter::repeat_n("█", eighths / 8).chain([EIGHTHS[eighths % 8]]));
    };
    Block { printer, widths, shortens: true }.write(out, bar)
}
