//! How a table is read of which every column is wanted, so that no name shows where its header is.

use std::collections::HashSet;

use brc_common::question::{Question, Wanted};
use brc_common::{Column, Layout, Separator};

use super::cells::is_text;
use super::header::stands_above_numbers;
use super::sample::{Row, Sample, VOTERS};

/// Only so many columns are asked how numbers and times are written, as each takes a pass over the sample.
const SAMPLED_COLUMNS: usize = 256;

/// The likeliest header, below any titles, and whether it is in doubt.
pub fn header(sample: &Sample) -> Option<(Row, bool)> {
    let width = sample.vote(sample.start).width;
    let is_title = |row: &Row| {
        let filled =
            sample.fields(row).fields().filter(|cell| !cell.trim_ascii().is_empty()).count();
        filled <= 1 && (width > 2 || row.width < Some(width))
    };
    let first = sample.rows(sample.start).take(VOTERS).find(|row| !is_title(row))?;
    if stands_above_numbers(sample, &first, &[]) {
        return Some((first, false));
    }
    let (names, below) = (sample.fields(&first), sample.voters(first.bytes.end));
    let is_word = |index| is_text(names.field(index), true, &sample.dialect.numbers);
    let is_year = |index| matches!(names.field(index), [b'1', b'9', _, _] | [b'2', b'0', _, _]);
    let column = |index| below.iter().map(move |row| row.field(index));
    let is_name = |index| {
        (is_word(index) || is_year(index) || (index == 0 && names.field(0).is_empty()))
            && column(index).all(|cell| cell != names.field(index))
    };
    let starts_with_digit = |cell: &[u8]| cell.first().is_some_and(u8::is_ascii_digit);
    let is_above_digits =
        |index| is_word(index) && !below.is_empty() && column(index).all(starts_with_digit);
    let (all, years) = (0..names.len(), (0..names.len()).filter(|&index| is_year(index)).count());
    (first.width.is_some() && years != 1 && all.clone().all(is_name) && all.clone().any(is_word))
        .then(|| (first, !all.into_iter().any(is_above_digits)))
}

/// Gives a table's layout a place for each column, under a name of its own.
pub fn take_all(layout: &mut Layout, data: &Sample, name: impl Fn(usize) -> String, named: usize) {
    if layout.dialect.separator == Separator::Whitespace {
        layout.columns = if named > 1 { named } else { data.vote(data.start).width };
    }
    let mut seen = HashSet::new();
    let column = |index| {
        let mut name = name(index);
        while !seen.insert(name.clone()) {
            name = format!("{name} #{}", index + 1);
        }
        Column { index, name }
    };
    layout.places = (0..layout.columns.min(Layout::MAX_COLUMNS)).map(column).collect();
}

/// The question that leaves the types of a layout's columns to the sample.
pub fn of_all(question: &Question, layout: &Layout) -> Question {
    let open = |own: &Column| Wanted { name: own.name.clone(), is_open: true, ..Wanted::default() };
    Question {
        wanted: layout.places.iter().take(SAMPLED_COLUMNS).map(open).collect(),
        ..question.clone()
    }
}
