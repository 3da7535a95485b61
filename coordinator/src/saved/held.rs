//! A state in memory, or spilled.

use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use brc_common::plan::Plan;
use brc_common::{Error, Result};
use brc_engine::finish::Totals;
use brc_proto::saved::{Cover, Writer};
use brc_proto::{stored, v1};

use crate::state::Closed;

pub struct Held {
    pub(crate) plan: Arc<Plan>,
    /// One, unless shards are missing.
    pub(crate) pieces: Vec<(Cover, Closed)>,
}

impl Held {
    /// Of all the input that it covers.
    pub fn tally(&self) -> brc_common::Tally {
        let mut all = brc_common::Tally::default();
        self.pieces.iter().for_each(|(cover, _)| all += cover.counts.tally);
        all
    }

    /// `name` is what errors call `out`.
    pub(crate) fn write_to(
        &self,
        label: &v1::Label,
        out: impl Write + Send,
        name: &Path,
    ) -> Result<()> {
        let fail = |error| Error::io(name, error);
        let (mut writer, mut pieces) =
            (Writer::new(BufWriter::new(out)).map_err(fail)?, Vec::new());
        for (cover, groups) in &self.pieces {
            let index = write_groups(groups.clone().for_saving()?, &mut writer, &fail)?;
            pieces.push(Cover { blocks: writer.end_piece(), index, ..cover.clone() }.into());
        }
        let (plan, label) = (Some((&*self.plan).into()), Some(label.clone()));
        writer.finish(&v1::Manifest { plan, label, pieces, part: None }).map_err(fail)
    }
}

fn write_groups(
    groups: Closed,
    writer: &mut Writer<impl Write + Send>,
    fail: &(impl Fn(io::Error) -> Error + Sync),
) -> Result<Option<v1::Index>> {
    let (context, keys_seen, is_indexed) =
        (groups.context.clone(), groups.seen.to_bytes(), groups.can_be_indexed());
    let no_totals = Totals::new(&context.schema.plan);
    let shared = Mutex::new((writer, Vec::new(), no_totals.clone()));
    groups.export(|partition, partial| {
        let (rows, mut own) = (partial.row_counts().sum(), no_totals.clone());
        own.add_partial(&partial, &context.schema);
        let message = stored::encode_partial(partial);
        let (writer, sections, totals) =
            &mut *shared.lock().unwrap_or_else(PoisonError::into_inner);
        totals.add(&own);
        writer.block_of_section(&message, partition as u32, rows, sections).map_err(fail)
    })?;
    let (_, sections, mut totals) = shared.into_inner().unwrap_or_else(PoisonError::into_inner);
    let totals = totals.sums().map(|sum| (&*sum).into()).collect();
    Ok(is_indexed.then(|| v1::Index {
        routing: context.router.fingerprint(),
        sections,
        keys_seen,
        totals,
    }))
}
