//! What each column of a result holds, for the writers that give it a type.

use std::io::Write;

use super::{Call, Expr, Function, Literal, Operator, Output, Plan};
use crate::scalar::{Time, Type};
use crate::time::{TimeFormat, TimeUnit};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Text,
    /// A text that sorts by value where it is a number, such as a key that flags asked for.
    Name,
    /// Held as the text of a JSON array.
    List,
    Integer,
    /// With `places`, it is printed with exactly that many decimals.
    Decimal {
        places: Option<u32>,
    },
    /// It may have no end, as a third has none, so it is rounded when it is written.
    Quotient,
    Truth,
    Date,
    Timestamp,
    Instant,
    Interval,
    /// A time bucket that flags asked for. Its key is its label.
    Bucket(BucketLabel),
}

/// How a time bucket is named, from `2019` to `2019-03-23T20:21:09`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BucketLabel {
    Unit(TimeUnit),
    Quarter,
    Second,
}

impl BucketLabel {
    const PATTERNS: [(Self, &str); 7] = [
        (Self::Unit(TimeUnit::Year), "%Y"),
        (Self::Quarter, "%Y-Q%q"),
        (Self::Unit(TimeUnit::Month), "%Y-%m"),
        (Self::Unit(TimeUnit::Day), "%Y-%m-%d"),
        (Self::Unit(TimeUnit::Hour), "%Y-%m-%dT%H"),
        (Self::Unit(TimeUnit::Minute), "%Y-%m-%dT%H:%M"),
        (Self::Second, "%Y-%m-%dT%H:%M:%S"),
    ];

    /// The pattern with which `strftime` writes it.
    pub fn pattern(self) -> &'static str {
        Self::PATTERNS.iter().find(|(own, _)| *own == self).map_or("", |(_, pattern)| pattern)
    }

    /// When the bucket with this label starts, on the local clocks.
    pub fn start(self, label: &[u8]) -> Option<Time> {
        let read =
            |text: &[u8]| Time::new(TimeFormat::Iso.read(text, TimeUnit::Year).ok()?, 0).ok();
        match (self, label) {
            (Self::Quarter, [year @ .., b'-', b'Q', quarter @ b'1'..=b'4']) => {
                Time::of_months(read(year)?.months() + 3 * i64::from(quarter - b'1')).ok()
            }
            (Self::Quarter, _) => None,
            (Self::Unit(_) | Self::Second, _) => read(label),
        }
    }

    /// Appends the label of the bucket that starts at a time of the local clocks.
    pub fn write(self, start: Time, out: &mut Vec<u8>) {
        let (_, minute) = TimeUnit::Minute.bucket_of(start.second);
        match self {
            Self::Unit(unit) => out.extend_from_slice(&minute[..unit.length()]),
            // Writing to memory cannot fail.
            Self::Quarter => {
                out.extend_from_slice(&minute[..TimeUnit::Year.length()]);
                _ = write!(out, "-Q{}", start.months() % 12 / 3 + 1);
            }
            Self::Second => {
                out.extend_from_slice(&minute);
                _ = write!(out, ":{:02}", start.clock() % 60);
            }
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Numbers {
    Whole,
    Exact,
    Rounded,
}
impl Plan {
    pub fn column_type(&self, o: &Output) -> ColumnType {
        match (o.of, &o.expr) {
            (Type::Name, &Expr::Key(k)) => match &self.keys[k] {
                Expr::Op(Operator::Bucket(u), _) => ColumnType::Bucket(BucketLabel::Unit(*u)),
                Expr::Op(Operator::Apply(f), p) if f.name() == "strftime" => ColumnType::Bucket(
                    BucketLabel::PATTERNS.iter().find(|x| p[1] == Expr::text(x.1)).unwrap().0,
                ),
                _ => ColumnType::Name,
            },
            (Type::Name, _) => ColumnType::Name,
            (Type::Any | Type::Text, _) => ColumnType::Text,
            (Type::Truth, _) => ColumnType::Truth,
            (Type::Date, _) => ColumnType::Date,
            (Type::Timestamp, _) => ColumnType::Timestamp,
            (Type::Instant, _) => ColumnType::Instant,
            (Type::Interval, _) => ColumnType::Interval,
            (Type::Number, e) => match numbers_of(self, e) {
                Numbers::Whole => ColumnType::Integer,
                Numbers::Exact => ColumnType::Decimal { places: None },
                Numbers::Rounded => ColumnType::Quotient,
            },
        }
    }
}
fn numbers_of(plan: &Plan, expr: &Expr) -> Numbers {
    use Function::*;
    let widest = |parts: &[Expr]| {
        parts.iter().map(|part| numbers_of(plan, part)).max().unwrap_or(Numbers::Whole)
    };
    match expr {
        &Expr::Key(key) => numbers_of(plan, &plan.keys[key]),
        &Expr::Call(call) | &Expr::Total(call) => {
            let Call { function, argument, .. } = plan.calls[call];
            let of_values =
                || argument.map_or(Numbers::Whole, |own| numbers_of(plan, &plan.arguments[own]));
            match function {
                Rows | Count | Missing | Distinct | RoughDistinct => Numbers::Whole,
                Mean | Variance | Deviation | PopulationVariance | PopulationDeviation => {
                    Numbers::Rounded
                }
                Median | Percentile(_) => of_values().max(Numbers::Exact),
                _ => of_values(),
            }
        }
        Expr::Constant(Literal::Number(number)) if number.scale() > 0 => Numbers::Exact,
        Expr::Constant(_) => Numbers::Whole,
        Expr::Op(Operator::Case, parts) => {
            let values = parts.chunks(2).filter_map(<[Expr]>::last);
            values.map(|value| numbers_of(plan, value)).max().unwrap_or(Numbers::Whole)
        }
        Expr::Op(Operator::Attempt, parts) => widest(parts),
        Expr::Op(Operator::Apply(function), parts) => match function.name() {
            "/" | "(exact /)" | "(root)" => Numbers::Rounded,
            "round" | "floor" | "ceil" | "trunc" | "//" => widest(parts).min(Numbers::Exact),
            "(number)" | "epoch" => Numbers::Exact,
            _ if matches!(function.definition().parameter(0), Type::Number | Type::Any) => {
                widest(parts)
            }
            _ => Numbers::Whole,
        },
        Expr::Op(..) => Numbers::Whole,
        _ => Numbers::Exact,
    }
}
