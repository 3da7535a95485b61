//! The clauses of a query, `WITH` and `UNION`.

use std::rc::Rc;

use sqlparser::ast::{
    self, Distinct, ExcludeSelectItem, Expr, GroupByExpr, GroupByWithModifier, LimitClause,
    ObjectName, OrderByExpr, OrderByKind, OrderByOptions, OrderBySort, SelectItem,
    SelectItemQualifiedWildcardKind, SetExpr, SetOperator, SetQuantifier,
    WildcardAdditionalOptions,
};

use super::from::parts_of;
use super::{Lowering, Named};
use crate::Result;
use crate::catalog::Table;
use crate::query::{Query, Star};
use crate::select::Select;
use crate::term::{Form, Sorting, Term, unsupported};

/// The most grouping sets in a query. Each set reads the input once.
const MAX_SETS: usize = 64;
const MAX_NAMED: usize = 200;

impl Lowering<'_> {
    pub(super) fn query(self, query: &ast::Query) -> Result<Query> {
        let ast::Query {
            with,
            body,
            order_by,
            limit_clause,
            fetch,
            locks,
            for_clause,
            settings,
            format_clause,
            pipe_operators,
        } = query;
        if !locks.is_empty()
            || !pipe_operators.is_empty()
            || for_clause.is_some()
            || settings.is_some()
            || format_clause.is_some()
        {
            return unsupported("that clause is");
        } else if with.as_ref().is_some_and(|with| with.recursive) {
            return unsupported("recursion (WITH RECURSIVE) is");
        }
        let (inner, mut named) = (self.deeper()?, self.named.to_vec());
        for own in with.iter().flat_map(|with| &with.cte_tables) {
            if named.len() >= MAX_NAMED {
                return Err(format!("WITH may name at most {MAX_NAMED} queries"));
            }
            let query = Lowering { named: &named, ..inner }.query(&own.query)?.into();
            let columns =
                own.alias.columns.iter().map(|column| column.name.value.clone()).collect();
            named.push(Named { name: own.alias.name.value.clone(), columns, query });
        }
        let windows =
            if let SetExpr::Select(select) = &**body { &select.named_window[..] } else { &[] };
        let inner = Lowering { named: &named, windows, ..inner };
        let mut query = inner.body(body)?;
        let has_own = query.select.is_cut()
            || !query.select.order_by.is_empty()
            || query.order_of_all.is_some();
        if has_own && (order_by.is_some() || limit_clause.is_some() || fetch.is_some()) {
            query = Query::over(vec![query.into()]);
        }
        match order_by.as_ref().map(|order| &order.kind) {
            None => {}
            Some(OrderByKind::All(options)) => {
                query.order_of_all = Some(sorting(Term::null(), options)?)
            }
            Some(OrderByKind::Expressions(all)) => query.select.order_by = inner.sortings(all)?,
        }
        inner.take_limit(limit_clause.as_ref(), fetch.as_ref(), &mut query.select)?;
        if self.depth == 0 && query.from.is_empty() && reads_input(&query) {
            query.from.push(self.files(Table::default()));
        }
        Ok(query)
    }

    fn body(self, body: &SetExpr) -> Result<Query> {
        match body {
            SetExpr::Select(select) => {
                Lowering { windows: &select.named_window, ..self }.select(select)
            }
            SetExpr::Query(query) => self.query(query),
            SetExpr::SetOperation { op: SetOperator::Union, set_quantifier, .. } => {
                let is_distinct = match set_quantifier {
                    SetQuantifier::All => false,
                    SetQuantifier::None | SetQuantifier::Distinct => true,
                    _ => return unsupported("UNION BY NAME is"),
                };
                // A chain of one kind is one level however long it is.
                let (mut parts, mut rest) = (Vec::new(), body);
                while let SetExpr::SetOperation {
                    op: SetOperator::Union,
                    set_quantifier: own,
                    left,
                    right,
                } = rest
                    && own == set_quantifier
                {
                    parts.push(Rc::new(self.deeper()?.body(right)?));
                    rest = left;
                }
                parts.push(self.deeper()?.body(rest)?.into());
                parts.reverse();
                let mut all = Query::over(parts);
                all.select.is_distinct = is_distinct;
                Ok(all)
            }
            SetExpr::SetOperation { op, .. } => Err(format!(
                "{op} is not supported; IN and NOT EXISTS compare the rows of two tables"
            )),
            SetExpr::Values(values) => {
                let row = |row: &[Expr]| {
                    let names = (0..).map(|index| Some(format!("col{index}")));
                    let select = Select {
                        items: self.all(row)?.into_iter().zip(names).collect(),
                        group_by: Some(Vec::new()),
                        ..Select::default()
                    };
                    Ok(Rc::new(Query { select, ..Query::default() }))
                };
                values.rows.iter().map(|own| row(own)).collect::<Result<_>>().map(Query::over)
            }
            _ => unsupported("other statements than SELECT are"),
        }
    }

    fn select(self, select: &ast::Select) -> Result<Query> {
        let has_other_clause = select.top.is_some()
            || select.into.is_some()
            || select.prewhere.is_some()
            || select.exclude.is_some()
            || select.lateral_views.len()
                + select.connect_by.len()
                + select.cluster_by.len()
                + select.distribute_by.len()
                + select.sort_by.len()
                > 0;
        if has_other_clause {
            return unsupported("TOP, INTO and other clauses that DuckDB lacks are");
        }
        let mut query = Query { from: self.entries(&select.from)?, ..Query::default() };
        let Query { stars, select: own, .. } = &mut query;
        stars.extend(select.projection.is_empty().then(|| (0, Star::default())));
        for item in &select.projection {
            match item {
                SelectItem::UnnamedExpr(expr) => own.items.push((self.term(expr)?, None)),
                SelectItem::ExprWithAlias { expr, alias } => {
                    own.items.push((self.term(expr)?, Some(alias.value.clone())))
                }
                SelectItem::Wildcard(options) => {
                    stars.push((own.items.len(), self.star(None, options)?))
                }
                SelectItem::QualifiedWildcard(
                    SelectItemQualifiedWildcardKind::ObjectName(table),
                    options,
                ) => {
                    stars.push((own.items.len(), self.star(Some(table), options)?));
                }
                _ => return unsupported(&format!("{item} is")),
            }
        }
        match &select.distinct {
            Some(Distinct::On(keys)) => own.distinct_on = self.all(keys)?,
            other => own.is_distinct = *other == Some(Distinct::Distinct),
        }
        let test = |test: &Option<Expr>| test.as_ref().map(|test| self.term(test)).transpose();
        (own.filter, own.having, own.qualify) =
            (test(&select.selection)?, test(&select.having)?, test(&select.qualify)?);
        match &select.group_by {
            GroupByExpr::All(modifiers) if modifiers.is_empty() => {}
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => {
                self.take_keys(keys, &mut query)?
            }
            GroupByExpr::Expressions(keys, modifiers)
                if *modifiers == [GroupByWithModifier::Rollup] =>
            {
                self.take_keys(
                    &[Expr::Rollup(keys.iter().map(|key| vec![key.clone()]).collect())],
                    &mut query,
                )?;
            }
            _ => return unsupported("that kind of GROUP BY is"),
        }
        Ok(query)
    }

    fn star(self, table: Option<&ObjectName>, options: &WildcardAdditionalOptions) -> Result<Star> {
        if options.opt_ilike.is_some()
            || options.opt_except.is_some()
            || options.opt_rename.is_some()
            || options.opt_alias.is_some()
        {
            return unsupported("other options of * than EXCLUDE and REPLACE are");
        }
        let excluded = match &options.opt_exclude {
            None => &[],
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => &names[..],
        };
        let split = |mut parts: Vec<String>| {
            let name = parts.pop().unwrap_or_default();
            (parts.pop(), name)
        };
        let replaced = options.opt_replace.iter().flat_map(|all| &all.items);
        Ok(Star {
            table: table.map(|name| parts_of(name).join(".")),
            excluded: excluded.iter().map(parts_of).map(split).collect(),
            replaced: replaced
                .map(|own| Ok((own.column_name.value.clone(), self.term(&own.expr)?)))
                .collect::<Result<_>>()?,
        })
    }

    fn take_keys(self, written: &[Expr], query: &mut Query) -> Result<()> {
        let (mut keys, mut sets) = (Vec::new(), vec![Vec::new()]);
        let mut indexes = |units: &[Vec<Expr>]| -> Result<Vec<Vec<usize>>> {
            let mut add = |unit| {
                let first = keys.len();
                keys.extend(self.all(unit)?);
                Ok((first..keys.len()).collect())
            };
            units.iter().map(&mut add).collect()
        };
        for key in written {
            let choices = match key {
                Expr::Rollup(units) => {
                    let units = indexes(units)?;
                    (0..=units.len()).rev().map(|count| units[..count].concat()).collect()
                }
                Expr::Cube(units) => indexes(units)?
                    .iter()
                    .take(MAX_SETS.ilog2() as usize + 1)
                    .fold(vec![Vec::new()], |sets, unit| {
                        sets.iter()
                            .flat_map(|set| [[&set[..], unit].concat(), set.clone()])
                            .collect()
                    }),
                Expr::GroupingSets(units) => indexes(units)?,
                Expr::Tuple(parts) => indexes(std::slice::from_ref(parts))?,
                _ => indexes(&[vec![key.clone()]])?,
            };
            if sets.len() * choices.len() > MAX_SETS {
                return Err(format!("GROUP BY may have at most {MAX_SETS} sets of keys"));
            }
            sets = sets
                .iter()
                .flat_map(|set| choices.iter().map(move |own| [&set[..], own].concat()))
                .collect();
        }
        let has_sets = sets.len() > 1 || (keys.is_empty() && !written.is_empty());
        (query.sets, query.select.group_by) = (has_sets.then_some(sets), Some(keys));
        Ok(())
    }

    pub(super) fn sortings(self, all: &[OrderByExpr]) -> Result<Vec<Sorting>> {
        all.iter().map(|own| sorting(self.term(&own.expr)?, &own.options)).collect()
    }

    fn take_limit(
        self,
        limit: Option<&LimitClause>,
        fetch: Option<&ast::Fetch>,
        select: &mut Select,
    ) -> Result<()> {
        let count = |expr| {
            self.term(expr)?
                .whole_number()
                .ok_or_else(|| "LIMIT and OFFSET take a whole number".to_owned())
        };
        match limit {
            None => {}
            Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
                select.limit = limit.as_ref().map(count).transpose()?;
                select.offset = offset.as_ref().map_or(Ok(0), |offset| count(&offset.value))?;
            }
            Some(_) => return Err("write LIMIT N OFFSET M".into()),
        }
        match fetch {
            None => {}
            Some(ast::Fetch { with_ties: false, percent: false, quantity }) => {
                select.limit = Some(quantity.as_ref().map_or(Ok(1), count)?)
            }
            Some(_) => return unsupported("WITH TIES and PERCENT are"),
        }
        Ok(())
    }
}

fn sorting(term: Term, options: &OrderByOptions) -> Result<Sorting> {
    match options.sort {
        Some(OrderBySort::Using(_)) => unsupported("USING is"),
        _ => Ok(Sorting {
            term,
            is_descending: options.sort == Some(OrderBySort::Desc),
            has_nulls_first: options.nulls_first == Some(true),
        }),
    }
}

/// Whether a query that has no `FROM` is about the files after the statement, as `SELECT 1 + 2` is not.
fn reads_input(query: &Query) -> bool {
    let select = &query.select;
    let reads = |term: &Term, aliases| {
        let is_alias = |part: &Term| {
            part.name().is_some_and(|name| select.item_named(name, aliases).is_some())
        };
        term.has(&|part| matches!(part.form, Form::Path(_)) && !is_alias(part))
    };
    query.has_groups()
        || !query.stars.is_empty()
        || select.items.iter().enumerate().any(|(index, (term, _))| reads(term, index))
        || select.filter.iter().any(|term| reads(term, select.items.len()))
}
