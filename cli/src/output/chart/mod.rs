//! A result as a picture in SVG: bars, or lines if its first key is a time. Further keys tell series apart.

mod bars;
mod lines;
pub mod page;

use brc_common::table::Cell;

use super::printer::Printer;
use super::shown::Shown;
use crate::console;
use crate::error::{Error, Result};
use page::{COLOURS, Titles};

const MOST_BARS: usize = 200;
const MOST_POINTS: usize = 20_000;
const LONGEST_LABEL: usize = 40;

/// One row of the result.
struct Point {
    /// The row's first key: its full text here, its shown form in `label`, and its seconds since 1970 in `second`.
    key: Vec<u8>,
    label: String,
    second: Option<i64>,
    /// The index of the series that the row belongs to.
    series: usize,
    value: Option<f64>,
    digits: String,
}

pub fn draw(printer: &Printer) -> Result<String> {
    let keys: Vec<_> =
        (0..printer.columns.len()).filter(|&own| !printer.columns[own].is_statistic).collect();
    let is_over_time = keys.first().is_some_and(|&key| printer.columns[key].is_time());
    let (mut points, series) =
        read(printer, &keys, if is_over_time { MOST_POINTS } else { MOST_BARS })?;
    let names: Vec<_> =
        printer.header_cells().map(|(column, name)| label(printer, column, name)).collect();
    let joined =
        |keys: &[usize]| keys.iter().map(|&key| &*names[key]).collect::<Vec<_>>().join(", ");
    let (first, others) = keys.split_at(keys.len().min(1));
    let mut titles = Titles {
        value: names[printer.report.drawn].clone(),
        key: joined(first),
        legend: (!others.is_empty())
            .then(|| (joined(others), series.iter().map(|(_, own)| own.clone()).collect())),
    };
    if series.len() > COLOURS.len() {
        if is_over_time {
            return Err(too_many(COLOURS.len(), "lines"));
        }
        (titles.key, titles.legend) = (joined(&keys), None);
        for point in &mut points {
            point.label += &format!(", {}", series[std::mem::take(&mut point.series)].1);
        }
    }
    let drawn = if is_over_time {
        let timeless = points.extract_if(.., |point| point.second.is_none()).count();
        if timeless > 0 {
            console::warn(format_args!(
                "the chart leaves out the rows that have no time: {timeless}"
            ));
        }
        points.sort_by_key(|point| point.second);
        lines::draw(&titles, &points)
    } else {
        bars::draw(&titles, &points)
    };
    drawn.map_err(|error| Error::Io(format!("cannot draw the chart: {error}")))
}

/// Each series has its keys, and their label.
type Series = (Vec<Vec<u8>>, String);

fn read(printer: &Printer, keys: &[usize], most: usize) -> Result<(Vec<Point>, Vec<Series>)> {
    let (mut points, mut series) = (Vec::new(), Vec::<Series>::new());
    let failed = |error: std::io::Error| Error::Io(error.to_string());
    for batch in printer.batches().map_err(failed)? {
        let (batch, mut cells) = (batch.map_err(failed)?, Vec::new());
        batch.for_each_cell(|_, cell| cells.push(cell));
        for row in cells.chunks(printer.columns.len()) {
            if points.len() == most {
                return Err(too_many(most, "groups"));
            }
            let text = |column: usize| printer.text(column, row[column], &mut Vec::new()).to_vec();
            let label = |column: usize| label(printer, column, row[column]);
            let (first, others) = (keys.first().copied(), keys.iter().copied().skip(1));
            let texts: Vec<_> = others.clone().map(text).collect();
            let known = series.iter().position(|own| own.0 == texts).unwrap_or_else(|| {
                series.push((texts, others.map(label).collect::<Vec<_>>().join(", ")));
                series.len() - 1
            });
            let drawn = printer.report.drawn;
            let value = printer.float(drawn, row[drawn]).filter(|value| value.abs() < 1e300);
            if value.is_none() && !matches!(row[drawn], Cell::Null) {
                return Err(Error::Data(
                    "a value is too large or too small to draw; try --format csv".into(),
                ));
            }
            points.push(Point {
                key: first.map(text).unwrap_or_default(),
                label: first.map_or_else(|| "all".into(), label),
                second: first.and_then(|key| printer.time(key, row[key])).map(|time| time.second),
                series: known,
                value,
                digits: String::from_utf8_lossy(&text(drawn)).into(),
            });
        }
    }
    Ok((points, series))
}

fn label(printer: &Printer, column: usize, cell: Cell) -> String {
    let mut shown = Shown::new(printer);
    shown.within(column, cell, LONGEST_LABEL);
    if shown.text.is_empty() {
        return "(empty)".into();
    }
    // XML has no way to write these.
    shown.text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn too_many(most: usize, what: &str) -> Error {
    Error::Data(format!(
        "this chart has room for {most} {what}, and the result has more; keep the greatest with --sort, --desc and --limit, or with LIMIT in a statement, or filter them"
    ))
}
