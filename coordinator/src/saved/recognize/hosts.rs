//! Holds the files of each host against the texts that were counted there, and against no others.
//!
//! Two hosts may log the same lines, and have files with the same inodes. So a text stays with its host, unless its
//! very file turns up on another. Text that one host has lost, and another has gained, is in doubt.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStringExt;
use std::sync::Mutex;

use brc_common::saved::{Claims, Why};
use brc_common::{Error, Misfit, Problem, Result, hosted};
use brc_inquiry::Namesakes;
use brc_proto::saved::Cover;
use brc_proto::v1::{Holder, Prefix, Text};

use super::super::cover::{host_of, shown_name};
use super::super::proof::{end_of, is_same, row_lines};
use super::resemblance::{Lost, Resemblance};
use super::succession::was_rotated;
use super::{Fate, Recognition, Recognized, claims};
use crate::cluster::Fleet;
use crate::input::{
    Bookmark, FileId, Input, LogName, Reader, Whereabouts, file_id, map_in_parallel, path_of,
};

const FEW_ROWS: u64 = 4;

/// Leaves what `known` covers out of the input.
pub fn recognize(input: &mut Input, known: &Cover, claims: &Claims) -> Result<Recognized> {
    let hosts: Vec<Option<&str>> = match input.options().fleet {
        Some(fleet) => fleet.sites().map(|site| Some(&*site.name)).collect(),
        None => vec![None],
    };
    let mut files = HashMap::<_, Vec<_>>::new();
    input.listed().for_each(|own| files.entry(hosted::host(&own.0.path)).or_default().push(own));
    let mut texts = known.texts.clone();
    if let Some(fleet) = input.options().fleet {
        join_names_of_one_machine(&mut texts, input, fleet);
    }
    follow_renamed_hosts(&mut texts, input);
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
        Recognition::new(input, listed, texts.unwrap_or_default(), &by_path)
    };
    let judged = on_each_host(hosts.iter().map(start).collect(), |mut recognition| {
        recognition.judge_all(claims.allows_replaced).map(|()| recognition)
    })?;
    let strangers = judged.iter().zip(&hosts).map(|(recognition, &host)| {
        let others =
            || judged.iter().zip(&hosts).filter(|(_, other)| **other != host).map(|(own, _)| own);
        let has_its_start = |text: &&Text| {
            let files = recognition.files_starting_with(text.start.last());
            row_lines(text) > 1 && files.iter().any(|&file| recognition.files[file].is_new())
        };
        // A host that is out of the run may be in it under another name, or have left its logs to a new one.
        let may_be_here = |text: &&Text| {
            recognition.texts.is_empty()
                || ids_of(text).any(|id| recognition.input_ids.contains(&id))
                || has_its_start(text)
        };
        let is_this_file = |text: &&Text| {
            let mut files = recognition
                .files_starting_with(text.start.last())
                .iter()
                .map(|&file| &recognition.files[file]);
            files.any(|file| file.is_new() && ids_of(text).any(|id| id == file.listed.id()))
        };
        let unread = others()
            .flat_map(|own| own.texts.iter().zip(&own.fates))
            .filter(|(_, fate)| !fate.is_among_inputs);
        let long_lost = unread
            .map(|(text, _)| text)
            .filter(|text| (text.is_absent && has_its_start(text)) || is_this_file(text));
        let lost = others().flat_map(Recognition::just_lost).chain(long_lost);
        Vec::from_iter(lost.chain(of_absent_hosts.iter().filter(may_be_here)).cloned())
    });
    let strangers: Vec<_> = strangers.collect();
    let parts = on_each_host(
        judged.into_iter().zip(strangers).collect(),
        |(mut recognition, strangers)| {
            recognition.doubt_strangers(strangers)?;
            // The doubts of all hosts are told together.
            Ok(recognition
                .settle_doubts()
                .and_then(|claimed| recognition.arrange(claimed, members)))
        },
    )?;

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

fn on_each_host<T: Send, R: Send>(
    items: Vec<T>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let items: Vec<_> = items.into_iter().map(|item| Mutex::new(Some(item))).collect();
    map_in_parallel(&items, true, |_, own| {
        work(own.lock().ok().and_then(|mut own| own.take()).expect("each is taken once"))
    })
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

/// Moves texts to the host that has their very files now, as after hosts were renamed, or have swapped names.
///
/// A host that is only missing keeps its texts, as clones of one disk have files with the same identities.
fn follow_renamed_hosts(texts: &mut [Text], input: &Input) {
    let is_missing = |text: &Text| {
        input
            .options()
            .fleet
            .zip(host_of(text))
            .is_some_and(|(fleet, host)| fleet.has_left_out(host))
    };
    let mut hosts_with = HashMap::<_, HashSet<_>>::new();
    for (file, _) in input.listed().filter(|(file, _)| file.identity.born.is_some()) {
        hosts_with.entry(file.id()).or_default().insert(hosted::host(&file.path));
    }
    // Rotation may have taken the files of a renamed host out of the input, so a new host is searched for them.
    if let Some(fleet) = input.options().fleet {
        let known: HashSet<_> = texts.iter().map(host_of).collect();
        let is_unlisted = |text: &&Text| {
            !text.is_absent && host_of(text).is_some_and(|own| fleet.site(own).is_none())
        };
        let listed: HashSet<_> = hosts_with.keys().copied().collect();
        // Two logins to one machine see each other's files, so a host is searched only where it has inputs.
        let folders: HashSet<_> = input.listed().map(|(file, _)| file.path.parent()).collect();
        let mut whereabouts = Whereabouts::new(input.reader());
        for host in fleet.sites().map(|site| Some(&*site.name)).filter(|host| !known.contains(host))
        {
            for text in texts.iter().filter(is_unlisted) {
                let holders = text.holders.iter().filter(|own| {
                    own.identity
                        .as_ref()
                        .is_some_and(|own| own.born.is_some() && !listed.contains(&file_id(own)))
                });
                let there =
                    holders.map(|own| Holder { path: on_host(host, &own.path), ..own.clone() });
                let mut there = there.filter(|own| folders.contains(&path_of(&own.path).parent()));
                if there.any(|holder| {
                    whereabouts.nearby(&holder).is_some()
                        || is_packed_beside(&holder, text, input.reader())
                }) {
                    ids_of(text).for_each(|id| _ = hosts_with.entry(id).or_default().insert(host));
                }
            }
        }
    }
    let owned: HashSet<_> =
        texts.iter().flat_map(|text| ids_of(text).map(move |id| (id, host_of(text)))).collect();
    // For each text, the hosts that have a file of its, unless they have counted that file themselves.
    let holders = |text: &Text| -> HashSet<Option<&str>> {
        let found = ids_of(text)
            .flat_map(|id| hosts_with.get(&id).into_iter().flatten().map(move |&host| (id, host)));
        found
            .filter(|&(id, host)| host == host_of(text) || !owned.contains(&(id, host)))
            .map(|(_, host)| host)
            .collect()
    };
    let holders: Vec<_> = texts.iter().map(holders).collect();
    // Hosts of one image share their old logs, so only the file that a host wrote last shows where it went.
    let mut newest = HashMap::new();
    for (text, own) in texts.iter().zip(&holders) {
        let written =
            text.holders.iter().filter_map(|own| Some(own.identity.as_ref()?.modified)).max();
        let rank = (!text.is_absent, !was_rotated(text), written, own.len());
        let best = newest.entry(host_of(text)).or_insert((rank, own));
        if rank > best.0 {
            *best = (rank, own);
        }
    }
    let heir = |(text, own): (&Text, &HashSet<_>)| {
        // A text whose file is gone goes where its host does.
        let hosts = Some(newest[&host_of(text)].1)
            .filter(|hosts| own.is_empty() || !own.is_disjoint(hosts))?;
        let only = hosts
            .iter()
            .next()
            .filter(|&&host| hosts.len() == 1 && host != host_of(text) && !is_missing(text));
        only.map(|host: &Option<&str>| host.map(String::from))
    };
    let heirs: Vec<_> = texts.iter().zip(&holders).map(heir).collect();
    for (text, host) in texts.iter_mut().zip(heirs).filter_map(|(text, heir)| Some((text, heir?))) {
        move_to(host.as_deref(), text);
    }
}

/// While one name of a machine was missing, its file may have been counted further under another. That count goes on.
fn join_names_of_one_machine(texts: &mut [Text], input: &Input, fleet: &Fleet) {
    let machine_of = |host: Option<&str>| Some(&fleet.site(host?)?.machine);
    let mut counts = HashMap::<_, Vec<_>>::new();
    for (index, text) in texts.iter().enumerate() {
        ids_of(text)
            .take(1)
            .for_each(|id| counts.entry((machine_of(host_of(text)), id)).or_default().push(index));
    }
    let shared = input.listed().filter_map(|(file, _)| {
        let host = hosted::host(&file.path);
        let own = counts.get(&(machine_of(host), file.id()))?;
        let longest = *own.iter().max_by_key(|&&index| end_of(&texts[index]))?;
        let others =
            own.iter().copied().filter(|&index| host_of(&texts[index]) != host_of(&texts[longest]));
        Some((host, longest, Vec::from_iter(others))).filter(|(.., others)| !others.is_empty())
    });
    for (host, longest, others) in Vec::from_iter(shared) {
        move_to(host, &mut texts[longest]);
        for index in others {
            texts[index].holders.iter_mut().for_each(|holder| holder.identity = None);
            texts[index].is_absent = true;
        }
    }
}

/// Whether rotation has made an archive of a text, beside the place of its file. A few rows could be anyone's.
fn is_packed_beside(holder: &Holder, text: &Text, reader: Reader) -> bool {
    let log = LogName::of(path_of(&holder.path));
    let words = HashSet::from([Namesakes::first_word(&log.stem).to_vec()]);
    let search = Namesakes { folders: vec![(log.folder.into(), words)] };
    let names = (row_lines(text) > FEW_ROWS).then(|| reader.ask(&search).ok()).flatten();
    let archives = names.into_iter().flatten().filter(|name| LogName::of(name.as_ref()).is_packed);
    archives.flat_map(|name| reader.look_up(name.as_ref())).any(|file| {
        let mut has_it = false;
        _ = reader.walk(&file, Prefix::default(), &[end_of(text)], |read, _| {
            has_it = is_same(text, read)
        });
        has_it
    })
}

fn on_host(host: Option<&str>, name: &[u8]) -> Vec<u8> {
    hosted::join(host, hosted::path(path_of(name))).into_os_string().into_vec()
}

fn move_to(host: Option<&str>, text: &mut Text) {
    for name in text.holders.iter_mut().map(|holder| &mut holder.path).chain([&mut text.name]) {
        *name = on_host(host, name);
    }
}

fn ids_of(text: &Text) -> impl Iterator<Item = FileId<'_>> {
    text.holders.iter().filter_map(|holder| holder.identity.as_ref()).map(file_id)
}

impl Recognition<'_> {
    /// The texts that the last run still saw, and that are nowhere on this host now.
    fn just_lost(&self) -> impl Iterator<Item = &Text> {
        let is_lost = |(text, fate): &(&Text, &Fate)| {
            !text.is_absent
                && fate.holder.is_none()
                && !fate.is_among_inputs
                && fate.elsewhere.is_empty()
        };
        self.texts.iter().zip(&self.fates).filter(is_lost).map(|(text, _)| text)
    }

    /// Doubts new text that has rows of `strangers`, which are texts that other hosts have lost.
    fn doubt_strangers(&mut self, strangers: Vec<Text>) -> Result<()> {
        let own = self.texts.len();
        self.texts.extend(strangers);
        let lost: Vec<_> = (own..self.texts.len())
            .map(|text| Lost { text, is_recent: true, is_aged: true })
            .collect();
        for Resemblance { text, file, last_line, .. } in self.find_resemblances(&lost)? {
            if !self.doubts.contains_key(&file) {
                self.doubt(file, Why::Resembles(shown_name(&self.texts[text])), last_line);
            }
        }
        self.texts.truncate(own);
        Ok(())
    }
}
