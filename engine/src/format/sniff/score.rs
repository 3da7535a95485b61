//! How well the first rows bear out one reading of a head.

use brc_common::Footer;
use brc_common::question::Question;
use brc_common::time::{DayOrder, TimeFormat, TimeUnit};

use super::cells::may_be_value;
use super::sample::{Sample, VOTERS};
use super::survey::Table;
use crate::format::asides::Aside;
use crate::format::footer;
use crate::format::record::Record;

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub rows: usize,
    /// The bad rows among them, however numbers turn out to be written.
    pub faults: usize,
    /// Those of the bad rows whose width or quotes are wrong.
    pub misshapen: usize,
    /// Those of them whose quotes are.
    pub misquoted: usize,
    /// A quote is still open where the head ends, many lines later.
    pub is_stuck: bool,
}

impl Score {
    pub fn of(head: &Sample, table: &Table) -> Self {
        let (data, layout) = (data_of(head, table), &table.layout);
        let (mut score, mut at, mut record) = (Self::default(), data.start, Record::default());
        for _ in 0..data.depth {
            let Some(row) = data.next_row(&mut at, &mut record) else {
                score.is_stuck = data.text[at..]
                    .split(|&byte| byte == data.dialect.line_end)
                    .nth(VOTERS)
                    .is_some();
                break;
            };
            let has_shape = row.width.is_some() && record.fits(layout);
            let is_value = |&place: &usize| {
                may_be_value(record.field(layout.places[place].index), &layout.dialect.numbers)
            };
            if has_shape && layout.numeric.iter().all(is_value) {
                score.rows += 1;
            } else if Aside::of(layout, data.text_of(&row)).is_none() {
                score.rows += 1;
                score.faults += 1;
                score.misshapen += usize::from(!has_shape);
                score.misquoted += usize::from(row.width.is_none());
            }
        }
        score
    }
}

/// The rows of a table, without any footer that the head shows.
pub fn data_of<'a>(head: &Sample<'a>, table: &Table) -> Sample<'a> {
    let detects = head.is_whole && table.layout.footer == Footer::Detected;
    let ending =
        detects.then(|| footer::ending(&table.layout, &head.text[table.start..]).ok()).flatten();
    let text = ending.map_or(head.text, |ending| &head.text[..table.start + ending.length]);
    Sample { dialect: table.layout.dialect.clone(), text, start: table.start, ..*head }
}

/// Whether most of the first rows would have the numbers and times that the question needs, so many fields further on.
pub fn fits_when_shifted(data: &Sample, table: &Table, question: &Question, shift: isize) -> bool {
    let (Table { layout, selection, .. }, numbers) = (table, &data.dialect.numbers);
    let usual =
        [DayOrder::DayFirst, DayOrder::MonthFirst].map(|order| TimeFormat::Usual(Some(order)));
    let formats = question.time_format.as_ref().map_or(&usual[..], std::slice::from_ref);
    let tested = selection
        .filters
        .iter()
        .filter(|filter| filter.number(numbers).is_some())
        .map(|filter| &filter.column);
    let numeric: Vec<_> =
        layout.numeric.iter().map(|&place| &layout.places[place]).chain(tested).collect();
    let fits = |row: &&Record| {
        let cell = |index: usize| row.field(index.saturating_add_signed(shift));
        let is_time = |cell| {
            numbers.is_missing(cell)
                || formats.iter().any(|format| format.read(cell, TimeUnit::Month).is_ok())
        };
        numeric.iter().all(|column| may_be_value(cell(column.index), numbers))
            && selection
                .keys
                .iter()
                .all(|key| key.bucket.is_none() || is_time(cell(key.column.index)))
    };
    let rows = data.voters(data.start);
    2 * rows.iter().filter(fits).count() > rows.len()
}
