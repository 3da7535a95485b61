//! The finished rows of one part of a merge, or of all, and the files of such parts.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::Arc;

use brc_common::plan::{Order, Plan};
use brc_common::table::records::write_record;
use brc_common::{Digits, Error, Misfit, RangeSummary, Result, Shard};
use brc_engine::finish::{Finished, FinishedCounts, Selection, Share, Verdict};
use brc_proto::saved::{Cover, MOST, Writer};
use brc_proto::v1;

use super::file::SavedState;
use crate::sort::{BLOCK_BYTES, Runs};
use crate::state::Budget;

const PARTS_TO_NAME: usize = 10;

pub struct FinishedRows {
    /// As the states had it.
    pub(crate) saved_plan: Plan,
    /// With the outputs and the order of the rows.
    pub(crate) plan: Plan,
    /// Of the whole input.
    pub(crate) counts: RangeSummary,
    pub(crate) runs: Runs,
    pub(crate) finished: Finished,
    /// Which share of the groups they are, and a hash of what their states had counted.
    pub(crate) part: (Shard, u64),
    pub(crate) budget: Arc<Budget>,
}

impl FinishedRows {
    /// Only the rows that may be within the limit are written.
    pub(crate) fn write_to(&self, label: &v1::Label, out: impl Write, name: &Path) -> Result<()> {
        let fail = |error| Error::io(name, error);
        let (mut writer, mut block) = (Writer::new(BufWriter::new(out)).map_err(fail)?, Vec::new());
        let order = Order {
            offset: 0,
            limit: rows_kept(&self.plan.order),
            is_distinct: false,
            ..self.plan.order.clone()
        };
        let (mut selection, mut merged) =
            (Selection::new(&order, &[], Digits::PRINTED), self.runs.merged()?);
        while let Some((key, row)) = merged.next()? {
            match selection.judge(key, row) {
                Verdict::Keep(_) => write_record(&mut block, key, row),
                Verdict::Skip => {}
                Verdict::End => break,
            }
            if block.len() >= BLOCK_BYTES {
                writer.block(&block).map_err(fail)?;
                block.clear();
            }
        }
        if !block.is_empty() {
            writer.block(&block).map_err(fail)?;
        }
        let (Shard { index, count }, origin) = self.part;
        let FinishedCounts { rows, groups, respelled, has_finer_values, values, few_keys } =
            self.finished.counts();
        let plan = Some((&self.plan).into());
        let part = v1::Part {
            index,
            count,
            origin,
            plan,
            rows,
            groups,
            respelled,
            has_finer_values,
            values,
            few_keys,
        };
        let piece =
            Cover { blocks: writer.end_piece(), counts: self.counts.clone(), ..Cover::default() };
        let manifest = v1::Manifest {
            plan: Some((&self.saved_plan).into()),
            label: Some(label.clone()),
            pieces: vec![piece.into()],
            part: Some(part),
        };
        writer.finish(&manifest).map_err(fail)
    }
}

/// How many rows a part keeps, or with `--per` how many of each run. `None` stands for all.
fn rows_kept(order: &Order) -> Option<u64> {
    order.limit.filter(|_| !order.is_distinct).map(|limit| limit.saturating_add(order.offset))
}

/// Makes sure that files are all parts of one result, each once, and that their rows suit `plan`. Returns what they
/// have shown together.
pub fn check_parts(files: &[SavedState], plan: &Plan) -> Result<Finished> {
    let first_part = files.iter().find(|own| own.contents.part.is_some()).unwrap_or(&files[0]);
    let (mut holders, mut finished) = (Vec::<Option<&Path>>::new(), Finished::new(plan));
    let origin = |file: &SavedState| file.contents.part.as_ref().map(|own| (own.origin, own.count));
    for file in files {
        let refuse = |misfit| Err(Error::misfit(&file.name, misfit));
        let Some(v1::Part {
            index,
            count,
            plan: theirs,
            rows,
            groups,
            respelled,
            has_finer_values,
            values,
            few_keys,
            ..
        }) = file.contents.part.clone()
        else {
            return Err(Error::misfit(&first_part.name, Misfit::Finished));
        };
        let is_possible = index < count
            && count <= Share::MOST_PARTS
            && values
                .iter()
                .chain([&rows, &groups, &respelled])
                .all(|&own| own <= MOST / u64::from(count) * 64);
        let Some(theirs) = Plan::try_from(theirs.unwrap_or_default()).ok().filter(|_| is_possible)
        else {
            return refuse(Misfit::Damaged("its manifest is impossible"));
        };
        if origin(file) != origin(first_part) {
            return refuse(Misfit::OtherOrigin(first_part.name.clone()));
        }
        holders.resize(count as usize, None);
        if let Some(other) = holders[index as usize].replace(&file.name) {
            return refuse(Misfit::PartTwice { part: Shard { index, count }, other: other.into() });
        }
        let shown =
            |plan: &Plan| (plan.outputs.clone(), Order { limit: None, ..plan.order.clone() });
        let kept = |plan: &Plan| rows_kept(&plan.order).unwrap_or(u64::MAX);
        if shown(plan) != shown(&theirs) || kept(plan) > kept(&theirs) {
            return refuse(Misfit::FinishedOtherwise);
        }
        finished.add(Finished::of_counts(
            plan,
            FinishedCounts { rows, groups, respelled, has_finer_values, values, few_keys },
        ));
    }
    let count = holders.len() as u32;
    let missing = (0..count)
        .filter(|&index| holders[index as usize].is_none())
        .map(|index| Shard { index, count });
    match missing.clone().count() as u32 {
        0 => Ok(finished),
        count => Err(Error::misfit(
            &first_part.name,
            Misfit::MissingParts { first: missing.take(PARTS_TO_NAME).collect(), count },
        )),
    }
}
