//! What the first cells of a column say about its type. The run decides from those of all files.

use std::ops::AddAssign;

use brc_common::question::Question;
use brc_common::text::trim_blanks;
use brc_common::{Layout, NumberFormat};

use super::cells::{Rows, is_plain_number, may_be_number};

/// Counts of cells.
#[derive(Clone, Default)]
pub struct KindEvidence {
    /// The files that have the column.
    pub files: u64,
    /// Such as `NA`.
    pub markers: u64,
    /// Those that are neither empty nor markers.
    pub values: u64,
    pub numbers: u64,
    /// The numbers that have more than digits, a minus and a point.
    pub dressed: u64,
    pub leading_zeros: u64,
    pub truths: u64,
    /// Those that are too short for a date with a time of day.
    pub clockless: u64,
    /// The least of those that are no numbers.
    pub word: Option<Vec<u8>>,
}

impl KindEvidence {
    /// For each column of a statement.
    pub fn gather(rows: &Rows, layout: &Layout, question: &Question) -> Vec<Self> {
        let mut all = vec![Self::default(); question.wanted.len()];
        let open: Vec<usize> = (0..all.len())
            .filter(|&place| question.wanted[place].is_open || question.wanted[place].is_time)
            .collect();
        if !open.is_empty() {
            rows(&mut |record| {
                for &place in &open {
                    let has_own = !layout.places[place].is_outside()
                        && record.own_field(layout.places[place].index).is_some();
                    all[place].files |= u64::from(
                        has_own || layout.constant(place).is_some_and(|cell| !cell.is_empty()),
                    );
                    all[place].add(trim_blanks(record.cell(layout, place)), layout, place);
                }
                true
            });
        }
        all
    }

    fn add(&mut self, cell: &[u8], layout: &Layout, place: usize) {
        if layout.dialect.numbers.is_missing(cell) {
            self.markers += u64::from(!cell.is_empty());
            return;
        }
        self.values += 1;
        self.clockless += u64::from(cell.len() <= "Sep 30, 2024".len());
        if is_plain_number(cell)
            || (may_be_number(cell, &layout.dialect.numbers)
                && layout.numbers_in(place).parse(cell).is_ok())
        {
            self.numbers += 1;
            self.dressed += u64::from(
                !is_plain_number(cell)
                    || layout.dialect.numbers.parse(cell).ok().flatten()
                        != NumberFormat::plain(cell),
            );
            self.leading_zeros += u64::from(matches!(cell, [b'0', b'0'..=b'9', ..]));
        } else {
            self.truths += u64::from(
                cell.eq_ignore_ascii_case(b"true") || cell.eq_ignore_ascii_case(b"false"),
            );
            if self.word.as_ref().is_none_or(|word| cell < &word[..]) {
                self.word = Some(cell.into());
            }
        }
    }
}

impl AddAssign for KindEvidence {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.markers += other.markers;
        self.values += other.values;
        self.numbers += other.numbers;
        self.dressed += other.dressed;
        self.leading_zeros += other.leading_zeros;
        self.truths += other.truths;
        self.clockless += other.clockless;
        self.word = self.word.take().into_iter().chain(other.word).min();
    }
}
