//! What the marks of a chunk must be, if its rows all have one width.
//!
//! ```text
//! text        ,x,1⏎cc,d,y,22⏎e,     a chunk that starts at mark 1 of a row of 4
//! marks       1 2 3  0 1 2  3 0
//! listed      ^   ^  ^ ^    ^ ^     a bit for each mark, not for each byte
//! row ends        ^         ^
//! ```

use crate::simd::CHUNK;

#[derive(Default)]
pub struct Pattern {
    /// How many marks a row has.
    pub width: usize,
    /// The marks that get an entry in the list, in ascending order. The last of them ends the row.
    listed: Vec<usize>,
    /// Indexed by the mark of its row at which a chunk starts. They repeat for a chunk past the
    /// row's end, to avoid a modulo.
    pub phases: Vec<Phase>,
}

#[derive(Clone, Copy, Default)]
pub struct Phase {
    /// This and `row_ends` have a bit for each of the next 64 marks.
    pub listed: u64,
    pub row_ends: u64,
    /// The index of the first of those marks within its row.
    pub mark: usize,
}

impl Pattern {
    pub fn new(listed: Vec<usize>) -> Self {
        let width = listed.last().map_or(1, |last| last + 1);
        let (mut phases, mut next) = (vec![Phase::default(); width + 2 * CHUNK], Phase::default());
        for (mark, phase) in phases.iter_mut().enumerate().rev() {
            let mark = mark % width;
            next = Phase {
                listed: next.listed << 1 | u64::from(listed.binary_search(&mark).is_ok()),
                row_ends: next.row_ends << 1 | u64::from(mark + 1 == width),
                mark,
            };
            *phase = next;
        }
        // The last ones only served to fill the bits of the others.
        phases.truncate(width + CHUNK);
        Self { width, listed, phases }
    }

    /// How many entries each row has in the list.
    #[inline(always)]
    pub fn entries(&self) -> usize {
        self.listed.len()
    }

    /// Which of a row's entries is that of a mark.
    #[inline]
    pub fn entry_of(&self, mark: usize) -> usize {
        self.listed.binary_search(&mark).expect("only wanted marks are asked for")
    }
}
