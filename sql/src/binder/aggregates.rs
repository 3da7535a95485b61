//! The aggregates that there are, each as calls of the plan.

use brc_common::plan::{self, Expr, Function, Percent};
use brc_common::scalar::{Storage, Type};

use super::{Binder, Openness, Purpose, Scope, Typed, check_arity};
use crate::Result;
use crate::term::{Call, Term};

/// The largest `n` in `min(x, n)` and `max(x, n)`.
const MAX_PLACES: u64 = 10_000;

pub struct Aggregate {
    pub names: &'static [&'static str],
    arity: (usize, usize),
    kind: Kind,
}

#[derive(Clone, Copy)]
enum Kind {
    /// Counts the values, or the rows that have none.
    Count(Function),
    CountIf,
    /// A statistic of numbers, such as `sum` or `stddev`.
    Plain(Function),
    /// `avg` and `median`, which take numbers, times or intervals and give the same type.
    Middle(Function),
    Quantile(fn(Percent) -> Function),
    List,
    JoinedTexts,
    /// The least, or the greatest.
    Extreme(Function),
    Nth(fn(u32) -> Function),
    /// `bool_and` and `bool_or`.
    Verdict(Function),
    /// `first` and `last`: the value of the first or last row, even if it is `NULL`.
    End(Function),
    /// The first or last value that is not `NULL`, for flags. A text is given as `Type::Name`.
    KnownEnd(Function),
    /// The first or last value that is not `NULL`, in its own type, as for `any_value`.
    ValueAtEnd(Function),
    ByRank(Function),
    /// An aggregate that tells distinct values apart: a distinct count, or `mode`.
    Varied(Function),
    /// Holds what is subtracted from the row count in the divisor: 1 for `covar_samp`, and 0 for `covar_pop`.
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
    Aggregate {
        names: &["count", "count_star"],
        arity: (0, 1),
        kind: Kind::Count(Function::Count),
    },
    one(&["count of missing"], Kind::Count(Function::Missing)),
    one(&["count of distinct"], Kind::Varied(Function::Distinct)),
    one(&["count_if", "countif"], Kind::CountIf),
    one(&["sum"], Kind::Plain(Function::Sum)),
    one(&["avg", "mean"], Kind::Middle(Function::Mean)),
    one(&["median"], Kind::Middle(Function::Median)),
    two(&["quantile_cont", "approx_quantile"], Kind::Quantile(Function::Percentile)),
    two(&["quantile_disc", "quantile"], Kind::Quantile(Function::DiscretePercentile)),
    one(&["list", "array_agg"], Kind::List),
    Aggregate {
        names: &["string_agg", "group_concat", "listagg"],
        arity: (1, 2),
        kind: Kind::JoinedTexts,
    },
    one(&["any_value"], Kind::ValueAtEnd(Function::First)),
    one(&["last value"], Kind::ValueAtEnd(Function::Last)),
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
    one(&["first known"], Kind::KnownEnd(Function::First)),
    one(&["last known"], Kind::KnownEnd(Function::Last)),
    two(&["arg_min", "argmin", "min_by"], Kind::ByRank(Function::ArgMin)),
    two(&["arg_max", "argmax", "max_by"], Kind::ByRank(Function::ArgMax)),
    one(&["mode"], Kind::Varied(Function::Mode)),
    one(&["approx_count_distinct"], Kind::Varied(Function::RoughDistinct)),
];

pub fn is_aggregate(name: &str) -> bool {
    AGGREGATES.iter().any(|aggregate| aggregate.names.contains(&name))
}

impl Term {
    pub fn is_aggregate(&self) -> bool {
        self.any_call().is_some_and(|call| {
            call.over.is_none() && (call.name == "grouping" || is_aggregate(&call.name))
        })
    }
}

/// The rows that an aggregate takes.
pub struct Rows(Option<Expr>);

impl Rows {
    pub fn of(&self, value: Expr) -> Expr {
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
            return Err(format!(
                "{name}(x, n) needs an index, as in {name}(x, 2)[2]; list(x ORDER BY x) gives all values"
            ));
        }
        check_arity(name, call.arguments.len(), aggregate.arity)?;
        if let (Kind::Quantile(_), [value, shares]) = (aggregate.kind, &call.arguments[..])
            && let Some(shares) = shares.as_call("list_value")
        {
            let one = |share: &Term| {
                self.aggregate(
                    aggregate,
                    &Call { arguments: vec![value.clone(), share.clone()], ..call.clone() },
                    scope,
                )
            };
            let all: Vec<Typed> = shares.arguments.iter().map(one).collect::<Result<_>>()?;
            let has_values =
                all.first().map_or(Expr::integer(1), |own| own.expr.clone().is_present());
            let list = self.list_of(all)?;
            return Ok(Typed {
                expr: list.expr.clone().only_where(has_values, Storage::Text),
                ..list
            });
        }
        let scope = Scope { prefers_aliases: false, of_rows: Some("another aggregate"), ..scope };
        let row = call
            .arguments
            .first()
            .and_then(|own| own.as_call("row"))
            .filter(|_| matches!(aggregate.kind, Kind::Count(_)));
        let arguments = row.map_or(&call.arguments, |row| &row.arguments);
        let mut parts = arguments
            .iter()
            .map(|argument| self.bind(argument, scope))
            .collect::<Result<Vec<_>>>()?;
        if row.is_some() {
            parts = vec![Typed::new(self.row_key(parts)?, Type::Text)];
        }
        let rows = Rows(call.filter.as_ref().map(|filter| self.test(filter, scope)).transpose()?);
        let (is_distinct, has_order) =
            (call.is_distinct && !parts.is_empty(), !call.order_by.is_empty());
        let typed = match aggregate.kind {
            Kind::List => self.list(parts.remove(0), call, &rows, scope),
            Kind::JoinedTexts => self.joined_texts(parts, call, &rows, scope),
            kind @ (Kind::End(function) | Kind::ValueAtEnd(function)) if has_order => self
                .end_in_order(
                    parts.remove(0),
                    call,
                    (function == Function::Last, matches!(kind, Kind::End(_))),
                    &rows,
                    scope,
                ),
            Kind::Count(_) if is_distinct => {
                self.varied(Function::Distinct, parts.remove(0), &rows)
            }
            Kind::Plain(function) | Kind::Middle(function) if is_distinct => {
                let value = self.coerce(parts.remove(0), Type::Number)?;
                self.of_distinct(function, value, &rows)
            }
            Kind::Quantile(function) if is_distinct => {
                let (value, percent) =
                    (self.quantity(parts.remove(0))?, self.percent(parts.remove(0))?);
                self.of_distinct(function(percent), value, &rows)
            }
            // `DISTINCT` is refused for these. Repeated values do not change the aggregates that remain.
            Kind::CountIf
            | Kind::Nth(_)
            | Kind::Covariance(_)
            | Kind::Correlation
            | Kind::Varied(Function::Mode)
            | Kind::End(Function::Last)
                if is_distinct =>
            {
                Err("DISTINCT is not supported here; take the values from a SELECT DISTINCT".into())
            }
            Kind::ByRank(_) | Kind::Varied(Function::Mode) if has_order => {
                Err("ORDER BY is not supported here, and a tie goes to the earlier row".into())
            }
            kind => self.statistic(kind, parts, &rows),
        };
        typed.map_err(|problem| format!("{name}: {problem}"))
    }

    fn statistic(&mut self, kind: Kind, mut parts: Vec<Typed>, rows: &Rows) -> Result<Typed> {
        let number = |expr| Typed::new(expr, Type::Number);
        if parts.is_empty() {
            return Ok(number(match rows.0 {
                None => self.place(plan::Call::ROWS),
                Some(_) => self.called(Function::Count, rows.of(Expr::integer(1))),
            }));
        }
        let mut first = parts.remove(0);
        if let (Kind::Plain(_) | Kind::Middle(Function::Mean), Openness::Column(column)) =
            (kind, first.openness)
            && self.sample_of(column) == Some(Type::Truth)
        {
            first = self.coerce(first, Type::Truth)?;
        }
        if let Kind::Extreme(function) = kind
            && let Some([text, key]) = self.with_order_key(&first)?
        {
            let function =
                if function == Function::Min { Function::ArgMin } else { Function::ArgMax };
            let value = Typed::new(text, Type::Text).of_unknown_type();
            return Ok(self.picked(function, value, key, rows));
        }
        let (function, value) = match kind {
            Kind::Count(function) => {
                let value = self.settle(first, Purpose::Presence)?.expr;
                (
                    function,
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
            Kind::Quantile(function) => {
                (function(self.percent(parts.remove(0))?), self.quantity(first)?)
            }
            Kind::List | Kind::JoinedTexts => unreachable!("they are gathered"),
            Kind::ValueAtEnd(function) => {
                let value = self.settle(first, Purpose::Other)?;
                let has_value =
                    Expr::integer(1).only_where(value.expr.clone().is_present(), Storage::Number);
                return Ok(self.picked(function, value, has_value, rows));
            }
            Kind::Extreme(function) => match (self.settle(first, Purpose::Ordering)?, function) {
                (text @ Typed { of: Type::Text | Type::Name, .. }, Function::Min) => {
                    (Function::Least(1), text)
                }
                (text @ Typed { of: Type::Text | Type::Name, .. }, _) => {
                    (Function::Greatest(1), text)
                }
                (number, _) => (function, number),
            },
            Kind::Nth(function) => return self.nth(function, first, &parts, rows),
            Kind::End(function) => {
                let value = self.settle(first, Purpose::Other)?;
                return Ok(self.picked(function, value, Expr::integer(1), rows));
            }
            Kind::KnownEnd(function) => {
                let value = self.settle(first, Purpose::Other)?;
                let of = if value.of == Type::Text { Type::Name } else { value.of };
                (function, Typed { of, ..value })
            }
            Kind::ByRank(function) => {
                let value = self.settle(first, Purpose::Other)?;
                let rank = match self.with_order_key(&parts[0])? {
                    Some([_, key]) => key,
                    None => self.settle(parts.remove(0), Purpose::Ordering)?.expr,
                };
                return Ok(self.picked(function, value, rank, rows));
            }
            Kind::Varied(function) => return self.varied(function, first, rows),
            Kind::Covariance(_) | Kind::Correlation => {
                return self.paired(kind, [first, parts.remove(0)], rows).map(number);
            }
        };
        Ok(Typed::new(self.called(function, rows.of(value.expr)), value.of))
    }

    /// The value of the row that an aggregate picks, among those that have `by`.
    pub(super) fn picked(
        &mut self,
        function: Function,
        value: Typed,
        by: Expr,
        rows: &Rows,
    ) -> Typed {
        let [argument, second] =
            [value.expr, by].map(|expr| Some(self.arguments.number_of(rows.of(expr))));
        Typed { expr: self.place(plan::Call { function, argument, second }), days: None, ..value }
    }

    /// A number, unless it is a time or an interval.
    fn quantity(&mut self, value: Typed) -> Result<Typed> {
        let of = match value.openness {
            Openness::Column(column) => self
                .sample_of(column)
                .map_or(Type::Any, |own| if own.is_time() { own } else { Type::Number }),
            _ if matches!(value.of, Type::Text | Type::Name | Type::Truth) => Type::Number,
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

    /// Values are told apart as keys are: a bare column as it is written, and a number by its value.
    fn varied(&mut self, function: Function, value: Typed, rows: &Rows) -> Result<Typed> {
        if let (Openness::Column(column), false) = (value.openness, function == Function::Mode) {
            let cells = self.spelling_of(column);
            return Ok(Typed::new(self.called(function, rows.of(cells)), Type::Number));
        }
        let value = self.settle(value, Purpose::Other)?;
        let is_text = value.of.storage() == Storage::Text;
        let text = if is_text {
            value.expr.clone()
        } else {
            self.as_text(value.expr.clone(), Type::Number)?
        };
        let called = self.called(function, rows.of(text));
        Ok(match function {
            Function::Mode if is_text => Typed { expr: called, ..value },
            Function::Mode => Typed::new(self.apply("(number)", [called])?, value.of),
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
        let argument = self.arguments.number_of(argument);
        self.place(plan::Call::of(function, argument))
    }

    pub(super) fn place(&mut self, call: plan::Call) -> Expr {
        Expr::Call(self.calls.number_of(call))
    }
}
