//! Puts the clauses of a `Select` together into a plan.

use std::collections::HashSet;

use brc_common::Note;
use brc_common::plan::{Comparison, Criterion, Expr, Order, Output, Plan};
use brc_common::question::{Found, Question, Wanted};
use brc_common::time::{TimeFormat, Zone};

use crate::Result;
use crate::binder::{Binder, Openness, Purpose, Scope, Typed, comparison, has_calls};
use crate::lifting::Lifter;
use crate::select::{Select, Sorting};
use crate::term::{Form, Step, Term};

pub struct Planned {
    pub plan: Plan,
    /// What was guessed for it.
    pub notes: Vec<Note>,
}

/// The clauses, with their types. Those of groups still read columns in place of keys.
struct Clauses {
    items: Vec<Typed>,
    filter: Option<Expr>,
    keys: Vec<Typed>,
    having: Option<Expr>,
    /// Each with the index of its term.
    order_by: Vec<(usize, Typed)>,
}

impl Select {
    /// The columns that it reads, in the order that its plan has them.
    pub fn wanted(&self, zone: Option<&Zone>) -> Result<Vec<Wanted>> {
        let mut binder = Binder::surveying(self, zone);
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
        Ok(binder.wanted)
    }

    /// `found` has the columns that the question wanted.
    pub fn plan(&self, question: &Question, found: &Found) -> Result<Planned> {
        let mut plan = question.blank_plan();
        plan.columns = found.selection.columns().map(|column| column.name.clone()).collect();
        plan.settled.clone_from(&found.sampled);
        let mut binder = Binder::new(self, question, found);
        let Clauses { items, filter, keys, having, order_by } = self.bind(&mut binder)?;
        let mut tie_breakers = Vec::new();
        for key in &keys {
            tie_breakers.extend(binder.default_rank_of(key).into_iter().chain([key.clone()]));
        }
        let mut lifter = Lifter::new(&mut binder, &keys, &plan.columns);
        plan.having = having.map(|having| lifter.lift_having(having)).transpose()?;
        plan.outputs = self
            .items
            .iter()
            .zip(items)
            .map(|((term, alias), item)| {
                let name = alias.clone().unwrap_or_else(|| name_of(term, &item, &plan.columns));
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
        for Typed { expr, of, .. } in tie_breakers {
            let expr = lifter.lift_key(expr)?;
            if by.iter().all(|criterion| criterion.expr != expr) {
                by.push(Criterion { expr, of, is_descending: false, has_nulls_first: false });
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
        (plan.arguments, plan.calls) = (binder.arguments.into_vec(), binder.calls.into_vec());
        (plan.typed_by_sample, plan.nulled_by_sample) =
            (binder.typed_by_sample, binder.nulled_by_sample);
        plan.check()?;
        let notes = guessed_day_orders(&plan, question);
        Ok(Planned { plan, notes })
    }

    fn scope(&self, of_rows: Option<&'static str>) -> Scope {
        Scope { aliases: self.items.len(), prefers_aliases: of_rows.is_none(), of_rows }
    }

    fn bind(&self, binder: &mut Binder) -> Result<Clauses> {
        // A bare column is a key, which stays as it is written.
        let value = |binder: &mut Binder, term: &Term, scope| match binder.bind(term, scope)? {
            Typed { openness: Openness::Column(column), .. } => Ok(binder.key_of(column)),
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
            // A name alone is an alias first. Within an expression, a grouped column comes before that.
            let aliased = sorting.term.name().and_then(|name| self.item_named(name, items.len()));
            let value = match aliased {
                Some(item) => items[item].clone(),
                None => item_or_value(binder, &sorting.term, self.scope(None))?,
            };
            order_by.extend(binder.ranks_of(value)?.into_iter().map(|own| (term, own)));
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

/// A note for each column whose dates are read with the day first, or the month, as its sample showed.
fn guessed_day_orders(plan: &Plan, question: &Question) -> Vec<Note> {
    fn gather<'a>(expr: &'a Expr, times: &mut Vec<(usize, &'a TimeFormat)>) {
        if let Expr::Time(column, format) = expr {
            times.push((*column, format));
        }
        expr.parts().iter().for_each(|part| gather(part, times));
    }
    let (mut times, mut told) = (Vec::new(), HashSet::new());
    plan.of_rows().for_each(|expr| gather(expr, &mut times));
    let note = |(column, format): (usize, &TimeFormat)| match *format {
        TimeFormat::Usual(Some(order)) if question.time_format.as_ref() != Some(format) => {
            let column = &plan.columns[column];
            told.insert(column).then(|| Note::Dates { column: column.clone(), order })
        }
        _ => None,
    };
    times.into_iter().filter_map(note).collect()
}
