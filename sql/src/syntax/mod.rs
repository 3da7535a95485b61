//! Reads a statement into queries and terms, and refuses what brc does not run.

mod from;
mod functions;
mod lower;
mod queries;
mod tokens;

use std::cell::RefCell;
use std::rc::Rc;

use sqlparser::ast::{self, NamedWindowDefinition};

use crate::Result;
use crate::host::Table;
use crate::query::Query;
use crate::term::{MAX_DEPTH, too_deep, unsupported};

/// What is known at some place in a statement.
#[derive(Clone, Copy)]
struct Lowering<'a> {
    depth: usize,
    statement: &'a str,
    /// Those of `WITH`, the innermost last.
    named: &'a [Named],
    windows: &'a [NamedWindowDefinition],
    /// All that have been met.
    tables: &'a RefCell<Vec<Table>>,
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

/// With its tables and its words.
pub fn read(text: &str) -> Result<(Query, Vec<Table>, Vec<String>)> {
    let ((statements, words), tables) = (tokens::parse(text)?, RefCell::default());
    let query = match &statements[..] {
        [ast::Statement::Query(query)] => {
            Lowering { depth: 0, statement: text, named: &[], windows: &[], tables: &tables }
                .query(query)
        }
        [_] => unsupported("other statements than SELECT are"),
        [] => {
            Err("there is no statement; give one such as 'SELECT k, sum(v) FROM t GROUP BY k'"
                .into())
        }
        _ => unsupported("several statements are"),
    }?;
    Ok((query, tables.into_inner(), words))
}
