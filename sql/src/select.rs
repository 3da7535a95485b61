//! Puts the clauses of a statement together into a plan.

use std::collections::HashSet;

use brc_common::Note;
use brc_common::plan::{Comparison, Criterion, Expr, Function, Operator, Order, Output, Plan};
use brc_common::question::{Sampled, Wanted};
use brc_common::text::excerpt;
use brc_common::time::Zone;

use crate::Result;
use crate::binder::{Binder, Known, Openness, Purpose, Scope, Typed, comparison, has_calls};
use crate::parse::{Sorting, Statement};
use crate::term::{Form, Step, Term};

/// The clauses, with their types. Those of groups still read columns in place of keys.
struct Clauses {
    items: Vec<Typed>,
    filter: Option<Expr>,
    keys: Vec<Typed>,
    having: Option<Expr>,
    /// Each with the index of its term.
    order_by: Vec<(usize, Typed)>,
}

impl Statement {
    /// The columns that it reads, in the order that its plan has them.
    pub fn wanted(&self, zone: Option<&Zone>) -> Result<Vec<Wanted>> {
        let mut binder = Binder::new(self, zone, None);
        self.bind(&mut binder)?;
        let scope = self.scope(Some("WHERE"));
        let required = self.filter.iter().flat_map(|all| {
            all.as_call("all of").map_or(std::slice::from_ref(all), |call| &call.arguments)
        });
        for (column, test) in required.filter_map(simple_test) {
            if let Openness::Column(column) = binder.bind(column, scope)?.openness {
                binder.wanted[column].tests.push(test);
            }
        }
        Ok(binder.into_wanted())
    }

    /// Fills a plan that has only its columns, which are those that were `wanted`. Returns what the user should hear.
    pub fn plan(
        &self,
        plan: &mut Plan,
        wanted: &[Wanted],
        sampled: &[Sampled],
    ) -> Result<Vec<Note>> {
        let zone = plan.zone.clone();
        let known = Known { wanted, sampled, names: &plan.columns };
        let mut binder = Binder::new(self, zone.as_ref(), Some(known));
        let Clauses { items, filter, keys, having, order_by } = self.bind(&mut binder)?;
        let mut lifter = Lifter { binder: &mut binder, keys: &keys, columns: &plan.columns };
        plan.having = having.map(|having| lifter.lift(having)).transpose()?;
        plan.outputs = self
            .items
            .iter()
            .zip(items)
            .map(|((term, alias), item)| {
                let name = alias.clone().unwrap_or_else(|| name_of(term, &item, lifter.columns));
                Ok(Output { name, expr: lifter.lift(item.expr)?, of: item.of })
            })
            .collect::<Result<_>>()?;
        tell_apart(&mut plan.outputs);
        let sorted = order_by.into_iter().map(|(term, typed)| {
            let Sorting { is_descending, has_nulls_first, .. } = self.order_by[term];
            Ok(Criterion {
                expr: lifter.lift(typed.expr)?,
                of: typed.of,
                is_descending,
                has_nulls_first,
            })
        });
        let mut by: Vec<Criterion> = sorted.collect::<Result<_>>()?;
        for (index, key) in keys.iter().enumerate() {
            if by.iter().all(|criterion| criterion.expr != Expr::Key(index)) {
                by.push(Criterion {
                    expr: Expr::Key(index),
                    of: key.of,
                    is_descending: false,
                    has_nulls_first: false,
                });
            }
        }
        let shows_keys = (0..keys.len())
            .all(|key| plan.outputs.iter().any(|output| output.expr == Expr::Key(key)));
        plan.order = Order {
            by,
            is_distinct: self.is_distinct && !shows_keys,
            offset: self.offset,
            limit: self.limit,
            ..Order::default()
        };
        (plan.filter, plan.keys) = (filter, keys.into_iter().map(|key| key.expr).collect());
        (plan.arguments, plan.calls) = (binder.arguments, binder.calls);
        plan.check()?;
        let doubt = |column: usize| {
            let word =
                sampled[column].odd_word.clone().filter(|_| binder.doubted.contains(&column))?;
            Some(Note::WordAmongNumbers { column: plan.columns[column].clone(), word })
        };
        Ok((0..sampled.len()).filter_map(doubt).collect())
    }

    fn scope(&self, of_rows: Option<&'static str>) -> Scope {
        Scope { aliases: self.items.len(), prefers_aliases: of_rows.is_none(), of_rows }
    }

    fn bind(&self, binder: &mut Binder) -> Result<Clauses> {
        // A bare column stays a cell as it is written.
        let value = |binder: &mut Binder, term: &Term, scope| match binder.bind(term, scope)? {
            column @ Typed { openness: Openness::Column(_), .. } => Ok(column),
            other => binder.settle(other, Purpose::Other),
        };
        let mut items = Vec::new();
        for (aliases, (term, _)) in self.items.iter().enumerate() {
            items.push(value(
                binder,
                term,
                Scope { aliases, prefers_aliases: false, of_rows: None },
            )?);
        }
        let item_or_value = |binder: &mut Binder, term: &Term, scope| match term.whole_number() {
            Some(position) => {
                let item = position.checked_sub(1).and_then(|index| items.get(index as usize));
                item.cloned().ok_or(format!(
                    "there is no output column {position}; there are {}",
                    items.len()
                ))
            }
            None => value(binder, term, scope),
        };
        let filter = self
            .filter
            .as_ref()
            .map(|filter| binder.test(filter, self.scope(Some("WHERE"))))
            .transpose()?;
        let having =
            self.having.as_ref().map(|having| binder.test(having, self.scope(None))).transpose()?;
        let mut order_by = Vec::new();
        for (term, sorting) in self.order_by.iter().enumerate() {
            let value = item_or_value(binder, &sorting.term, self.scope(None))?;
            order_by
                .extend(binder.rank_of(&value)?.into_iter().chain([value]).map(|own| (term, own)));
        }
        let mut keys: Vec<Typed> = match &self.group_by {
            Some(terms) if terms.is_empty() && self.is_distinct && binder.calls.is_empty() => {
                items.clone()
            }
            Some(terms) => terms
                .iter()
                .map(|term| item_or_value(binder, term, self.scope(Some("GROUP BY"))))
                .collect::<Result<_>>()?,
            None => items
                .iter()
                .filter(|item| !has_calls(&item.expr) && item.expr.column().is_some())
                .cloned()
                .collect(),
        };
        if keys.iter().any(|key| has_calls(&key.expr)) {
            return Err("an aggregate cannot stand in GROUP BY".into());
        }
        if items.is_empty() || (keys.is_empty() && binder.calls.is_empty()) {
            return Err("rows without grouping are not supported; add GROUP BY, DISTINCT or an aggregate such as count(*)".into());
        }
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(key.expr.clone()));
        Ok(Clauses { items, filter, keys, having, order_by })
    }
}

/// A column, compared with a constant as it is written.
fn simple_test(term: &Term) -> Option<(&Term, (Comparison, String))> {
    let Form::Call(call) = &term.form else { return None };
    let [column, operand] = &call.arguments[..] else { return None };
    let dated = operand
        .as_call("cast to")
        .filter(|cast| matches!(&cast.arguments[1].form, Form::String(to) if to == "DATE"));
    let text = match (&dated.map_or(operand, |cast| &cast.arguments[0]).form, dated) {
        (Form::String(text), Some(_)) if text.len() == "2024-01-31".len() => text,
        (Form::String(text) | Form::Number(text), None) => text,
        _ => return None,
    };
    Some((column.name().map(|_| column)?, (comparison(&call.name)?, text.clone())))
}

/// A bare column has its name in the file, and a path that of its last member.
fn name_of(term: &Term, item: &Typed, columns: &[String]) -> String {
    let Form::Path(steps) = &term.form else { return term.shown.clone() };
    match (steps.last(), item.openness) {
        (Some(Step::Name(text)), Openness::Column(column))
            if columns[column].eq_ignore_ascii_case(text) =>
        {
            columns[column].clone()
        }
        (Some(Step::Name(text)), _) => text.clone(),
        _ => term.shown.clone(),
    }
}

/// A name that comes again gets a number, as `n_1`. Readers of JSON and Parquet would otherwise lose a column.
fn tell_apart(outputs: &mut [Output]) {
    let mut taken: HashSet<_> = outputs.iter().map(|output| output.name.clone()).collect();
    let mut seen = HashSet::new();
    for Output { name, .. } in outputs.iter_mut().filter(|own| !seen.insert(own.name.clone())) {
        let mut numbered = (1..).map(|number| format!("{name}_{number}"));
        *name = numbered.find(|other| taken.insert(other.clone())).unwrap_or_default();
    }
}

/// Makes an expression one of groups.
struct Lifter<'a, 'b> {
    binder: &'a mut Binder<'b>,
    keys: &'a [Typed],
    columns: &'a [String],
}

impl Lifter<'_, '_> {
    fn lift(&mut self, expr: Expr) -> Result<Expr> {
        let key_of = |expr: &Expr| self.keys.iter().position(|key| key.expr == *expr);
        // `k` stands for a key `k::TEXT` too.
        let filled =
            || if let Expr::Cell(column) = expr { key_of(&Expr::Filled(column)) } else { None };
        if let Some(key) = key_of(&expr).or_else(filled).filter(|_| expr.constant().is_none()) {
            return Ok(Expr::Key(key));
        }
        let is_read = |leaf: &Expr| matches!(leaf, Expr::Number(_) | Expr::Time(..));
        let reads_cell = is_read(&expr)
            || matches!(&expr, Expr::Op(Operator::Attempt, parts) if is_read(&parts[0]));
        match (expr.column().and_then(|column| key_of(&Expr::Cell(column))), expr) {
            // All rows of a group have the same cell, and the workers know how their files write it.
            (Some(_), expr) if reads_cell => Ok(self.binder.called(Function::Min, expr)),
            // What is a key has been read in every row, so the attempt cannot fail.
            (_, Expr::Op(Operator::Attempt, parts)) if key_of(&parts[0]).is_some() => {
                self.lift(parts[0].clone())
            }
            (_, Expr::Op(operator, parts)) => Ok(Expr::Op(
                operator,
                parts.into_iter().map(|part| self.lift(part)).collect::<Result<_>>()?,
            )),
            (Some(key), _) => Ok(Expr::Key(key)),
            (None, expr) => match expr.column() {
                Some(column) => Err(format!(
                    "the column {} must be in GROUP BY, or within an aggregate such as first()",
                    excerpt(self.columns[column].as_bytes())
                )),
                None => Ok(expr),
            },
        }
    }
}
