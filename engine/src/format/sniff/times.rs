//! What the first cells of a column say about its times. The run decides from those of all files.

use std::ops::AddAssign;

use brc_common::Layout;
use brc_common::question::{Question, Selection};
use brc_common::text::trim_blanks;
use brc_common::time::{DayOrder, TimeError, TimeFormat, TimeUnit};

use super::cells::Rows;
use super::cells::is_plain_number;

/// So many cells are enough, unless they leave the order of day and month open.
const ENOUGH_CELLS: u64 = 100;

/// Counts of cells, without the missing values.
#[derive(Clone, Copy, Default)]
pub struct TimeEvidence {
    pub cells: u64,
    pub numbers: u64,
    pub in_given_format: u64,
    /// Times in some usual form.
    pub usual: u64,
    /// Those of them that are ISO dates as long as a filter's operand, so that they compare alike as text.
    pub like_operand: u64,
    /// Those that need an order of day and month.
    pub ordered: u64,
    pub only_day_first: u64,
    pub only_month_first: u64,
    pub not_month_first: u64,
}

impl TimeEvidence {
    /// For each place that may be read as a time.
    pub fn gather(
        rows: &Rows,
        layout: &Layout,
        selection: &Selection,
        question: &Question,
    ) -> Vec<(usize, Self)> {
        let buckets = selection.bucketed(true).filter(|_| question.time_format.is_none());
        let wanted = (0..question.wanted.len())
            .filter(|&place| question.wanted[place].is_time || question.wanted[place].is_open);
        let filters = (selection.first_tested()..).zip(&selection.filters);
        let filters = filters.filter(|(_, filter)| {
            filter.time().is_some() || filter.orders_text(&layout.dialect.numbers)
        });
        let places = buckets
            .chain(wanted)
            .map(|place| (place, ""))
            .chain(filters.map(|(place, filter)| (place, filter.operand.as_str())));
        let gather = |(place, operand): (usize, &str)| {
            let mut evidence = Self::default();
            rows(&mut |record| {
                let cell = trim_blanks(record.cell(layout, place));
                if !layout.dialect.numbers.is_missing(cell) {
                    evidence.add(cell, operand, question.time_format.as_ref());
                }
                evidence.cells < ENOUGH_CELLS
                    || (evidence.ordered > 0
                        && evidence.only_day_first + evidence.only_month_first == 0)
            });
            (place, evidence)
        };
        places.map(gather).collect()
    }

    fn add(&mut self, cell: &[u8], operand: &str, given: Option<&TimeFormat>) {
        let read = |order| TimeFormat::Usual(order).read(cell, TimeUnit::Year);
        self.cells += 1;
        self.numbers += u64::from(is_plain_number(cell));
        self.in_given_format +=
            u64::from(given.is_some_and(|format| format.read(cell, TimeUnit::Year).is_ok()));
        match read(None) {
            // Of bare numbers, only `20240131` is likelier a time than not.
            Ok(_) if is_plain_number(cell) && cell.len() != 8 => {}
            Ok(_) => {
                let is_date = cell.len() <= "2024-01-31".len() && cell.get(4) == Some(&b'-');
                self.usual += 1;
                self.like_operand += u64::from(is_date && cell.len() == operand.len());
            }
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

    /// The order of day and month, if some cell settles it and none says otherwise.
    pub fn order(&self) -> Option<DayOrder> {
        match (self.only_day_first, self.only_month_first) {
            (1.., 0) => Some(DayOrder::DayFirst),
            (0, 1..) if self.not_month_first == 0 => Some(DayOrder::MonthFirst),
            _ => None,
        }
    }

    pub fn is_most(&self, count: u64) -> bool {
        2 * count > self.cells
    }
}

impl AddAssign for TimeEvidence {
    fn add_assign(&mut self, other: Self) {
        self.cells += other.cells;
        self.numbers += other.numbers;
        self.in_given_format += other.in_given_format;
        self.usual += other.usual;
        self.like_operand += other.like_operand;
        self.ordered += other.ordered;
        self.only_day_first += other.only_day_first;
        self.only_month_first += other.only_month_first;
        self.not_month_first += other.not_month_first;
    }
}
