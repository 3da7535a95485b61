//! Rows under a header that belong to it: units, and rules.

use brc_common::text::trim_blanks;
use brc_common::{Layout, NumberFormat};

use crate::format::asides::Aside;
use crate::format::record::Record;
use crate::format::sniff::cells::{is_column_of_numbers, is_dashes, may_be_number, may_be_value};
use crate::format::sniff::sample::{Row, Sample, VOTERS};

/// The most rows that can belong to a header: a row of units, with a rule above and below it.
const MOST_ROWS: usize = 3;

/// The rows right after `header_end` that can only be units or rules.
pub fn find(sample: &Sample, header_end: usize) -> Vec<Row> {
    let belongs = |row: &Row| {
        let record = sample.fields(row);
        row.width.is_some()
            && (is_rule(&record, &sample.dialect.numbers) || has_units(sample, row, &record))
    };
    sample.rows(header_end).take(MOST_ROWS).take_while(belongs).collect()
}

/// The rows from `start` on that have words where all later rows have numbers: `id,kg`, or `(not set),(not set)`.
pub fn doubtful(sample: &Sample, layout: &Layout, start: usize) -> Vec<Row> {
    let numbers = &sample.dialect.numbers;
    let has_number = |row: &Row| {
        let record = sample.fields(row);
        let is_number = |&index: &usize| may_be_number(record.field(index), numbers);
        record.hashed(layout).is_none() && layout.number_columns.iter().any(is_number)
    };
    if sample.rows(start).next().is_none_or(|first| has_number(&first)) {
        return Vec::new();
    }
    let is_row = |row: &Row| {
        sample.fields(row).fits(layout) && Aside::of(layout, sample.text_of(row)).is_none()
    };
    let mut rows: Vec<Row> = sample.rows(start).take(VOTERS).filter(is_row).collect();
    let records: Vec<Record> = rows.iter().map(|row| sample.fields(row)).collect();
    let is_word = |cell: &[u8]| !may_be_value(cell, numbers) && !is_dashes(cell) && cell != b"?";
    let has_only_words_above = |count: &usize| {
        let (above, below) = records.split_at(*count);
        let has_numbers = |&index: &usize| is_column_of_numbers(below, index, numbers);
        let columns: Vec<usize> =
            (0..below[0].len().min(Layout::MAX_COLUMNS)).filter(has_numbers).collect();
        let has_word = |row: &Record| columns.iter().any(|&index| is_word(row.field(index)));
        let has_digits = |row: &Record| {
            let starts_with_digit = |cell: &[u8]| cell.first().is_some_and(u8::is_ascii_digit);
            columns.iter().map(|&index| trim_blanks(row.field(index))).any(|cell| {
                starts_with_digit(cell) && !cell.contains(&b'/')
                    || (may_be_value(cell, numbers) && !numbers.is_missing(cell))
            })
        };
        above.iter().all(|row| has_word(row) && !has_digits(row)) && !below.iter().any(has_word)
    };
    let count = (1..records.len().min(MOST_ROWS + 1)).find(has_only_words_above);
    // Below several rows of names, pandas gives the name of its index a row of its own: `Date,,`.
    let names_index = |count: usize| {
        let starts_with_digit = |row: &Record| row.field(0).first().is_some_and(u8::is_ascii_digit);
        filled(&records[count]).map(|(index, _)| index).eq([0])
            && !starts_with_digit(&records[count])
            && records.get(count + 1).is_some_and(starts_with_digit)
    };
    rows.truncate(count.map_or(0, |count| count + usize::from(names_index(count))));
    rows
}

fn filled(record: &Record) -> impl Iterator<Item = (usize, &[u8])> {
    record.fields().map(trim_blanks).enumerate().filter(|(_, cell)| !cell.is_empty())
}

/// `----,----`, `====` or `---+---`. A lone dash may be a key, and dashes may have been named as missing values.
fn is_rule(record: &Record, numbers: &NumberFormat) -> bool {
    let is_stroke = |byte: &u8| matches!(byte, b'-' | b'=');
    let is_drawn = |cell: &[u8]| {
        cell.iter().any(is_stroke)
            && cell.iter().all(|byte| is_stroke(byte) || b"+:| ".contains(byte))
            && !numbers.is_missing(cell)
    };
    let is_long = filled(record).any(|(_, cell)| cell.len() > 2)
        || (record.len() > 1 && filled(record).count() == record.len())
        || (record.len() == 1 && record.field(0) == b"--");
    is_long && filled(record).all(|(_, cell)| is_drawn(cell))
}

/// Whether a row has only dashes and units like `[kg]` or `(m/s)`. A unit must stand above cells that start with
/// digits, as `(none)` above words may be a value.
fn has_units(sample: &Sample, row: &Row, record: &Record) -> bool {
    let numbers = &sample.dialect.numbers;
    let is_unit = |cell: &[u8]| match cell {
        [b'[', .., b']'] => true,
        [b'(', .., b')'] => !may_be_value(cell, numbers),
        _ => false,
    };
    let units =
        || filled(record).filter(|(_, cell)| !matches!(*cell, b"-" | b"[-]" | b"(-)" | b"[]"));
    units().all(|(_, cell)| is_unit(cell)) && units().next().is_some() && {
        let below = sample.voters(row.bytes.end);
        let is_measured = |(index, unit): (usize, &[u8])| {
            let column = || below.iter().map(|row| trim_blanks(row.field(index)));
            let has_times = column().all(|cell| cell.first().is_none_or(u8::is_ascii_digit));
            // The unit comes again with the header, but not on its own.
            let recurs = below.iter().any(|other| {
                trim_blanks(other.field(index)) == unit && !other.fields().eq(record.fields())
            });
            (is_column_of_numbers(&below, index, numbers) || has_times) && !recurs
        };
        !below.is_empty() && units().all(is_measured)
    }
}
