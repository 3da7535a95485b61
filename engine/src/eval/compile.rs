//! Picks a node for each distinct part of the plan's expressions.

use std::collections::HashMap;

use brc_common::Layout;
use brc_common::grammar::Envelope;
use brc_common::plan::{BucketLabel, Comparison, Expr, Given, Literal, Operator, Plan};
use brc_common::scalar::{Scalar, Storage, Type};
use brc_common::time::{TimeFormat, TimeUnit};

use super::call::Call;
use super::column::Column;
use super::compare::{Compare, Test};
use super::convert::{KeyText, NumberTexts, TruthNumbers};
use super::functions::{self, Setup};
use super::given::{LineLeaf, NamesLeaf, RecordLeaf, SideLeaf};
use super::leaves::{Attempt, Constant, FilledLeaf, ListLeaf, NumberLeaf, TextLeaf, TimeLeaf};
use super::logic::{Case, Junction, Negation, Presence};
use super::node::{Node, Slot};
use super::quotient::UnevaluatedQuotient;
use super::sieve::Sieved;
use super::times::{Buckets, TimeColumn, TimeReader};
use crate::batch::{BadCell, Spans, Truths};

pub struct Compiler<'a> {
    plan: &'a Plan,
    layout: &'a Layout,
    /// The columns of numbers that a filter of flags reads for every row, with their nodes.
    tested_numbers: Vec<(usize, usize)>,
    nodes: Vec<Slot>,
    known: HashMap<(&'a Expr, Form), usize>,
    /// Whether a filter given by flags is being compiled. Bad cells there get different advice in their error message.
    is_in_flags: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Form {
    /// Numbers or texts.
    Value,
    Truths,
}

impl<'a> Compiler<'a> {
    pub fn new(plan: &'a Plan, layout: &'a Layout) -> Self {
        Self {
            plan,
            layout,
            tested_numbers: Vec::new(),
            nodes: Vec::new(),
            known: HashMap::new(),
            is_in_flags: false,
        }
    }

    pub fn finish(self) -> Vec<Slot> {
        self.nodes
    }

    pub fn value(&mut self, expr: &'a Expr) -> usize {
        self.shared(expr, Form::Value)
    }

    pub fn test(&mut self, expr: &'a Expr) -> usize {
        self.shared(expr, Form::Truths)
    }

    /// A node for a part of a group's key: numbers, or the cells that the key has.
    pub fn key(&mut self, expr: &'a Expr) -> usize {
        let value = self.value(expr);
        match (expr, expr.storage()) {
            (Expr::Cell(_), _) => value,
            // A label is never empty, and a missing one has the empty cell.
            _ if bucket_of_column(expr).is_some() => value,
            (_, Storage::Number) => value,
            (_, Storage::Text) => {
                let id = self.add(KeyText::new(value));
                self.nodes[id].last_origin = self.nodes[value].last_origin;
                id
            }
        }
    }

    fn add(&mut self, node: impl Node + 'static) -> usize {
        self.nodes.push(Slot::new(node));
        self.nodes.len() - 1
    }

    fn shared(&mut self, expr: &'a Expr, form: Form) -> usize {
        if let Some(&id) = self.known.get(&(expr, form)) {
            return id;
        }
        let first_new = self.nodes.len();
        let id = match (form, natural_form(expr)) {
            (Form::Value, Form::Truths) => {
                let truths = self.test(expr);
                self.add(TruthNumbers::new(truths))
            }
            (Form::Truths, Form::Value) => {
                let number = self.value(expr);
                self.add(Compare::new(Comparison::NotEqual, Test::number(number, &0.into())))
            }
            _ => self.own(expr),
        };
        if !self.plan.joins.is_empty() {
            // The nodes of the subexpressions already have their own origins, which are no later, so `min` keeps them.
            let origin = last_origin(expr);
            self.nodes[first_new..]
                .iter_mut()
                .for_each(|node| node.last_origin = node.last_origin.min(origin));
        }
        self.known.insert((expr, form), id);
        id
    }

    /// A new node, in its natural form.
    fn own(&mut self, expr: &'a Expr) -> usize {
        // The bucket kernel is not used with a zone, where a local time that the clocks skip must
        // first become an instant.
        if let Some((column, format, unit)) =
            bucket_of_column(expr).filter(|_| self.plan.zone.is_none())
        {
            return self.add(Buckets::new(self.times(column, format), unit));
        }
        match expr {
            &Expr::Cell(column) => self.add(TextLeaf::new(column, false)),
            &Expr::Spelling(column) => self.add(TextLeaf::new(column, true)),
            &Expr::Filled(column) => self.add(FilledLeaf::new(
                column,
                !self.plan.spelling.is_exact,
                self.plan.is_text_by_guess(column),
            )),
            &Expr::List(column) => self.add(ListLeaf::new(column)),
            &Expr::Number(column) => self.numbers(column),
            Expr::Time(column, format) => self.add(TimeLeaf::new(self.times(*column, format))),

            &Expr::Given(Given::Cell { origin, column, held }) => {
                self.add(SideLeaf { origin, column, values: Column::new(held.storage()) })
            }
            Expr::Given(Given::Record) => self.add(RecordLeaf {
                spans: Spans::EMPTY.into(),
                is_document: matches!(self.layout.envelope, Envelope::Documents(_)),
            }),
            Expr::Given(Given::Line) => self
                .add(LineLeaf { line_end: self.layout.dialect.line_end, numbers: Box::default() }),
            Expr::Given(Given::KnownNames) => {
                self.add(NamesLeaf::new(self.layout, &self.plan.columns))
            }
            Expr::Constant(literal) => self.add(Constant::new(literal)),
            Expr::Op(operator, parts) => self.operator(*operator, parts, expr.storage()),
            Expr::Key(_) | Expr::Call(_) | Expr::Total(_) | Expr::Given(Given::Window { .. }) => {
                unreachable!("it is of a row")
            }
        }
    }

    /// The node that reads a column of numbers. Flags list a filter's column separately in the
    /// plan, so `-f ms --where 'ms > 5'` names the same cells twice. Both uses share the filter's
    /// node, which would meet any bad cell first anyway.
    fn numbers(&mut self, column: usize) -> usize {
        let (plan, layout) = (self.plan, self.layout);
        let reading = |place: usize| {
            let cells = (layout.places[place].index, layout.constant(place));
            (cells, layout.numbers_in(place), plan.is_typed_by_sample(place))
        };
        if let Some(&(_, id)) =
            self.tested_numbers.iter().find(|(other, _)| reading(*other) == reading(column))
        {
            return id;
        }
        let leaf = NumberLeaf::new(
            column,
            if self.is_in_flags { BadCell::Tested } else { BadCell::Value },
        );
        let id =
            self.add(if plan.is_typed_by_sample(column) { leaf.refusing_codes() } else { leaf });
        self.tested_numbers.extend(self.is_in_flags.then_some((column, id)));
        id
    }

    fn times(&self, column: usize, format: &TimeFormat) -> TimeColumn {
        let describe = if self.is_in_flags { BadCell::TestedTime } else { BadCell::Time };
        let reader = TimeReader::new(format, self.plan.time_unit(column), self.plan.zone.as_ref());
        TimeColumn { column, reader, describe }
    }

    fn operator(&mut self, operator: Operator, parts: &'a [Expr], storage: Storage) -> usize {
        match (operator, parts) {
            (Operator::Compare(comparison), [left, right]) => {
                let test = self.comparison(left, right);
                self.add(Compare::new(comparison, test))
            }
            (Operator::All | Operator::And | Operator::Or, _) => {
                let was_in_flags =
                    std::mem::replace(&mut self.is_in_flags, operator == Operator::All);
                let parts = parts.iter().map(|part| self.test(part)).collect();
                self.is_in_flags = was_in_flags;
                self.add(Junction::new(operator, parts))
            }
            (Operator::Not, [part]) => {
                let part = self.test(part);
                self.add(Negation::new(part))
            }
            (Operator::IsNull, [part]) => {
                let part = self.shared(part, natural_form(part));
                self.add(Presence::new(part))
            }
            (Operator::Case, [branches @ .., last]) => {
                let branches = branches.as_chunks().0.iter();
                let branches =
                    branches.map(|[test, value]| (self.test(test), self.value(value))).collect();
                let last = self.value(last);
                self.add(Case::new(branches, last, storage))
            }
            (Operator::Attempt, [Expr::Op(Operator::Apply(function), arguments)]) => {
                let call = self.call(*function, arguments, storage);
                self.add(call.forgiving())
            }
            (Operator::Attempt, [Expr::Time(column, format)]) => {
                let times = TimeLeaf::new(self.times(*column, format));
                self.add(Attempt(Sieved::new(times, *column, Some(format.clone()))))
            }
            (Operator::Attempt, &[Expr::Number(column)]) => self.add(Attempt(Sieved::new(
                NumberLeaf::new(column, BadCell::Value),
                column,
                None,
            ))),
            (Operator::Apply(function), _) => self.function(function, parts, storage),
            _ => unreachable!("its parts fit together"),
        }
    }

    fn comparison(&mut self, left: &'a Expr, right: &'a Expr) -> Test {
        match (left, right) {
            (_, Expr::Constant(Literal::Number(operand))) => {
                let number = self.value(left);
                let compared =
                    self.unevaluated(left, || functions::compared_quotient(operand), number);
                Test::number(compared, operand)
            }
            (&Expr::Cell(column), Expr::Constant(Literal::Text(operand))) => {
                Test::spelled(column, operand, self.plan.spelling)
            }
            (_, Expr::Constant(Literal::Text(operand))) => Test::text(self.value(left), operand),
            _ => Test::Pair(self.value(left), self.value(right)),
        }
    }

    fn function(&mut self, function: Scalar, parts: &'a [Expr], storage: Storage) -> usize {
        if let ("(number as text)", [number]) = (function.name(), parts) {
            let number = self.value(number);
            return self.add(NumberTexts::new(number));
        }
        let call = self.call(function, parts, storage);
        let (call, zone) = (self.add(call), self.plan.zone.as_ref());
        let constants = &parts.iter().map(Expr::constant).collect::<Vec<_>>();
        self.unevaluated(
            &parts[0],
            || functions::rounded_quotient(function, &Setup { constants, zone }),
            call,
        )
    }

    /// If `argument` is a quotient and a kernel can work straight from its two sides, returns a node for that kernel.
    /// Otherwise returns `evaluated`, the ordinary node.
    fn unevaluated(
        &mut self,
        argument: &'a Expr,
        kernel: impl FnOnce() -> functions::Prepared,
        evaluated: usize,
    ) -> usize {
        let Some([above, below]) = argument.arguments_of("/") else { return evaluated };
        let Some(kernel) = kernel() else { return evaluated };
        let sides = [self.value(above), self.value(below)];
        self.add(UnevaluatedQuotient::new(kernel, sides, evaluated))
    }

    fn call(&mut self, function: Scalar, parts: &'a [Expr], storage: Storage) -> Call {
        let variables = parts.iter().enumerate().filter(|(_, part)| part.constant().is_none());
        let variables = variables.map(|(index, part)| (index, self.value(part))).collect();
        let (constants, zone) =
            (&parts.iter().map(Expr::constant).collect::<Vec<_>>(), self.plan.zone.as_ref());
        let kernel =
            functions::find(function, &Setup { constants, zone }).map(|(kernel, vectors)| {
                (kernel, parts[vectors].iter().map(|part| self.value(part)).collect())
            });
        let values = if is_test(function) {
            Column::Truths(Truths::default())
        } else {
            Column::new(storage)
        };
        Call::new(function, parts, variables, kernel, values, zone)
    }
}

/// `strftime` of a column, with a pattern that is the start of ISO 8601, has a kernel of its own.
fn bucket_of_column(expr: &Expr) -> Option<(usize, &TimeFormat, TimeUnit)> {
    match (BucketLabel::written_by(expr)?, &expr.parts()[0]) {
        (BucketLabel::Unit(unit), Expr::Time(column, format)) => Some((*column, format, unit)),
        _ => None,
    }
}

fn last_origin(expr: &Expr) -> usize {
    match expr {
        Expr::Given(Given::Cell { origin, .. }) => *origin,
        _ => expr.parts().iter().map(last_origin).max().unwrap_or(0),
    }
}

fn natural_form(expr: &Expr) -> Form {
    use Operator::*;
    match expr {
        Expr::Op(Compare(_) | All | And | Or | Not | IsNull, _) => Form::Truths,
        Expr::Op(Apply(function), _) if is_test(*function) => Form::Truths,
        Expr::Op(Attempt, parts) => natural_form(&parts[0]),
        _ => Form::Value,
    }
}

fn is_test(function: Scalar) -> bool {
    function.definition().gives == Type::Truth
}
