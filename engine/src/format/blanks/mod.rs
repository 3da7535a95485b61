//! Fields between runs of blanks, as in many logs. There are no quotes, and a row may have more fields than are wanted.

mod ends;
mod kernel;
mod reference;

use brc_common::Layout;
pub use reference::read;

use super::contract::Format;
use super::grid::Grid;
use super::record::{Next, Record};
use crate::batch::{Records, RowSet};
use crate::simd::Kernel;

pub struct Blanks {
    layout: Layout,
    record: Record,
    grid: Box<Grid>,
}

impl Blanks {
    pub fn new(layout: &Layout) -> Self {
        // The last field that a row needs shows whether the row is whole.
        let fields = layout.fields().into_iter().map(|place| layout.places[place].index);
        let marks = fields.chain([layout.columns - 1]).flat_map(|field| [2 * field, 2 * field + 1]);
        Self {
            layout: layout.clone(),
            record: Record::default(),
            grid: Grid::new(marks, 2 * layout.columns),
        }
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
        let Self { layout, grid, .. } = self;
        kernel.run(kernel::Scan { layout, grid, text, records }).unwrap_or_default()
    }
}
