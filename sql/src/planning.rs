//! Puts the clauses of a `Select` together into a plan.

use std::collections::HashSet;

use brc_common::Note;
use brc_common::plan::{Call, Comparison, Criterion, Expr, Join, Order, Output, Plan};
use brc_common::question::{Found, Question, Wanted};
use brc_common::time::{TimeFormat, Zone};

use crate::Result;
use crate::binder::{
    Binder, Demands, Offer, Openness, Purpose, Scope, Typed, comparison, has_calls,
};
use crate::lifting::Lifter;
use crate::select::{Select, Shape};
use crate::term::{Form, Sorting, Step, Term};

pub struct Planned {
    pub plan: Plan,
    /// What was guessed for it.
    pub notes: Vec<Note>,
}

/// The clauses, with their types. Those of groups still read columns in place of keys.
struct Clauses {
    items: Vec<Typed>,
    filter: Option<Expr>,
    /// Each join, with the key expressions of the rows that it looks up.
    joins: Vec<(Join, Vec<Expr>)>,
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
        let (plan, _) = self.assemble(
            &mut Binder::new(self, question, found),
            self.blank_plan(question, found),
            None,
        )?;
        plan.check()?;
        let notes = guessed_day_orders(&plan, question);
        Ok(Planned { plan, notes })
    }

    pub(crate) fn blank_plan(&self, question: &Question, found: &Found) -> Plan {
        let columns = found.selection.columns().map(|column| column.name.clone()).collect();
        let order = Order { offset: self.offset, limit: self.limit, ..Order::default() };
        Plan { columns, settled: found.sampled.clone(), order, ..question.blank_plan() }
    }

    /// One for each item.
    pub(crate) fn offers(&self, binder: &mut Binder) -> Result<Vec<Offer>> {
        let items = self.bind(binder)?.items;
        let offer =
            |(index, item): (usize, &Typed)| binder.offer(self.name_of(index, item, binder), item);
        items.iter().enumerate().map(offer).collect()
    }

    /// Its outputs are those that are demanded, or else its items. For each join it also returns the keys of the rows
    /// that are looked up.
    pub(crate) fn assemble(
        &self,
        binder: &mut Binder,
        mut plan: Plan,
        demands: Option<&Demands>,
    ) -> Result<(Plan, Vec<Vec<Expr>>)> {
        let Clauses { items, filter, joins, keys, having, order_by } = self.bind(binder)?;
        let looked_up;
        (plan.filter, (plan.joins, looked_up)) = (filter, joins.into_iter().unzip());
        plan.outputs =
            demands.map_or_else(|| Ok(Vec::new()), |demands| binder.demanded(&items, demands))?;
        for (index, item) in items.into_iter().enumerate().filter(|_| demands.is_none()) {
            let name = self.name_of(index, &item, binder);
            let Typed { expr, of, .. } = binder.as_shown(item)?;
            plan.outputs.push(Output { name, expr, of });
        }
        tell_apart(&mut plan.outputs);
        let criterion = |(term, Typed { expr, of, .. }): (usize, Typed)| {
            let Sorting { is_descending, has_nulls_first, .. } = self.order_by[term];
            Criterion { expr, of, is_descending, has_nulls_first }
        };
        plan.order.by = order_by.into_iter().map(criterion).collect();
        match self.shape {
            Shape::Rows => plan.yields_rows = true,
            Shape::Window(per) => binder.add_window(&mut plan, per),
            Shape::AsWritten | Shape::Groups => {
                let needs_order = self.is_cut() || demands.is_none_or(|own| !own.ignores_order);
                self.group(binder, &mut plan, (keys, having), needs_order)?;
            }
        }
        (plan.typed_by_sample, plan.nulled_by_sample) =
            (binder.typed_by_sample.clone(), binder.nulled_by_sample.clone());
        Ok((plan, looked_up))
    }

    /// Rewrites the outputs and sort criteria of a plan to read group keys and aggregates.
    fn group(
        &self,
        binder: &mut Binder,
        plan: &mut Plan,
        (keys, having): (Vec<Typed>, Option<Expr>),
        needs_order: bool,
    ) -> Result<()> {
        let mut tie_breakers = Vec::new();
        for key in &keys {
            tie_breakers.extend(binder.default_rank_of(key).into_iter().chain([key.clone()]));
        }
        if keys.is_empty() && binder.calls.is_empty() {
            binder.calls.number_of(Call::ROWS);
        }
        let mut lifter = Lifter::new(binder, &keys);
        plan.having = having.map(|having| lifter.lift_having(having)).transpose()?;
        let outputs = plan.outputs.iter_mut().map(|output| &mut output.expr);
        for expr in outputs.chain(plan.order.by.iter_mut().map(|criterion| &mut criterion.expr)) {
            *expr = lifter.lift(expr.clone())?;
        }
        let by = &mut plan.order.by;
        for Typed { expr, of, .. } in tie_breakers {
            let expr = lifter.lift_key(expr)?;
            if by.iter().all(|criterion| criterion.expr != expr) {
                by.push(Criterion { expr, of, is_descending: false, has_nulls_first: false });
            }
        }
        by.retain(|_| needs_order);
        let shows_keys = (0..keys.len())
            .all(|key| plan.outputs.iter().any(|output| output.expr == Expr::Key(key)));
        plan.order.is_distinct = self.is_distinct && !shows_keys;
        plan.keys = keys.into_iter().map(|key| binder.as_key(key)).collect();
        (plan.arguments, plan.calls) = (binder.arguments.to_vec(), binder.calls.to_vec());
        Ok(())
    }

    /// The name of an output column. A bare column is named as in the file, and a path by its last member.
    fn name_of(&self, index: usize, item: &Typed, binder: &Binder) -> String {
        let (term, alias) = &self.items[index];
        let own = match &term.form {
            Form::Path(steps) | Form::Field(_, steps) => match (steps.last(), item.openness) {
                (Some(Step::Name(text)), Openness::Column(column))
                    if binder.name(column).eq_ignore_ascii_case(text) =>
                {
                    Some(binder.name(column))
                }
                (Some(Step::Name(text)), _) => Some(text.as_str()),
                _ => None,
            },
            &Form::Item(id, item) => {
                binder.column_of_item(id, item).map(|column| binder.name(column))
            }
            _ => None,
        };
        alias.as_deref().or(own).unwrap_or(&term.shown).into()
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
        let joins = binder.joins(self.scope(Some("a join")))?;
        let mut items = Vec::new();
        for (aliases, (term, _)) in self.items.iter().enumerate() {
            items.push(value(
                binder,
                term,
                Scope { aliases, prefers_aliases: false, of_rows: None },
            )?);
        }
        let item_or_value = |binder: &mut Binder, term: &Term, scope| match term
            .whole_number()
            .filter(|_| self.shape == Shape::AsWritten)
        {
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
            let aliased = sorting
                .term
                .name()
                .and_then(|name| self.item_named(name, items.len()))
                .filter(|_| self.shape == Shape::AsWritten);
            let value = match aliased {
                Some(item) => items[item].clone(),
                None => item_or_value(binder, &sorting.term, self.scope(None))?,
            };
            let ranks = match self.shape {
                Shape::Window(per) if term < per => vec![binder.partition_key(value)?],
                Shape::Rows | Shape::Window(_) => binder.ranks_of_row(value)?,
                Shape::AsWritten | Shape::Groups => binder.ranks_of(value)?,
            };
            order_by.extend(ranks.into_iter().map(|own| (term, own)));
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
        let mut seen = HashSet::new();
        keys.retain(|key| seen.insert(key.expr.clone()));
        Ok(Clauses { items, filter, joins, keys, having, order_by })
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
pub fn guessed_day_orders(plan: &Plan, question: &Question) -> Vec<Note> {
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
