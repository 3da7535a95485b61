//! Works out how a file is written, from its head. Workers then check every row against the guess.
//!
//! There are two steps. A `Schema` comes from the head and the reading flags alone, and lists what those leave open.
//! A `Binding` then holds the question against it, and gives the layout or refuses.

mod binding;
mod cells;
mod column;
mod encoding;
mod evidence;
mod head;
mod hints;
mod logs;
mod outside;
mod preamble;
mod sample;
mod schema;
mod spelled;
mod table;
mod times;

use binding::Binding;
use brc_common::question::Question;
use brc_common::{Doubt, Error, Hints, NumberFormat, Problem, Result};
pub use column::ColumnEvidence;
pub use evidence::Evidence;
pub use head::{Head, Reading, Sniffed};
pub use outside::Origin;
use schema::Schema;
pub use spelled::{Dots, Spelled};
pub use times::TimeEvidence;

pub struct Sniffer<'a> {
    question: &'a Question,
    hints: &'a Hints,
}

impl<'a> Sniffer<'a> {
    /// Hints that contradict each other are refused before any file is opened.
    pub fn new(question: &'a Question, hints: &'a Hints) -> Result<Self> {
        hints::dialect(hints)?;
        Ok(Self { question, hints })
    }

    /// How numbers are written where nothing is detected, with marks in UTF-8.
    pub fn numbers(&self) -> Result<NumberFormat> {
        Ok(hints::dialect(&Hints { encoding: None, ..self.hints.clone() })?.numbers)
    }

    pub fn sniff(&self, head: &Head) -> Result<Sniffed> {
        let sniffed = encoding::sniff_in_encoding(head, (self.question, self.hints), |hints| {
            Binding { head, question: self.question, hints }.bind(Schema::of(head, hints)?)
        })?;
        let has_decimal_commas = sniffed.reading.layout.as_ref().is_some_and(|layout| {
            (0..layout.places.len()).any(|place| layout.numbers_in(place).decimal_mark() == b',')
        });
        match self.hints.split_marker.clone().filter(|_| has_decimal_commas) {
            Some(markers) => {
                Err(Error::in_file(head.name, Problem::Doubt(Doubt::SplitMarker(markers))))
            }
            None => Ok(sniffed),
        }
    }
}
