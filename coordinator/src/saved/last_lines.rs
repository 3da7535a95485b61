//! Keeps a checksum of each of the last lines of the logs that were written to last.
//!
//! `copytruncate` loses the rows written between its copy and its truncation. If a run counted those rows, the copy
//! lacks the last lines of the counted text. These checksums prove that the copy has all the rest.

use std::cmp::Reverse;
use std::collections::HashMap;

use brc_common::hosted;
use brc_inquiry::LastLines;
use brc_proto::v1::Text;

use super::cover::host_of;
use super::proof::end_of;
use crate::input::{Input, file_id, map_in_parallel};

/// How many logs of each host keep the checksums of their last lines: those that were written to last.
const LOGS: usize = 8;

pub fn keep_last_lines(texts: &mut [Text], input: &Input) {
    let is_plain =
        |index: Option<usize>| input.members()[index?].stored()?.is_plain_file().then_some(());
    let plain = input.listed().filter(|(_, member)| is_plain(*member).is_some());
    let plain: HashMap<_, _> =
        plain.map(|(file, _)| ((hosted::host(&file.path), file.id()), file)).collect();
    let identity =
        |index: usize| texts[index].holders.first()?.identity.as_ref().map(|own| (own, index));
    let mut latest: Vec<_> = (0..texts.len()).filter_map(identity).collect();
    latest.sort_by_key(|(identity, _)| Reverse(identity.modified));

    let (reader, mut ranks) = (input.reader(), HashMap::<_, usize>::new());
    let (mut wanted, mut outdated) = (Vec::new(), Vec::new());
    for (identity, index) in latest {
        let (text, host) = (&texts[index], host_of(&texts[index]));
        let rank = ranks.entry(host).and_modify(|rank| *rank += 1).or_default();
        if *rank >= LOGS {
            outdated.push(index);
        } else if let Some(file) =
            plain.get(&(host, file_id(identity))).filter(|_| text.last_lines.is_empty())
        {
            wanted.push((index, LastLines { file: reader.text_of(file), end: end_of(text) }));
        }
    }
    // A file that has been rotated by now gives none, or some that prove nothing.
    let found = map_in_parallel(&wanted, reader.is_remote(), |_, (index, inquiry)| {
        Ok((*index, reader.ask(inquiry).unwrap_or_default()))
    });
    found.into_iter().flatten().for_each(|(index, lines)| texts[index].last_lines = lines);
    outdated.into_iter().for_each(|index| texts[index].last_lines.clear());
}
