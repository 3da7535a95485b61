//! Looks further down for a row that has the question's names, where the likeliest header lacks them.

use std::cmp::Reverse;

use brc_common::question::{Miss, Question};
use encoding_rs::Encoding;

use crate::format::sniff::sample::{Row, Sample, VOTERS};
use crate::format::sniff::table::{Survey, is_full_row};

/// The search gives up after this many rows, or once the head is this long.
const MOST_TITLES: usize = 10_000;
const MOST_TITLE_BYTES: usize = 4 << 20;

struct Header<'a> {
    /// With the separator under which the names were found.
    survey: &'a Survey<'a>,
    row: Row,
    /// It has several columns, and the next row has as many. A title that holds a name seldom does.
    is_convincing: bool,
}

pub fn find<'a>(
    surveys: &'a [Survey<'a>],
    question: &Question,
    encoding: Option<&'static Encoding>,
) -> Option<(&'a Survey<'a>, Row)> {
    let best_within = |rows| {
        let found =
            with_marks(surveys).rev().filter_map(|survey| search(survey, question, encoding, rows));
        found.max_by_key(|Header { survey, row, is_convincing }| {
            (
                *is_convincing,
                row.width > Some(1),
                Reverse(row.bytes.start),
                support(&survey.sample, row, question),
            )
        })
    };
    // Deeper searches are rare, and would cost each wrong separator a reading of the whole head.
    let first_row = best_within(1).filter(|header| header.is_convincing);
    let found = first_row.or_else(|| best_within(VOTERS)).or_else(|| best_within(MOST_TITLES));
    found.map(|Header { survey, row, .. }| (survey, row))
}

/// Any title has words, so a blank that no flag named is not tried as the separator.
fn with_marks<'a>(surveys: &'a [Survey<'a>]) -> impl DoubleEndedIterator<Item = &'a Survey<'a>> {
    surveys.iter().filter(|survey| !survey.guesses_blank())
}

/// Whether the search would go on in a longer head.
pub fn may_lie_further(sample: &Sample) -> bool {
    sample.text.len() - sample.start < MOST_TITLE_BYTES
        && sample.rows(sample.start).nth(MOST_TITLES).is_none()
}

/// The row that has most of the names, if any has one, for an error to list. A tie goes to the earlier row and survey.
pub fn nearest<'a>(
    surveys: &'a [Survey<'a>],
    question: &Question,
    encoding: Option<&'static Encoding>,
) -> Option<(&'a Survey<'a>, Row)> {
    let rows = with_marks(surveys).flat_map(|survey| {
        survey.sample.rows(survey.sample.start).take(MOST_TITLES).map(move |row| (survey, row))
    });
    let counted = rows.filter_map(|(survey, row)| {
        let columns = survey.sample.as_header(&row, encoding);
        let is_near_miss = matches!(question.select(&columns), Err(Miss::Unknown(_)));
        (row.width > Some(1) && is_near_miss)
            .then(|| (question.names_among(&columns), (survey, row)))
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
    survey: &'a Survey<'a>,
    question: &Question,
    encoding: Option<&'static Encoding>,
    depth: usize,
) -> Option<Header<'a>> {
    let (sample, mut fallback, mut above) = (&survey.sample, None, None::<Row>);
    for row in sample.rows(sample.start).take(depth) {
        // A row of data may happen to hold a key column's name, but not a value column's name.
        let is_data = !question.asks_value_by_name()
            && above.is_some_and(|above| continues_table(sample, &above, &row));
        let has_names =
            || !matches!(question.select(&sample.as_header(&row, encoding)), Err(Miss::Unknown(_)));
        if row.width.is_some() && !is_data && has_names() {
            let next = sample.rows(row.bytes.end).next();
            let is_convincing =
                row.width > Some(1) && next.is_none_or(|next| next.width == row.width);
            let header = Header { survey, row: row.clone(), is_convincing };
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
