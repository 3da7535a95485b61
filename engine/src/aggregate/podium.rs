//! The few least, or greatest, values of each group.

use std::cmp::Ordering;

use brc_common::plan::Function;
use brc_common::text::spelling::Spelling;
use brc_common::{POWERS_OF_TEN, Scaled, Value};
use prefetch_index::prefetch_index;

use super::columns::Columns;
use super::contract::{Accumulator, Sibling, Update};
use super::kept::Kept;
use crate::batch::{Numbers, RowSet, Vector};

/// With more places, groups of few values would waste too many words.
const MAX_NARROW_PLACES: usize = 8;
/// Marks an empty position in the narrow part.
const FREE: i64 = i64::MIN;

/// Keeps the best `places` values of each group. Numbers that fit an `i64` at the shared scale go to the narrow part,
/// and all other values to the wide part. Each part keeps its own best, so the overall best are in one of the two.
pub struct Podium {
    /// `Less` to keep the least values, and `Greater` to keep the greatest.
    wins: Ordering,
    places: usize,
    spelling: Spelling,
    groups: usize,
    /// For each group, a word for each place, the greatest first. Where the least win, the words are negated.
    ///
    /// Both parts are empty until a value needs them.
    narrow: Vec<i64>,
    /// The decimal scale of the words in `narrow`. It only grows.
    scale: u8,
    /// For each group, the values that do not fit in `narrow`, the best first.
    wide: Vec<Vec<Kept>>,
    kept_bytes: usize,
}

impl Podium {
    pub fn new(wins: Ordering, places: u32, spelling: Spelling) -> Self {
        let (narrow, wide, places) = (Vec::new(), Vec::new(), places as usize);
        Self { wins, places, spelling, groups: 0, narrow, scale: 0, wide, kept_bytes: 0 }
    }

    /// Makes the narrow part ready for mantissas at `scale`. Returns the factor that turns them into its words.
    #[inline(always)]
    fn factor_for(&mut self, scale: u8) -> Option<i64> {
        if self.places > MAX_NARROW_PLACES {
            return None;
        }
        self.narrow.resize(self.groups * self.places, FREE);
        if scale > self.scale {
            self.refine(scale);
        }
        Some(POWERS_OF_TEN[usize::from(self.scale - scale)] as i64 * self.wins as i64)
    }

    #[cold]
    fn refine(&mut self, scale: u8) {
        let factor = POWERS_OF_TEN[usize::from(scale - self.scale)] as i64;
        let old = std::mem::replace(&mut self.narrow, vec![FREE; self.groups * self.places]);
        for (index, word) in old.into_iter().enumerate().filter(|&(_, word)| word != FREE) {
            let group = (index / self.places) as u32;
            if !self.insert_narrow(group, word, factor) {
                self.insert_wide(group, self.number_of(word));
            }
        }
        self.scale = scale;
    }

    /// Inserts `mantissa * factor`, or returns false if that does not fit. The loop uses `min` and `max` instead of a
    /// branch, because the position of the new value is unpredictable.
    #[inline(always)]
    fn insert_narrow(&mut self, group: u32, mantissa: i64, factor: i64) -> bool {
        let Some(mut word) = mantissa.checked_mul(factor).filter(|&word| word != FREE) else {
            return false;
        };
        for held in &mut self.narrow[group as usize * self.places..][..self.places] {
            (*held, word) = (word.max(*held), word.min(*held));
        }
        true
    }

    fn number_of(&self, word: i64) -> Kept {
        Kept::Number(Scaled {
            mantissa: (word * self.wins as i64).into(),
            scale: self.scale.into(),
        })
    }

    fn narrow_part(&self, group: u32) -> impl DoubleEndedIterator<Item = Kept> {
        let words = self.narrow.iter().skip(group as usize * self.places).take(self.places);
        words.filter(|&&word| word != FREE).map(|&word| self.number_of(word))
    }

    fn wide_part(&self, group: u32) -> &[Kept] {
        self.wide.get(group as usize).map_or(&[], Vec::as_slice)
    }

    fn insert(&mut self, group: u32, value: Kept) {
        if let Kept::Number(Scaled { mantissa, scale }) = value
            && let (Ok(mantissa), Ok(scale @ ..=Numbers::MAX_COMMON_SCALE)) =
                (mantissa.try_into(), scale.try_into())
            && let Some(factor) = self.factor_for(scale)
            && self.insert_narrow(group, mantissa, factor)
        {
            return;
        }
        self.insert_wide(group, value);
    }

    #[inline(always)]
    fn insert_wide(&mut self, group: u32, value: Kept) {
        self.wide.resize_with(self.groups, Vec::new);
        let held = &mut self.wide[group as usize];
        let place = held.partition_point(|other| value.compare(other) != self.wins);
        if place == self.places {
            return;
        }
        if held.is_empty() {
            held.reserve_exact(self.places.min(4));
        }
        if held.len() == self.places {
            self.kept_bytes -= held.pop().map_or(0, |last| size_of::<Kept>() + last.bytes());
        }
        self.kept_bytes += size_of::<Kept>() + value.bytes();
        held.insert(place, value);
    }
}

impl Accumulator for Podium {
    fn grow(&mut self, groups: usize) {
        self.groups = groups;
    }

    fn clear(&mut self) {
        self.narrow.clear();
        self.wide.clear();
        (self.groups, self.scale, self.kept_bytes) = (0, 0, 0);
    }

    fn update(&mut self, update: &Update, values: Vector) {
        let mut rows = update.rows.and(values.present());
        if let Vector::Numbers(numbers) = values
            && let Some(factor) = numbers.common_scale.and_then(|scale| self.factor_for(scale))
        {
            let mut misfits = RowSet::EMPTY;
            rows.and(numbers.short).each(
                #[inline(always)]
                |row| {
                    if !self.insert_narrow(update.groups[row], numbers.mantissas[row], factor) {
                        misfits.insert(row);
                    }
                },
            );
            rows = rows.without(numbers.short).or(misfits);
        }
        for row in rows {
            prefetch_index(self.wide_part(update.groups[row]), self.places - 1);
        }
        for row in rows {
            let last = self.wide_part(update.groups[row]).get(self.places - 1);
            if last.is_none_or(|last| last.place_of(values, row) == self.wins) {
                self.insert_wide(update.groups[row], Kept::of(values, row, Kept::Null));
            }
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, room: usize) -> bool {
        if self.wide_part(group).is_empty() {
            self.narrow_part(group).rev().for_each(|number| number.write(out));
        } else {
            let numbers: Vec<Kept> = self.narrow_part(group).collect();
            numbers.into_iter().for_each(|number| self.insert_wide(group, number));
        }
        let words = self.narrow.iter_mut().skip(group as usize * self.places).take(self.places);
        words.for_each(|word| *word = FREE);
        let Some(held) = self.wide.get_mut(group as usize) else { return false };
        let end = out.blobs.len() + room;
        while let Some(value) = held.pop_if(|_| out.blobs.len() < end) {
            self.kept_bytes -= size_of::<Kept>() + value.bytes();
            value.write(out);
        }
        !held.is_empty()
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        columns.blob(index).holds_only(Kept::read)
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            let mut blob = columns.blob(index);
            while let Some(value) = Kept::read(&mut blob) {
                self.insert(group, value);
            }
        }
    }

    fn finish(&self, _function: Function, group: u32, _sibling: Sibling) -> Option<Value> {
        let (mut narrow, mut wide) = (self.narrow_part(group).peekable(), self.wide_part(group));
        // The better of the two parts' first values is dropped, until the last place is reached.
        let mut left = self.places;
        loop {
            let is_better =
                |own: &Kept| wide.first().is_none_or(|other| own.compare(other) == self.wins);
            let own = narrow.next_if(is_better);
            let best = own.as_ref().or_else(|| wide.split_off_first())?;
            left -= 1;
            if left == 0 {
                return best.value(self.spelling);
            }
        }
    }

    fn prefetch(&self, group: u32) {
        prefetch_index(&self.narrow, group as usize * self.places);
        prefetch_index(&self.wide, group as usize);
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.narrow[..]) + size_of_val(&self.wide[..]) + self.kept_bytes
    }
}
