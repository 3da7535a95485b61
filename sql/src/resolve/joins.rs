//! Decides which table of a select is scanned, in what order the others are looked up, and where each test is made.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use brc_common::plan::Given;

use super::Resolver;
use crate::Result;
use crate::select::{Relation, Rows, Select, Shape};
use crate::term::{Form, Term};

/// A guess at how many rows make a group.
const ROWS_PER_GROUP: u64 = 16;

type Ids = BTreeSet<usize>;

impl Resolver<'_> {
    /// Orders the joins of a select, and of each select that it reads. Items that nothing uses become `NULL`.
    pub(super) fn arrange(&mut self, select: &mut Select) -> Result<()> {
        if select.relations.len() > 1 {
            self.order_joins(select)?;
        }
        if misplaces_line_number(select) {
            let (pushed, kept) = select
                .filter
                .take()
                .into_iter()
                .flat_map(Term::into_conjuncts)
                .partition(|test| !test.has(&is_line_number));
            select.filter = Term::all_of(kept);
            set_apart(select, 0, pushed);
        }
        let mut used = BTreeSet::new();
        select.each_term(&mut |term| {
            term.replace(&mut |part| {
                used.extend(if let Form::Item(id, item) = part.form {
                    Some((id, item))
                } else {
                    None
                });
                None
            });
        });
        for Relation { id, rows, .. } in &mut select.relations {
            let Rows::Selects(parts) = rows else { continue };
            for part in parts {
                let unused = part
                    .items
                    .iter_mut()
                    .enumerate()
                    .filter(|&(item, _)| !used.contains(&(*id, item)));
                unused.for_each(|(_, (term, _))| *term = Term::null());
                self.arrange(part)?;
            }
        }
        Ok(())
    }

    fn order_joins(&mut self, select: &mut Select) -> Result<()> {
        let mut tests: Vec<Term> = select
            .filter
            .take()
            .into_iter()
            .flat_map(Term::into_conjuncts)
            .flat_map(with_common_parts)
            .collect();
        let has_choice = select.relations.iter().filter(|own| can_be_scanned(own)).count() > 1;
        let mut waiting = Vec::new();
        for relation in take(&mut select.relations) {
            waiting.push((if has_choice { self.size_of(&relation.rows)? } else { 0 }, relation));
        }
        waiting.sort_by_key(|(size, own)| (!can_be_scanned(own), !size));
        let (_, scanned) = waiting.remove(0);
        let (mut placed, mut pushed) = (Ids::from([scanned.id]), Vec::new());
        select.relations.push(scanned);
        select.filter = Term::all_of(take_within(&mut tests, &placed));
        while !waiting.is_empty() {
            let next = waiting.iter().position(|(_, own)| can_join(own, &tests, &placed));
            let next = next.ok_or("joins without an equality are not supported; each table needs a condition such as a.id = b.id, unless it has one row")?;
            let (_, mut relation) = waiting.remove(next);
            let (own, is_looked_up) =
                (Ids::from([relation.id]), !matches!(relation.rows, Rows::Elements(_)));
            let conditions = if relation.is_optional { &mut relation.on } else { &mut tests };
            pushed.push(is_looked_up.then(|| take_within(conditions, &own)));
            conditions.retain(|test| {
                let key = key_of(test, &placed, &own).filter(|_| is_looked_up);
                key.map(|key| relation.keys.push(key.map(Term::clone))).is_none()
            });
            placed.extend(own);
            relation.filter = take_within(&mut tests, &placed);
            select.relations.push(relation);
        }
        for (index, tests) in (1..).zip(pushed) {
            let is_select = matches!(select.relations[index].rows, Rows::Selects(_));
            tests
                .filter(|tests| !is_select || !tests.is_empty())
                .into_iter()
                .for_each(|tests| set_apart(select, index, tests));
        }
        Ok(())
    }

    /// In bytes, and only a guess.
    fn size_of(&mut self, rows: &Rows) -> Result<u64> {
        let parts = match rows {
            Rows::Files(table, _) => return Ok(self.survey(table)?.bytes.max(1)),
            Rows::Elements(_) | Rows::Nothing => return Ok(0),
            Rows::Selects(parts) => parts,
        };
        let mut all = 0u64;
        for part in parts.iter().filter(|part| !has_one_row(part)) {
            let most = part
                .relations
                .iter()
                .try_fold(0, |most, own| self.size_of(&own.rows).map(|size| size.max(most)))?;
            let size = if part.shape == Shape::Groups { most / ROWS_PER_GROUP } else { most };
            all = all.saturating_add(
                size.min(part.limit.unwrap_or(u64::MAX).saturating_mul(100)).max(1),
            );
        }
        Ok(all)
    }
}

fn can_be_scanned(relation: &Relation) -> bool {
    !relation.is_optional && !matches!(relation.rows, Rows::Elements(_))
}

/// Whether it is sure to give no more than one row, as `SELECT max(v) FROM t` is.
fn has_one_row(select: &Select) -> bool {
    select.limit.is_some_and(|limit| limit <= 1)
        || (select.shape == Shape::Groups && select.group_by.as_ref().is_some_and(Vec::is_empty))
        || select.relations.iter().all(is_one_row)
}

fn is_one_row(relation: &Relation) -> bool {
    match &relation.rows {
        Rows::Nothing => true,
        Rows::Selects(parts) => matches!(&parts[..], [only] if has_one_row(only)),
        Rows::Files(..) | Rows::Elements(_) => false,
    }
}

fn can_join(relation: &Relation, tests: &[Term], placed: &Ids) -> bool {
    let own = Ids::from([relation.id]);
    let conditions = if relation.is_optional { &relation.on } else { tests };
    relation.on.iter().flat_map(Term::relations).all(|id| id == relation.id || placed.contains(&id))
        && match &relation.rows {
            Rows::Elements(list) => list.relations().is_subset(placed),
            _ => {
                is_one_row(relation)
                    || conditions.iter().any(|test| key_of(test, placed, &own).is_some())
            }
        }
}

/// The two sides of a test, if it is an equality between what has been joined and a new relation.
fn key_of<'a>(test: &'a Term, placed: &Ids, own: &Ids) -> Option<[&'a Term; 2]> {
    let [left, right] = &test.as_call("=")?.arguments[..] else { return None };
    let is_earlier = |ids: Ids| !ids.is_empty() && ids.is_subset(placed);
    [[left, right], [right, left]]
        .into_iter()
        .find(|[earlier, new]| is_earlier(earlier.relations()) && new.relations() == *own)
}

/// Takes out the tests that read no other relations.
fn take_within(tests: &mut Vec<Term>, ids: &Ids) -> Vec<Term> {
    tests.extract_if(.., |test| test.relations().is_subset(ids)).collect()
}

/// The equalities that all `OR` branches of a test share, followed by the test itself. So
/// `(a = b AND x) OR (a = b AND y)` can join on `a = b`.
fn with_common_parts(test: Term) -> Vec<Term> {
    let branches = test
        .as_call("any of")
        .into_iter()
        .flat_map(|call| &call.arguments)
        .map(|own| own.clone().into_conjuncts());
    let common =
        branches.reduce(|all, own| all.into_iter().filter(|part| own.contains(part)).collect());
    common.into_iter().flatten().filter(|part| part.as_call("=").is_some()).chain([test]).collect()
}

fn is_line_number(term: &Term) -> bool {
    matches!(term.form, Form::Given(_, Given::Line))
}

/// Whether a select uses `line_number` other than as a plain output of unsorted rows. Only the coordinator knows line
/// numbers, so a stage that reads files can do nothing else with them.
fn misplaces_line_number(select: &mut Select) -> bool {
    let can_show = select.shape == Shape::Rows && select.order_by.is_empty();
    let (shown, mut uses) =
        (select.items.iter().filter(|(term, _)| can_show && is_line_number(term)).count(), 0);
    select.each_term(&mut |term| uses += usize::from(term.has(&is_line_number)));
    uses > shown
}

/// Wraps a relation in a select of its own, which applies `tests` and gives the columns that are used.
fn set_apart(select: &mut Select, index: usize, tests: Vec<Term>) {
    let Relation { id, ref mut rows, .. } = select.relations[index];
    let mut inner = Select {
        filter: Term::all_of(tests),
        ..Select::of_rows(vec![Relation::new(id, replace(rows, Rows::Nothing))])
    };
    select.each_term(&mut |term| {
        term.replace(&mut |part| (part.relation() == Some(id)).then(|| inner.offer(id, part)))
    });
    select.relations[index].rows = Rows::Selects(vec![inner]);
}
