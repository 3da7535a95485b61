//! CSV and its kin: a separator between fields, and quotes as in RFC 4180.

mod kernel;
mod loose;
mod markers;
mod quoting;
mod reference;
mod syntax;

use brc_common::Layout;
use memchr::memchr_iter;
pub use reference::read;

use super::contract::Format;
use super::grid::Grid;
use super::record::{Kind, Next, Record};
use crate::batch::{Records, RowSet};
use crate::simd::Kernel;

/// A guessed start of a record is accepted once this many records from there on have the right shape.
const RECORDS_TO_AGREE: usize = 4;

pub struct Delimited {
    layout: Layout,
    separator: u8,
    /// The input needs the kernel for loose dialects, or has shown that it does.
    is_loose: bool,
    record: Record,
    grid: Box<Grid>,
}

impl Delimited {
    pub fn new(layout: &Layout, separator: u8) -> Self {
        // A field lies between two marks. Any spare fields follow the mark that ends the last column.
        let fields = layout.fields().into_iter().map(|place| layout.places[place].index);
        let marks =
            fields.flat_map(|field| [field.saturating_sub(1), field]).chain([layout.columns - 1]);
        Self {
            layout: layout.clone(),
            separator,
            is_loose: !layout.dialect.has_plain_breaks() || layout.is_ragged,
            record: Record::default(),
            grid: Grid::new(marks, layout.columns),
        }
    }
}

impl Format for Delimited {
    fn read(&mut self, data: &[u8], at_end: bool) -> Next {
        let next = read(&mut self.record, &self.layout.dialect, self.separator, data, at_end);
        self.is_loose |= self.record.is_padded;
        next.checking_shape(&self.record, &self.layout)
    }

    fn record(&self) -> &Record {
        &self.record
    }

    fn scan(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet {
        let (layout, separator, grid) = (&self.layout, self.separator, &mut *self.grid);
        if !self.is_loose {
            let scan = kernel::Scan {
                dialect: &layout.dialect,
                separator,
                comment: layout.comment_mark(),
                width: layout.columns,
                spare_fields: layout.spare_fields,
                grid,
                text,
                records,
            };
            match kernel.run(scan) {
                None => return RowSet::EMPTY,
                Some(Some(declined)) => return declined,
                Some(None) => self.is_loose = true,
            }
        }
        kernel.run(loose::Scan { layout, separator, grid, text, records }).unwrap_or_default()
    }

    fn may_start(&mut self, mut text: &[u8]) -> bool {
        let Some(quote) = self.layout.dialect.quote else { return true };
        let mut agreed = 0;
        while agreed < RECORDS_TO_AGREE {
            let Next::Record { length, kind } = self.read(text, false) else { return agreed > 0 };
            match kind {
                Kind::Nothing | Kind::BareSeparators => {}
                // An unpaired quote is legal in an unquoted field, but here it more likely closes a quoted field that
                // the guess fell into.
                Kind::Fields
                    if self.layout.dialect.escape.is_some()
                        || memchr_iter(quote, &text[..length]).count().is_multiple_of(2) =>
                {
                    agreed += 1
                }
                _ => return false,
            }
            text = &text[length..];
        }
        true
    }
}
