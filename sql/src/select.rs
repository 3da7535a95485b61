//! A question as it was asked, before anything is known of its columns' types.

use crate::term::Term;

#[derive(Debug, Default)]
pub struct Select {
    /// What may stand before a column's name.
    pub(crate) qualifier: Option<String>,
    /// Each with its alias.
    pub(crate) items: Vec<(Term, Option<String>)>,
    pub(crate) is_distinct: bool,
    pub(crate) filter: Option<Term>,
    /// `None` for `ALL`.
    pub(crate) group_by: Option<Vec<Term>>,
    pub(crate) having: Option<Term>,
    pub(crate) order_by: Vec<Sorting>,
    pub(crate) limit: Option<u64>,
    pub(crate) offset: u64,
}

#[derive(Debug)]
pub(crate) struct Sorting {
    pub term: Term,
    pub is_descending: bool,
    pub has_nulls_first: bool,
}

impl Select {
    /// The first of so many items that has an alias.
    pub(crate) fn item_named(&self, name: &str, among: usize) -> Option<usize> {
        let is_it = |alias: &String| alias.eq_ignore_ascii_case(name);
        self.items[..among].iter().position(|(_, alias)| alias.as_ref().is_some_and(is_it))
    }

    /// Whether `GROUP BY` has this name alone, or the position of an item that is.
    pub(crate) fn groups_by(&self, name: &str) -> bool {
        let is_it = |term: &Term| term.name().is_some_and(|own| own.eq_ignore_ascii_case(name));
        let item = |key: &Term| self.items.get(key.whole_number()?.checked_sub(1)? as usize);
        match &self.group_by {
            Some(keys) => keys.iter().any(|key| is_it(item(key).map_or(key, |(term, _)| term))),
            None => self.items.iter().any(|(term, _)| is_it(term)),
        }
    }
}
