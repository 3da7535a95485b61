//! Finds the files that need not be opened, as no row of theirs can pass a filter on their path.

use std::path::Path;
use std::sync::OnceLock;

use brc_common::NumberFormat;
use brc_common::question::{Filter, Question, path_columns};
use brc_common::scalar::truth_of;
use brc_common::text::looks::is_code;
use brc_common::text::spelling::decode_lossily;
use brc_common::time::{TimeFormat, TimeUnit};
use brc_engine::format::sniff::Sniffed;

pub struct Pruner<'a> {
    question: &'a Question,
    /// The number format to assume when none is detected.
    numbers: &'a NumberFormat,
    /// The filters on columns that come only from the path, such as `day=1`. Each has the first file's value.
    filters: OnceLock<Vec<(Filter, Vec<u8>)>>,
}

impl<'a> Pruner<'a> {
    pub fn new(question: &'a Question, numbers: &'a NumberFormat) -> Self {
        Self { question, numbers, filters: OnceLock::new() }
    }

    /// Learns which filters test the path. Only the first file that has rows is used.
    pub fn learn(&self, Sniffed { reading, selection, names, .. }: &Sniffed) {
        let Some(layout) = &reading.layout else { return };
        self.filters.get_or_init(|| {
            let is_from_path = |(place, filter): &(usize, Filter)| {
                layout.constant(*place).is_some()
                    && !names.iter().flatten().any(|own| *own == filter.column.name)
            };
            let of_statement =
                self.question.wanted.iter().zip(&selection.wanted).enumerate().flat_map(
                    |(place, (wanted, column))| {
                        let filter = |(comparison, operand): &(_, String)| Filter {
                            column: column.clone(),
                            comparison: *comparison,
                            operand: operand.clone(),
                            is_quoted: false,
                        };
                        wanted.tests.iter().map(move |test| (place, filter(test)))
                    },
                );
            let with_cell =
                |(place, filter)| (filter, layout.constant(place).unwrap_or_default().to_vec());
            let of_flags = (selection.first_tested()..).zip(selection.filters.clone());
            of_flags.chain(of_statement).filter(is_from_path).map(with_cell).collect()
        });
    }

    pub fn rules_out(&self, file: &Path) -> bool {
        self.filters.get().into_iter().flatten().any(|(filter, first)| {
            path_columns(file).iter().any(|(name, cell)| {
                *name == filter.column.name
                    && !self.may_change_type(first, cell)
                    && self.fails(filter, cell)
            })
        })
    }

    /// Whether a column has another type with `cell` than with `first` alone, as `EU` beside `1` makes it text.
    /// Such a file is opened, so that the column means the same as with no filter.
    fn may_change_type(&self, first: &[u8], cell: &[u8]) -> bool {
        let kind = |cell: &[u8]| {
            let is_time = TimeFormat::Usual(None).moment(cell, TimeUnit::Year).is_ok();
            let is_number = NumberFormat::plain(cell).is_some();
            (is_number, is_time && !is_number, self.numbers.is_missing(cell))
        };
        let is_word = kind(first) == (false, false, false);
        !is_word
            && !self.numbers.is_missing(cell)
            && (kind(first) != kind(cell) || (is_code(cell) && !is_code(first)))
    }

    /// Whether `cell` is sure to fail `filter`. The column's type is settled later, from all files, so the cell must
    /// fail as every type that it could have: text, number or time.
    fn fails(&self, filter: &Filter, cell: &[u8]) -> bool {
        let Question { time_format, zone, spelling, .. } = self.question;
        // The cell may be compared as a boolean, in which case `True` equals `true`.
        let is_truth = |text: &[u8]| truth_of(text).is_some();
        let is_word = cell.first().is_some_and(u8::is_ascii_alphabetic);
        if is_word && is_truth(cell) && is_truth(filter.operand.as_bytes()) {
            return false;
        }
        let number = filter.number(self.numbers);
        let plainly = match &number {
            Some(number) => NumberFormat::plain(cell).map(|own| own.cmp(number)),
            // It may turn out to be a number with a decimal comma.
            None if filter.operand.contains(',') && !filter.is_quoted => None,
            None => Some(
                spelling.compare(&decode_lossily(cell, None), &spelling.plain(&filter.operand)),
            ),
        };
        let fails = |order| !filter.comparison.accepts(order);
        let fails_as_time = filter.time().is_none_or(|operand| {
            let formats = time_format.iter().chain([&TimeFormat::Usual(None)]);
            let times: Vec<_> =
                formats.filter_map(|format| format.moment(cell, TimeUnit::Year).ok()).collect();
            let operand = operand.instant(zone.as_ref());
            (number.is_some() || !times.is_empty())
                && times.iter().all(|time| fails(time.instant(zone.as_ref()).cmp(&operand)))
        });
        // A statement may compare a number in quotes as text.
        let fails_as_text =
            self.question.wanted.is_empty() || fails(cell.cmp(filter.operand.as_bytes()));
        plainly.is_some_and(fails) && fails_as_time && fails_as_text
    }
}
