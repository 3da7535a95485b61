//! Finds the name that each counted text's host has in this run.

use std::collections::{HashMap, HashSet};
use std::os::unix::ffi::OsStringExt;

use brc_common::hosted;
use brc_inquiry::Namesakes;
use brc_proto::v1::{Holder, Text};

use super::super::cover::host_of;
use super::super::proof::{end_of, row_lines};
use super::super::still_there::starts_with_text;
use super::succession::was_rotated;
use crate::cluster::Fleet;
use crate::input::{FileId, Input, LogName, Reader, Whereabouts, file_id, path_of};

/// A text with at most this many rows is too short to identify a host.
const ROWS_OF_ANY_HOST: u64 = 4;

/// For each file, the hosts that have it.
type HostsWith<'a> = HashMap<FileId<'a>, HashSet<Option<&'a str>>>;

pub fn follow(texts: &mut [Text], input: &Input) {
    match input.options().fleet {
        Some(fleet) => join_names_of_one_machine(texts, input, fleet),
        // Most states have never known another host.
        None if texts.iter().all(|text| host_of(text).is_none()) => return,
        None => {}
    }
    follow_renamed_hosts(texts, input);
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
    let mut hosts_with = HostsWith::new();
    for (file, _) in input.listed().filter(|(file, _)| file.identity.born.is_some()) {
        hosts_with.entry(file.id()).or_default().insert(hosted::host(&file.path));
    }
    if let Some(fleet) = input.options().fleet {
        search_new_hosts(texts, input, fleet, &mut hosts_with);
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

/// Rotation may have taken the files of a renamed host out of the input, so each new host is searched for them.
fn search_new_hosts<'a>(
    texts: &'a [Text],
    input: &Input,
    fleet: &'a Fleet,
    hosts_with: &mut HostsWith<'a>,
) {
    let known: HashSet<_> = texts.iter().map(host_of).collect();
    let is_unlisted = |text: &&Text| {
        !text.is_absent && host_of(text).is_some_and(|own| fleet.site(own).is_none())
    };
    let listed: HashSet<_> = hosts_with.keys().copied().collect();
    // Two logins to one machine see each other's files, so a host is searched only where it has inputs.
    let folders: HashSet<_> = input.listed().map(|(file, _)| file.path.parent()).collect();
    let mut whereabouts = Whereabouts::new(input.reader());
    for host in fleet.sites().map(|site| Some(&*site.name)).filter(|host| !known.contains(host)) {
        for text in texts.iter().filter(is_unlisted) {
            let holders = text.holders.iter().filter(|own| {
                own.identity
                    .as_ref()
                    .is_some_and(|own| own.born.is_some() && !listed.contains(&file_id(own)))
            });
            let there = holders.map(|own| Holder { path: on_host(host, &own.path), ..own.clone() });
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

/// Handles two host names for one machine. While one name was missing, its file may have been counted further under the
/// other, so the longest count is the one that continues.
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

/// Whether rotation has made an archive of a text, beside the place of its file.
fn is_packed_beside(holder: &Holder, text: &Text, reader: Reader) -> bool {
    let log = LogName::of(path_of(&holder.path));
    let words = HashSet::from([Namesakes::first_word(&log.stem).to_vec()]);
    let search = Namesakes { folders: vec![(log.folder.into(), words)] };
    let names = (row_lines(text) > ROWS_OF_ANY_HOST).then(|| reader.ask(&search).ok()).flatten();
    let archives = names.into_iter().flatten().filter(|name| LogName::of(name.as_ref()).is_packed);
    archives
        .flat_map(|name| reader.look_up(name.as_ref()))
        .any(|file| starts_with_text(&file, text, reader))
}

fn on_host(host: Option<&str>, name: &[u8]) -> Vec<u8> {
    hosted::join(host, hosted::path(path_of(name))).into_os_string().into_vec()
}

fn move_to(host: Option<&str>, text: &mut Text) {
    for name in text.holders.iter_mut().map(|holder| &mut holder.path).chain([&mut text.name]) {
        *name = on_host(host, name);
    }
}

pub fn ids_of(text: &Text) -> impl Iterator<Item = FileId<'_>> {
    text.holders.iter().filter_map(|holder| holder.identity.as_ref()).map(file_id)
}
