//! Finds rows of a counted text in new text, where joining, splitting or rewriting has moved them.
//!
//! A state keeps hashes of the first and the last rows of each text, and of some between. A *landmark* is one such row, or all the
//! first or all the last ones in their order. Finding one proves nothing, and can only lead to a refusal.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use brc_common::Result;
use brc_proto::v1::Text;

use crate::input::{LANDMARK_ROWS, Listed, Reader, row_hash};

/// No landmark is in a longer line, as a passage's tail and a file's head are shorter.
const LONGEST_LINE: u64 = 1 << 20;

/// Two texts do not have so many varied rows in one order by chance.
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

/// Whether most of the rows differ. Few kinds of rows come in any order by chance.
pub fn is_varied(rows: Landmark) -> bool {
    2 * rows.iter().collect::<HashSet<_>>().len() > rows.len()
}

/// Whether the rows are a few that come again and again in one order, as health checks do.
pub fn is_periodic(rows: Landmark) -> bool {
    (1..=rows.len() / 2).any(|period| rows[period..] == rows[..rows.len() - period])
}

/// Where a landmark is in one text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    pub count: u64,
    /// The line that it last ends with, from 1 at the start of what was searched.
    pub line: u64,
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
    by_last_row: HashMap<u64, Vec<Landmark<'a>>>,
    /// By the low bits of a row's hash, whether a landmark may end with it. It spares most rows the map.
    filter: Vec<bool>,
}

impl<'a> Search<'a> {
    pub fn new(landmarks: impl Iterator<Item = Landmark<'a>>) -> Self {
        let landmarks: HashSet<_> = landmarks.collect();
        let mut filter = vec![false; (16 * landmarks.len()).next_power_of_two()];
        let (mut by_last_row, mask) = (HashMap::<_, Vec<_>>::new(), filter.len() - 1);
        for (landmark, &last) in landmarks.into_iter().filter_map(|own| Some((own, own.last()?))) {
            filter[last as usize & mask] = true;
            by_last_row.entry(last).or_default().push(landmark);
        }
        Self { by_last_row, filter }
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
        let (mut line, mut recent, mut finds) = (Vec::new(), Vec::new(), Finds::default());
        // The line that reaches into the part belongs to the part before it.
        let mut at = part.start - u64::from(part.start > rows.start);
        let mut text = reader.open(file, at..rows.end)?;
        while at < part.start || (line.last().is_some_and(|&last| last != line_end)) {
            if !text.next_line(line_end, LONGEST_LINE, &mut line)? {
                break;
            }
            at += line.len() as u64;
        }
        let (mut number, mut rows_beyond, mut starts_line) = (0, 0, true);
        while rows_beyond < LANDMARK_ROWS && text.next_line(line_end, LONGEST_LINE, &mut line)? {
            let (is_within, is_new_line) = (at < part.end, starts_line);
            (at, starts_line) = (at + line.len() as u64, line.last() == Some(&line_end));
            number += u64::from(is_new_line);
            finds.lines += u64::from(is_new_line && is_within);
            let Some(hash) = row_hash(&line) else { continue };
            rows_beyond += usize::from(!is_within);
            if recent.len() == 64 * LANDMARK_ROWS {
                recent.drain(..recent.len() - LANDMARK_ROWS);
            }
            recent.push(hash);
            if self.filter[hash as usize & (self.filter.len() - 1)] {
                let candidates = self.by_last_row.get(&hash).into_iter().flatten();
                let here =
                    candidates.filter(|own| own.len() > rows_beyond && recent.ends_with(own));
                here.for_each(|landmark| finds.add(landmark, 1, number));
            }
        }
        Ok(finds)
    }
}
