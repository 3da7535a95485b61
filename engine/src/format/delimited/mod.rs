//! CSV and its kin: one byte between fields, and quotes as in RFC 4180.

mod kernel;
mod markers;
mod quoting;
mod reference;

use brc_common::{Dialect, Layout};
use memchr::memchr_iter;
pub use reference::read;

use super::contract::Format;
use super::index::Index;
use super::record::{Kind, Next, Record};
use crate::batch::{Records, RowSet};
use crate::simd::Kernel;

/// So many records must have the right shape for a guess at a start to stand.
const RECORDS_TO_AGREE: usize = 4;

pub struct Delimited {
    dialect: Dialect,
    separator: u8,
    width: usize,
    record: Record,
    index: Index,
}

impl Delimited {
    pub fn new(layout: &Layout, separator: u8) -> Self {
        Self {
            dialect: layout.dialect.clone(),
            separator,
            width: layout.columns,
            record: Record::default(),
            index: Index::default(),
        }
    }
}

impl Format for Delimited {
    fn read(&mut self, data: &[u8], at_end: bool) -> Next {
        let next = read(&mut self.record, &self.dialect, self.separator, data, at_end);
        next.checking_width(self.record.len(), self.record.len() == self.width)
    }

    fn field(&self, index: usize) -> &[u8] {
        self.record.field(index)
    }

    fn scan(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet {
        let Self { dialect, separator, width, index, .. } = self;
        kernel
            .run(kernel::Scan {
                dialect,
                separator: *separator,
                width: *width,
                index,
                text,
                records,
            })
            .unwrap_or_default()
    }

    fn may_start(&mut self, mut text: &[u8]) -> bool {
        let Some(quote) = self.dialect.quote else { return true };
        let mut agreed = 0;
        while agreed < RECORDS_TO_AGREE {
            let Next::Record { length, kind } = self.read(text, false) else { return agreed > 0 };
            match kind {
                Kind::Nothing | Kind::BareSeparators => {}
                // An odd quote is legal in an unquoted field, but here it more likely ends a field that we are inside.
                Kind::Fields if memchr_iter(quote, &text[..length]).count().is_multiple_of(2) => {
                    agreed += 1
                }
                _ => return false,
            }
            text = &text[length..];
        }
        true
    }
}
