//! A query as it was written, before any of its names is looked up.

use std::rc::Rc;

use crate::catalog::Table;
use crate::select::Select;
use crate::term::{Sorting, Term};

#[derive(Clone, Debug, Default)]
pub struct Query {
    pub from: Vec<Entry>,
    /// Each `*`, with the index of the item that it stands before.
    pub stars: Vec<(usize, Star)>,
    pub select: Select,
    /// The grouping sets of `ROLLUP` and the like, each as the indexes of its keys.
    pub sets: Option<Vec<Vec<usize>>>,
    /// `ORDER BY ALL`, whose term means nothing.
    pub order_of_all: Option<Sorting>,
}

/// One table in `FROM`.
#[derive(Clone, Debug)]
pub struct Entry {
    pub origin: Origin,
    pub alias: Option<String>,
    /// New names for its first columns.
    pub names: Vec<String>,
    pub kept: Kept,
    pub on: Option<Term>,
    /// `None` for `NATURAL`.
    pub using: Option<Vec<String>>,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Files(Table),
    /// The rows of each in turn.
    Queries(Vec<Rc<Query>>),
    Elements(Term),
}

/// The rows that a join keeps though they have no partner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kept {
    Neither,
    Left,
    Right,
}

#[derive(Clone, Debug, Default)]
pub struct Star {
    pub table: Option<String>,
    /// Each with its table, if that is given.
    pub excluded: Vec<(Option<String>, String)>,
    pub replaced: Vec<(String, Term)>,
}

impl Entry {
    pub fn of(origin: Origin) -> Self {
        Self {
            origin,
            alias: None,
            names: Vec::new(),
            kept: Kept::Neither,
            on: None,
            using: Some(Vec::new()),
        }
    }
}

impl Query {
    /// `SELECT *` of all their rows.
    pub fn over(parts: Vec<Rc<Self>>) -> Self {
        let select = Select { group_by: Some(Vec::new()), ..Select::default() };
        Self {
            from: vec![Entry::of(Origin::Queries(parts))],
            stars: vec![(0, Star::default())],
            select,
            ..Self::default()
        }
    }

    pub fn has_groups(&self) -> bool {
        let select = &self.select;
        self.sets.is_some()
            || select.having.is_some()
            || select.group_by.as_ref().is_none_or(|keys| !keys.is_empty())
            || select.shown_terms().any(|term| term.has(&Term::is_aggregate))
    }
}
