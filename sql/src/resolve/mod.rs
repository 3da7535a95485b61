//! Finds what each name of a query stands for, and splits the query into selects that one stage can run each.
//!
//! A subquery within an expression is run at once, and becomes its values. One in `FROM` that only picks rows and works
//! out values is merged into the select that reads it, so that the workers do both in one scan.

mod joins;
mod names;
mod scope;
mod sources;
mod splitting;
mod subqueries;

use std::rc::Rc;

use brc_common::question::Survey;
pub use names::{may_be_line_number, numbered_name};
use scope::{Aliases, NameContext, Scope};
pub use sources::declares_cells;

use crate::Result;
use crate::catalog::{Catalog, Table};
use crate::query::Query;
use crate::select::{Relation, Rows, Select, Shape};
use crate::term::{Form, MAX_DEPTH, Sorting, Step, Term, too_deep};

/// The most tables and subqueries that a statement may read. A query of `WITH` counts each time that it is used.
const MAX_RELATIONS: usize = 4000;
/// The most term nodes that may be copied when names are replaced by what they stand for.
const MAX_WORK: usize = 500_000;

struct Resolver<'h> {
    catalog: &'h mut dyn Catalog,
    subqueries: &'h [Rc<Query>],
    surveys: Vec<(Table, Survey)>,
    next_id: usize,
    depth: usize,
    work: usize,
    /// Each select of rows gets the record as a last item, which has no name.
    is_raw: bool,
    /// The result has a `*`, which must lack no column.
    shows_all: bool,
}

struct Resolved {
    select: Select,
    /// Of its items.
    names: Vec<String>,
}

pub fn resolve(
    query: &Query,
    subqueries: &[Rc<Query>],
    catalog: &mut dyn Catalog,
    is_raw: bool,
) -> Result<Select> {
    let shows_all = !query.stars.is_empty() && !is_raw;
    let mut resolver = Resolver {
        catalog,
        subqueries,
        surveys: Vec::new(),
        next_id: 0,
        depth: 0,
        work: 0,
        is_raw,
        shows_all,
    };
    let Resolved { mut select, names } = resolver.query(query, None)?;
    if is_raw {
        if select.items.len() == names.len() {
            return Err("--format raw prints rows as they stand in their files, and this statement makes groups or rows of its own".into());
        }
        select.items.drain(..names.len());
    }
    resolver.arrange(&mut select)?;
    Ok(select)
}

/// The positions that `ORDER BY ALL` stands for.
pub fn order_of_all(all: Option<&Sorting>, items: usize) -> impl Iterator<Item = Sorting> {
    all.into_iter().flat_map(move |all| {
        (0..items).map(|index| Sorting { term: Term::position(index), ..all.clone() })
    })
}

impl Resolver<'_> {
    fn new_id(&mut self) -> Result<usize> {
        self.next_id += 1;
        if self.next_id > MAX_RELATIONS {
            return Err("the statement reads more than 4,000 tables and subqueries".into());
        }
        Ok(self.next_id)
    }

    /// A copy of what a name stands for.
    fn copy(&mut self, term: &Term) -> Result<Term> {
        let (size, depth) = term.measure();
        self.work += size;
        if depth > MAX_DEPTH || self.work > MAX_WORK { Err(too_deep()) } else { Ok(term.clone()) }
    }

    /// Resolves a query. For a subquery in an expression, `outer` has the tables of the enclosing query.
    fn query(&mut self, query: &Query, outer: Option<&Scope>) -> Result<Resolved> {
        let first_id = self.next_id + 1;
        let resolved = self.clauses(query, outer)?;
        self.finish(resolved, query, first_id)
    }

    /// Resolves the clauses of a query. The resulting terms may still refer to the outer query.
    fn clauses(&mut self, query: &Query, outer: Option<&Scope>) -> Result<Resolved> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        let (written, has_groups) = (&query.select, query.has_groups());
        let mut select = Select {
            is_distinct: written.is_distinct,
            limit: written.limit,
            offset: written.offset,
            ..Select::of_rows(Vec::new())
        };
        let scope = &self.sources(&query.from, outer, &mut select)?;
        if select.relations.is_empty() {
            select.relations.push(Relation::new(self.new_id()?, Rows::Nothing));
        }
        let (names, aliases) = self.items(query, scope, &mut select)?;
        let of_rows = NameContext { scope, aliases: &aliases, grouped: None };
        let of_groups = NameContext { grouped: has_groups.then_some(written), ..of_rows };
        let filter =
            written.filter.as_ref().map(|test| self.resolved(test, of_rows)).transpose()?;
        select.add_filters(filter);
        select.having =
            written.having.as_ref().map(|test| self.resolved(test, of_groups)).transpose()?;
        select.qualify =
            written.qualify.as_ref().map(|test| self.resolved(test, of_groups)).transpose()?;
        let items = &select.items;
        let is_key = |term: &&Term| {
            !term.has(&|part| part.is_aggregate() || part.window().is_some())
                && !term.relations().is_empty()
        };
        select.group_by = Some(match &written.group_by {
            Some(keys) => keys
                .iter()
                .map(|key| self.item_or_term(key, items, of_rows))
                .collect::<Result<_>>()?,
            None => items.iter().map(|(term, _)| term).filter(is_key).cloned().collect(),
        });
        // A name alone is an alias first.
        let mut shown = |term: &Term| match term.name().and_then(|name| aliases.find(name)) {
            Some(item) => self.copy(item),
            None => self.item_or_term(term, items, of_groups),
        };
        select.distinct_on = written.distinct_on.iter().map(&mut shown).collect::<Result<_>>()?;
        for sorting in written
            .order_by
            .iter()
            .cloned()
            .chain(order_of_all(query.order_of_all.as_ref(), names.len()))
        {
            select.order_by.push(Sorting { term: shown(&sorting.term)?, ..sorting });
        }
        if has_groups {
            select.shape = Shape::Groups;
        } else if self.is_raw && !select.is_distinct {
            select.items.extend(scope.record().map(|record| (record, Some("record".into()))));
        }
        self.depth -= 1;
        Ok(Resolved { select, names })
    }

    /// Refuses a correlated query, and splits any other into selects. Relations with ids below `first_id` are outer
    /// ones.
    fn finish(
        &mut self,
        Resolved { mut select, names }: Resolved,
        query: &Query,
        first_id: usize,
    ) -> Result<Resolved> {
        let mut is_correlated = false;
        select.each_term(&mut |term| {
            is_correlated |= term.relations().first().is_some_and(|&id| id < first_id)
        });
        if is_correlated {
            return Err("correlated subqueries are not supported, but for EXISTS on an equality; join a subquery that is grouped by the shared column, or use a window".into());
        }
        self.split(&mut select, query.sets.as_deref())?;
        Ok(Resolved { select, names })
    }

    /// Resolves the items into `select`. Returns their names, and the aliases that other terms may use.
    fn items(
        &mut self,
        query: &Query,
        scope: &Scope,
        select: &mut Select,
    ) -> Result<(Vec<String>, Aliases)> {
        let (mut names, mut aliases) = (Vec::new(), Aliases::default());
        for index in 0..=query.select.items.len() {
            let mut new = Vec::new();
            for (_, star) in query.stars.iter().filter(|own| own.0 == index) {
                new.extend(
                    self.expand(
                        star,
                        NameContext { scope, aliases: &aliases, grouped: None },
                        select,
                    )?
                    .into_iter()
                    .map(|own| (own, false)),
                );
            }
            if let Some((written, alias)) = query.select.items.get(index) {
                let term = self
                    .resolved(written, NameContext { scope, aliases: &aliases, grouped: None })?;
                let name = match (alias, &written.form) {
                    (Some(alias), _) => alias.clone(),
                    (None, Form::Path(steps)) => match steps.last() {
                        Some(Step::Name(last)) => last.clone(),
                        _ => written.shown.clone(),
                    },
                    (None, _) => written.shown.clone(),
                };
                new.push(((name, term), alias.is_some()));
            }
            for ((name, term), is_alias) in new {
                // Only the files know how they spell the name of a column.
                let is_own = matches!(&term.form, Form::Field(_, steps) if steps.last() == Some(&Step::Name(name.clone())));
                aliases.add(&name, &term, is_alias);
                select.items.push((term, (is_alias || !is_own).then(|| name.clone())));
                names.push(name);
            }
        }
        if names.is_empty() {
            return Err("the result would have no columns".into());
        }
        Ok((names, aliases))
    }

    fn item_or_term(
        &mut self,
        term: &Term,
        items: &[(Term, Option<String>)],
        place: NameContext,
    ) -> Result<Term> {
        let Some(position) = term.whole_number() else { return self.resolved(term, place) };
        let item = position.checked_sub(1).and_then(|index| items.get(index as usize));
        self.copy(
            &item
                .ok_or(format!("there is no output column {position}; there are {}", items.len()))?
                .0,
        )
    }
}
