//! The values that a node works out for a batch, which are put together a row, or some rows, at a time.

use std::hint::select_unpredictable;

use brc_common::Scaled;
use brc_common::scalar::{Datum, Storage};

use crate::batch::{Batch, Cells, MARGIN, Numbers, RowSet, Spans, Texts, Truths, Vector};
use crate::simd::Kernel;

/// Copying one cell costs about as much as copying so many bytes in one piece.
const BYTES_PER_COPY: usize = 128;

pub enum Column {
    Numbers(Box<Numbers>),
    Texts(Box<TextColumn>),
    Truths(Truths),
}

impl Column {
    pub fn new(storage: Storage) -> Self {
        match storage {
            Storage::Number => Self::Numbers(Box::default()),
            Storage::Text => Self::Texts(Box::default()),
        }
    }

    pub fn clear(&mut self) {
        match self {
            Self::Numbers(numbers) => numbers.clear(),
            Self::Texts(texts) => texts.clear(),
            Self::Truths(truths) => *truths = Truths::default(),
        }
    }

    /// Makes it ready for [`Self::set`], after a kernel has filled some of its rows.
    pub fn reopen(&mut self, batch: Batch) {
        match self {
            Self::Numbers(numbers) => numbers.common_scale = None,
            Self::Texts(texts) => texts.leave_batch(batch),
            Self::Truths(_) => {}
        }
    }

    /// A missing value leaves the row as it is.
    #[inline(always)]
    pub fn set(&mut self, row: usize, value: &Datum) {
        match (self, value) {
            (Self::Numbers(numbers), Datum::Number(number)) => match Scaled::of(number) {
                Some(scaled) => numbers.set(row, scaled),
                None => numbers.huge.push((row, number.clone())),
            },
            (Self::Texts(texts), Datum::Text(text)) => {
                texts.own.set(row, text);
                texts.present.insert(row);
            }
            (Self::Truths(truths), Datum::Number(number)) => {
                let holds = number.sign().is_ne();
                select_unpredictable(holds, &mut truths.holds, &mut truths.fails).insert(row)
            }
            _ => {}
        }
    }

    /// Call this once all rows have their values. It looks for a common scale in a column of numbers.
    pub fn settle(&mut self, kernel: Kernel) {
        if let Self::Numbers(numbers) = self
            && numbers.common_scale.is_none()
        {
            numbers.settle(kernel);
        }
    }

    pub fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        match self {
            Self::Numbers(numbers) => Vector::Numbers(numbers),
            Self::Texts(texts) => texts.vector(batch),
            Self::Truths(truths) => Vector::Truths(*truths),
        }
    }

    /// Panics if the column does not hold numbers, which cannot happen for a checked plan. `texts` does likewise.
    #[inline(always)]
    pub fn numbers(&mut self) -> &mut Numbers {
        let Self::Numbers(numbers) = self else { unreachable!("it holds numbers") };
        numbers
    }

    #[inline(always)]
    pub fn texts(&mut self) -> &mut TextColumn {
        let Self::Texts(texts) = self else { unreachable!("it holds texts") };
        texts
    }

    /// Makes this a column of truths: true in `holds`, and false in the rest of `rows`. Returns `rows`.
    #[inline(always)]
    pub fn judge(&mut self, rows: RowSet, holds: RowSet) -> RowSet {
        *self = Self::Truths(Truths { holds, fails: rows.without(holds) });
        rows
    }
}

/// A column of texts. While all of them are slices of the input, none is copied. A row without a
/// text has an empty cell.
#[derive(Default)]
pub struct TextColumn {
    /// While `is_in_batch` is set, the spans are offsets into the batch's text, and the arena is unused.
    pub own: Texts,
    pub present: RowSet,
    is_in_batch: bool,
}

impl TextColumn {
    pub fn clear(&mut self) {
        self.own.arena.clear();
        (self.own.spans, self.present, self.is_in_batch) = (Spans::EMPTY, RowSet::EMPTY, false);
    }

    #[inline]
    pub fn cells<'a>(&'a self, batch: Batch<'a>) -> Cells<'a> {
        let own = self.own.cells();
        if self.is_in_batch { Cells { text: batch.text(), ..own } } else { own }
    }

    pub fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        Vector::Texts(self.cells(batch), self.present)
    }

    /// Takes the cells that some rows have in another column.
    #[inline(always)]
    pub fn take(&mut self, batch: Batch, cells: Cells, rows: RowSet) {
        if rows.is_empty() {
            return;
        }
        if std::ptr::eq(cells.text, batch.text()) && (self.is_in_batch || self.present.is_empty()) {
            self.is_in_batch = true;
            self.point_to(cells.spans, rows, 0);
        } else {
            self.leave_batch(batch);
            self.copy(cells, rows);
        }
        self.present = self.present.or(rows);
    }

    /// Copies the cells that lie in the batch, so that texts from elsewhere can join them.
    fn leave_batch(&mut self, batch: Batch) {
        if std::mem::take(&mut self.is_in_batch) {
            let spans = std::mem::replace(&mut self.own.spans, Spans::EMPTY);
            self.copy(Cells { text: batch.text(), spans: &spans }, self.present);
        }
    }

    /// Cells that lie close together are copied in one piece, with all that is between them.
    #[inline(always)]
    fn copy(&mut self, cells: Cells, rows: RowSet) {
        let (Spans { starts, lengths }, mut extent) = (cells.spans, 0);
        rows.each_densely(
            #[inline(always)]
            |row, is_in| {
                let end = starts[row].wrapping_add(lengths[row]);
                extent = extent.max(select_unpredictable(is_in, end, 0));
            },
        );
        if extent as usize <= BYTES_PER_COPY * rows.size() {
            let base = self.own.arena.push(&cells.text[MARGIN..][..extent as usize]);
            self.point_to(cells.spans, rows, base);
        } else {
            for row in rows {
                self.own.copy(row, cells);
            }
        }
    }

    #[inline(always)]
    fn point_to(&mut self, theirs: &Spans, rows: RowSet, base: u32) {
        let Spans { starts, lengths } = &mut self.own.spans;
        rows.each_densely(
            #[inline(always)]
            |row, is_in| {
                let start = theirs.starts[row].wrapping_add(base);
                starts[row] = select_unpredictable(is_in, start, starts[row]);
                lengths[row] = select_unpredictable(is_in, theirs.lengths[row], lengths[row]);
            },
        );
    }
}
