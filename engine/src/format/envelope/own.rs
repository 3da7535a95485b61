//! The cells that a record has without the help of an inner format.

use brc_common::grammar::{Envelope, Grammar, Years, regex_of};
use brc_common::{Layout, Syntax};
use regex::bytes::{CaptureLocations, Regex};

use super::prefixes::{NAMES, Parts, TIME};
use super::{application, ltsv};
use crate::batch::Flaw;

pub struct OwnCells {
    source: Source,
    /// A time that has been given its year or its offset.
    dated: Vec<u8>,
}

/// Where the cells come from. Each variant's list has an entry for each wanted field.
enum Source {
    Envelope { indexes: Vec<Option<usize>>, years: Years, reads_levels: bool },
    Pattern(Regex, CaptureLocations, Vec<Option<usize>>),
    Ltsv(Vec<String>),
}

impl OwnCells {
    /// `layout` must have passed its check.
    pub fn new(layout: &Layout) -> Self {
        let names = layout.field_names();
        let source = match &layout.grammar {
            Grammar::Pattern(pattern) => {
                let pattern = regex_of(pattern).expect("it has been checked");
                let groups = names
                    .map(|name| pattern.capture_names().position(|own| own == Some(name)))
                    .collect();
                Source::Pattern(pattern.clone(), pattern.capture_locations(), groups)
            }
            Grammar::Ltsv => Source::Ltsv(names.map(Into::into).collect()),
            _ => Source::Envelope {
                reads_levels: layout.has_messages()
                    && layout.envelope != Envelope::Application
                    && names.clone().any(|name| Envelope::Application.names().contains(&name)),
                indexes: names
                    .map(|name| NAMES.iter().position(|&own| own == name && layout.has_messages()))
                    .collect(),
                years: if let Envelope::Syslog(years) = layout.envelope {
                    years
                } else {
                    Years::default()
                },
            },
        };
        Self { source, dated: Vec::new() }
    }

    /// Hands the cell of each wanted field to `put`, with its index.
    #[inline(always)]
    pub fn cut(
        &mut self,
        mut parts: Parts,
        mut put: impl FnMut(usize, Option<&[u8]>),
    ) -> Result<(), Flaw> {
        let message = parts.message;
        match &mut self.source {
            Source::Envelope { indexes, years, reads_levels } => {
                let inner = reads_levels.then(|| application::parts(message)).flatten();
                if let Some(Parts { time: Some(time), level: level @ Some(_), message, .. }) = inner
                {
                    (parts.level, parts.message) = (level, message);
                    // The envelope's time wins: every line has one, and an application's time seldom has an offset.
                    parts.time = parts.time.or(Some(time));
                } else if *reads_levels {
                    parts.level = application::level_of_klog(message).or(parts.level);
                }
                for (field, &index) in indexes.iter().enumerate() {
                    let cell = index.and_then(|index| parts.get(index));
                    match cell.filter(|_| index == Some(TIME)) {
                        Some(time) => {
                            put(field, Some(completed(time, parts.date, *years, &mut self.dated)))
                        }
                        None => put(field, cell),
                    }
                }
            }
            Source::Pattern(pattern, found, groups) => {
                pattern.captures_read(found, message).ok_or(Flaw::NoMatch)?;
                for (field, group) in groups.iter().enumerate() {
                    let span = group.map(|group| found.get(group).unwrap_or_default());
                    put(field, span.map(|(start, end)| &message[start..end]));
                }
            }
            Source::Ltsv(names) => {
                ltsv::pairs(message)
                    .all(|pair| pair.is_some())
                    .then_some(())
                    .ok_or(Flaw::Syntax(Syntax::NoPair))?;
                names
                    .iter()
                    .enumerate()
                    .for_each(|(field, name)| put(field, ltsv::find(message, name)));
            }
        }
        Ok(())
    }
}

/// Adds the missing year to a time, or turns its zone's name into an offset. `date` is the month and the day, where
/// `time` is only a time of day.
#[inline(always)]
fn completed<'a>(
    time: &'a [u8],
    date: Option<(u8, u8)>,
    years: Years,
    copy: &'a mut Vec<u8>,
) -> &'a [u8] {
    copy.clear();
    if let Some((month, day)) = date {
        let year = years.year_of(Years::day(month, day)).unwrap_or_default();
        let digits = [year / 1000, year / 100 % 10, year / 10 % 10, year % 10]
            .map(|digit| b'0' + digit as u8);
        copy.extend(digits);
        copy.extend([
            b'-',
            b'0' + month / 10,
            b'0' + month % 10,
            b'-',
            b'0' + day / 10,
            b'0' + day % 10,
            b' ',
        ]);
        copy.extend_from_slice(time);
    } else if let Some((clock, offset)) = application::split_zone(time) {
        copy.extend(clock.iter().chain(offset.as_bytes()).chain(b":00"));
    } else {
        return time;
    }
    copy
}
