//! Gives terms their types, and makes expressions of them.
//!
//! No types are declared. A column stays open until its use settles its type, or else asks the sample. Before the
//! samples are known, that gives [`Type::Any`], which fits everywhere.

mod aggregates;
mod calls;
mod casts;
mod columns;
mod filters;
mod gathering;
mod lists;
mod numbered;
mod offers;
mod operators;
mod order;
mod relations;
mod sets;
mod times;
mod types;
mod windows;

use std::collections::BTreeSet;

use aggregates::is_aggregate;
use brc_common::NumberFormat;
use brc_common::plan::{Call, Expr, Given, Literal, Operator, Plan, Program, Sampled, WindowCall};
use brc_common::question::{Found, Question, Wanted};
use brc_common::scalar::{Datum, Refusal, Storage, Type};
use brc_common::time::Zone;
use numbered::Numbered;
pub use offers::{Demands, Offer, Read};
pub use operators::comparison;
use relations::Foreign;
pub use types::Purpose;

use crate::Result;
use crate::select::Select;
use crate::term::{Form, Term, too_deep};

/// The most expression nodes that binding may build. A node counts once for each level that it is nested in.
const MAX_WORK: usize = 2_000_000;

pub struct Binder<'a> {
    select: &'a Select,
    zone: Option<&'a Zone>,
    /// `None` while it only learns which columns are wanted.
    found: Option<&'a Found>,
    /// Of the columns, as the files spell them.
    names: Vec<&'a str>,
    /// The output columns of the selects that this one reads. They are numbered after the columns of the files.
    foreign: Vec<Foreign<'a>>,
    /// By the ids of the relations that are lists, the type of their elements.
    elements: Vec<(usize, Type)>,
    window_calls: Numbered<WindowCall>,
    pub wanted: Vec<Wanted>,
    pub typed_by_sample: BTreeSet<usize>,
    pub nulled_by_sample: BTreeSet<usize>,
    pub arguments: Numbered<Expr>,
    pub calls: Numbered<Call>,
    work: usize,
}

/// Where a term stands.
#[derive(Clone, Copy)]
pub struct Scope {
    /// How many items, from the first, have aliases that the term may use.
    pub aliases: usize,
    /// An alias wins over a column of its name, unless that column is grouped by.
    pub prefers_aliases: bool,
    /// The name of the clause that the term is in, such as `WHERE`, if that clause allows no aggregates.
    pub of_rows: Option<&'static str>,
}

#[derive(Clone)]
pub struct Typed {
    pub expr: Expr,
    pub of: Type,
    pub openness: Openness,
    /// Of an interval, beside its microseconds.
    months: Option<Expr>,
    /// Of an interval, the microseconds that stand for days of the calendar, which are not all 24 hours long.
    days: Option<Expr>,
    /// If the value is the text of a column of numbers, amounts or times, that column. `None` once the statement has
    /// said that text is meant.
    quantities: Option<usize>,
    /// Of a list, the type of its elements, if that is known.
    element: Type,
    /// It is a quotient from an earlier stage.
    is_rounded: bool,
}

/// Whether the use of a value may still change its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Openness {
    Settled,
    Column(usize),
    /// A constant in quotes.
    Quoted,
    /// What a function of text gave, which is read as a cell would be.
    Extracted,
}

impl Typed {
    pub fn new(expr: Expr, of: Type) -> Self {
        Self {
            expr,
            of,
            openness: Openness::Settled,
            months: None,
            days: None,
            quantities: None,
            element: Type::Any,
            is_rounded: false,
        }
    }

    /// Text that its use may read as another type.
    fn extracted(self) -> Self {
        Self {
            openness: if self.of == Type::Text { Openness::Extracted } else { self.openness },
            ..self
        }
    }

    /// Its type is open.
    fn column(column: usize) -> Self {
        Self { openness: Openness::Column(column), ..Self::new(Expr::Cell(column), Type::Text) }
    }

    /// Whether it is a cell that may turn out to be a number, a time or a text.
    fn is_of_unknown_type(&self) -> bool {
        self.of == Type::Name && self.openness == Openness::Extracted
    }

    /// Marks a text as a cell whose type is unknown.
    fn of_unknown_type(self) -> Self {
        Self { of: Type::Name, openness: Openness::Extracted, ..self }
    }

    fn null() -> Self {
        Self::new(Expr::Constant(Literal::Null(Storage::Number)), Type::Any)
    }
}

pub fn has_calls(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(_)) || expr.parts().iter().any(has_calls)
}

/// How many parts it has, and how many levels.
fn measure(expr: &Expr) -> (usize, usize) {
    expr.parts()
        .iter()
        .map(measure)
        .fold((1, 1), |(size, depth), part| (size + part.0, depth.max(part.1 + 1)))
}

impl<'a> Binder<'a> {
    /// One that learns which columns are wanted.
    pub fn surveying(select: &'a Select, zone: Option<&'a Zone>) -> Self {
        Self {
            select,
            zone,
            found: None,
            names: Vec::new(),
            foreign: Vec::new(),
            elements: Vec::new(),
            window_calls: Numbered::default(),
            wanted: Vec::new(),
            typed_by_sample: BTreeSet::new(),
            nulled_by_sample: BTreeSet::new(),
            arguments: Numbered::default(),
            calls: Numbered::default(),
            work: 0,
        }
    }

    pub fn new(select: &'a Select, question: &'a Question, found: &'a Found) -> Self {
        let names: Vec<_> = found.selection.columns().map(|column| column.name.as_str()).collect();
        let mut wanted = question.wanted.clone();
        wanted.resize(names.len(), Wanted::default());
        Self {
            found: Some(found),
            names,
            wanted,
            ..Self::surveying(select, question.zone.as_ref())
        }
    }

    /// What the samples show of a column, once they are known.
    fn sampled(&self, column: usize) -> Option<&'a Sampled> {
        self.found?.sampled.get(column).or_else(|| self.foreign_at(column)?.offer.sampled.as_ref())
    }

    /// A plan that has the aggregates so far, if an expression needs them.
    fn plan_for(&self, expr: &Expr) -> Plan {
        let (calls, arguments) = if has_calls(expr) {
            (self.calls.to_vec(), self.arguments.to_vec())
        } else {
            Default::default()
        };
        Plan { calls, arguments, ..Plan::default() }
    }

    pub fn bind(&mut self, term: &Term, scope: Scope) -> Result<Typed> {
        let mut typed = match &term.form {
            Form::Path(steps) => self.path(steps, scope)?,
            &Form::Column(column) => Typed::column(column),
            Form::Field(_, steps) => self.column(steps, false),
            &Form::Item(id, item) => self.item(id, item)?,
            &Form::Given(_, given) => Typed::new(
                Expr::Given(given),
                if given == Given::Record { Type::Text } else { Type::Number },
            ),
            Form::Subquery(_) | Form::Values(_) => {
                unreachable!("only the calls that take a subquery have one")
            }
            Form::Filter(column, filter) => Typed::new(self.filter(*column, filter)?, Type::Truth),
            Form::Number(digits) => {
                let number = NumberFormat::default()
                    .parse(digits.as_bytes())
                    .map_err(|error| format!("{digits}: {error}"))?;
                number.map_or(Typed::null(), |number| {
                    Typed::new(Expr::Constant(Literal::Number(number)), Type::Number)
                })
            }
            Form::String(text) => {
                Typed { openness: Openness::Quoted, ..Typed::new(Expr::text(text), Type::Text) }
            }
            Form::Truth(holds) => Typed::new(Expr::integer((*holds).into()), Type::Truth),
            Form::Null => Typed::null(),
            Form::Call(call) => self.call(call, scope)?,
        };
        // What is made of `NULL` alone, such as `min(NULL)`, has no sample to wait for.
        if typed.of == Type::Any && self.found.is_some() && typed.expr.constant().is_none() {
            typed.of = Type::Number;
        }
        [&typed.expr]
            .into_iter()
            .chain(&typed.months)
            .try_for_each(|expr| self.count_work(expr))?;
        Ok(typed)
    }

    /// Aliases and some operators repeat their parts, so a short statement can stand for a huge expression.
    fn count_work(&mut self, expr: &Expr) -> Result<()> {
        let (size, depth) = measure(expr);
        self.work += size;
        // Leave room for the few levels that later steps wrap around the expression.
        if depth + 20 > Expr::MAX_DEPTH || self.work > MAX_WORK { Err(too_deep()) } else { Ok(()) }
    }

    /// A term that must be true or false.
    pub fn test(&mut self, term: &Term, scope: Scope) -> Result<Expr> {
        let typed = self.bind(term, scope)?;
        Ok(self.coerce(typed, Type::Truth)?.expr)
    }

    /// An operator, which is worked out at once if all its parts are constants and it has a value.
    fn op(&self, operator: Operator, parts: impl Into<Vec<Expr>>) -> Result<Expr> {
        let expr = Expr::Op(operator, parts.into());
        if let Operator::Apply(function) = operator {
            let constants: Vec<_> = expr.parts().iter().map(Expr::constant).collect();
            let _checked = function.prepare(&constants, self.zone).map_err(|problem| {
                format!("{}: {problem}", function.name().trim_matches(['(', ')']))
            })?;
        }
        Ok(self.folded(&expr).ok().flatten().unwrap_or(expr))
    }

    fn folded(&self, expr: &Expr) -> std::result::Result<Option<Expr>, Refusal> {
        let is_constant =
            !expr.parts().is_empty() && expr.parts().iter().all(|part| part.constant().is_some());
        let Some(program) = is_constant.then(|| Program::new(expr, self.zone).ok()).flatten()
        else {
            return Ok(None);
        };
        Ok(Some(Expr::Constant(match program.run::<Refusal>(&|_| Ok(Datum::Null))? {
            Datum::Null => Literal::Null(expr.storage()),
            Datum::Number(number) => Literal::Number(number),
            Datum::Text(text) => Literal::Text(String::from_utf8_lossy(&text).into()),
            Datum::Ratio(_) => return Ok(None),
        })))
    }

    fn apply(&self, name: &'static str, parts: impl Into<Vec<Expr>>) -> Result<Expr> {
        self.op(Operator::Apply(brc_common::scalar::Scalar::named(name)), parts)
    }
}

fn check_arity(name: &str, count: usize, (least, most): (usize, usize)) -> Result<()> {
    let expected = match most {
        _ if (least..=most).contains(&count) => return Ok(()),
        usize::MAX => format!("at least {least}"),
        _ if least == most => least.to_string(),
        _ => format!("{least} to {most}"),
    };
    Err(format!(
        "{name} takes {expected} argument{}, not {count}",
        if most == 1 { "" } else { "s" }
    ))
}
