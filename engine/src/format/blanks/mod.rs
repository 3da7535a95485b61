//! Fields between runs of blanks, as in many logs. There are no quotes, and a row may have more fields than are wanted.

mod kernel;
mod reference;

use brc_common::{Dialect, Layout};
pub use reference::read;

use super::contract::Format;
use super::index::Index;
use super::record::{Next, Record};
use crate::batch::{Records, RowSet};
use crate::simd::Kernel;

pub struct Blanks {
    dialect: Dialect,
    least_width: usize,
    record: Record,
    index: Index,
}

impl Blanks {
    pub fn new(layout: &Layout) -> Self {
        Self {
            dialect: layout.dialect.clone(),
            least_width: layout.columns,
            record: Record::default(),
            index: Index::default(),
        }
    }
}

impl Format for Blanks {
    fn read(&mut self, data: &[u8], at_end: bool) -> Next {
        let next = read(&mut self.record, &self.dialect, data, at_end);
        next.checking_width(self.record.len(), self.record.len() >= self.least_width)
    }

    fn field(&self, index: usize) -> &[u8] {
        self.record.field(index)
    }

    fn scan(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet {
        let Self { dialect, least_width, index, .. } = self;
        kernel
            .run(kernel::Scan { dialect, least_width: *least_width, index, text, records })
            .unwrap_or_default()
    }
}
