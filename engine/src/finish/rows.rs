//! Turns groups into rows, and hands each to a sort under a key that gives its place in the plan's order.

use brc_common::Failure;
use brc_common::plan::{ColumnType, Expr, Plan};
use brc_common::scalar::{Datum, Refusal, Time};
use brc_common::table::{Cell, write_value};
use brc_common::text::key;

use super::contenders::contenders;
use super::order::Criterion;
use super::routing::KeysSeen;
use super::totals::Totals;
use super::values::{Group, Source};
use crate::state::Groups;

/// Takes finished rows, and later gives them back in the order of their sort keys. It may spill them.
pub trait RowSorter {
    /// Whether a row whose sort key starts with these bytes may still be within the limit. If not, it is never made.
    fn admits(&self, start_of_sort_key: &[u8]) -> bool;

    fn push(&mut self, sort_key: &[u8], row: &[u8]) -> Result<(), Failure>;
}

pub struct RowMaker<'a> {
    plan: &'a Plan,
    totals: Totals,
    having: Option<Source<'a>>,
    criteria: Vec<Criterion<'a>>,
    outputs: Vec<(Source<'a>, ColumnType)>,
    /// Whether an expression may fail. If so, every group is evaluated in full, so that the error does not depend on
    /// the limit or on the order in which groups arrive.
    may_fail: bool,
}

/// A row under way.
#[derive(Default)]
struct Row {
    sort_key: Vec<u8>,
    /// With `--per`, the length of the part of the sort key that those criteria wrote. Then its cells.
    rest: Vec<u8>,
}

impl<'a> RowMaker<'a> {
    pub fn new(plan: &'a Plan, seen: &KeysSeen, totals: Totals) -> Self {
        let criteria: Vec<_> =
            plan.order.by.iter().map(|criterion| Criterion::new(plan, criterion, seen)).collect();
        let outputs: Vec<_> = plan
            .outputs
            .iter()
            .map(|output| (Source::new(plan, &output.expr), plan.column_type(output)))
            .collect();
        let may_fail = criteria.iter().any(Criterion::may_fail)
            || outputs.iter().any(|(source, _)| matches!(source, Source::Computed(_)));
        let having = plan.having.as_ref().map(|having| Source::new(plan, having));
        Self { plan, totals, having, criteria, outputs, may_fail }
    }

    pub fn make(
        &self,
        groups: &Groups,
        sorter: &mut impl RowSorter,
        refused: &mut Option<Refusal>,
    ) -> Result<(), Failure> {
        let (plan, mut cells, mut row) = (self.plan, Vec::new(), Row::default());
        let key_storages = &plan.keys.iter().map(Expr::storage).collect::<Vec<_>>();
        let narrow: Vec<_> = (0..plan.arguments.len())
            .map(|argument| groups.summaries_of(argument)?.only_narrow_parts())
            .collect();
        let ids = (!self.may_fail)
            .then(|| contenders(plan, groups))
            .flatten()
            .unwrap_or_else(|| groups.ids().collect());
        for id in ids.into_iter().filter(|&id| plan.keys.is_empty() || groups.rows(id) > 0) {
            cells.clear();
            for cell in key::cells(groups.key(id), plan.keys.len()) {
                cells.push(cell);
            }
            match self.write(
                &Group {
                    plan,
                    totals: &self.totals,
                    groups,
                    narrow: &narrow,
                    id,
                    key_storages,
                    cells: &cells,
                },
                sorter,
                &mut row,
            ) {
                Ok(true) => sorter.push(&row.sort_key, &row.rest)?,
                Ok(false) => {}
                Err(refusal) => *refused = refused.take().into_iter().chain([refusal]).min(),
            }
        }
        Ok(())
    }

    /// Returns whether the row may be printed.
    #[inline(always)]
    fn write(
        &self,
        group: &Group,
        sorter: &impl RowSorter,
        Row { sort_key, rest }: &mut Row,
    ) -> Result<bool, Refusal> {
        if let Some(having) = &self.having
            && group.datum(having)?.truth() != Some(true)
        {
            return Ok(false);
        }
        sort_key.clear();
        rest.clear();
        for (count, criterion) in (1..).zip(&self.criteria) {
            criterion.write(group, sort_key)?;
            if count == self.plan.order.per {
                rest.extend_from_slice(&sort_key.len().to_le_bytes());
            }
            if !self.may_fail && !sorter.admits(sort_key) {
                return Ok(false);
            }
        }
        for (source, of) in &self.outputs {
            write_cell(group, source, of, rest)?;
        }
        Ok(sorter.admits(sort_key))
    }
}

/// Appends a group's value in one column to its row.
#[inline(always)]
fn write_cell(
    group: &Group,
    source: &Source,
    of: &ColumnType,
    row: &mut Vec<u8>,
) -> Result<(), Refusal> {
    use ColumnType::*;
    match (of, source) {
        // The commonest columns by far, which need no `Datum`.
        (Name, &Source::Key(key)) if group.has_text_key(key) => {
            Cell::Text(group.cells[key]).write(row)
        }
        (Integer | Decimal { .. } | Quotient, _) | (Name | Text, Source::Call(_)) => group.show(
            source,
            #[inline(always)]
            |value| match value {
                Some(value) => write_value(value, row),
                None => Cell::Null.write(row),
            },
        )?,
        (Name | Text | List | Truth | Date | Timestamp | Instant | Interval | Bucket(_), _) => {
            write_datum(group.datum(source)?, of, matches!(source, Source::Key(_)), row)
        }
    }
    Ok(())
}

pub fn write_datum(datum: Datum, of: &ColumnType, is_key: bool, row: &mut Vec<u8>) {
    use ColumnType::*;
    let cell = match (of, &datum) {
        (Name, Datum::Null) if is_key => Some(Cell::Text(b"")),
        (_, Datum::Null) => Some(Cell::Null),
        (List, _) => Some(Cell::List(datum.text())),
        (Truth, _) => datum.truth().map(Cell::Truth),
        (Date | Timestamp | Instant, _) => Time::of(&datum).ok().map(Cell::Time),
        (Bucket(label), _) => label.start(datum.text()).map(Cell::Time),
        (Name | Text, Datum::Text(text)) if is_key => Some(Cell::Text(text)),
        (Name | Text | Integer | Decimal { .. } | Quotient | Interval, _) => None,
    };
    if let Some(cell) = cell {
        return cell.write(row);
    }
    match datum.into_value() {
        Some(micros) if matches!(of, Interval) => Cell::write_interval(&micros, row),
        Some(value) => write_value(&value, row),
        None => Cell::Null.write(row),
    }
}
