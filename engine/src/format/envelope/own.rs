//! The cells that a record has without the help of an inner format.

use std::io::Write;

use brc_common::grammar::{Envelope, Grammar, Years, regex_of};
use brc_common::{Layout, Syntax};
use regex::bytes::{CaptureLocations, Regex};

use super::prefixes::{NAMES, Parts};
use super::{application, ltsv};
use crate::batch::Flaw;

pub struct OwnCells {
    source: Source,
    /// A time that has been given its year.
    dated: Vec<u8>,
}

/// Each has an entry for each wanted field.
enum Source {
    Envelope { indexes: Vec<Option<usize>>, years: Years, reads_levels: bool },
    Pattern(Regex, CaptureLocations, Vec<Option<usize>>),
    Ltsv(Vec<String>),
}

impl OwnCells {
    /// The layout has passed its check.
    pub fn new(layout: &Layout) -> Self {
        let names = layout.fields().into_iter().map(|place| layout.places[place].name.as_str());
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
                    if application::has_date(time) {
                        (parts.time, parts.date) = (Some(time), None);
                    }
                }
                for (field, &index) in indexes.iter().enumerate() {
                    let cell = index.and_then(|index| parts.get(index));
                    let (Some(0), Some((month, day))) = (index, parts.date) else {
                        put(field, cell);
                        continue;
                    };
                    let year = years.year_of(Years::day(month, day)).unwrap_or_default();
                    self.dated.clear();
                    // Writing to memory cannot fail.
                    _ = write!(self.dated, "{year:04}-{month:02}-{day:02} ");
                    self.dated.extend_from_slice(cell.unwrap_or_default());
                    put(field, Some(&self.dated));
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
