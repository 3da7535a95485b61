//! Finds given runs of rows, called landmarks, in a file's text.

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use brc_common::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh64::xxh64;

use crate::disk::Disk;
use crate::inquiry::Inquiry;
use crate::text::TextFile;

/// A state keeps a hash of so many rows at each end of a text, so no landmark is longer.
pub const LANDMARK_ROWS: usize = 16;
/// No landmark is in a longer line, as a passage's tail and a file's head are shorter.
const LONGEST_LINE: u64 = 1 << 20;

/// Hashes a row without trailing whitespace, so that LF and CRLF give the same hash. `None` for a blank line.
pub fn row_hash(line: &[u8]) -> Option<u64> {
    Some(line.trim_ascii_end()).filter(|row| !row.is_empty()).map(|row| xxh64(row, 0))
}

/// Where a landmark is in one text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Found {
    pub count: u64,
    /// The line on which its last occurrence ends, counted from 1 at the start of the searched part.
    pub line: u64,
}

/// Finds the landmarks whose first row starts within `part`, which is a part of the bytes `rows` of a file.
///
/// It gives those that it has found, by their indexes, and the number of lines in the part.
#[derive(Serialize, Deserialize)]
pub struct Search {
    pub file: TextFile,
    /// Each is the hashes of consecutive rows.
    pub landmarks: std::sync::Arc<[Vec<u64>]>,
    pub line_end: u8,
    pub rows: Range<u64>,
    pub part: Range<u64>,
}

impl Inquiry for Search {
    const NAME: &str = "search";
    const READS_TEXT: bool = true;
    type Answer = (HashMap<usize, Found>, u64);

    fn subject(&self) -> &Path {
        self.file.name()
    }

    fn answer(&self, disk: Disk) -> Result<Self::Answer> {
        let Self { file, landmarks, line_end, rows, part } = self;
        // A filter on the low bits of each landmark's last row hash. It saves most rows a lookup in the map.
        let mut filter = vec![false; (16 * landmarks.len()).next_power_of_two()];
        let (mut by_last_row, mask) = (HashMap::<u64, Vec<usize>>::new(), filter.len() - 1);
        for (index, &last) in
            landmarks.iter().enumerate().filter_map(|(index, own)| Some((index, own.last()?)))
        {
            filter[last as usize & mask] = true;
            by_last_row.entry(last).or_default().push(index);
        }

        // The line that reaches into the part belongs to the part before it.
        let (mut at, mut line) = (part.start - u64::from(part.start > rows.start), Vec::new());
        let mut text = file.open(disk, at..rows.end)?;
        while at < part.start || line.last().is_some_and(|last| last != line_end) {
            if !text.next_line(*line_end, LONGEST_LINE, &mut line)? {
                break;
            }
            at += line.len() as u64;
        }
        let (mut found, mut lines, mut recent) = (HashMap::<usize, Found>::new(), 0, Vec::new());
        let (mut number, mut rows_beyond, mut starts_line) = (0, 0, true);
        while rows_beyond < LANDMARK_ROWS && text.next_line(*line_end, LONGEST_LINE, &mut line)? {
            let (is_within, is_new_line) = (at < part.end, starts_line);
            (at, starts_line) = (at + line.len() as u64, line.last() == Some(line_end));
            number += u64::from(is_new_line);
            lines += u64::from(is_new_line && is_within);
            let Some(hash) = row_hash(&line) else { continue };
            rows_beyond += usize::from(!is_within);
            if recent.len() == 64 * LANDMARK_ROWS {
                recent.drain(..recent.len() - LANDMARK_ROWS);
            }
            recent.push(hash);
            let candidates = filter[hash as usize & mask].then(|| by_last_row.get(&hash)).flatten();
            for &index in candidates.into_iter().flatten() {
                if landmarks[index].len() > rows_beyond && recent.ends_with(&landmarks[index]) {
                    let own = found.entry(index).or_default();
                    *own = Found { count: own.count + 1, line: number };
                }
            }
        }
        Ok((found, lines))
    }
}
