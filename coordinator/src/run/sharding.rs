//! Scans one shard of the input, without communicating with whoever scans the others.

use std::ops::Range;
use std::sync::Arc;

use brc_common::plan::{Call, Plan};
use brc_common::{Result, Shard};
use brc_proto::v1;
use prost::Message;
use xxhash_rust::xxh64::Xxh64;

use super::{Gathered, Run};
use crate::input::{Cut, Input};
use crate::merge::{BadRowPolicy, Rejects};
use crate::saved::Trace;
use crate::state::State;

impl Run<'_> {
    /// Scans one shard. Where its first record starts is a guess, which the later merge verifies. Only if the scan
    /// fails is the true start found here, by reading the file from its beginning.
    pub fn gather_shard(
        self,
        plan: Plan,
        input: &mut Input,
        mut bad_rows: BadRowPolicy,
        Shard { index, count }: Shard,
    ) -> Result<Gathered> {
        let (plan, length) = (Arc::new(plan), input.length());
        let near = |index: u32| (u128::from(length) * u128::from(index) / u128::from(count)) as u64;
        let (began, limit) = (cut(input, near(index))?, cut(input, near(index + 1))?);
        let (file, first_file) = (input.file_at(began), input.file_at(near(index)));
        let file_start = if began == length { began } else { input.bounds_of(file).start };
        let shards = v1::Shards {
            input_hash: hash_of(input),
            count,
            first: index,
            last: index,
            began,
            began_with_file: began == file_start,
            limit,
            ended: 0,
        };
        let files = first_file..input.file_at(limit.max(near(index) + 1) - 1) + 1;
        let scan = |input: &mut Input, bad_rows: BadRowPolicy, began, lines_before| {
            let trace = trace_of(input, &files, v1::Shards { began, ..shards });
            self.scan_shards(
                &plan,
                input,
                bad_rows,
                (State::new(self.context(&plan)), trace),
                lines_before,
            )
        };
        if began == file_start {
            return scan(input, bad_rows, began, Some(0));
        }

        // Rejected rows are held back until it is certain that the shard need not be scanned again.
        let (store, mut rejected) = (self.context(&plan).budget.bad_rows.clone(), Vec::new());
        let mut hold = |text: &[u8]| {
            rejected.push(store.keep(text.into())?);
            Ok(())
        };
        let rejects = bad_rows.rejects.as_ref().map(|_| &mut hold as Rejects);
        let is_framed = input.members()[file].segment(0..0).framing().is_some();
        match scan(input, BadRowPolicy { rejects, ..bad_rows.again() }, began, None) {
            // In the middle of a record, or of a frame, anything may look like a fault.
            Err(error) if error.is_bad_data() || (is_framed && error.is_io()) => {
                let (began, lines) = self.last_record_end(&plan, input, file_start..began)?;
                scan(input, bad_rows, began, Some(lines))
            }
            gathered => {
                if let Some(rejects) = bad_rows.rejects.filter(|_| gathered.is_ok()) {
                    rejected.iter().try_for_each(|parcel| rejects(&parcel.read()?))?;
                }
                gathered
            }
        }
    }

    /// Scans from where the trace's shards began up to their limit, and notes where they ended.
    pub(super) fn scan_shards(
        self,
        plan: &Arc<Plan>,
        input: &mut Input,
        bad_rows: BadRowPolicy,
        start: (State, Trace),
        lines_before: Option<u64>,
    ) -> Result<Gathered> {
        let v1::Shards { began, limit, .. } = start.1.cover.shards.unwrap_or_default();
        input.narrow(began..limit.max(began), lines_before);
        let mut gathered = self.scan(plan, input, bad_rows, start)?;
        let all = gathered.held.pieces.iter_mut().filter_map(|(cover, _)| cover.shards.as_mut());
        all.for_each(|shards| shards.ended = began + gathered.stats.bytes);
        Ok(gathered)
    }

    /// Where the last whole record of the start of a file ends, and the lines up to there.
    fn last_record_end(
        self,
        plan: &Plan,
        input: &mut Input,
        start: Range<u64>,
    ) -> Result<(u64, u64)> {
        let counting =
            Plan { columns: plan.columns.clone(), calls: vec![Call::ROWS], ..Plan::default() };
        input.narrow(start.clone(), Some(0));
        let skipping = BadRowPolicy { skips: true, most: None, rejects: None };
        let stats = self.gather(counting, input, skipping)?.stats;
        Ok((start.start + stats.bytes, stats.tally.lines))
    }
}

fn cut(input: &Input, near: u64) -> Result<u64> {
    match input.cut(near)? {
        Cut::Found(cut) => Ok(cut),
        Cut::Probe(probe) => probe(),
    }
}

/// Another host may have the same files under other paths. Shards of another format version do not fit these.
fn hash_of(input: &Input) -> u64 {
    let mut hasher = Xxh64::new(brc_proto::saved::VERSION.into());
    for member in input.members() {
        let mut segment = v1::Segment::from(&member.segment(0..member.length()));
        match &mut segment.source {
            Some(v1::segment::Source::Object(object)) => object.location.clear(),
            source => *source = None,
        }
        hasher.update(&segment.encode_length_delimited_to_vec());
    }
    hasher.digest()
}

fn trace_of(input: &Input, files: &Range<usize>, shards: v1::Shards) -> Trace {
    let members = input.members();
    let mut trace = Trace::of(input, |file| files.contains(&file) && members[file].length() > 0);
    for (file, index) in
        trace.of_member.iter().enumerate().filter_map(|(file, own)| Some((file, (*own)?)))
    {
        let member = &members[file];
        trace.cover.texts[index].whereabouts = Some(v1::Whereabouts {
            position: input.bounds_of(file).start,
            segment: Some((&member.segment(0..member.length())).into()),
            header_lines: member.skipped_lines,
        });
    }
    trace.cover.shards = Some(shards);
    trace
}
