//! Runs the subqueries within expressions, and puts their values in their place.

use super::scope::Scope;
use super::{Resolved, Resolver};
use crate::Result;
use crate::query::Query;
use crate::select::{Relation, Rows, Select, Shape};
use crate::staging::Node;
use crate::term::{Call, Form, Shared, Term};

impl Resolver<'_> {
    /// Leaves any other call as it is.
    pub(super) fn run_subquery(&mut self, call: &mut Call, scope: &Scope) -> Result<()> {
        let Some(Term { form: Form::Subquery(index), .. }) =
            call.arguments.pop_if(|last| matches!(last.form, Form::Subquery(_)))
        else {
            return Ok(());
        };
        let shown = (std::mem::take(&mut self.is_raw), std::mem::take(&mut self.shows_all));
        let (mut select, is_one_value) = (
            self.select_of(&self.subqueries[index].clone(), call, scope)?,
            call.name == "value of query",
        );
        (self.is_raw, self.shows_all) = shown;
        if call.arguments.is_empty() {
            select.limit = Some(select.limit.unwrap_or(u64::MAX).min(1 + u64::from(is_one_value)));
        } else {
            select = self.distinct_values(select)?;
        }
        self.arrange(&mut select)?;
        let values = Node::open(select, self.catalog)?.into_values(self.catalog)?;
        if is_one_value && values.rows.len() > 1 {
            return Err("a subquery that stands for one value gave several rows; use IN, an aggregate, or ORDER BY with LIMIT 1".into());
        }
        call.arguments.push(Form::Values(Shared(values.into())).into());
        Ok(())
    }

    /// `EXISTS (FROM u WHERE u.a = t.b)` becomes `SELECT u.a FROM u`, and the call gets `t.b` as the value to look for.
    fn select_of(&mut self, query: &Query, call: &mut Call, scope: &Scope) -> Result<Select> {
        if call.name != "rows of query" {
            let Resolved { select, names } = self.query(query, Some(scope))?;
            return match names.len() {
                1 => Ok(select),
                count => Err(format!(
                    "a subquery in an expression must have one column, not {count}; EXISTS compares several"
                )),
            };
        }
        let (first_id, mut query) = (self.next_id + 1, query.clone());
        // `EXISTS` does not depend on the columns, so `*` can become `1`.
        if !query.stars.is_empty()
            && query.select.items.is_empty()
            && !query.select.is_cut()
            && !query.has_groups()
        {
            (query.stars, query.select.items) = (Vec::new(), vec![(Term::number("1"), None)]);
        }
        let Resolved { mut select, names } = self.clauses(&query, Some(scope))?;
        let is_outer = |term: &Term| term.relations().last().is_some_and(|&id| id < first_id);
        let is_inner = |term: &Term| term.relations().first().is_none_or(|&id| id >= first_id);
        let is_plain = select.shape == Shape::Rows
            && select.offset == 0
            && select.limit != Some(0)
            && select.qualify.is_none();
        let mut sides = Vec::new();
        for test in select.filter.take().into_iter().flat_map(Term::into_conjuncts) {
            match test.as_call("=").map(|equal| &equal.arguments[..]).filter(|_| is_plain) {
                Some([inner, outer] | [outer, inner]) if is_inner(inner) && is_outer(outer) => {
                    sides.push((inner.clone(), None));
                    call.arguments.push(outer.clone());
                }
                _ => select.add_filters([test]),
            }
        }
        if !sides.is_empty() {
            select =
                Select { items: sides, filter: select.filter, ..Select::of_rows(select.relations) };
        }
        Ok(self.finish(Resolved { select, names }, &query, first_id)?.select)
    }

    fn distinct_values(&mut self, mut select: Select) -> Result<Select> {
        let terms: Vec<Term> = select.items.iter().map(|(term, _)| term.clone()).collect();
        if select.shape == Shape::Groups
            && select.group_by.iter().flatten().all(|key| terms.contains(key))
        {
            return Ok(select);
        } else if !select.is_plain() {
            let id = self.new_id()?;
            let items = (0..terms.len()).map(|item| (Form::Item(id, item).into(), None)).collect();
            select = Select {
                items,
                ..Select::of_rows(vec![Relation::new(id, Rows::Selects(vec![select]))])
            };
        }
        Ok(Select {
            shape: Shape::Groups,
            group_by: Some(select.items.iter().map(|(term, _)| term.clone()).collect()),
            ..select
        })
    }
}
