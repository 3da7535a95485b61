//! Follows what a scan has read, range by range.

use brc_common::{Problem, Result, Shortfall};
use brc_proto::saved::Cover;
use brc_proto::v1;

use super::cover::{add_counts, extend, settle};
use super::proof::keep_prefix;
use crate::driver::Scanned;
use crate::input::Input;

#[derive(Default)]
pub struct Trace {
    pub cover: Cover,
    /// For each member of the input, which text it adds to.
    pub of_member: Vec<Option<usize>>,
    /// The members that end with a record whose quotes are still open.
    pub open_records: Vec<usize>,
    /// A range was noted as read, but a failure kept its rows from being handed over.
    pub has_lost_rows: bool,
}

impl Trace {
    /// Of the members that `is_wanted`, of which nothing has been read.
    pub fn of(input: &Input, is_wanted: impl Fn(usize) -> bool) -> Self {
        let mut trace = Self::default();
        trace.cover.heads.clone_from(&input.heads);
        trace.cover.places = input.members().len() as u64;
        for (file, member) in input.members().iter().enumerate() {
            let text = member.text.as_deref().filter(|_| is_wanted(file));
            trace.of_member.push(text.map(|_| trace.cover.texts.len()));
            trace
                .cover
                .texts
                .extend(text.map(|text| v1::Text { first_place: member.place, ..text.clone() }));
        }
        trace
    }

    pub fn add(&mut self, input: &Input, Scanned { dispatch, result }: &Scanned) -> Result<()> {
        let summary = &result.summary;
        add_counts(&mut self.cover.counts, summary);
        if !input.options().is_saved() || summary.stopped {
            return Ok(());
        }
        if summary.passages.len() != dispatch.files.len() {
            return Err(Problem::Unproved(Shortfall::Statistics).into());
        }
        for (&file, passage) in dispatch.files.iter().zip(&summary.passages) {
            let Some(index) = self.of_member[file] else { continue };
            let text = &mut self.cover.texts[index];
            if self.cover.shards.is_none() && passage.bytes > 0 {
                keep_prefix(text);
            }
            extend(text, passage);
            let member = &input.members()[file];
            let has_ended = member.stored().is_some()
                && input.ends_by(file, dispatch.range.start + summary.bytes);
            self.open_records.extend(passage.is_before_open_record.then_some(file));
            if let Some(holder) = text.holders.first_mut() {
                // `settle` fills this in later, from all that was read.
                holder.held = None;
                holder.has_no_more =
                    has_ended && !member.is_unfinished && !passage.is_before_open_record;
            }
        }
        Ok(())
    }

    pub fn so_far(&self) -> Cover {
        let mut cover = self.cover.clone();
        settle(&mut cover);
        cover
    }

    pub fn finish(mut self) -> Cover {
        settle(&mut self.cover);
        self.cover
    }
}
