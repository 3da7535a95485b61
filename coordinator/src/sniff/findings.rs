//! What was found in all files together. Nothing here depends on the order in which they were sniffed.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use brc_common::excerpt;
use brc_common::spelling::fold_case;
use brc_common::units::plural;

use crate::console;
use crate::error::{Error, Result};
use crate::question::Names;

/// A file, with its place in the input.
pub type Place = (usize, PathBuf);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Encoding,
    SeparatorLine,
    Titles,
    /// Lines that were passed over, though they look like rows.
    RowsLeftOut,
    Header,
    HeaderEncoding,
    DecimalComma,
    /// Worth a word only beside [`Self::DecimalComma`].
    DecimalPoint,
    TextFilter,
    Total,
}

/// A file's header, which may be empty, and the names of the columns that are read from it.
#[derive(PartialEq, Eq, Hash)]
pub struct Heading {
    pub header: Vec<String>,
    pub names: Names,
    /// The columns that filters read.
    pub tested: Vec<String>,
}

impl Heading {
    fn wanted(&self) -> impl Iterator<Item = &String> {
        self.names.keys.iter().chain(&self.names.fields).chain(&self.tested)
    }
}

struct Note {
    /// Of the first file that it applies to.
    place: Place,
    text: String,
    files: u64,
}

#[derive(Default)]
pub struct Findings {
    notes: BTreeMap<Topic, Note>,
    /// With the first file that has each.
    headings: HashMap<Heading, Place>,
}

impl Findings {
    pub fn add(&mut self, place: &Place, heading: Option<Heading>, notes: Vec<(Topic, String)>) {
        if let Some(heading) = heading {
            let first = self.headings.entry(heading).or_insert_with(|| place.clone());
            if *place < *first {
                first.clone_from(place);
            }
        }
        for (topic, text) in notes {
            let new = |files| Note { place: place.clone(), text: text.clone(), files };
            let note = self.notes.entry(topic).or_insert_with(|| new(0));
            if *place < note.place {
                *note = new(note.files);
            }
            note.files += 1;
        }
    }

    /// Gives each note once, however many files it applies to.
    pub fn tell(&self) {
        for (&topic, Note { place, text, files }) in &self.notes {
            let others = match files - 1 {
                0 => String::new(),
                others => format!(" and {}", plural(others, "more file")),
            };
            let message = format!("{}{others}: {text}", place.1.display());
            match topic {
                Topic::DecimalPoint if !self.notes.contains_key(&Topic::DecimalComma) => {}
                Topic::RowsLeftOut | Topic::DecimalPoint | Topic::TextFilter => {
                    console::warn(message)
                }
                _ => console::note(message),
            }
        }
    }

    /// The names in the first file that has any, once the others are shown to agree with it.
    pub fn names(&self) -> Result<Option<Names>> {
        let mut headings: Vec<_> = self.headings.iter().collect();
        headings.sort_by_key(|&(heading, place)| (heading.header.is_empty(), place));
        let Some(&(first, first_place)) = headings.first() else { return Ok(None) };
        for &(other, place) in &headings[1..] {
            let (ours, theirs) = (&first.names, &other.names);
            let disagree = |problem: String| {
                Err(Error::Usage(format!(
                    "{} and {} {problem}",
                    first_place.1.display(),
                    place.1.display()
                )))
            };
            if (ours.keys.len(), ours.fields.len()) != (theirs.keys.len(), theirs.fields.len()) {
                return disagree(
                    "read a name with a comma in different ways; give each column its own -g or -f"
                        .into(),
                );
            }
            let mut pairs = first.wanted().zip(other.wanted());
            let is_moved = |(ours, theirs): &(&String, &String)| {
                let ours = fold_case(ours);
                ours != fold_case(theirs)
                    && other.header.iter().any(|name| fold_case(name.trim()) == ours)
            };
            if let Some((name, _)) = pairs.find(is_moved) {
                let name = excerpt(name.as_bytes());
                return disagree(format!(
                    "have column {name} in different places; give columns by name, not by number"
                ));
            }
        }
        Ok(Some(first.names.clone()))
    }
}
