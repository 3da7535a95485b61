//! Holds the files of each host against the texts that were counted there, and against no others.
//!
//! Two hosts may log the same lines, and have files with the same inodes. So a text stays with its host. Only
//! when a host gives no files is it asked whether that host is in the run under another name.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStringExt;
use std::sync::Mutex;

use brc_common::saved::{Claims, Why};
use brc_common::{Error, Misfit, Problem, Result, hosted};
use brc_proto::saved::Cover;
use brc_proto::v1::Text;

use super::super::cover::{host_of, shown_name};
use super::super::proof;
use super::{Recognition, Recognized, claims};
use crate::input::{Bookmark, Input, file_id, map_in_parallel, path_of};

/// Leaves what `known` covers out of the input.
pub fn recognize(input: &mut Input, known: &Cover, claims: &Claims) -> Result<Recognized> {
    let hosts: Vec<Option<&str>> = match input.options().fleet {
        Some(fleet) => fleet.sites().map(|site| Some(&*site.name)).collect(),
        None => vec![None],
    };
    let mut files = HashMap::<_, Vec<_>>::new();
    input.listed().for_each(|own| files.entry(hosted::host(&own.0.path)).or_default().push(own));
    let mut texts = known.texts.clone();
    follow_renamed_hosts(&mut texts, input, &files.keys().copied().collect());
    let strangers: Vec<Text> =
        texts.iter().filter(|text| !files.contains_key(&host_of(text))).cloned().collect();
    let mut own_texts: HashMap<_, _> = hosts.iter().map(|&host| (host, Vec::new())).collect();
    let mut of_absent_hosts = Vec::new();
    for text in texts {
        let host = hosts.iter().find(|host| **host == host_of(&text));
        host.and_then(|host| own_texts.get_mut(host)).unwrap_or(&mut of_absent_hosts).push(text);
    }

    let (by_path, members) = (claims::by_path(claims, input), input.members().len());
    let start = |host| {
        let (listed, texts) =
            (files.get(host).map_or(&[][..], Vec::as_slice), own_texts.remove(host));
        Mutex::new(Some(Recognition::new(input, listed, texts.unwrap_or_default(), &by_path)))
    };
    let parts = map_in_parallel(&Vec::from_iter(hosts.iter().map(start)), true, |_, own| {
        let mut recognition =
            own.lock().ok().and_then(|mut own| own.take()).expect("each is taken once");
        recognition.judge_all(claims.allows_replaced)?;
        recognition.doubt_strangers(&strangers);
        // The doubts of all hosts are told together.
        Ok(recognition.settle_doubts().and_then(|claimed| recognition.arrange(claimed, members)))
    })?;

    let (mut all, mut read, mut refusal) =
        (Recognized::default(), vec![None; members], None::<Error>);
    all.trace.of_member = vec![None; members];
    for part in parts {
        match (part, refusal.as_mut().map(|first| &mut *first.problem)) {
            (Ok(part), _) => all.append(part, &mut read),
            (Err(error), Some(Problem::Saved(Misfit::InDoubt(doubts)))) => {
                if let Problem::Saved(Misfit::InDoubt(more)) = *error.problem {
                    doubts.extend(more);
                }
            }
            (Err(error), _) => _ = refusal.get_or_insert(error),
        }
    }
    refusal.map_or(Ok(()), Err)?;
    for text in of_absent_hosts {
        let cover = &mut all.trace.cover;
        all.moves.extend((text.places > 0).then_some((text.first_place, cover.places)));
        cover.texts.push(Text { first_place: cover.places, ..text });
        cover.places += text.places;
    }
    all.moves.sort();
    all.trace.cover.counts = known.counts.clone();
    input.pass_over(read);
    Ok(all)
}

impl Recognized {
    /// Adds what was found on the next host, whose places then follow these.
    fn append(
        &mut self,
        (next, its_read): (Self, Vec<Option<Bookmark>>),
        read: &mut [Option<Bookmark>],
    ) {
        let (cover, theirs) = (&mut self.trace.cover, next.trace.cover);
        let (places, texts) = (cover.places, cover.texts.len());
        for (member, (bookmark, text)) in its_read.into_iter().zip(next.trace.of_member).enumerate()
        {
            if let (Some(bookmark), Some(text)) = (bookmark, text) {
                read[member] = Some(Bookmark { place: places + bookmark.place, ..bookmark });
                self.trace.of_member[member] = Some(texts + text);
            }
        }
        cover.texts.extend(
            theirs
                .texts
                .into_iter()
                .map(|text| Text { first_place: places + text.first_place, ..text }),
        );
        cover.places += theirs.places;
        self.moves.extend(next.moves.into_iter().map(|(old, new)| (old, places + new)));
        self.notes.extend(next.notes);
        self.has_counted_file |= next.has_counted_file;
    }
}

/// Moves all texts of a host that gives no files to one that the state does not know, if that has one of its very files.
fn follow_renamed_hosts(texts: &mut [Text], input: &Input, with_files: &HashSet<Option<&str>>) {
    let known: HashSet<_> = texts.iter().map(|text| host_of(text).map(String::from)).collect();
    if known.iter().all(|host| with_files.contains(&host.as_deref())) {
        return;
    }
    let files = input.listed().map(|(file, _)| (file.id(), hosted::host(&file.path)));
    let of_new_hosts = files
        .filter(|((.., born, _), host)| born.is_some() && !known.contains(&host.map(String::from)));
    let mut by_id = HashMap::<_, HashSet<_>>::new();
    of_new_hosts.for_each(|(id, host)| _ = by_id.entry(id).or_default().insert(host));

    let mut heirs = HashMap::<Option<String>, HashSet<Option<&str>>>::new();
    for text in texts.iter().filter(|text| !with_files.contains(&host_of(text))) {
        let identities = text.holders.iter().filter_map(|holder| holder.identity.as_ref());
        let hosts = identities.filter_map(|own| by_id.get(&file_id(own))).flatten();
        heirs.entry(host_of(text).map(Into::into)).or_default().extend(hosts);
    }
    for text in texts {
        // Clones of one disk have the same files, and then none of them is known to be the host.
        let heir = heirs.get(&host_of(text).map(Into::into)).filter(|hosts| hosts.len() == 1);
        let Some(&host) = heir.and_then(|hosts| hosts.iter().next()) else { continue };
        for name in text.holders.iter_mut().map(|holder| &mut holder.path).chain([&mut text.name]) {
            *name = hosted::join(host, hosted::path(path_of(name))).into_os_string().into_vec();
        }
    }
}

impl Recognition<'_> {
    /// A new file starts with a text of a host that gives no files, and this may be that host under another name.
    fn doubt_strangers(&mut self, strangers: &[Text]) {
        let is_new_host = self.texts.is_empty();
        for index in self.files_that(|file| !strangers.is_empty() && file.may_be_known()) {
            let file = &self.files[index];
            let may_be_it = |text: &&Text| {
                let mut identities =
                    text.holders.iter().filter_map(|holder| holder.identity.as_ref());
                proof::starts_as(&file.start, &text.start)
                    && (is_new_host || identities.any(|own| file_id(own) == file.listed.id()))
            };
            if let Some(text) =
                strangers.iter().find(may_be_it).filter(|_| !self.doubts.contains_key(&index))
            {
                self.doubt(
                    index,
                    Why::StartsAlike(shown_name(text)),
                    Some(text.header_lines + proof::row_lines(text)),
                );
            }
        }
    }
}
