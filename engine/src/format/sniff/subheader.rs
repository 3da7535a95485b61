//! Rows under a header that belong to it: units, and rules.

use brc_common::NumberFormat;
use brc_common::text::trim_blanks;

use super::cells::{is_column_of_numbers, may_be_value};
use super::sample::{Row, Sample};
use crate::format::record::Record;

/// A row of units, with a rule above and below it.
const MOST_ROWS: usize = 3;

/// Those right after `header_end`.
pub fn find(sample: &Sample, header_end: usize) -> Vec<Row> {
    let belongs = |row: &Row| {
        let record = sample.fields(row);
        row.width.is_some()
            && (is_rule(&record, &sample.dialect.numbers) || has_units(sample, row, &record))
    };
    sample.rows(header_end).take(MOST_ROWS).take_while(belongs).collect()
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
        || (record.len() > 1 && filled(record).count() == record.len());
    is_long && filled(record).all(|(_, cell)| is_drawn(cell))
}

/// Nothing but `[kg]`, `(m/s)` or `-`, and some unit stands above numbers.
fn has_units(sample: &Sample, row: &Row, record: &Record) -> bool {
    let numbers = &sample.dialect.numbers;
    let is_unit = |cell: &[u8]| match cell {
        [b'[', .., b']'] => true,
        [b'(', .., b')'] => !may_be_value(cell, numbers),
        _ => false,
    };
    filled(record).all(|(_, cell)| is_unit(cell) || cell == b"-") && {
        let below = sample.voters(row.bytes.end);
        filled(record)
            .any(|(index, cell)| is_unit(cell) && is_column_of_numbers(&below, index, numbers))
    }
}
