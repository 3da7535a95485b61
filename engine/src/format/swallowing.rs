//! Finds quoted fields that have swallowed whole rows, which happens when a stray inch or ditto mark opens a quote.

use brc_common::{Dialect, Layout, Separator};

use super::amounts::may_be_value;
use super::list::read_record;
use super::record::Record;
use crate::batch::Batch;

/// The first row of a batch of `lines` lines that [swallows others](swallows_rows).
pub fn first_in(layout: &Layout, batch: Batch, lines: u64) -> Option<usize> {
    let Separator::Byte(separator) = layout.dialect.separator else { return None };
    let (text, starts, line_end) = (batch.whole_input(), batch.starts(), layout.dialect.line_end);
    let ended = starts.len() - 1 - usize::from(text.last()? != &line_end);
    if !layout.doubts_quotes || lines <= ended as u64 {
        return None;
    }
    // Such a record has the separators of two rows at least.
    let separators = layout.columns as u64 - 1;
    batch.suspect_rows().into_iter().find(|&row| {
        let record = batch.input(row, row + 1);
        memchr::memchr_iter(separator, record).count() as u64 >= 2 * separators
            && swallows_rows(layout, record)
    })
}

/// Whether a record has several lines, most of which would be rows if quotes were text.
fn swallows_rows(layout: &Layout, record: &[u8]) -> bool {
    let Separator::Byte(separator) = layout.dialect.separator else { return false };
    let lines = || {
        let ends = memchr::memchr_iter(layout.dialect.line_end, record).chain([record.len()]);
        ends.scan(0, |start, end| Some(&record[std::mem::replace(start, end + 1)..end]))
            .filter(|line| !line.trim_ascii().is_empty())
    };
    let is_wide = |line: &&[u8]| memchr::memchr_iter(separator, line).count() + 1 >= layout.columns;
    let count = |(all, wide), line: &[u8]| {
        (all + 1, wide + usize::from(line.len() + 1 >= layout.columns && is_wide(&line)))
    };
    let (all, wide) = lines().fold((0, 0), count);
    let least = (all / 2 + 1).max(2);
    if layout.columns == 1 || wide < least {
        return false;
    }
    let (unquoted, mut fields) =
        (Dialect { quote: None, ..layout.dialect.clone() }, Record::default());
    let is_row = |line: &&[u8]| {
        // A number may stand right beside the stray quote.
        let line: Vec<u8> =
            line.iter().copied().filter(|&byte| Some(byte) != layout.dialect.quote).collect();
        read_record(&mut fields, &unquoted, &line, true);
        let is_value = |&index: &usize| may_be_value(fields.field(index), &layout.dialect.numbers);
        // Where no numbers tell, `Leeds, UK` is a line of an address, and `Leeds,UK` a row.
        let is_prose = || {
            let mut later = fields.fields().skip(1);
            layout.number_columns.is_empty() && later.all(|cell| cell.starts_with(b" "))
        };
        fields.fits(layout) && layout.number_columns.iter().all(is_value) && !is_prose()
    };
    lines().filter(is_wide).filter(is_row).count() >= least
}
