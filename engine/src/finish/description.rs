//! Turns the groups of a [describing plan](brc_common::plan::Plan::describing) into a row for each column.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use brc_common::grammar::presets::NAMES_OF_LAYERS;
use brc_common::plan::description::{CellKind, ELEMENTS, Figure, MAX_NAMES, NESTED};
use brc_common::table::{Batch, Cell, write_value};
use brc_common::{Note, Problem, Result, Value};

use crate::aggregate::MOST_HASHES;

/// Each [`Figure`] of a name, or none if no row had it.
#[derive(Default)]
struct Group<'a>(Vec<Cell<'a>>);

impl<'a> Group<'a> {
    fn get(&self, figure: Figure) -> Cell<'a> {
        let found = Figure::all().zip(&self.0).find(|(own, _)| *own == figure);
        found.map_or(Cell::Null, |(_, &cell)| cell)
    }

    fn count(&self, figure: Figure) -> u64 {
        let Cell::Number(number) = self.get(figure) else { return 0 };
        number.value().count().unwrap_or(0)
    }

    /// Its first cell of a kind, as that was written.
    fn first(&self, kind: CellKind) -> &'a [u8] {
        if let Cell::Text(text) = self.get(Figure::First(kind)) { text } else { b"" }
    }

    /// Whether this name only holds nested values, which are described under their own longer paths.
    fn is_only_nested(&self) -> bool {
        self.count(Figure::Distinct) == 1 && self.first(CellKind::Text) == NESTED
    }

    /// The kinds of cell in the column, each with its count and its first cell. The commonest come first.
    fn kinds(&self) -> Vec<(CellKind, u64, Vec<u8>)> {
        let found = |kind| (kind, self.count(Figure::Count(kind)), self.first(kind).to_vec());
        let mut kinds: Vec<_> =
            CellKind::ALL.into_iter().map(found).filter(|own| own.1 > 0).collect();
        kinds.sort_by_key(|&(_, count, _)| Reverse(count));
        kinds
    }

    /// With the cells of [`Column::of_description`](brc_common::table::Column::of_description).
    fn row(&self, name: &str, records: u64) -> Vec<u8> {
        let (kinds, distinct, mut row) = (self.kinds(), self.count(Figure::Distinct), Vec::new());
        let (usual, count) = (kinds.first().map(|own| own.0), kinds.iter().map(|own| own.1).sum());
        let of = if kinds.len() > 1 { "mixed" } else { usual.unwrap_or(CellKind::Text).name() };
        Cell::Text(name.as_bytes()).write(&mut row);
        Cell::Text(of.as_bytes()).write(&mut row);
        write_value(&Value::Count(count), &mut row);
        write_value(&Value::Count(records.saturating_sub(count)), &mut row);
        match distinct > MOST_HASHES as u64 {
            true => Cell::Estimate(distinct.min(count)).write(&mut row),
            false => write_value(&Value::Count(distinct), &mut row),
        }
        let mean = (usual == Some(CellKind::Number)).then_some(Figure::Mean);
        for figure in [usual.map(Figure::Least), usual.map(Figure::Greatest), mean] {
            figure.map_or(Cell::Null, |figure| self.get(figure)).write(&mut row);
        }
        row
    }
}

/// `fixed` are the columns that headers and templates name, in their order. Others follow by name.
pub fn rows(batches: &[Batch], fixed: &[String], notes: &mut Vec<Note>) -> Result<Vec<Vec<u8>>> {
    let mut all = Vec::<(Option<String>, Group)>::new();
    for batch in batches {
        batch.for_each_cell(|column, cell| match (column, cell, all.last_mut()) {
            (1.., _, Some((_, group))) => group.0.push(cell),
            (_, Cell::Text(name), _) => {
                all.push((Some(String::from_utf8_lossy(name).into()), Group::default()))
            }
            // The group with no name counts the records.
            _ => all.push((None, Group::default())),
        });
    }
    let records = all.iter().find(|own| own.0.is_none()).map_or(0, |own| own.1.count(Figure::Rows));
    let mut named: BTreeMap<_, _> =
        all.into_iter().filter_map(|own| Some((own.0?, own.1))).collect();
    let fixed: Vec<_> =
        fixed.iter().map(|name| (name.as_str(), named.remove(name).unwrap_or_default())).collect();
    if named.len() > MAX_NAMES {
        return Err(Problem::TooManyNames(named.len()).into());
    }

    // A line of a firewall has several values under each of these names, and only the last was read.
    if ["SRC", "PROTO", "LEN"].iter().all(|name| named.contains_key(*name)) {
        named.retain(|name, _| !NAMES_OF_LAYERS.contains(&name.as_str()));
        notes.push(Note::LayersLeftOut);
    }

    let found = named.iter().filter(|(_, group)| !group.is_only_nested());
    let columns: Vec<(&str, &Group)> = (fixed.iter().map(|(name, group)| (*name, group)))
        .chain(found.map(|(name, group)| (name.as_str(), group)))
        .collect();
    let mixed = columns.iter().map(|&(name, group)| (name.into(), group.kinds()));
    notes.extend(
        mixed.filter(|own| own.1.len() > 1).map(|(column, kinds)| Note::Mixed { column, kinds }),
    );
    let estimates =
        columns.iter().filter(|own| own.1.count(Figure::Distinct) > MOST_HASHES as u64).count();
    notes.extend((estimates > 0).then_some(Note::Estimates(estimates as u64)));
    let last_element = format!("[{}]", ELEMENTS - 1);
    notes.extend(
        named.keys().find(|name| name.ends_with(&last_element)).cloned().map(Note::LongArray),
    );
    Ok(columns.into_iter().map(|(name, group)| group.row(name, records)).collect())
}
