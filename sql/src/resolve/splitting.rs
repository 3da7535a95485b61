//! Splits a select whose clauses one stage cannot run, by moving the earlier ones into a select of their own.
//!
//! They take effect in this order: grouping, windows, `QUALIFY`, `unnest`, `DISTINCT ON`, `DISTINCT`.

use std::mem::{replace, take};

use brc_common::plan::Frame;

use super::Resolver;
use crate::Result;
use crate::select::{Relation, Rows, Select, Shape};
use crate::term::{Call, Form, Over, Sorting, Term};

fn is_unnest(term: &Term) -> bool {
    term.as_call("unnest").is_some()
}

/// Whether it can be worked out only once all groups are there.
fn is_late(term: &Term) -> bool {
    is_unnest(term) || term.window().is_some()
}

/// Whether a term is arithmetic on numbers and on the calls that `is_call` picks, such as `avg(x) OVER () * 3`. Such a
/// term is evaluated in the same stage as the calls, where their quotients are still exact.
fn is_arithmetic_of(term: &Term, is_call: &dyn Fn(&Term) -> bool) -> bool {
    const OPERATORS: [&str; 7] = ["+", "-", "*", "/", "round", "floor", "ceil"];
    match &term.form {
        _ if is_call(term) => true,
        Form::Call(call) if OPERATORS.contains(&call.name.as_str()) => {
            call.parts().all(|part| is_arithmetic_of(part, is_call))
        }
        form => matches!(form, Form::Number(_)),
    }
}

impl Resolver<'_> {
    pub(super) fn split(&mut self, select: &mut Select, sets: Option<&[Vec<usize>]>) -> Result<()> {
        let holds_late = |term: &Term| {
            (term.is_aggregate() || term.window().is_some())
                && term.any_call().is_some_and(|call| call.parts().any(|part| part.has(&is_late)))
        };
        if select.shown_terms().any(|term| term.has(&holds_late)) {
            return Err("a window or unnest cannot stand within an aggregate or a window; put it in a subquery".into());
        }
        if let Some(unnest) =
            select.group_by.iter().flatten().find_map(|key| key.find(&is_unnest)).cloned()
        {
            self.take_unnest(select, &unnest)?;
        }
        let has_more = sets.is_some()
            || select.is_distinct
            || select.qualify.is_some()
            || !select.distinct_on.is_empty();
        if select.shape == Shape::Groups
            && (has_more || select.shown_terms().any(|term| term.has(&is_late)))
        {
            self.take_groups(select, sets)?;
        }
        self.take_windows(select)?;
        let unnest = select.shown_terms().find_map(|term| term.find(&is_unnest)).cloned();
        unnest.map_or(Ok(()), |unnest| self.take_unnest(select, &unnest))?;
        if !select.distinct_on.is_empty() {
            let over = Over {
                partition: take(&mut select.distinct_on),
                order: select.order_by.clone(),
                frame: Frame::USUAL,
            };
            let number = Form::Call(
                Call { name: "row_number".into(), over: Some(over), ..Call::default() }.into(),
            );
            select.qualify = Some(Term::of("=", [number.into(), Term::number("1")]));
            self.take_windows(select)?;
        }
        if take(&mut select.is_distinct) {
            (select.shape, select.group_by) =
                (Shape::Groups, Some(select.items.iter().map(|(term, _)| term.clone()).collect()));
        }
        Ok(())
    }

    /// Moves what a select reads and groups into a new one, whose items are the parts of its terms that `is_moved` picks.
    ///
    /// `finish` may make several selects of that, whose rows are read in turn.
    fn stack(
        &mut self,
        select: &mut Select,
        is_moved: &dyn Fn(&Term) -> bool,
        finish: impl FnOnce(Select) -> Vec<Select>,
    ) -> Result<()> {
        let id = self.new_id()?;
        let mut inner = Select {
            shape: replace(&mut select.shape, Shape::Rows),
            filter: select.filter.take(),
            group_by: select.group_by.replace(Vec::new()),
            having: select.having.take(),
            ..Select::of_rows(take(&mut select.relations))
        };
        select.shown_terms_mut().for_each(|term| {
            term.replace(&mut |part| is_moved(part).then(|| inner.offer(id, part)))
        });
        select.relations.push(Relation::new(id, Rows::Selects(finish(inner))));
        Ok(())
    }

    fn take_groups(&mut self, select: &mut Select, sets: Option<&[Vec<usize>]>) -> Result<()> {
        let keys = select.group_by.clone().unwrap_or_default();
        let is_of_group =
            |part: &Term| part.is_aggregate() || part.relation().is_some() || keys.contains(part);
        let is_moved = |term: &Term| !term.has(&is_late) && term.has(&is_of_group);
        self.stack(select, &is_moved, |inner| match sets {
            Some(sets) => sets.iter().map(|set| of_set(inner.clone(), set)).collect(),
            None => vec![inner],
        })
    }

    /// Moves window calls into inner selects. Each distinct order of rows needs a stage of its own.
    fn take_windows(&mut self, select: &mut Select) -> Result<()> {
        // Windows with no order go first, while the rows are still in the order of the input.
        let tests: [&dyn Fn(&Term) -> bool; 2] = [
            &|term| {
                term.window().is_some_and(|own| own.order.is_empty() && own.partition.is_empty())
            },
            &|term| term.window().is_some(),
        ];
        let next = |select: &Select| {
            tests
                .iter()
                .find_map(|test| select.shown_terms().find_map(|term| term.find(test)))?
                .window()
                .cloned()
        };
        while let Some(Over { partition, order, .. }) = next(select) {
            let is_own = |term: &Term| {
                term.window()
                    .is_some_and(|own| (&own.partition, &own.order) == (&partition, &order))
            };
            let is_moved = |term: &Term| {
                term.relation().is_some() || (term.has(&is_own) && is_arithmetic_of(term, &is_own))
            };
            let order_by = partition
                .iter()
                .cloned()
                .map(Sorting::ascending)
                .chain(order.iter().cloned())
                .collect();
            self.stack(select, &is_moved, |inner| {
                vec![Select { shape: Shape::Window(partition.len()), order_by, ..inner }]
            })?;
        }
        let qualify = select.qualify.take();
        select.add_filters(qualify);
        Ok(())
    }

    /// Turns one `unnest` call into a join with the list's elements. The binder refuses any other `unnest` that is
    /// left.
    fn take_unnest(&mut self, select: &mut Select, unnest: &Term) -> Result<()> {
        let Some([list]) = unnest.any_call().map(|call| &call.arguments[..]) else {
            return Err("unnest takes 1 argument".into());
        };
        let element = self.elements(list.clone(), select)?;
        select.each_term(&mut |term| {
            term.replace(&mut |part| (part == unnest).then(|| element.clone()))
        });
        Ok(())
    }
}

impl Select {
    /// Makes `term` an item of this select, unless it is one already. Returns the term that reads it from relation
    /// `id`.
    pub(super) fn offer(&mut self, id: usize, term: &Term) -> Term {
        let known = self.items.iter().position(|(own, _)| own == term);
        let item = known.unwrap_or(self.items.len());
        self.items.extend(known.is_none().then(|| (term.clone(), None)));
        Form::Item(id, item).into()
    }
}

/// The select that groups by only some keys. The others are `NULL`, but not within aggregates.
fn of_set(mut select: Select, set: &[usize]) -> Select {
    let all = select.group_by.take().unwrap_or_default();
    let keys: Vec<Term> = set.iter().map(|&index| all[index].clone()).collect();
    let mut new = |term: &Term| match term.as_call("grouping") {
        Some(call) if call.arguments.iter().all(|key| all.contains(key)) => {
            let bits = call
                .arguments
                .iter()
                .fold(0u64, |bits, key| bits << 1 | u64::from(!keys.contains(key)));
            Some(Term::number(&bits.to_string()))
        }
        _ if term.is_aggregate() || keys.contains(term) => Some(term.clone()),
        _ => all.contains(term).then(Term::null),
    };
    select
        .items
        .iter_mut()
        .map(|(term, _)| term)
        .chain(&mut select.having)
        .for_each(|term| term.replace(&mut new));
    Select { group_by: Some(keys), ..select }
}
