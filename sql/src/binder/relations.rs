//! Binds the joins of a select, and what it takes from earlier stages or gives to a later one.

use brc_common::plan::{
    Decimals, Expr, Given, Held, Join, Literal, Look, Operator, Output, Partners, Plan,
};
use brc_common::question::Wanted;
use brc_common::scalar::{Storage, Type};

use super::offers::{Demands, Offer, Read};
use super::{Binder, Openness, Purpose, Scope, Typed};
use crate::Result;
use crate::select::{Rows, Shape};
use crate::term::Term;

/// An item of a select that is read.
#[derive(Clone, Copy)]
pub struct Foreign<'a> {
    /// The index of its relation.
    origin: usize,
    item: usize,
    pub offer: &'a Offer,
}

fn held_as(storage: Storage) -> Held {
    if storage == Storage::Text { Held::Text } else { Held::Number(Decimals::Exact) }
}

impl<'a> Binder<'a> {
    /// `offers` has an entry for each relation.
    pub fn reading(mut self, offers: &'a [Vec<Offer>]) -> Self {
        for (origin, all) in offers.iter().enumerate() {
            self.foreign.extend(all.iter().enumerate().map(|(item, offer)| Foreign {
                origin,
                item,
                offer,
            }));
        }
        self.names.extend(self.foreign.iter().map(|own| own.offer.name.as_str()));
        self.wanted.resize(self.names.len(), Wanted::default());
        self
    }

    pub(super) fn foreign_at(&self, column: usize) -> Option<Foreign<'a>> {
        self.foreign.get(column.checked_sub(self.names.len() - self.foreign.len())?).copied()
    }

    fn origin_of(&self, id: usize) -> usize {
        self.select
            .relations
            .iter()
            .position(|own| own.id == id)
            .expect("a term reads the relations of its select")
    }

    pub fn column_of_item(&self, id: usize, item: usize) -> Option<usize> {
        let index = self
            .foreign
            .binary_search_by_key(&(self.origin_of(id), item), |own| (own.origin, own.item));
        Some(self.names.len() - self.foreign.len() + index.ok()?)
    }

    pub fn name(&self, column: usize) -> &'a str {
        self.names[column]
    }

    pub fn name_of_leaf(&self, leaf: &Expr) -> &'a str {
        let column = leaf.column().or(self.closed_column(leaf));
        column.map_or("unnest", |column| self.names[column])
    }

    /// The binder's column for an item whose type is already settled. Until `link` runs, `Given::Cell` holds that
    /// column.
    fn closed_column(&self, leaf: &Expr) -> Option<usize> {
        let &Expr::Given(Given::Cell { origin, column, .. }) = leaf else { return None };
        (!matches!(self.select.relations[origin].rows, Rows::Elements(_))).then_some(column)
    }

    pub(super) fn item(&mut self, id: usize, item: usize) -> Result<Typed> {
        let origin = self.origin_of(id);
        let cell = |column, held| Expr::Given(Given::Cell { origin, column, held });
        if self.found.is_none() {
            return Ok(Typed::new(cell(item, held_as(Storage::Number)), Type::Any));
        } else if let Some(&(_, element)) = self.elements.iter().find(|own| own.0 == id) {
            return self.of_element(cell(0, Held::Text), element);
        }
        let column = self.column_of_item(id, item).expect("each item has been offered");
        let Offer { of, held, element, ref sampled, is_open, .. } =
            *self.foreign_at(column).expect("it is no column of a file").offer;
        Ok(match of {
            _ if is_open => Typed::column(column),
            Type::Any => Typed::null(),
            _ => Typed {
                openness: if matches!(of, Type::Text | Type::Name) {
                    Openness::Extracted
                } else {
                    Openness::Settled
                },
                quantities: sampled
                    .as_ref()
                    .filter(|own| matches!(own.look, Look::Numbers | Look::Amounts | Look::Times))
                    .map(|_| column),
                element,
                is_rounded: held == Held::Number(Decimals::Endless),
                ..Typed::new(cell(column, held), of)
            },
        })
    }

    /// Binds the joins. Each comes with the key expressions of the rows that it looks up.
    pub fn joins(&mut self, scope: Scope) -> Result<Vec<(Join, Vec<Expr>)>> {
        let mut joins = Vec::new();
        for relation in self.select.relations.iter().skip(1) {
            let (mut keys, mut theirs) = (Vec::new(), Vec::new());
            for [earlier, own] in &relation.keys {
                let sides = vec![self.bind(earlier, scope)?, self.bind(own, scope)?];
                sides.iter().try_for_each(|side| self.check_join_key(side))?;
                let mut sides = self.comparable(sides)?;
                theirs.extend(sides.pop());
                keys.extend(sides.pop());
            }
            let partners = match &relation.rows {
                Rows::Elements(list) => {
                    let list = self.bind(list, scope)?;
                    let list = self
                        .coerce(list, Type::List)
                        .map_err(|problem| format!("unnest: {problem}"))?;
                    self.elements.push((relation.id, list.element));
                    Partners::Elements(list.expr)
                }
                _ => Partners::Rows { keys, width: 0, records: Default::default() },
            };
            let mut test = |tests: &[Term]| {
                Term::all_of(tests.into()).map(|all| self.test(&all, scope)).transpose()
            };
            let (on, filter) = (test(&relation.on)?, test(&relation.filter)?);
            joins.push((
                Join { partners, on, keeps_unmatched: relation.is_optional, filter },
                theirs,
            ));
        }
        Ok(joins)
    }

    /// Refuses to join on a group key that has several spellings. Groups keep `50` and `50.00` apart, so a join by
    /// value would match both.
    fn check_join_key(&self, side: &Typed) -> Result<()> {
        let Openness::Column(column) = side.openness else { return Ok(()) };
        let is_respelled = self
            .sampled(column)
            .is_some_and(|own| own.of == Type::Number && own.oddities.respelled_numbers);
        match self.foreign_at(column).filter(|own| own.offer.is_key && is_respelled) {
            Some(own) => Err(format!(
                "{0} is grouped as it is written, which keeps 50 and 50.00 apart, and is then joined by value; group by {0} + 0",
                own.offer.name
            )),
            None => Ok(()),
        }
    }

    pub(super) fn may_have_offsets(&self) -> bool {
        let own = self.found.iter().flat_map(|found| &found.sampled);
        own.into_iter().any(|own| own.oddities.offsets)
            || self.foreign.iter().any(|own| own.offer.may_have_offsets)
    }

    fn is_key(&self, column: usize) -> bool {
        matches!(self.select.shape, Shape::AsWritten | Shape::Groups)
            || self.foreign_at(column).is_some_and(|own| own.offer.is_key)
    }

    pub fn offer(&self, name: String, item: &Typed) -> Result<Offer> {
        if item.days.is_some() && self.zone.is_some() {
            return Err(format!(
                "{name} is an interval of days, which with --tz cannot pass from one query to another; add it to a time first"
            ));
        }
        let column = if let Openness::Column(column) = item.openness { Some(column) } else { None };
        let sampled = column.or(item.quantities).and_then(|column| self.sampled(column)).cloned();
        let of = sampled.as_ref().filter(|_| column.is_some()).map_or(item.of, |own| own.of);
        Ok(Offer {
            name,
            of,
            held: column.map_or_else(
                || self.plan_for(&item.expr).held(&item.expr),
                |_| held_as(of.storage()),
            ),
            element: item.element,
            sampled,
            is_open: column.is_some(),
            home: column.and_then(|column| match self.foreign_at(column) {
                Some(own) => own.offer.home.clone(),
                None => Some((self.select.relations.first()?.id, self.names[column].into())),
            }),
            is_key: column.is_some_and(|column| self.is_key(column)),
            may_have_offsets: self.may_have_offsets(),
        })
    }

    /// An item as it is printed. A key stays as it is written, and another column has the type of its sample.
    pub fn as_shown(&mut self, item: Typed) -> Result<Typed> {
        let item = match item.openness {
            Openness::Column(column) if !self.is_key(column) => {
                self.settle(item, Purpose::Other)?
            }
            _ => item,
        };
        // Only the keys of flags are labels, which are never `NULL`.
        let is_label = item.of == Type::Name && self.select.shape == Shape::Groups;
        Ok(if is_label { Typed::new(item.expr, Type::Text) } else { item })
    }

    /// The expression for a group key. A key that is a bare cell is sorted by value if all are numbers, which is wrong
    /// for one that is declared as text. Wrapping it in a `CASE` with no branch keeps its value and prevents that.
    pub fn as_key(&self, key: Typed) -> Expr {
        let is_declared = key.of == Type::Text && matches!(key.expr, Expr::Given(_));
        if is_declared { Expr::Op(Operator::Case, vec![key.expr]) } else { key.expr }
    }

    /// The outputs that a later stage asks for.
    pub fn demanded(&mut self, items: &[Typed], demands: &Demands) -> Result<Vec<Output>> {
        let column_of = |item: &usize| {
            if let Openness::Column(column) = items[*item].openness { Some(column) } else { None }
        };
        self.typed_by_sample.extend(demands.typed_by_sample.iter().filter_map(column_of));
        self.nulled_by_sample.extend(demands.nulled_by_sample.iter().filter_map(column_of));
        let mut exprs = Vec::new();
        for (item, read) in demands.reads.to_vec() {
            exprs.push(match (read, column_of(&item)) {
                (Read::Like(like), Some(column)) => like.of_column(column),
                // Other parts of a union are open, and this one is `NULL`.
                (Read::Like(like), None) => Expr::Constant(Literal::Null(like.storage())),
                (Read::As(of), column) => {
                    self.typed_by_sample.extend(column.filter(|_| of.storage() == Storage::Number));
                    self.coerce(items[item].clone(), of)?.expr
                }
            });
        }
        // Rows that have no cells could not be counted.
        exprs.extend(exprs.is_empty().then(|| Expr::integer(0)));
        let output = |(index, expr): (usize, Expr)| {
            let of = if self.plan_for(&expr).storage_of(&expr) == Storage::Text {
                Type::Text
            } else {
                Type::Number
            };
            Output { name: index.to_string(), expr, of }
        };
        Ok(exprs.into_iter().enumerate().map(output).collect())
    }

    /// Rewrites a plan and its joins' lookup keys to read the cells of earlier results in place of their items. Returns
    /// the columns that each relation must then give.
    pub fn link(&self, plan: &mut Plan, keys: &mut [Vec<Expr>]) -> Vec<Demands> {
        let mut all: Vec<Demands> =
            self.select.relations.iter().map(|_| Demands::default()).collect();
        for expr in plan.of_rows_mut().chain(keys.iter_mut().flatten()) {
            expr.replace(&mut |part| self.linked(part, &mut all));
        }
        let mut hand_on =
            |column: usize, set: fn(&mut Demands) -> &mut std::collections::BTreeSet<usize>| {
                self.foreign_at(column)
                    .map(|own| set(&mut all[own.origin]).insert(own.item))
                    .is_none()
            };
        plan.typed_by_sample.retain(|&column| hand_on(column, |own| &mut own.typed_by_sample));
        plan.nulled_by_sample.retain(|&column| hand_on(column, |own| &mut own.nulled_by_sample));
        all
    }

    fn linked(&self, part: &Expr, all: &mut [Demands]) -> Option<Expr> {
        let is_read = |leaf: &Expr| matches!(leaf, Expr::Number(_) | Expr::Time(..));
        let column = match part {
            Expr::Op(Operator::Attempt, parts) if is_read(&parts[0]) => part.column()?,
            Expr::Op(..) => return None,
            leaf => leaf.column().or(self.closed_column(leaf))?,
        };
        let Foreign { origin, item, offer } = self.foreign_at(column)?;
        let mut cell = |read: Read, held| {
            Expr::Given(Given::Cell {
                origin,
                column: all[origin].reads.number_of((item, read)),
                held,
            })
        };
        if !offer.is_open {
            return Some(cell(Read::As(offer.of), offer.held));
        }
        let mut like =
            |expr: Expr| cell(Read::Like(expr.clone().of_column(0)), held_as(expr.storage()));
        let is_expected = match part {
            Expr::Number(_) => offer.of == Type::Number,
            Expr::Time(_, format) => {
                offer.of.is_time()
                    && offer.sampled.as_ref().is_some_and(|own| own.time_format == *format)
            }
            Expr::Cell(_) => return Some(like(Expr::Filled(column))),
            _ => true,
        };
        if is_expected {
            return Some(like(part.clone()));
        }
        // A cell that cannot be read as this type may be in a row that this stage filters out. So the earlier stage
        // only attempts to read it, and the error is raised here, where the value is used.
        let (value, text) =
            (like(Expr::Op(Operator::Attempt, vec![part.clone()])), like(Expr::Spelling(column)));
        let (refusal, null) = (
            Expr::apply("(unreadable)", [text.clone()]),
            Expr::Constant(Literal::Null(Storage::Number)),
        );
        Some(Expr::Op(
            Operator::Case,
            vec![value.clone().is_present(), value, text.is_present(), refusal, null],
        ))
    }
}
