//! Finds the row that a table starts with, below any titles.

use brc_common::text::trim_blanks;

use super::header::{Verdict, judge};
use crate::format::record::Record;
use crate::format::sniff::cells::{is_column_of_numbers, may_be_number};
use crate::format::sniff::sample::{Row, Sample, VOTERS};

/// So many lines that look like rows, such as `Rows,120`, may still be titles if a blank line follows them.
const MOST_TITLES_LIKE_ROWS: usize = 8;

pub struct Top {
    pub row: Row,
    pub verdict: Verdict,
    /// The lines above may be data, in which case this is a bad row and no header.
    pub is_contested: bool,
}

/// `width` is that of most rows from `from` on. `None` if there are none.
pub fn find(sample: &Sample, from: usize, width: usize) -> Option<Top> {
    let first = sample.rows(from).next()?;
    // One cell above wider rows is a title or a bad row, and names none of their columns.
    let is_too_narrow = first.width == Some(1) && width > 1;
    let verdict = if is_too_narrow { Verdict::Data } else { judge(sample, &first) };
    let may_have_titles = !starts_plainly(sample, &first, width);
    let titled = may_have_titles.then(|| below_titles(sample, from, width)).flatten();
    titled.or(Some(Top { row: first, verdict, is_contested: false }))
}

/// Whether the first row is full, and no blank line parts it from the next few. Most files start so.
fn starts_plainly(sample: &Sample, first: &Row, width: usize) -> bool {
    let mut end = first.bytes.end;
    let is_adjacent = |row: Row| std::mem::replace(&mut end, row.bytes.end) == row.bytes.start;
    first.width == Some(width)
        && filled_width(&sample.fields(first)) == width
        && sample.rows(first.bytes.end).take(MOST_TITLES_LIKE_ROWS + 1).all(is_adjacent)
}

/// A header that is not the first row.
fn below_titles(sample: &Sample, from: usize, width: usize) -> Option<Top> {
    let mut wide = 0;
    let is_needed = |row: &Row| {
        wide += usize::from(row.width == Some(width));
        wide <= VOTERS
    };
    let rows: Vec<Row> = sample.rows(from).take(sample.depth).take_while(is_needed).collect();
    let follows_blank =
        |index: usize| index > 0 && rows[index - 1].bytes.end < rows[index].bytes.start;
    let body = Body::of(sample, &rows, width);

    // A title padded with separators, such as `From,May,` above `shop,day,sum`.
    let is_padded_title = |(index, verdict, _): (usize, Verdict, bool)| {
        verdict != Verdict::Header && filled_width(&sample.fields(&rows[index])) < body.filled_width
    };

    let (mut found, mut like_rows) = (None, 0);
    for (index, row) in rows.iter().enumerate() {
        let record = sample.fields(row);
        if !body.has_shape(row, &record) {
            continue;
        }
        let is_first = found.is_none() && like_rows == 0;
        if body.has_number(&record) {
            like_rows += 1;
            // `region,2023` has a number, but may be a header too.
            if is_first {
                found = Some((index, judge(sample, row), false));
            }
            let is_below_header = found.is_some_and(|(_, verdict, _)| verdict == Verdict::Header);
            if is_below_header || like_rows > MOST_TITLES_LIKE_ROWS {
                break;
            }
        } else if is_first {
            found = Some((index, judge(sample, row), false));
        } else if (follows_blank(index) || (like_rows == 0 && found.is_some_and(is_padded_title)))
            && index + 1 < rows.len()
            && !follows_blank(index + 1)
            && judge(sample, row) == Verdict::Header
        {
            found = Some((index, Verdict::Header, like_rows > 0));
        }
    }
    let (index, verdict, is_contested) = found.filter(|(index, ..)| *index > 0)?;
    // If the row may be data, the lines above it are titles only if a blank line or their padding sets them apart.
    let are_padded = || rows[..index].iter().all(|title| title.width == Some(width));
    let has_titles = match verdict {
        Verdict::Header => true,
        Verdict::Open | Verdict::LikelyData => follows_blank(index) || are_padded(),
        Verdict::Data => false,
    };
    has_titles.then(|| Top { row: rows[index].clone(), verdict, is_contested })
}

/// What the rows of the usual width are like.
struct Body<'a> {
    sample: &'a Sample<'a>,
    width: usize,
    /// Up to the last field that any of them fills.
    filled_width: usize,
    number_columns: Vec<usize>,
}

impl<'a> Body<'a> {
    fn of(sample: &'a Sample<'a>, rows: &[Row], width: usize) -> Self {
        let wide = rows.iter().filter(|row| row.width == Some(width));
        let records: Vec<Record> = wide.map(|row| sample.fields(row)).collect();
        let below_first = &records[usize::from(records.len() > 1)..];
        let has_numbers =
            |&index: &usize| is_column_of_numbers(below_first, index, &sample.dialect.numbers);
        let filled_width = records.iter().map(filled_width).max().unwrap_or(0);
        let number_columns = (0..filled_width).filter(has_numbers).collect();
        Self { sample, width, filled_width, number_columns }
    }

    /// Whether a line is as wide as they are, and is no title that a spreadsheet has padded, such as `Sales,,,`.
    fn has_shape(&self, row: &Row, record: &Record) -> bool {
        let own = filled_width(record);
        let is_wide = row.width == Some(self.width) || own == self.filled_width;
        row.width.is_some() && is_wide && (2 * own > self.filled_width || self.has_number(record))
    }

    fn has_number(&self, record: &Record) -> bool {
        let numbers = &self.sample.dialect.numbers;
        self.number_columns.iter().map(|&index| trim_blanks(record.field(index))).any(|cell| {
            may_be_number(cell, numbers) || (!cell.is_empty() && numbers.is_missing(cell))
        })
    }
}

/// How many fields a record has up to the last that is not blank.
pub fn filled_width(record: &Record) -> usize {
    let is_filled = |&index: &usize| !trim_blanks(record.field(index)).is_empty();
    (0..record.len()).rfind(is_filled).map_or(0, |last| last + 1)
}
