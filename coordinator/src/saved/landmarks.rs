//! Finds rows of a counted text in new text, where joining, splitting or rewriting has moved them.
//!
//! A state keeps hashes of the first and last rows of each text, and of some in between. A *landmark* is one such row,
//! or all the first or all the last ones in order. Finding one proves nothing, and can only lead to a refusal.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use brc_common::Result;
use brc_inquiry::Found;
use brc_proto::v1::Text;

use crate::input::{Listed, Reader};

/// This many varied rows in the same order are too many for two texts to share by chance.
pub const TELLING_ROWS: usize = 4;

/// The hashes of consecutive rows.
pub type Landmark<'a> = &'a [u64];

pub fn landmarks(text: &Text) -> impl Iterator<Item = Landmark<'_>> {
    let passages = [&text.first_rows[..], &text.last_rows[..], ending(text)];
    single_rows(text)
        .chain(text.spread_rows.chunks(1))
        .chain(passages)
        .filter(|rows| !rows.is_empty())
}

/// Its very last rows, which are left when `tail` has kept only a few.
pub fn ending(text: &Text) -> Landmark<'_> {
    &text.last_rows[text.last_rows.len().saturating_sub(TELLING_ROWS)..]
}

pub fn single_rows(text: &Text) -> impl Iterator<Item = Landmark<'_>> {
    text.first_rows.chunks(1).chain(text.last_rows.chunks(1))
}

/// Whether most of the rows are distinct. A run made of a few repeated rows could match by chance.
pub fn is_varied(rows: Landmark) -> bool {
    2 * rows.iter().collect::<HashSet<_>>().len() > rows.len()
}

/// Whether the rows are a few that come again and again in one order, as health checks do.
pub fn is_periodic(rows: Landmark) -> bool {
    (1..=rows.len() / 2).any(|period| rows[period..] == rows[..rows.len() - period])
}

/// What was found in one text.
#[derive(Default)]
pub struct Finds<'a> {
    pub found: HashMap<Landmark<'a>, Found>,
    pub lines: u64,
}

impl<'a> Finds<'a> {
    /// Adds those of the part that follows.
    pub fn append(&mut self, next: Self) {
        for (landmark, Found { count, line }) in next.found {
            self.add(landmark, count, self.lines + line);
        }
        self.lines += next.lines;
    }

    fn add(&mut self, landmark: Landmark<'a>, count: u64, line: u64) {
        let found = self.found.entry(landmark).or_insert(Found { count: 0, line });
        *found = Found { count: found.count + count, line };
    }
}

pub struct Search<'a> {
    landmarks: Vec<Landmark<'a>>,
    /// The same, as an inquiry has them.
    sent: Arc<[Vec<u64>]>,
}

impl<'a> Search<'a> {
    pub fn new(landmarks: impl Iterator<Item = Landmark<'a>>) -> Self {
        let landmarks = Vec::from_iter(landmarks.collect::<HashSet<_>>());
        Self { sent: landmarks.iter().map(|own| own.to_vec()).collect(), landmarks }
    }

    /// Finds the landmarks whose first row starts within `part`, which is a part of the bytes `rows` of a file.
    pub fn run(
        &self,
        reader: Reader,
        file: &Listed,
        line_end: u8,
        rows: Range<u64>,
        part: Range<u64>,
    ) -> Result<Finds<'a>> {
        let (file, landmarks) = (reader.text_of(file), self.sent.clone());
        let (found, lines) =
            reader.ask(&brc_inquiry::Search { file, landmarks, line_end, rows, part })?;
        let found =
            found.into_iter().filter_map(|(index, own)| Some((*self.landmarks.get(index)?, own)));
        Ok(Finds { found: found.collect(), lines })
    }
}
