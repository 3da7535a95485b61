//! What the names at some point of a query may stand for.

use crate::catalog::Table;
use crate::select::Select;
use crate::term::Term;

/// One table of a scope.
pub struct ScopeTable {
    pub alias: Option<String>,
    pub columns: Columns,
    /// The columns that `USING` merges with another table's. Each has the term that replaces it in this table, if any.
    pub merged: Vec<(String, Option<Term>)>,
    /// Each row as it stands in its file.
    pub record: Option<Term>,
}

pub enum Columns {
    /// Files, with the id of their relation. They are surveyed only if a name cannot be resolved otherwise.
    OfFiles(usize, Table),
    Listed(Vec<(String, Term)>),
}

/// The tables of a query.
#[derive(Default)]
pub struct Scope<'a> {
    pub sources: Vec<ScopeTable>,
    pub outer: Option<&'a Scope<'a>>,
}

/// The items so far, each with its name and whether `AS` gave that.
#[derive(Default)]
pub struct Aliases(Vec<(String, Term, bool)>);

/// Where a term stands.
#[derive(Clone, Copy)]
pub struct NameContext<'a> {
    pub scope: &'a Scope<'a>,
    pub aliases: &'a Aliases,
    /// The select whose groups the term is evaluated for, if any. An alias then wins over a column that is not a key.
    pub grouped: Option<&'a Select>,
}

impl ScopeTable {
    pub fn is_named(&self, name: &str) -> bool {
        self.alias.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    pub fn merged(&self, name: &str) -> Option<Option<&Term>> {
        self.merged.iter().find(|own| own.0.eq_ignore_ascii_case(name)).map(|own| own.1.as_ref())
    }
}

impl Scope<'_> {
    /// That of the first table that has one.
    pub fn record(&self) -> Option<Term> {
        self.sources.iter().find_map(|source| source.record.clone())
    }
}

impl Aliases {
    pub fn add(&mut self, name: &str, term: &Term, is_given: bool) {
        self.0.push((name.into(), term.clone(), is_given));
    }

    /// By any name that it has in the result.
    pub fn find(&self, name: &str) -> Option<&Term> {
        self.given(name).or_else(|| {
            self.0.iter().find(|own| own.0.eq_ignore_ascii_case(name)).map(|own| &own.1)
        })
    }

    pub fn given(&self, name: &str) -> Option<&Term> {
        self.0.iter().find(|own| own.2 && own.0.eq_ignore_ascii_case(name)).map(|own| &own.1)
    }
}
