//! Fields between runs of blanks, as in many logs. There are no quotes, and a row may have more fields than are wanted.

mod ends;
mod kernel;
mod reference;

use brc_common::Layout;
pub use reference::read;

use super::contract::Format;
use super::index::Index;
use super::record::{Next, Record};
use crate::batch::{Records, RowSet};
use crate::simd::Kernel;

pub struct Blanks {
    layout: Layout,
    record: Record,
    index: Index,
}

impl Blanks {
    pub fn new(layout: &Layout) -> Self {
        Self { layout: layout.clone(), record: Record::default(), index: Index::default() }
    }
}

impl Format for Blanks {
    fn read(&mut self, data: &[u8], at_end: bool) -> Next {
        let next = read(&mut self.record, &self.layout.dialect, data, at_end);
        next.checking_shape(&self.record, &self.layout)
    }

    fn record(&self) -> &Record {
        &self.record
    }

    fn scan(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet {
        let Self { layout, index, .. } = self;
        kernel.run(kernel::Scan { layout, index, text, records }).unwrap_or_default()
    }
}
