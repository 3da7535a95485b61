//! Follows what a scan has read, range by range.

use brc_common::{Problem, Result, Shortfall};
use brc_proto::saved::Cover;
use brc_proto::v1;

use super::cover::{add_counts, drop_tail, extend, settle};
use crate::driver::Scanned;
use crate::input::{Input, Member};

#[derive(Default)]
pub struct Trace {
    pub cover: Cover,
    /// For each member of the input, which text it adds to.
    pub of_member: Vec<Option<usize>>,
    /// Files whose text is that of others. They are covered only once all is read.
    pub copies: Vec<v1::Text>,
}

impl Trace {
    /// Of the members that `is_wanted`, of which nothing has been read.
    pub fn of(input: &Input, is_wanted: impl Fn(usize) -> bool) -> Self {
        let mut trace = Self::default();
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
            let (text, member): (_, &Member) =
                (&mut self.cover.texts[index], &input.members()[file]);
            extend(text, passage);
            if let Some(stored) = member.stored()
                && input.ends_by(file, dispatch.range.start + summary.bytes)
            {
                text.archive_hash = stored.archive_hash();
                // The first may go on from an earlier shard.
                if index > 0 {
                    drop_tail(text);
                }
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
        let last = self.cover.places;
        let copy = |text| v1::Text { first_place: last, places: 0, ..text };
        self.cover.texts.extend(self.copies.into_iter().map(copy));
        settle(&mut self.cover);
        self.cover
    }
}
