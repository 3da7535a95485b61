//! Keeps a checksum of each of the last lines of the logs that were written to last.
//!
//! `copytruncate` drops the rows that come between its copy and its cut. If a run has counted those, the
//! copy lacks the last lines of the counted text, and these checksums prove that it is the rest.

use std::cmp::Reverse;
use std::collections::HashMap;

use brc_common::{Result, checksum};
use brc_proto::v1::{Prefix, Text};

use super::proof::end_of;
use crate::input::{Input, Listed, Reader, file_id};

const LOGS: usize = 8;
const MOST_LINES: usize = 1 << 10;
const MOST_BYTES: u64 = 128 << 10;

pub fn keep_last_lines(texts: &mut [Text], input: &Input) {
    let is_plain =
        |index: Option<usize>| input.members()[index?].stored()?.is_plain_file().then_some(());
    let plain =
        input.listed().filter_map(|(file, member)| is_plain(member).map(|()| (file.id(), file)));
    let plain: HashMap<_, _> = plain.collect();
    let identity = |text: &Text| text.holders.first().and_then(|holder| holder.identity.clone());
    let mut latest: Vec<_> =
        texts.iter_mut().filter_map(|text| Some((identity(text)?, text))).collect();
    latest.sort_by_key(|(identity, _)| Reverse(identity.modified));
    for (rank, (identity, text)) in latest.into_iter().enumerate() {
        if rank >= LOGS {
            text.last_lines.clear();
        } else if let Some(file) =
            plain.get(&file_id(&identity)).filter(|_| text.last_lines.is_empty())
        {
            // A file that has been rotated by now gives none, or some that prove nothing.
            text.last_lines = last_lines(input.reader(), file, end_of(text)).unwrap_or_default();
        }
    }
}

fn last_lines(reader: Reader, file: &Listed, end: u64) -> Result<Vec<Prefix>> {
    let mut text = reader.open(file, end.saturating_sub(MOST_BYTES)..end)?;
    let (mut line, mut lines) = (Vec::new(), Vec::new());
    while text.next_line(b'\n', MOST_BYTES, &mut line)? {
        lines.push(Prefix { bytes: line.len() as u64, hash: checksum::of(&line) });
    }
    Ok(lines.split_off(lines.len().saturating_sub(MOST_LINES)))
}
