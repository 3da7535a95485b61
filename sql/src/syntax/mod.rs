//! Reads a statement into queries and terms, and refuses what brc does not run.

mod buckets;
mod from;
mod functions;
mod lower;
mod queries;
mod shorthands;
mod tokens;

use std::cell::RefCell;
use std::rc::Rc;

pub use buckets::by_time_buckets;
use sqlparser::ast::{self, NamedWindowDefinition};

use crate::Result;
use crate::catalog::Table;
use crate::query::Query;
use crate::term::{MAX_DEPTH, too_deep, unsupported};

/// What is known at some place in a statement.
#[derive(Clone, Copy)]
struct Lowering<'a> {
    depth: usize,
    statement: &'a str,
    /// The queries that `WITH` has named, the innermost last.
    named: &'a [Named],
    windows: &'a [NamedWindowDefinition],
    /// All that have been met.
    tables: &'a RefCell<Vec<Table>>,
    subqueries: &'a RefCell<Vec<Rc<Query>>>,
}

#[derive(Clone)]
struct Named {
    name: String,
    columns: Vec<String>,
    query: Rc<Query>,
}

impl Lowering<'_> {
    fn deeper(self) -> Result<Self> {
        if self.depth > MAX_DEPTH {
            Err(too_deep())
        } else {
            Ok(Self { depth: self.depth + 1, ..self })
        }
    }
}

/// A statement, as it was written.
#[derive(Debug)]
pub struct Written {
    pub query: Query,
    /// Those within expressions, by the indexes that their terms have.
    pub subqueries: Vec<Rc<Query>>,
    /// Each once.
    pub tables: Vec<Table>,
    /// All its words that may be names, in lower case.
    pub words: Vec<String>,
}

pub fn read(statement: &str) -> Result<Written> {
    let (statements, words) = tokens::parse(statement)?;
    let (tables, subqueries) = (&RefCell::default(), &RefCell::default());
    let query = match &statements[..] {
        [ast::Statement::Query(query)] => {
            Lowering { depth: 0, statement, named: &[], windows: &[], tables, subqueries }
                .query(query)
        }
        [ast::Statement::Explain { .. } | ast::Statement::ExplainTable { .. }] => Err(
            "DESCRIBE and EXPLAIN are not supported; `brc-coord describe FILE` shows the columns"
                .into(),
        ),
        [_] => unsupported("other statements than SELECT are"),
        [] => {
            Err("there is no statement; give one such as 'SELECT k, sum(v) FROM t GROUP BY k'"
                .into())
        }
        _ => unsupported("several statements are"),
    }?;
    Ok(Written { query, subqueries: subqueries.take(), tables: tables.take(), words })
}
