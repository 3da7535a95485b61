//! A result as a picture in SVG: bars, or lines if its first key is a time. Further keys tell series apart.

mod bars;
mod lines;
pub mod page;

use brc_coordinator::answer::{Answer, Cell};

use super::batches::batches;
use super::readback::{float_in, time_in};
use super::report::Report;
use super::shown::show_within;
use crate::console;
use crate::error::{Error, Result};
use page::{COLOURS, Titles};

const MOST_BARS: usize = 200;
const MOST_POINTS: usize = 20_000;
const LONGEST_LABEL: usize = 40;

/// One row of the result.
struct Point {
    /// Its first key: whole, as it is shown, and its second if it is a time.
    key: Vec<u8>,
    label: String,
    second: Option<i64>,
    /// Among the series.
    series: usize,
    value: Option<f64>,
    digits: String,
}

pub fn draw(report: &Report, answer: &Answer) -> Result<String> {
    let keys: Vec<_> =
        (0..report.columns.len()).filter(|&own| !report.columns[own].is_statistic).collect();
    let is_over_time = keys.first().is_some_and(|&key| report.columns[key].is_time());
    let (mut points, series) =
        read(report, answer, &keys, if is_over_time { MOST_POINTS } else { MOST_BARS })?;
    let names: Vec<_> = report.header_cells().map(|(_, name)| label(name)).collect();
    let joined =
        |keys: &[usize]| keys.iter().map(|&key| &*names[key]).collect::<Vec<_>>().join(", ");
    let (first, others) = keys.split_at(keys.len().min(1));
    let mut titles = Titles {
        value: names[report.drawn].clone(),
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

fn read(
    report: &Report,
    answer: &Answer,
    keys: &[usize],
    most: usize,
) -> Result<(Vec<Point>, Vec<Series>)> {
    let (mut points, mut series) = (Vec::new(), Vec::<Series>::new());
    let failed = |error: std::io::Error| Error::Io(error.to_string());
    for batch in batches(answer).map_err(failed)? {
        let (batch, mut cells) = (batch.map_err(failed)?, Vec::new());
        batch.for_each_cell(|_, cell| cells.push(cell));
        for row in cells.chunks(report.columns.len()) {
            if points.len() == most {
                return Err(too_many(most, "groups"));
            }
            let mut named = keys.iter().map(|&key| row[key]);
            let (first, digits) = (named.next().unwrap_or(Cell::Text(b"all")), row[report.drawn]);
            let texts: Vec<_> = named.clone().map(|cell| cell.text().to_vec()).collect();
            let known = series.iter().position(|own| own.0 == texts).unwrap_or_else(|| {
                series.push((texts, named.map(label).collect::<Vec<_>>().join(", ")));
                series.len() - 1
            });
            let value = float_in(digits.text()).filter(|value| value.abs() < 1e300);
            if value.is_none() && !digits.text().is_empty() {
                return Err(Error::Data(
                    "a value is too large or too small to draw; try --format csv".into(),
                ));
            }
            let digits = String::from_utf8_lossy(digits.text()).into();
            let second = time_in(first.text()).map(|time| time.second);
            let key = first.text().into();
            points.push(Point { key, label: label(first), second, series: known, value, digits });
        }
    }
    Ok((points, series))
}

fn label(cell: Cell) -> String {
    let mut shown = String::new();
    show_within(
        if cell.text().is_empty() { Cell::Text(b"(empty)") } else { cell },
        LONGEST_LABEL,
        &mut shown,
    );
    // XML has no way to write these.
    shown.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn too_many(most: usize, what: &str) -> Error {
    Error::Data(format!(
        "this chart has room for {most} {what}, and the result has more; keep the greatest with --sort, --desc and --limit, or with LIMIT in a statement, or filter them"
    ))
}
