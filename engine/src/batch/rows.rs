//! Which rows of a batch are meant.

use std::marker::PhantomData;
use std::ops::Range;

use crate::simd::{CHUNK, Kernel, Lanes, Routine, Simd};

pub const ROWS: usize = 256;
const WORD: usize = u64::BITS as usize;

/// A bit for each row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RowSet([u64; ROWS / WORD]);

impl RowSet {
    pub const EMPTY: Self = Self([0; _]);

    /// The rows before `end`.
    #[inline(always)]
    pub fn before(end: usize) -> Self {
        Self(std::array::from_fn(|word| {
            !u64::MAX.unbounded_shl(end.saturating_sub(word * WORD) as u32)
        }))
    }

    #[inline(always)]
    pub fn within(rows: Range<usize>) -> Self {
        Self::before(rows.end).without(Self::before(rows.start))
    }

    /// The rows whose entry in `bytes` equals `byte`.
    #[inline(always)]
    pub fn matching<S: Simd>(simd: S, bytes: &[u8; ROWS], byte: u8) -> Self {
        let mut rows = Self::EMPTY;
        for (word, chunk) in rows.0.iter_mut().zip(bytes.as_chunks::<CHUNK>().0) {
            *word = simd.matches(chunk, byte);
        }
        rows
    }

    /// [`Self::matching`] from outside a kernel.
    pub fn with_byte(kernel: Kernel, bytes: &[u8; ROWS], byte: u8) -> Self {
        struct Matching<'a>(&'a [u8; ROWS], u8);
        impl Routine for Matching<'_> {
            type Output = RowSet;
            crate::simd::own_symbol!();

            #[inline(always)]
            fn run<S: Simd>(self, simd: S) -> RowSet {
                RowSet::matching(simd, self.0, self.1)
            }
        }
        kernel
            .run(Matching(bytes, byte))
            .unwrap_or_else(|| Self::before(ROWS).filter(|row| bytes[row] == byte))
    }

    #[inline(always)]
    pub fn filter(mut self, mut keeps: impl FnMut(usize) -> bool) -> Self {
        for (first, word) in (0..).step_by(WORD).zip(&mut self.0) {
            let (mut left, mut kept) = (*word, 0);
            while left != 0 {
                let bit = left.trailing_zeros();
                (left, kept) =
                    (left & (left - 1), kept | u64::from(keeps(first + bit as usize)) << bit);
            }
            *word = kept;
        }
        self
    }

    /// [`Self::filter`] for a test that is so simple that the compiler can try it on a vector of rows at once.
    ///
    /// It is also tried on rows that are not in the set, so it must not fail on whatever their columns hold.
    #[inline(always)]
    pub fn filter_densely(mut self, keeps: impl Fn(usize) -> bool) -> Self {
        for index in 0..ROWS / WORD {
            if self.0[index] != 0 {
                let mut kept = 0;
                for bit in 0..WORD {
                    kept |= u64::from(keeps(index * WORD + bit)) << bit;
                }
                self.0[index] &= kept;
            }
        }
        self
    }

    /// Visits the rows of the set and those near them, and says of each whether it is in the set.
    /// The compiler can turn a simple visit into vector instructions, which it cannot for [`Self::each`].
    #[inline(always)]
    pub fn each_densely(self, mut visit: impl FnMut(usize, bool)) {
        for index in 0..ROWS / WORD {
            let word = self.0[index];
            if word != 0 {
                for bit in 0..WORD {
                    visit(index * WORD + bit, word >> bit & 1 == 1);
                }
            }
        }
    }

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        self.0[row / WORD] |= 1 << (row % WORD);
    }

    /// Adds row `first + i` for each lane `i` whose top bit is set.
    #[inline(always)]
    pub fn insert_lanes(&mut self, first: usize, lanes: impl Lanes) {
        self.0[first / WORD] |= lanes.signs() << (first % WORD);
    }

    /// The first row of each vector that a kernel must work on. If rows are few, it skips the vectors that have none.
    #[inline(always)]
    pub fn vectors<S: Simd>(self) -> Vectors<S> {
        let count = self.end().div_ceil(S::LANES);
        let mut wanted = !u64::MAX.unbounded_shl(count as u32);
        if self.size() < 2 * count {
            wanted = self.into_iter().fold(0, |wanted, row| wanted | 1 << (row / S::LANES));
        }
        Vectors(wanted, PhantomData)
    }

    #[inline(always)]
    pub fn remove(&mut self, row: usize) {
        self.0[row / WORD] &= !(1 << (row % WORD));
    }

    #[inline(always)]
    pub fn contains(self, row: usize) -> bool {
        self.0[row / WORD] >> (row % WORD) & 1 == 1
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & other.0[word]))
    }

    #[inline(always)]
    pub fn or(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }

    #[inline(always)]
    pub fn without(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] & !other.0[word]))
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self == Self::EMPTY
    }

    #[inline(always)]
    pub fn size(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// One past the last row.
    #[inline(always)]
    pub fn end(self) -> usize {
        let last = self.0.iter().rposition(|&word| word != 0);
        last.map_or(0, |word| (word + 1) * WORD - self.0[word].leading_zeros() as usize).min(ROWS)
    }

    /// Visits the rows in order. Meant for the hottest loops: a set with no gaps is counted
    /// through, not walked bit by bit.
    #[inline(always)]
    pub fn each(self, mut visit: impl FnMut(usize)) {
        let end = self.end();
        if self == Self::before(end) {
            for row in 0..end {
                visit(row);
            }
        } else {
            for (first, mut word) in (0..ROWS).step_by(WORD).zip(self.0) {
                while word != 0 {
                    visit(first + word.trailing_zeros() as usize);
                    word &= word - 1;
                }
            }
        }
    }
}

/// A bit for each vector of rows.
#[derive(Clone, Copy)]
pub struct Vectors<S>(u64, PhantomData<S>);

impl<S: Simd> Iterator for Vectors<S> {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let vector = (self.0 != 0).then_some(self.0.trailing_zeros() as usize)?;
        self.0 &= self.0 - 1;
        // The remainder changes nothing, but spares every use of the row a check of its bounds.
        Some(vector * S::LANES % ROWS)
    }
}

pub struct Iter {
    rows: RowSet,
    index: usize,
    /// What is left of the word at `index`.
    word: u64,
}

impl IntoIterator for RowSet {
    type Item = usize;
    type IntoIter = Iter;

    #[inline(always)]
    fn into_iter(self) -> Iter {
        Iter { rows: self, index: 0, word: self.0[0] }
    }
}

impl Iterator for Iter {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.word == 0 {
            self.index += 1;
            self.word = *self.rows.0.get(self.index)?;
        }
        let row = self.index * WORD + self.word.trailing_zeros() as usize;
        self.word &= self.word - 1;
        // The remainder changes nothing, but spares every use of the row a check of its bounds.
        Some(row % ROWS)
    }
}
