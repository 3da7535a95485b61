//! What a saved state keeps of the heads of its files, so that later files can be checked against them.
//!
//! One plain run refuses `$5` in one file and `€7` in another. Two runs on a state must do so as well, though the
//! first file may be gone by the second run.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;

use brc_common::plan::Plan;
use brc_common::{Disagreement, Error, Problem, Result};
use brc_engine::format::sniff::{Dots, Origin, Sniffed};
use brc_proto::v1::{Head, HeadColumn};

use super::doubts::Doubts;
use super::findings::moved_column;
use super::shared::File;
use crate::input::path_of;

/// The distinct heads of the input. Files whose heads are alike share one entry, taken from the first of them.
#[derive(Default)]
pub struct Heads(HashMap<Vec<u8>, (usize, Head)>);

impl Heads {
    pub fn add(&mut self, (index, name): File, sniffed: &Sniffed) {
        if sniffed.reading.layout.is_none() {
            return;
        }
        let named = |column: &brc_common::Column| HeadColumn {
            name: column.name.clone(),
            ..HeadColumn::default()
        };
        let mut columns: Vec<_> = sniffed.selection.columns().map(named).collect();
        for (column, spelled) in columns.iter_mut().zip(&sniffed.numbers) {
            column.unit = spelled.unit.or(spelled.has_bare_amounts.then_some("")).map(Into::into);
            match &spelled.dots {
                Dots::Silent => {}
                Dots::Point => column.has_points = true,
                Dots::Comma => column.has_commas = true,
                Dots::Open { cell, .. } => column.open_dots = Some(cell.clone()),
            }
        }
        for &(place, origin) in &sniffed.origins {
            columns
                .iter_mut()
                .skip(place)
                .take(1)
                .for_each(|own| own.is_of_folder = Some(origin == Origin::Folder));
        }
        self.insert(
            index,
            Head {
                file: name.as_os_str().as_bytes().into(),
                header: sniffed.header.clone(),
                columns,
            },
        );
    }

    fn insert(&mut self, index: usize, head: Head) {
        let mut kind = Head { file: Vec::new(), ..head.clone() };
        kind.columns.iter_mut().flat_map(|column| &mut column.open_dots).for_each(String::clear);
        let first =
            self.0.entry(prost::Message::encode_to_vec(&kind)).or_insert((usize::MAX, kind));
        if index < first.0 {
            *first = (index, head);
        }
    }

    /// In the order of their files.
    pub fn into_list(self) -> Vec<Head> {
        let mut heads: Vec<_> = self.0.into_values().collect();
        heads.sort_by_key(|&(index, _)| index);
        heads.into_iter().map(|(_, head)| head).collect()
    }
}

/// Combines two lists of heads. Fails if a single run of `plan` over all their files would refuse them.
pub fn join_heads(earlier: &[Head], later: &[Head], plan: &Plan) -> Result<Vec<Head>> {
    let mut heads = Heads::default();
    earlier
        .iter()
        .chain(later)
        .enumerate()
        .for_each(|(index, head)| heads.insert(index, head.clone()));
    let heads = heads.into_list();
    if let Some(first) = heads.iter().find(|head| !head.header.is_empty()) {
        for other in &heads {
            if let Some(column) = moved_column(names(first).zip(names(other)), &other.header) {
                let (other, on) = (path_of(&other.file).into(), Disagreement::Place(column.into()));
                return Err(Error::in_file(
                    path_of(&first.file),
                    Problem::FilesDisagree { other, on },
                ));
            }
        }
    }
    let mut doubts = Doubts::default();
    for (index, head) in heads.iter().enumerate() {
        doubts.recall(
            (index, path_of(&head.file)),
            &head.columns[..head.columns.len().min(plan.columns.len())],
        );
    }
    doubts.check(plan)?;
    Ok(heads)
}

fn names(head: &Head) -> impl Iterator<Item = &str> {
    head.columns.iter().map(|column| &*column.name)
}
