//! The aggregates that there are, each as calls of the plan.

use brc_common::plan::{self, Expr, Function, Percent};
use brc_common::scalar::{Storage, Type};

use super::{Binder, Openness, Purpose, Scope, Typed, check_arity};
use crate::Result;
use crate::term::Call;

/// Of the values that `min(x, n)` and `max(x, n)` keep.
const MAX_PLACES: u64 = 10_000;

pub struct Aggregate {
    pub names: &'static [&'static str],
    arity: (usize, usize),
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    Count,
    CountIf,
    /// Of numbers.
    Plain(Function),
    /// Of numbers, times or intervals, and of their type.
    Middle(Function),
    Quantile,
    /// The least, or the greatest.
    Extreme(Function),
    Nth(fn(u32) -> Function),
    /// Of tests.
    Verdict(Function),
    End(Function),
    ByRank(Function),
    /// Of distinct values.
    Varied(Function),
    /// With the number of rows that its divisor lacks.
    Covariance(i64),
    Correlation,
}

const fn one(names: &'static [&'static str], kind: Kind) -> Aggregate {
    Aggregate { names, arity: (1, 1), kind }
}

const fn two(names: &'static [&'static str], kind: Kind) -> Aggregate {
    Aggregate { names, arity: (2, 2), kind }
}

pub static AGGREGATES: &[Aggregate] = &[
    Aggregate { names: &["count", "count_star"], arity: (0, 1), kind: Kind::Count },
    one(&["count_if", "countif"], Kind::CountIf),
    one(&["sum"], Kind::Plain(Function::Sum)),
    one(&["avg", "mean"], Kind::Middle(Function::Mean)),
    one(&["median"], Kind::Middle(Function::Median)),
    two(&["quantile_cont"], Kind::Quantile),
    one(&["min"], Kind::Extreme(Function::Min)),
    one(&["max"], Kind::Extreme(Function::Max)),
    Aggregate { names: &["nth min"], arity: (3, 3), kind: Kind::Nth(Function::Least) },
    Aggregate { names: &["nth max"], arity: (3, 3), kind: Kind::Nth(Function::Greatest) },
    one(&["bool_and"], Kind::Verdict(Function::Min)),
    one(&["bool_or"], Kind::Verdict(Function::Max)),
    one(&["var_samp", "variance"], Kind::Plain(Function::Variance)),
    one(&["var_pop"], Kind::Plain(Function::PopulationVariance)),
    one(&["stddev_samp", "stddev"], Kind::Plain(Function::Deviation)),
    one(&["stddev_pop"], Kind::Plain(Function::PopulationDeviation)),
    two(&["covar_samp"], Kind::Covariance(1)),
    two(&["covar_pop"], Kind::Covariance(0)),
    two(&["corr"], Kind::Correlation),
    one(&["first", "arbitrary"], Kind::End(Function::First)),
    one(&["last"], Kind::End(Function::Last)),
    two(&["arg_min", "argmin", "min_by"], Kind::ByRank(Function::ArgMin)),
    two(&["arg_max", "argmax", "max_by"], Kind::ByRank(Function::ArgMax)),
    one(&["mode"], Kind::Varied(Function::Mode)),
    one(&["approx_count_distinct"], Kind::Varied(Function::RoughDistinct)),
];

/// The rows that an aggregate takes.
struct Rows(Option<Expr>);

impl Rows {
    fn of(&self, value: Expr) -> Expr {
        let storage = value.storage();
        self.0.clone().into_iter().fold(value, |value, test| value.only_where(test, storage))
    }
}

impl Binder<'_> {
    pub(super) fn aggregate(
        &mut self,
        aggregate: &Aggregate,
        call: &Call,
        scope: Scope,
    ) -> Result<Typed> {
        let name = call.name.trim_start_matches("nth ");
        if let Some(clause) = scope.of_rows {
            return Err(format!("{name} is an aggregate, and cannot stand in {clause}"));
        }
        if matches!(aggregate.kind, Kind::Extreme(_)) && call.arguments.len() == 2 {
            return Err(format!("lists are not supported; pick one value, as in {name}(x, 2)[2]"));
        }
        check_arity(name, call.arguments.len(), aggregate.arity)?;
        let scope = Scope { prefers_aliases: false, of_rows: Some("another aggregate"), ..scope };
        let parts = call
            .arguments
            .iter()
            .map(|argument| self.bind(argument, scope))
            .collect::<Result<Vec<_>>>()?;
        let rows = Rows(call.filter.as_ref().map(|filter| self.test(filter, scope)).transpose()?);
        let kind = match aggregate.kind {
            Kind::Count if call.is_distinct && !parts.is_empty() => {
                Kind::Varied(Function::Distinct)
            }
            kind @ Kind::Extreme(_) => kind,
            _ if call.is_distinct => {
                return Err(format!(
                    "{name}(DISTINCT …) is not supported; only count takes DISTINCT"
                ));
            }
            kind => kind,
        };
        self.statistic(kind, parts, &rows).map_err(|problem| format!("{name}: {problem}"))
    }

    fn statistic(&mut self, kind: Kind, mut parts: Vec<Typed>, rows: &Rows) -> Result<Typed> {
        let number = |expr| Typed::new(expr, Type::Number);
        if parts.is_empty() {
            return Ok(number(match rows.0 {
                None => self.place(plan::Call::ROWS),
                Some(_) => self.called(Function::Count, rows.of(Expr::integer(1))),
            }));
        }
        let first = parts.remove(0);
        let (function, value) = match kind {
            Kind::Count => {
                let value = self.settle(first, Purpose::Other)?.expr;
                (
                    Function::Count,
                    number(if value.storage() == Storage::Text { value.presence() } else { value }),
                )
            }
            Kind::CountIf => (Function::Sum, number(self.coerce(first, Type::Truth)?.expr)),
            Kind::Verdict(function) => (function, self.coerce(first, Type::Truth)?),
            Kind::Plain(Function::Sum) if matches!(first.of, Type::Interval | Type::Any) => {
                (Function::Sum, self.settle(first, Purpose::Other)?)
            }
            Kind::Plain(function) => (function, self.coerce(first, Type::Number)?),
            Kind::Middle(function) => (function, self.quantity(first)?),
            Kind::Quantile => {
                (Function::Percentile(self.percent(parts.remove(0))?), self.quantity(first)?)
            }
            Kind::Extreme(function) => match (self.settle(first, Purpose::Ordering)?, function) {
                (text @ Typed { of: Type::Text, .. }, Function::Min) => (Function::Least(1), text),
                (text @ Typed { of: Type::Text, .. }, _) => (Function::Greatest(1), text),
                (number, _) => (function, number),
            },
            Kind::Nth(function) => return self.nth(function, first, &parts, rows),
            Kind::End(function) | Kind::ByRank(function) => {
                let value = self.settle(first, Purpose::Other)?;
                let second = parts.pop().map_or(Ok(Expr::integer(1)), |rank| {
                    self.settle(rank, Purpose::Ordering).map(|rank| rank.expr)
                })?;
                let [argument, second] =
                    [value.expr, second].map(|expr| Some(self.argument(rows.of(expr))));
                return Ok(Typed::new(
                    self.place(plan::Call { function, argument, second }),
                    value.of,
                ));
            }
            Kind::Varied(function) => return self.varied(function, first, rows),
            Kind::Covariance(_) | Kind::Correlation => {
                return self.paired(kind, [first, parts.remove(0)], rows).map(number);
            }
        };
        Ok(Typed::new(self.called(function, rows.of(value.expr)), value.of))
    }

    /// A number, unless it is a time or an interval.
    fn quantity(&mut self, value: Typed) -> Result<Typed> {
        let of = match value.openness {
            Openness::Column(column) => self
                .sample_of(column)
                .map_or(Type::Any, |own| if own.is_time() { own } else { Type::Number }),
            _ if matches!(value.of, Type::Text | Type::Truth) => Type::Number,
            _ => value.of,
        };
        let value = self.coerce(value, of)?;
        Ok(Typed { of: if value.of == Type::Date { Type::Timestamp } else { value.of }, ..value })
    }

    fn percent(&mut self, share: Typed) -> Result<Percent> {
        let share = self.coerce(share, Type::Number)?.expr;
        let percent = self.apply("*", [share, Expr::integer(100)])?;
        let text = percent
            .constant()
            .filter(|percent| !percent.is_null())
            .map(|percent| percent.parts().0.to_string());
        text.and_then(|text| Percent::parse(&text))
            .ok_or("the quantile must be a constant from 0 to 1, of at most 15 digits".into())
    }

    /// `counts` are how many are kept, and which of them is meant.
    fn nth(
        &mut self,
        function: fn(u32) -> Function,
        value: Typed,
        counts: &[Typed],
        rows: &Rows,
    ) -> Result<Typed> {
        let count = |typed: &Typed| {
            u64::try_from(typed.expr.constant()?.floor_at(0))
                .ok()
                .filter(|count| (1..=MAX_PLACES).contains(count))
        };
        let (kept, place) = count(&counts[0])
            .zip(count(&counts[1]))
            .ok_or("n and the index must be constants from 1 to 10,000")?;
        let value = self.settle(value, Purpose::Ordering)?;
        let function = match function(place as u32) {
            Function::Least(1) if value.of != Type::Text => Function::Min,
            Function::Greatest(1) if value.of != Type::Text => Function::Max,
            other => other,
        };
        let (storage, chosen) = (value.of.storage(), self.called(function, rows.of(value.expr)));
        Ok(Typed::new(
            if place <= kept { chosen } else { chosen.only_where(Expr::integer(0), storage) },
            value.of,
        ))
    }

    /// Equal numbers have one text.
    fn varied(&mut self, function: Function, value: Typed, rows: &Rows) -> Result<Typed> {
        let Typed { expr, of, .. } = self.settle(value, Purpose::Other)?;
        let is_text = of == Type::Text;
        let text = if is_text { expr } else { self.as_text(expr, Type::Number)? };
        let called = self.called(function, rows.of(text));
        Ok(match function {
            Function::Mode if is_text => Typed::new(called, of),
            Function::Mode => Typed::new(self.apply("(number)", [called])?, of),
            _ => Typed::new(called, Type::Number),
        })
    }

    /// From exact sums over the rows that have both numbers.
    fn paired(&mut self, kind: Kind, [x, y]: [Typed; 2], rows: &Rows) -> Result<Expr> {
        let [x, y] = [self.coerce(x, Type::Number)?.expr, self.coerce(y, Type::Number)?.expr];
        let beside = |own: &Expr, other: &Expr| {
            rows.of(own.clone().only_where(other.clone().is_present(), Storage::Number))
        };
        let (x, y) = (beside(&x, &y), beside(&y, &x));
        let count = self.called(Function::Count, x.clone());
        // `n Σab - Σa Σb`
        let mut spread = |a: &Expr, b: &Expr| {
            let sums = [Expr::apply("*", [a.clone(), b.clone()]), a.clone(), b.clone()];
            let [products, of_a, of_b] = sums.map(|terms| self.called(Function::Sum, terms));
            Expr::apply(
                "-",
                [Expr::apply("*", [count.clone(), products]), Expr::apply("*", [of_a, of_b])],
            )
        };
        let together = spread(&x, &y);
        let divisor = match kind {
            Kind::Covariance(lacking) => Expr::apply(
                "*",
                [count.clone(), Expr::apply("-", [count.clone(), Expr::integer(lacking)])],
            ),
            _ => Expr::apply("(root)", [Expr::apply("*", [spread(&x, &x), spread(&y, &y)])]),
        };
        Ok(Expr::apply("(exact /)", [together, divisor]))
    }

    pub fn called(&mut self, function: Function, argument: Expr) -> Expr {
        let argument = self.argument(argument);
        self.place(plan::Call::of(function, argument))
    }

    fn argument(&mut self, expr: Expr) -> usize {
        index_in(&mut self.arguments, expr)
    }

    fn place(&mut self, call: plan::Call) -> Expr {
        Expr::Call(index_in(&mut self.calls, call))
    }
}

/// It is added if it is new.
fn index_in<T: PartialEq>(all: &mut Vec<T>, item: T) -> usize {
    all.iter().position(|known| *known == item).unwrap_or_else(|| {
        all.push(item);
        all.len() - 1
    })
}
