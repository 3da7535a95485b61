//! The rows of an answer, in the plan's order and within its limit.

use std::collections::HashSet;
use std::ops::Range;

use brc_common::Value;
use brc_common::plan::Order;
use brc_common::scalar::{self, Datum, Refusal, Type};

use super::ranks::{self, Row};
use super::sorting::Sorter;
use super::values::{Finisher, Source};

pub struct Sorted<'a> {
    finisher: Finisher<'a>,
    /// One for each output.
    columns: Vec<(Source<'a>, Type)>,
    rows: Vec<Row>,
}

/// All but a number are UTF-8.
#[derive(Clone, Copy)]
pub enum Cell<'a> {
    Text(&'a [u8]),
    Number(&'a Value),
    /// A number that is a key, or `true` or `false`.
    Literal(&'a [u8]),
    /// A time or an interval.
    Time(&'a [u8]),
    Empty,
}

impl<'a> Sorted<'a> {
    /// Every error of an expression shows here, before any row is printed.
    pub(super) fn new(finisher: Finisher<'a>) -> Result<Self, Refusal> {
        let plan = finisher.plan;
        let Order { is_distinct, offset, limit, per, .. } = plan.order;
        let [offset, limit] = [offset, limit.unwrap_or(u64::MAX)]
            .map(|count| usize::try_from(count).unwrap_or(usize::MAX));
        let mut rows =
            ranks::rows(finisher.groups, |groups, id| plan.keys.is_empty() || groups.rows(id) > 0);
        if let Some(having) = plan.having.as_ref().map(|having| finisher.source(having)) {
            finisher.check(&having, &rows)?;
            rows.retain(|&row| {
                finisher.datum(&having, row).is_ok_and(|holds| holds.truth() == Some(true))
            });
        }
        let sorter = Sorter::new(&finisher, &rows)?;
        let wanted = if is_distinct || per > 0 { usize::MAX } else { offset.saturating_add(limit) };
        sorter.sort(&mut rows, wanted);
        rows.truncate(wanted);
        if per > 0 {
            let runs = rows.chunk_by(|&a, &b| sorter.tie_on(per, a, b));
            rows = runs.flat_map(|run| run.iter().take(limit)).copied().collect();
        }
        drop(sorter);

        let columns: Vec<_> =
            plan.outputs.iter().map(|output| (finisher.source(&output.expr), output.of)).collect();
        columns.iter().try_for_each(|(source, _)| finisher.check(source, &rows))?;
        let mut sorted = Self { finisher, columns, rows };
        if is_distinct {
            sorted.drop_repeats();
            sorted.rows.truncate(offset.saturating_add(limit));
        }
        sorted.rows.drain(..offset.min(sorted.rows.len()));
        Ok(sorted)
    }

    fn drop_repeats(&mut self) {
        let (Self { finisher, columns, rows }, mut seen) = (self, HashSet::new());
        rows.retain(|&row| {
            let shown = |(source, of): &(Source<'a>, Type)| {
                let (value, mut text) = (
                    finisher.datum(source, row).ok().filter(|value| !value.is_null())?,
                    Vec::new(),
                );
                scalar::show(*of, &value, None, &mut text);
                Some(text)
            };
            seen.insert(columns.iter().map(shown).collect::<Vec<_>>())
        });
    }

    pub fn rows(&self) -> usize {
        self.rows.len()
    }

    /// Visits each cell of a batch of rows in order, with its column.
    #[inline]
    pub fn for_each_cell(&self, rows: Range<usize>, mut visit: impl FnMut(usize, Cell)) {
        let (finisher, mut shown) = (&self.finisher, Vec::new());
        let (plan, mut cells) = (finisher.plan, Vec::new());
        for row in ranks::fetched(&self.rows[rows], finisher.groups) {
            cells.clear();
            cells.extend(brc_common::text::key::cells(row.key(finisher.groups), plan.keys.len()));
            for (column, (source, of)) in self.columns.iter().enumerate() {
                let (value, datum);
                let cell = match (source, of) {
                    (&Source::Key(key), Type::Name) => Cell::Text(cells[key]),
                    (&Source::Key(key), _) if cells[key].is_empty() => Cell::Empty,
                    (&Source::Key(key), Type::Number) => Cell::Literal(cells[key]),
                    (&Source::Key(key), Type::Text) => {
                        datum = plan.key_value(key, cells[key]);
                        Cell::Text(datum.text())
                    }
                    (_, Type::Any | Type::Number | Type::Text | Type::Name) => {
                        value = finisher.value(source, row);
                        match &value {
                            Some(Value::Text(text)) => Cell::Text(text.as_bytes()),
                            Some(number) => Cell::Number(number),
                            None => Cell::Empty,
                        }
                    }
                    _ => {
                        shown.clear();
                        scalar::show(
                            *of,
                            &finisher.datum(source, row).unwrap_or(Datum::Null),
                            plan.zone.as_ref(),
                            &mut shown,
                        );
                        match of {
                            _ if shown.is_empty() => Cell::Empty,
                            Type::Truth => Cell::Literal(&shown),
                            _ => Cell::Time(&shown),
                        }
                    }
                };
                visit(column, cell);
            }
        }
    }
}
