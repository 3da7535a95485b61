//! Gives each distinct item a number, so that what several terms share is worked out once.

use std::collections::HashMap;
use std::hash::Hash;

#[derive(Clone)]
pub struct Numbered<T>(HashMap<T, usize>);

impl<T> Default for Numbered<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T: Clone + Eq + Hash> Numbered<T> {
    /// A new item gets the next one.
    pub fn number_of(&mut self, item: T) -> usize {
        let next = self.0.len();
        *self.0.entry(item).or_insert(next)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// By their numbers.
    pub fn to_vec(&self) -> Vec<T> {
        let mut all: Vec<_> = self.0.iter().collect();
        all.sort_unstable_by_key(|(_, number)| *number);
        all.into_iter().map(|(item, _)| item.clone()).collect()
    }
}
