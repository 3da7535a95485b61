//! A whole statement, and its way to a stage.

use std::rc::Rc;

use brc_common::plan::{Source, Stage};

use crate::Result;
use crate::catalog::{Catalog, Table};
use crate::query::{Entry, Origin, Query};
use crate::resolve::{self, declares_cells};
use crate::select::Select;
use crate::staging::Node;
use crate::syntax;
use crate::term::{Form, Term};

#[derive(Debug)]
pub struct Statement {
    query: Query,
    subqueries: Vec<Rc<Query>>,
    /// Each once.
    pub tables: Vec<Table>,
    /// All its words that may be names, in lower case.
    pub words: Vec<String>,
}

impl Statement {
    pub fn parse(text: &str) -> Result<Self> {
        let syntax::Written { query, subqueries, tables, words } = syntax::read(text)?;
        Ok(Self { query, subqueries, tables, words })
    }

    /// Its table and its clauses, if it is one grouping of one table and nothing more.
    pub fn grouping(&self) -> Option<(&Table, Select)> {
        let Query { from, stars, select, sets: None, order_of_all } = &self.query else {
            return None;
        };
        let [Entry { origin: Origin::Files(table), alias, names, .. }] = &from[..] else {
            return None;
        };
        let mut select = Select { qualifier: alias.clone(), ..select.clone() };
        let mut is_simple = stars.is_empty()
            && names.is_empty()
            && !declares_cells(table)
            && select.qualify.is_none()
            && select.distinct_on.is_empty();
        select.each_term(&mut |term| is_simple &= !term.has(&needs_resolving));
        select.order_by.extend(resolve::order_of_all(order_of_all.as_ref(), select.items.len()));
        (is_simple && (self.query.has_groups() || select.is_distinct)).then_some((table, select))
    }

    /// Whether it groups rows anywhere on their way from its files, or makes them distinct.
    pub fn has_groups(&self) -> bool {
        fn groups(query: &Query) -> bool {
            let of_entry = |entry: &Entry| matches!(&entry.origin, Origin::Queries(inner) if inner.iter().any(|own| groups(own)));
            query.has_groups() || query.select.is_distinct || query.from.iter().any(of_entry)
        }
        groups(&self.query)
    }

    /// Runs its subqueries, and returns the stage that gives its result. With `is_raw`, that is each row as it stands.
    pub fn plan(&self, catalog: &mut dyn Catalog, is_raw: bool) -> Result<Stage> {
        let Some((table, select)) = self.grouping().filter(|_| !is_raw) else {
            let select = resolve::resolve(&self.query, &self.subqueries, catalog, is_raw)?;
            return Node::open(select, catalog)?.into_stage(None, catalog);
        };
        let opened = catalog.open(table, select.wanted(catalog.question().zone.as_ref())?)?;
        let planned = select.plan(&opened.question, &opened.found)?;
        planned.notes.into_iter().for_each(|note| catalog.note(note));
        Ok(Stage { plan: planned.plan, source: Source::Files(opened.number), lookups: Vec::new() })
    }
}

fn needs_resolving(term: &Term) -> bool {
    match &term.form {
        Form::Subquery(_) => true,
        Form::Path(steps) => {
            resolve::may_be_line_number(steps) || resolve::numbered_name(steps).is_some()
        }
        Form::Call(call) => {
            call.over.is_some() || ["unnest", "now", "grouping"].contains(&call.name.as_str())
        }
        _ => false,
    }
}
