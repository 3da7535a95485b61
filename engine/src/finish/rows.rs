//! Turns groups into rows, and hands each to a sort under its place in the plan's order.

use brc_common::plan::Plan;
use brc_common::scalar::{self, Refusal, Type};
use brc_common::text::key;
use brc_common::{Failure, Value};

use super::cells::{Kind, copy_cell, write_cell};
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

/// Appends a number as it is to be printed.
pub type Rounding<'a> = &'a (dyn Fn(&Value, &mut Vec<u8>) + Sync);

pub struct RowMaker<'a> {
    plan: &'a Plan,
    totals: Totals,
    rounding: Rounding<'a>,
    having: Option<Source<'a>>,
    criteria: Vec<Criterion<'a>>,
    outputs: Vec<(Source<'a>, Type)>,
    /// Then every group is worked out in full, so that the limit and the order of arrival change no error.
    may_fail: bool,
}

/// A row under way.
#[derive(Default)]
struct Row {
    place: Vec<u8>,
    /// With `--per`, the length of its place by those criteria; then its cells.
    rest: Vec<u8>,
}

impl<'a> RowMaker<'a> {
    pub fn new(plan: &'a Plan, seen: &KeysSeen, totals: Totals, rounding: Rounding<'a>) -> Self {
        let criteria: Vec<_> =
            plan.order.by.iter().map(|criterion| Criterion::new(plan, criterion, seen)).collect();
        let outputs: Vec<_> = plan
            .outputs
            .iter()
            .map(|output| (Source::new(plan, &output.expr), output.of))
            .collect();
        let may_fail = criteria.iter().any(Criterion::may_fail)
            || outputs.iter().any(|(source, _)| matches!(source, Source::Computed(_)));
        let having = plan.having.as_ref().map(|having| Source::new(plan, having));
        Self { plan, totals, rounding, having, criteria, outputs, may_fail }
    }

    pub fn make(
        &self,
        groups: &Groups,
        sorter: &mut impl RowSorter,
        refused: &mut Option<Refusal>,
    ) -> Result<(), Failure> {
        let (plan, mut cells, mut row) = (self.plan, Vec::new(), Row::default());
        let narrow: Vec<_> = (0..plan.arguments.len())
            .map(|argument| groups.summaries_of(argument)?.only_narrow_parts())
            .collect();
        for id in groups.ids().filter(|&id| plan.keys.is_empty() || groups.rows(id) > 0) {
            cells.clear();
            for cell in key::cells(groups.key(id), plan.keys.len()) {
                cells.push(cell);
            }
            match self.write(
                &Group { plan, totals: &self.totals, groups, narrow: &narrow, id, cells: &cells },
                sorter,
                &mut row,
            ) {
                Ok(true) => sorter.push(&row.place, &row.rest)?,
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
        Row { place, rest }: &mut Row,
    ) -> Result<bool, Refusal> {
        if let Some(having) = &self.having
            && group.datum(having)?.truth() != Some(true)
        {
            return Ok(false);
        }
        place.clear();
        rest.clear();
        for (count, criterion) in (1..).zip(&self.criteria) {
            criterion.write(group, place)?;
            if count == self.plan.order.per {
                rest.extend_from_slice(&place.len().to_le_bytes());
            }
            if !self.may_fail && !sorter.admits(place) {
                return Ok(false);
            }
        }
        for (source, of) in &self.outputs {
            self.write_output(group, source, *of, rest)?;
        }
        Ok(sorter.admits(place))
    }

    #[inline(always)]
    fn write_output(
        &self,
        group: &Group,
        source: &Source,
        of: Type,
        out: &mut Vec<u8>,
    ) -> Result<(), Refusal> {
        match (source, of) {
            (&Source::Key(key), Type::Name) => copy_cell(out, Kind::Text, group.cells[key]),
            (&Source::Key(key), _) if group.cells[key].is_empty() => {
                copy_cell(out, Kind::Empty, b"")
            }
            (&Source::Key(key), Type::Number) => copy_cell(out, Kind::Literal, group.cells[key]),
            (Source::Key(_), Type::Text) => copy_cell(out, Kind::Text, group.datum(source)?.text()),
            (_, Type::Any | Type::Number | Type::Text | Type::Name) => group.show(
                source,
                #[inline(always)]
                |value| match value {
                    Some(Value::Text(text)) => copy_cell(out, Kind::Text, text.as_bytes()),
                    Some(number) => {
                        write_cell(out, Kind::Literal, |out| (self.rounding)(number, out))
                    }
                    None => copy_cell(out, Kind::Empty, b""),
                },
            )?,
            _ => {
                let (kind, value) = (
                    if of == Type::Truth { Kind::Literal } else { Kind::Time },
                    group.datum(source)?,
                );
                write_cell(out, kind, |out| scalar::show(of, &value, self.plan.zone.as_ref(), out));
            }
        }
        Ok(())
    }
}
