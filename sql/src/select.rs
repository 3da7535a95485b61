//! A question as it was asked, before anything is known of its columns' types.

use crate::catalog::Table;
use crate::term::{Sorting, Term};

#[derive(Clone, Debug, Default)]
pub struct Select {
    pub(crate) shape: Shape,
    /// The table's alias, which may qualify a column's name, as `t` does in `t.x`.
    pub(crate) qualifier: Option<String>,
    /// The tables that are read, filled in by `resolve`. Once they are arranged, the first is scanned and the others
    /// are joined in turn.
    pub(crate) relations: Vec<Relation>,
    /// Each with its alias.
    pub(crate) items: Vec<(Term, Option<String>)>,
    pub(crate) is_distinct: bool,
    pub(crate) filter: Option<Term>,
    /// `None` for `ALL`.
    pub(crate) group_by: Option<Vec<Term>>,
    pub(crate) having: Option<Term>,
    /// `resolve` rewrites `qualify` and `distinct_on` into other clauses, and leaves both empty.
    pub(crate) qualify: Option<Term>,
    pub(crate) distinct_on: Vec<Term>,
    pub(crate) order_by: Vec<Sorting>,
    pub(crate) limit: Option<u64>,
    pub(crate) offset: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Shape {
    /// A grouping of one table, whose names, aliases and positions the binder looks up. The other shapes come resolved.
    #[default]
    AsWritten,
    Groups,
    Rows,
    /// Rows in the order of one window. Holds how many of the first sort terms define the partitions.
    Window(usize),
}

/// A table that a select reads.
#[derive(Clone, Debug)]
pub(crate) struct Relation {
    /// The id by which terms refer to this relation. A relation that is made later has a greater id.
    pub id: usize,
    pub rows: Rows,
    /// It is the right side of a left join.
    pub is_optional: bool,
    /// What a pair must pass, beside having equal keys.
    pub on: Vec<Term>,
    /// The equalities of the join, each as a term of the earlier relations and a term of this one.
    pub keys: Vec<[Term; 2]>,
    /// The parts of `WHERE` that can be tested once it is joined.
    pub filter: Vec<Term>,
}

#[derive(Clone, Debug)]
pub(crate) enum Rows {
    /// With the names that `*` stood for, if later rows may have others.
    Files(Table, Option<Vec<String>>),
    /// The rows of each in turn.
    Selects(Vec<Select>),
    /// The elements of a list in the row that has been joined so far.
    Elements(Term),
    Nothing,
}

impl Relation {
    pub fn new(id: usize, rows: Rows) -> Self {
        Self { id, rows, is_optional: false, on: Vec::new(), keys: Vec::new(), filter: Vec::new() }
    }

    pub fn terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let list = if let Rows::Elements(list) = &mut self.rows { Some(list) } else { None };
        list.into_iter()
            .chain(&mut self.on)
            .chain(self.keys.iter_mut().flatten())
            .chain(&mut self.filter)
    }
}

impl Select {
    /// One that has no items yet.
    pub(crate) fn of_rows(relations: Vec<Relation>) -> Self {
        Self { shape: Shape::Rows, relations, group_by: Some(Vec::new()), ..Self::default() }
    }

    /// Those that are worked out after any grouping.
    pub(crate) fn shown_terms(&self) -> impl Iterator<Item = &Term> {
        let items = self.items.iter().map(|(term, _)| term);
        items
            .chain(&self.qualify)
            .chain(&self.distinct_on)
            .chain(self.order_by.iter().map(|own| &own.term))
    }

    pub(crate) fn shown_terms_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let items = self.items.iter_mut().map(|(term, _)| term);
        items
            .chain(&mut self.qualify)
            .chain(&mut self.distinct_on)
            .chain(self.order_by.iter_mut().map(|own| &mut own.term))
    }

    /// Visits every term of this select, but not those of the selects that it reads.
    pub(crate) fn each_term(&mut self, visit: &mut dyn FnMut(&mut Term)) {
        self.shown_terms_mut().for_each(&mut *visit);
        let of_rows = self.filter.iter_mut().chain(self.group_by.iter_mut().flatten());
        of_rows
            .chain(&mut self.having)
            .chain(self.relations.iter_mut().flat_map(Relation::terms_mut))
            .for_each(visit);
    }

    /// Whether it only picks rows and works out values for them, in the order in which they come.
    pub(crate) fn is_plain(&self) -> bool {
        self.shape == Shape::Rows && self.order_by.is_empty() && !self.is_cut()
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.limit.is_some() || self.offset > 0
    }

    pub(crate) fn add_filters(&mut self, tests: impl IntoIterator<Item = Term>) {
        self.filter = Term::all_of(
            self.filter.take().into_iter().chain(tests).flat_map(Term::into_conjuncts).collect(),
        );
    }

    /// The index of the first item with the alias `name`, among the first `among` items.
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
