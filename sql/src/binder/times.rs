//! Arithmetic, which numbers share with times and intervals.

use brc_common::NumberFormat;
use brc_common::plan::{Expr, Literal, Operator};
use brc_common::scalar::{Length, MICROS, Part, Type};
use brc_common::text::excerpt;
use brc_common::time::calendar::DAY;

use super::types::type_name;
use super::{Binder, Openness, Typed, has_calls};
use crate::Result;

/// An interval of elapsed time only, with no calendar days or months.
fn interval(micros: Expr) -> Typed {
    Typed::new(micros, Type::Interval)
}

impl Binder<'_> {
    /// `sign` is `+` or `-`.
    pub(super) fn add(&mut self, sign: &'static str, left: Typed, right: Typed) -> Result<Typed> {
        use Type::*;
        let (left, right) =
            (self.term_of_sum(left.clone(), &right, sign)?, self.term_of_sum(right, &left, sign)?);
        let plain =
            |of| Ok(Typed::new(self.apply(sign, [left.expr.clone(), right.expr.clone()])?, of));
        match (left.of, right.of) {
            (Any, _) => Ok(left),
            (_, Any) => Ok(right),
            (Number | Truth, Number | Truth) => plain(Number),
            (Date, Date) if sign == "-" => Ok(Typed::new(
                self.apply("date_diff", [Expr::text("day"), right.expr, left.expr])?,
                Number,
            )),
            (from, to) if from.is_time() && to.is_time() && sign == "-" => plain(Interval),
            (Interval, Interval) => {
                let joined = |parts: [&Option<Expr>; 2]| {
                    let terms = parts.map(|part| part.clone().unwrap_or(Expr::integer(0)));
                    parts
                        .iter()
                        .any(|part| part.is_some())
                        .then(|| self.apply(sign, terms))
                        .transpose()
                };
                let (months, days) =
                    (joined([&left.months, &right.months])?, joined([&left.days, &right.days])?);
                Ok(Typed { months, days, ..plain(Interval)? })
            }
            (Date, Number) => {
                let days = self.lengths(right.expr, Length::Micros(DAY * MICROS))?;
                Ok(Typed { of: Date, ..self.add(sign, left, days)? })
            }
            (time, Interval) if time.is_time() => {
                let moved = self.moved(left, sign, right)?;
                Ok(Typed::new(moved, if time == Date { Timestamp } else { time }))
            }
            (Number, Date) | (Interval, Date | Timestamp | Instant) if sign == "+" => {
                self.add(sign, right, left)
            }
            (left, right) => Err(format!(
                "{} {sign} {} has no meaning; a cast says how a column is read, and INTERVAL 1 DAY moves a time",
                type_name(left),
                type_name(right)
            )),
        }
    }

    /// Months and days are those of the calendar, and the rest is elapsed time. On the night when the clocks go
    /// forward, `INTERVAL 1 DAY` is 23 hours, and `INTERVAL 24 HOUR` is 24.
    fn moved(&self, time: Typed, sign: &str, by: Typed) -> Result<Expr> {
        let signed = |part: Option<Expr>| match part.unwrap_or(Expr::integer(0)) {
            part if sign == "-" => self.apply("*", [part, Expr::integer(-1)]),
            part => Ok(part),
        };
        let (months, whole) = (signed(by.months)?, signed(Some(by.expr))?);
        // In UTC every day has 24 hours.
        let days = if self.zone.is_some() { signed(by.days)? } else { whole.clone() };
        let is_all_days = days == whole;
        let later =
            if time.of == Type::Date && self.zone.is_some() { "(later date)" } else { "(later)" };
        let dated = self.apply(later, [time.expr, months, days.clone()])?;
        if is_all_days {
            Ok(dated)
        } else {
            self.apply("(after)", [dated, self.apply("-", [whole, days])?])
        }
    }

    /// A column in a sum is a number, unless it holds times or the other side needs one.
    fn term_of_sum(&mut self, side: Typed, other: &Typed, sign: &str) -> Result<Typed> {
        let needs_time = other.of == Type::Interval || (other.of.is_time() && sign == "-");
        let to = match side.openness {
            Openness::Settled => return Ok(side),
            Openness::Column(column) => match self.sample_of(column) {
                None => Type::Any,
                Some(Type::Number) if other.of != Type::Interval => Type::Number,
                Some(sampled) if sampled.is_time() || needs_time => Type::Timestamp,
                Some(_) => Type::Number,
            },
            _ if other.of == Type::Any && self.found.is_none() => Type::Any,
            _ if needs_time => Type::Timestamp,
            _ => Type::Number,
        };
        self.coerce(side, to)
    }

    /// A quotient of aggregates is exact, and one within a row is rounded.
    pub(super) fn divide(&self, above: Expr, below: Expr) -> Result<Expr> {
        let is_exact = has_calls(&above) || has_calls(&below);
        self.apply(if is_exact { "(exact /)" } else { "/" }, [above, below])
    }

    /// Rewrites `m / 60 * 60` as `m * 60 / 60`, for a value that is rounded or compared. Otherwise the rounded quotient
    /// would make `floor(80 / 60 * 60)` give 79.
    pub(super) fn dividing_last(&self, expr: Expr) -> Result<Expr> {
        fn sides<'e>(expr: &'e Expr, name: &str) -> Option<[&'e Expr; 2]> {
            match expr {
                Expr::Op(Operator::Apply(function), parts) if function.name() == name => {
                    Some([parts.first()?, parts.get(1)?])
                }
                _ => None,
            }
        }
        let Some([left, right]) = sides(&expr, "*") else { return Ok(expr) };
        let (left, right) = (self.dividing_last(left.clone())?, self.dividing_last(right.clone())?);
        let ([above, below], factor) = match (sides(&left, "/"), sides(&right, "/")) {
            (Some(quotient), _) => (quotient, &right),
            (None, Some(quotient)) => (quotient, &left),
            (None, None) => return Ok(expr),
        };
        self.apply("/", [self.apply("*", [above.clone(), factor.clone()])?, below.clone()])
    }

    /// `*`, or else `/`.
    pub(super) fn scale(&mut self, is_product: bool, left: Typed, right: Typed) -> Result<Typed> {
        if is_product && right.of == Type::Interval && left.of != Type::Interval {
            return self.scale(true, right, left);
        }
        let factor = self.coerce(right, Type::Number)?;
        let keeps_type = left.of == Type::Any
            || (left.of == Type::Interval && (is_product || left.months.is_none()));
        let left = if keeps_type { left } else { self.coerce(left, Type::Number)? };
        let scaled = |part: Expr| match is_product {
            true => self.apply("*", [part, factor.expr.clone()]),
            false => self.divide(part, factor.expr.clone()),
        };
        let of = if factor.of == Type::Any { Type::Any } else { left.of };
        let whole = scaled(left.expr)?;
        Ok(Typed {
            months: left.months.map(scaled).transpose()?,
            days: left.days.map(scaled).transpose()?,
            ..Typed::new(if of == Type::Interval { self.in_range(whole)? } else { whole }, of)
        })
    }

    fn in_range(&self, micros: Expr) -> Result<Expr> {
        let checked = self.apply("(interval)", [micros])?;
        self.refuse_bad_constant(&checked).map(|()| checked)
    }

    /// So many of a unit. Only seconds and less may have a fraction.
    pub(super) fn interval(&self, count: Expr, unit: &str) -> Result<Typed> {
        let length = Part::find(unit)?.length()?;
        let count = if matches!(length, Length::Micros(..=MICROS)) {
            count
        } else {
            self.apply("trunc", [count])?
        };
        self.lengths(count, length)
    }

    fn lengths(&self, count: Expr, length: Length) -> Result<Typed> {
        Ok(match length {
            Length::Micros(micros) => {
                let whole = self.in_range(self.apply("*", [count, Expr::integer(micros)])?)?;
                Typed { days: (micros >= DAY * MICROS).then(|| whole.clone()), ..interval(whole) }
            }
            Length::Months(months) => {
                let months = Some(self.apply("*", [count, Expr::integer(months)])?);
                Typed { months, ..interval(Expr::integer(0)) }
            }
        })
    }

    /// `'1 day 2 hours'`, or `'15m'`.
    pub(super) fn written_interval(&mut self, text: &Expr) -> Result<Typed> {
        let Expr::Constant(Literal::Text(text)) = text else {
            return Err("an interval in text must be a constant".into());
        };
        let misfit =
            || format!("{} is no interval such as '1 day 2 hours'", excerpt(text.as_bytes()));
        let (mut rest, mut whole) = (text.trim(), interval(Expr::integer(0)));
        while !rest.is_empty() {
            let (count, after) = rest.split_at(rest.find(char::is_alphabetic).ok_or_else(misfit)?);
            let (unit, after) = after.split_at(
                after.find(|letter: char| !letter.is_alphabetic()).unwrap_or(after.len()),
            );
            let (count, length) = (
                NumberFormat::plain(count.as_bytes()).ok_or_else(misfit)?,
                Part::find(unit)?.length()?,
            );
            if matches!(length, Length::Months(_)) && count.normalized().scale() > 0 {
                return Err(misfit());
            }
            let part = self.lengths(Expr::Constant(Literal::Number(count)), length)?;
            (whole, rest) = (self.add("+", whole, part)?, after.trim_start());
        }
        Ok(whole)
    }

    /// `time AT TIME ZONE zone`, whose meaning depends on whether the time has an offset. A cast declares that.
    pub(super) fn at_zone(&mut self, zone: Typed, time: Typed, is_declared: bool) -> Result<Typed> {
        let has_pattern_with_offset = |part: &Expr| match part {
            Expr::Constant(Literal::Text(text)) => text.contains("%z") || text.contains("%Z"),
            Expr::Time(_, format) => format.as_str().contains("%z"),
            _ => false,
        };
        let has_offset = match time.openness {
            _ if self.found.is_none() || time.of == Type::Instant => Some(true),
            Openness::Column(column) => {
                self.sampled(column).filter(|own| own.has_times).map(|own| own.oddities.offsets)
            }
            Openness::Quoted | Openness::Extracted => None,
            Openness::Settled => (is_declared
                || !(self.may_have_offsets() || time.expr.has(&has_pattern_with_offset)))
            .then_some(false),
        };
        let (function, of) = match has_offset {
            Some(true) => ("(clock in zone)", Type::Timestamp),
            Some(false) => ("(instant in zone)", Type::Instant),
            None => return Err("AT TIME ZONE needs to know whether its time has an offset; write ::TIMESTAMPTZ if so, and else ::TIMESTAMP".into()),
        };
        let mut value = self.coerce(time.clone(), Type::Timestamp)?.expr;
        // Only the sample has said that the column has no offsets.
        if let (Openness::Column(column), Some(false)) = (time.openness, has_offset) {
            let pattern = Expr::text(r":\d\d[.,\d]* ?(Z|UTC|GMT|[+-]\d)");
            let is_late = self.apply("regexp_matches", [Expr::Spelling(column), pattern])?;
            let refusal = Expr::apply("(late offset)", [Expr::Spelling(column)]);
            value = Expr::Op(Operator::Case, vec![is_late, refusal, value]);
        }
        let parts = [value, self.coerce(zone, Type::Text)?.expr];
        Ok(Typed::new(self.apply(function, parts)?, of))
    }

    pub(super) fn time_bucket(&mut self, width: Typed, time: Typed) -> Result<Typed> {
        let width =
            if width.of == Type::Interval { width } else { self.coerce(width, Type::Interval)? };
        let time = self.coerce(time, Type::Timestamp)?;
        let (function, length) = match width.months {
            Some(months) if width.expr == Expr::integer(0) => ("(bucket of months)", months),
            Some(_) => {
                return Err(
                    "time_bucket: a length has either months or days and hours, not both".into()
                );
            }
            None => ("(bucket)", width.expr),
        };
        if length.constant().is_some_and(|length| !length.is_null() && length.floor_at(0) < 1) {
            return Err("time_bucket: a bucket must have a positive length".into());
        }
        Ok(Typed::new(self.apply(function, [time.expr, length])?, time.of))
    }
}
