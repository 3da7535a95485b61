//! A statement as stages, each of which reads files or the results of earlier ones.

use std::sync::Arc;

use super::{Expr, Plan};

#[derive(Clone, Debug)]
pub struct Stage {
    pub plan: Plan,
    pub source: Source,
    /// One for each of the plan's joins that looks rows up.
    pub lookups: Vec<Lookup>,
}

#[derive(Clone, Debug)]
pub enum Source {
    /// Input files, by the number that they were given when they were opened.
    Files(usize),
    /// The rows of each in turn. All have the same columns.
    Results(Vec<Stage>),
    /// The one row of a `SELECT` that has no `FROM`.
    Nothing,
}

/// The rows that a join looks up.
#[derive(Clone, Debug)]
pub struct Lookup {
    pub stage: Stage,
    /// Expressions over the looked-up rows, one for each key of the join.
    pub keys: Vec<Expr>,
}

/// Pairs each row with any number of partners.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Join {
    pub partners: Partners,
    /// The `ON` condition. A pair of rows that fails it is not a match.
    pub on: Option<Expr>,
    /// A row that has no partner goes on, with `NULL` in place of one.
    pub keeps_unmatched: bool,
    /// A filter on the rows that the join gives, including unmatched ones.
    pub filter: Option<Expr>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Partners {
    /// The partners are the rows with an equal key. `records` holds all candidates (see `table/records.rs`), each with
    /// `width` cells and a key encoded like a group's. It is filled in once their stage has run.
    Rows { keys: Vec<Expr>, width: usize, records: Arc<[u8]> },
    /// The elements of a list, each as a row of one text.
    Elements(Expr),
}

impl Join {
    pub fn exprs(&self) -> impl Iterator<Item = &Expr> {
        let own = match &self.partners {
            Partners::Rows { keys, .. } => keys,
            Partners::Elements(list) => std::slice::from_ref(list),
        };
        own.iter().chain(&self.on).chain(&self.filter)
    }

    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let own = match &mut self.partners {
            Partners::Rows { keys, .. } => keys,
            Partners::Elements(list) => std::slice::from_mut(list),
        };
        own.iter_mut().chain(&mut self.on).chain(&mut self.filter)
    }
}
