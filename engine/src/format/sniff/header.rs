//! Finds the header: by the names asked for, below any title lines, or by how it stands out from the rows.

use std::cmp::Reverse;

use brc_common::question::{Miss, Question};
use brc_common::{Column, Layout};
use encoding_rs::Encoding;

use super::cells::{is_column_of_numbers, is_text};
use super::sample::{Row, Sample, VOTERS};

/// The search gives up after this many rows, or once the head is this long.
pub const MOST_TITLES: usize = 10_000;
pub const MOST_TITLE_BYTES: usize = 4 << 20;

pub struct Header<'a> {
    /// With the separator under which the names were found.
    pub sample: &'a Sample<'a>,
    pub row: Row,
    /// It has several columns, and the next row has as many. A title that holds a name seldom does.
    is_convincing: bool,
}

pub fn find<'a>(
    candidates: &'a [Sample<'a>],
    question: &Question,
    encoding: Option<&'static Encoding>,
) -> Option<Header<'a>> {
    let best_within = |rows| {
        let found =
            candidates.iter().rev().filter_map(|sample| search(sample, question, encoding, rows));
        found.max_by_key(|Header { sample, row, is_convincing }| {
            (
                *is_convincing,
                row.width > Some(1),
                Reverse(row.bytes.start),
                support(sample, row, question),
            )
        })
    };
    // Deeper searches are rare, and would cost each wrong separator a reading of the whole head.
    let first_row = best_within(1).filter(|header| header.is_convincing);
    first_row.or_else(|| best_within(VOTERS)).or_else(|| best_within(MOST_TITLES))
}

/// The row that has most of the names, if any has one, for an error to list. A tie goes to the earlier row, and to `likeliest`.
pub fn nearest<'a>(
    candidates: &'a [Sample<'a>],
    likeliest: &'a Sample<'a>,
    question: &Question,
    encoding: Option<&'static Encoding>,
) -> Option<(&'a Sample<'a>, Row)> {
    let rows = [likeliest].into_iter().chain(candidates).flat_map(|sample| {
        sample.rows(sample.start).take(MOST_TITLES).map(move |row| (sample, row))
    });
    let counted = rows.filter_map(|(sample, row)| {
        let columns = sample.as_header(&row, encoding);
        let is_near_miss = matches!(question.select(&columns), Err(Miss::Unknown(_)));
        (row.width > Some(1) && is_near_miss)
            .then(|| (question.names_among(&columns), (sample, row)))
    });
    counted
        .filter(|(names, _)| *names > 0)
        .min_by_key(|(names, _)| Reverse(*names))
        .map(|(_, found)| found)
}

/// How well the rows from `header` on bear out the sample's separator.
fn support(sample: &Sample, header: &Row, question: &Question) -> usize {
    let split_rows = sample.vote(header.bytes.start).rows;
    if header.width > Some(1) {
        return split_rows;
    }
    // One column may hold `1,5` or `Smith, J`. But keys that mostly split are rows below a title,
    // and the separator that splits them makes that an error.
    let rows = sample.rows(header.bytes.start).take(VOTERS).count();
    let is_table = !question.asks_value_by_name() && 2 * split_rows > rows;
    if is_table { rows + 1 } else { rows - split_rows }
}

fn search<'a>(
    sample: &'a Sample<'a>,
    question: &Question,
    encoding: Option<&'static Encoding>,
    depth: usize,
) -> Option<Header<'a>> {
    let (mut fallback, mut above) = (None, None::<Row>);
    for row in sample.rows(sample.start).take(depth) {
        // Any key can be found in some row of data; a value column's name cannot.
        let is_data = !question.asks_value_by_name()
            && above.is_some_and(|above| continues_table(sample, &above, &row));
        let has_names =
            || !matches!(question.select(&sample.as_header(&row, encoding)), Err(Miss::Unknown(_)));
        if row.width.is_some() && !is_data && has_names() {
            let next = sample.rows(row.bytes.end).next();
            let is_convincing =
                row.width > Some(1) && next.is_none_or(|next| next.width == row.width);
            let header = Header { sample, row: row.clone(), is_convincing };
            if is_convincing {
                // A header that comes again starts no new table.
                let is_same = |earlier: &Header| {
                    sample.text_of(&earlier.row).trim_ascii() == sample.text_of(&row).trim_ascii()
                };
                return Some(
                    fallback
                        .filter(is_same)
                        .map_or(header, |earlier| Header { is_convincing, ..earlier }),
                );
            }
            fallback.get_or_insert(header);
        }
        above = Some(row);
    }
    fallback
}

/// Whether `row` stands right below a row of its own shape, which is no title padded with separators.
fn continues_table(sample: &Sample, above: &Row, row: &Row) -> bool {
    above.bytes.end == row.bytes.start && is_full_row(sample, above, row)
}

/// Whether `title` looks like a row of the table that `header` starts.
pub fn is_full_row(sample: &Sample, title: &Row, header: &Row) -> bool {
    let filled =
        || sample.fields(title).fields().filter(|cell| !cell.trim_ascii().is_empty()).count();
    title.width == header.width && header.width.is_some_and(|width| 2 * filled() > width)
}

/// Whether there are columns of numbers, and `first` has text above each. An index may have no name, as pandas writes it.
pub fn stands_above_numbers(sample: &Sample, first: &Row, values: &[Column]) -> bool {
    let (record, numbers) = (sample.fields(first), &sample.dialect.numbers);
    let below = sample.voters(first.bytes.end);
    let is_nameless_index = |index: usize| index == 0 && record.field(0).is_empty();
    let has_text = |index: usize| {
        is_text(record.field(index), values.iter().any(|value| value.index == index), numbers)
    };
    let mut numeric = (0..record.len().min(Layout::MAX_COLUMNS))
        .filter(|&index| !is_nameless_index(index) && is_column_of_numbers(&below, index, numbers))
        .peekable();
    numeric.peek().is_some() && numeric.all(has_text)
}
