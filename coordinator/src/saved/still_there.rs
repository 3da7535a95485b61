//! Tells whether a followed input could be counted again from its start.

use std::collections::HashMap;

use brc_inquiry::Listed;
use brc_proto::v1::{Holder, Prefix, Text};

use super::SavedState;
use super::proof::{end_of, is_same, row_bytes};
use crate::input::{Lookout, file_id};

impl SavedState {
    /// Whether every counted text is still whole in one of the files that were known to have it.
    pub fn is_all_in(&self, lookout: &Lookout) -> bool {
        let (Some(cover), Ok((files, reader))) = (self.cover(), lookout.files()) else {
            return false;
        };
        // Only who has watched a rotation can tell a copy from a log that has begun again with the same rows.
        if files.iter().any(|file| lookout.is_newly_rotated(file)) {
            return false;
        }
        let files: HashMap<_, _> = files.iter().map(|file| (file.id(), file)).collect();
        let holds = |holder: &Holder, text: &Text| {
            let mut file = Listed::clone(files.get(&file_id(holder.identity.as_ref()?))?);
            file.read_as(holder);
            let mut found = None;
            reader
                .walk(&file, Prefix::default(), &[end_of(text)], |read, _| {
                    found = Some(is_same(text, read))
                })
                .ok()?;
            found
        };
        let mut texts = cover.texts.iter().filter(|text| row_bytes(text) > 0);
        texts.all(|text| text.holders.iter().any(|holder| holds(holder, text) == Some(true)))
    }
}
