//! What the first rows of a file say about the question. The run decides from those of all files.

use brc_common::Layout;
use brc_common::question::{Question, Selection};

use super::cells::{Rows, are_numbers, is_bare_amount, may_be_number};
use super::kinds::KindEvidence;
use super::sample::VOTERS;
use super::times::TimeEvidence;

#[derive(Default)]
pub struct Evidence {
    /// The filters that compare text, though numbers were probably meant.
    pub numbers_as_text: Vec<usize>,
    /// The places that have numbers with no unit.
    pub bare_amounts: Vec<usize>,
    /// By place.
    pub times: Vec<(usize, TimeEvidence)>,
    /// For each column of a statement.
    pub kinds: Vec<KindEvidence>,
}

impl Evidence {
    pub fn gather(
        rows: &Rows,
        layout: &Layout,
        selection: &Selection,
        question: &Question,
    ) -> Self {
        let numbers = &layout.dialect.numbers;
        let means_numbers = |&index: &usize| {
            let filter = &selection.filters[index];
            let is_amount = !filter.is_quoted
                && filter.number(numbers).is_none()
                && may_be_number(filter.operand.as_bytes(), numbers);
            let cells = || first_cells(rows, layout, selection.first_tested() + index);
            (is_amount || filter.orders_text(numbers))
                && are_numbers(cells().iter().map(Vec::as_slice), numbers)
        };
        let is_bare = |&place: &usize| {
            first_cells(rows, layout, place).iter().any(|cell| is_bare_amount(cell))
        };
        Self {
            numbers_as_text: (0..selection.filters.len()).filter(means_numbers).collect(),
            bare_amounts: layout.numeric.iter().copied().filter(is_bare).collect(),
            kinds: KindEvidence::gather(rows, layout, question),
            times: TimeEvidence::gather(rows, layout, selection, question),
        }
    }
}

fn first_cells(rows: &Rows, layout: &Layout, place: usize) -> Vec<Vec<u8>> {
    let mut cells = Vec::new();
    rows(&mut |record| {
        cells.push(record.cell(layout, place).to_vec());
        cells.len() < VOTERS
    });
    cells
}
