//! Compares the files of each host with the texts that were counted on that host, and with no others.
//!
//! Two hosts may log the same lines, and have files with the same inodes. So a text stays with its host, unless its
//! very file turns up on another. Text that one host has lost, and another has gained, is in doubt.

use std::collections::HashMap;
use std::sync::Mutex;

use brc_common::saved::{Claims, Why};
use brc_common::{Error, Misfit, Problem, Result, hosted};
use brc_proto::saved::Cover;
use brc_proto::v1::Text;

use super::super::cover::{host_of, shown_name};
use super::super::proof::row_lines;
use super::renames::{self, ids_of};
use super::resemblance::{Lost, Resemblance};
use super::{Fate, Recognition, Recognized, claims};
use crate::input::{Bookmark, Input, map_in_parallel};

/// Leaves what `known` covers out of the input.
pub fn recognize(input: &mut Input, known: &Cover, claims: &Claims) -> Result<Recognized> {
    let hosts: Vec<Option<&str>> = match input.options().fleet {
        Some(fleet) => fleet.sites().map(|site| Some(&*site.name)).collect(),
        None => vec![None],
    };
    let mut files = HashMap::<_, Vec<_>>::new();
    input.listed().for_each(|own| files.entry(hosted::host(&own.0.path)).or_default().push(own));
    let mut texts = known.texts.clone();
    renames::follow(&mut texts, input);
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
