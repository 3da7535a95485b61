//! What the first cells of a column say about its times. The run decides from those of all files.

use std::ops::AddAssign;

use brc_common::time::{DayOrder, TimeError, TimeFormat, TimeUnit};

/// So many cells are enough, unless they leave the order of day and month open.
const ENOUGH_CELLS: u64 = 100;
const START_OF_CENTURY: i64 = 946_684_800;

/// Counts of cells, without the missing values.
#[derive(Clone, Copy, Default)]
pub struct TimeEvidence {
    pub cells: u64,
    in_given_format: u64,
    /// Times in some usual form.
    usual: u64,
    /// Those of them that need an order of day and month.
    ordered: u64,
    only_day_first: u64,
    only_month_first: u64,
    not_month_first: u64,
    /// Counts since 1970, in any unit, that are in this century and are not dates such as `2026030310`.
    epochs: u64,
}

impl TimeEvidence {
    pub(super) fn add(&mut self, cell: &[u8], is_number: bool, given: Option<&TimeFormat>) {
        let is_open = self.needs_order() && self.only_day_first + self.only_month_first == 0;
        if self.cells >= ENOUGH_CELLS && !is_open {
            return;
        }
        self.cells += 1;
        self.in_given_format +=
            u64::from(given.is_some_and(|own| own.read(cell, TimeUnit::Year).is_ok()));
        let is_dated = matches!(cell, [b'2', b'0', _, _, b'0' | b'1', _, b'0'..=b'3', ..]);
        let is_recent = || {
            TimeFormat::Epoch
                .read(cell, TimeUnit::Year)
                .is_ok_and(|second| second >= START_OF_CENTURY)
        };
        self.epochs += u64::from(
            is_number && cell.len() >= 9 && !is_dated && !cell.starts_with(b"0") && is_recent(),
        );
        // Of other bare numbers, only `20240131` is likelier a time than not.
        if is_number && cell.len() != 8 {
            return;
        }
        let read = |order| TimeFormat::Usual(order).read(cell, TimeUnit::Year);
        match read(None) {
            Ok(_) => self.usual += 1,
            Err(TimeError::OpenOrder) => {
                let [day_first, month_first] = [DayOrder::DayFirst, DayOrder::MonthFirst]
                    .map(|order| read(Some(order)).is_ok());
                self.usual += 1;
                self.ordered += 1;
                // `24/03/22` may as well start with its year.
                let year = cell.split(|byte| !byte.is_ascii_digit()).nth(2).unwrap_or_default();
                self.only_day_first += u64::from(day_first && !month_first && year.len() == 4);
                self.not_month_first += u64::from(day_first && !month_first);
                self.only_month_first += u64::from(month_first && !day_first);
            }
            Err(_) => {}
        }
    }

    /// Whether some date could have its day or its month first.
    pub fn needs_order(&self) -> bool {
        self.ordered > 0
    }

    /// The order of day and month, if some cell settles it and none says otherwise.
    pub fn order(&self) -> Option<DayOrder> {
        match (self.only_day_first, self.only_month_first) {
            (1.., 0) => Some(DayOrder::DayFirst),
            (0, 1..) if self.not_month_first == 0 => Some(DayOrder::MonthFirst),
            _ => None,
        }
    }

    /// How the column's times are read, and how many of the cells are times then.
    ///
    /// A pattern that was given is taken to be meant for another column if it reads no cell of this one.
    pub(super) fn format(&self, given: Option<&TimeFormat>) -> (TimeFormat, u64) {
        let is_for_all = matches!(given, Some(TimeFormat::Iso | TimeFormat::Usual(_)));
        match given.filter(|_| is_for_all || self.in_given_format > 0 || self.usual == 0) {
            Some(given) => (given.clone(), self.in_given_format),
            None if self.epochs > 0 && self.epochs == self.cells => {
                (TimeFormat::Epoch, self.epochs)
            }
            None => (TimeFormat::Usual(self.order()), self.usual),
        }
    }
}

impl AddAssign for TimeEvidence {
    fn add_assign(&mut self, other: Self) {
        self.cells += other.cells;
        self.in_given_format += other.in_given_format;
        self.usual += other.usual;
        self.epochs += other.epochs;
        self.ordered += other.ordered;
        self.only_day_first += other.only_day_first;
        self.only_month_first += other.only_month_first;
        self.not_month_first += other.not_month_first;
    }
}
