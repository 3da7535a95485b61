//! Tells whether counted text is still there: in one file, or all of it in a followed input.

use std::collections::HashMap;

use brc_inquiry::Listed;
use brc_proto::v1::{Holder, Prefix, Text};

use super::SavedState;
use super::proof::{end_of, is_same, row_bytes};
use crate::input::{Lookout, Reader, file_id};

/// Whether a file starts with a counted text. `false` if it cannot be read.
pub(super) fn starts_with_text(file: &Listed, text: &Text, reader: Reader) -> bool {
    let mut has_it = false;
    let walked = reader
        .walk(file, Prefix::default(), &[end_of(text)], |read, _| has_it = is_same(text, read));
    walked.is_ok() && has_it
}

impl SavedState {
    /// Whether every counted text is still whole in one of the files that were known to have it.
    pub fn is_all_in(&self, lookout: &Lookout) -> bool {
        let (Some(cover), Ok((files, reader))) = (self.cover(), lookout.files()) else {
            return false;
        };
        // After a rotation, a fresh count could not tell a copy from a log that restarted with the same rows.
        if files.iter().any(|file| lookout.is_newly_rotated(file)) {
            return false;
        }
        let files: HashMap<_, _> = files.iter().map(|file| (file.id(), file)).collect();
        let holds = |holder: &Holder, text: &Text| {
            let mut file = Listed::clone(files.get(&file_id(holder.identity.as_ref()?))?);
            file.read_as(holder);
            Some(starts_with_text(&file, text, reader))
        };
        let mut texts = cover.texts.iter().filter(|text| row_bytes(text) > 0);
        texts.all(|text| text.holders.iter().any(|holder| holds(holder, text) == Some(true)))
    }
}
