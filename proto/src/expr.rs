//! Conversions for expressions, which travel flat so that no decoder has to recurse.

use brc_common::Decimal;
use brc_common::plan::{BucketLabel, Expr, Literal, Operator};
use brc_common::scalar::{Scalar, Storage};
use brc_common::time::TimeFormat;

use crate::enums::{COMPARISONS, TIME_UNITS, decode_enum, encode_enum};
use crate::invalid::Invalid;
use crate::v1;
use crate::v1::step::{Instant, Kind, Time};

const LOGIC: [(Operator, v1::Logic); 7] = [
    (Operator::All, v1::Logic::All),
    (Operator::And, v1::Logic::And),
    (Operator::Or, v1::Logic::Or),
    (Operator::Not, v1::Logic::Not),
    (Operator::IsNull, v1::Logic::IsNull),
    (Operator::Case, v1::Logic::Case),
    (Operator::Attempt, v1::Logic::Attempt),
];

pub fn decode_time_format(format: &str) -> Result<TimeFormat, Invalid> {
    format.parse().or(Err("an unusable time format".into()))
}

impl From<&Expr> for v1::Expr {
    fn from(expr: &Expr) -> Self {
        let mut steps = Vec::new();
        flatten(expr, &mut steps);
        Self { steps }
    }
}

fn flatten(expr: &Expr, steps: &mut Vec<v1::Step>) {
    expr.parts().iter().for_each(|part| flatten(part, steps));
    let kind = match *expr {
        Expr::Cell(column) => Kind::Cell(column as u32),
        Expr::Spelling(column) => Kind::Text(column as u32),
        Expr::Filled(column) => Kind::Filled(column as u32),
        Expr::List(column) => Kind::List(column as u32),
        Expr::Number(column) => Kind::Number(column as u32),
        Expr::Time(column, ref format) => {
            Kind::Time(Time { column: column as u32, format: format.as_str().into() })
        }
        Expr::Constant(Literal::Null(storage)) => Kind::NullIsText(storage == Storage::Text),
        Expr::Constant(Literal::Text(ref text)) => Kind::ConstantText(text.clone()),
        Expr::Constant(Literal::Number(ref number)) => Kind::ConstantNumber(number.into()),
        Expr::Given(given) => Kind::Given(given.into()),
        Expr::Key(key) => Kind::Key(key as u32),
        Expr::Call(call) => Kind::Call(call as u32),
        Expr::Total(call) => Kind::Total(call as u32),
        Expr::Op(Operator::Compare(comparison), _) => {
            Kind::Compare(encode_enum(&COMPARISONS, comparison))
        }

        Expr::Op(Operator::Apply(function), _) => Kind::Function(function.name().into()),
        Expr::Op(logic, _) => Kind::Logic(encode_enum(&LOGIC, logic)),
    };
    steps.push(v1::Step { parts: expr.parts().len() as u32, kind: Some(kind) });
}

impl TryFrom<v1::Expr> for Expr {
    type Error = Invalid;

    fn try_from(expr: v1::Expr) -> Result<Self, Invalid> {
        const INCOMPLETE: &str = "an expression that lacks a part";
        let (mut waiting, mut depths) = (Vec::new(), Vec::new());
        for v1::Step { parts, kind } in expr.steps {
            let first = waiting.len().checked_sub(parts as usize).ok_or(INCOMPLETE)?;
            let (parts, depth) =
                (waiting.split_off(first), depths.drain(first..).max().unwrap_or(0) + 1);
            if depth > Self::MAX_DEPTH {
                return Err("an expression that is too deep".into());
            }
            depths.push(depth);
            waiting.push(match kind.ok_or(INCOMPLETE)? {
                Kind::Cell(column) => Self::Cell(column as usize),
                Kind::Text(column) => Self::Spelling(column as usize),
                Kind::Filled(column) => Self::Filled(column as usize),
                Kind::List(column) => Self::List(column as usize),
                Kind::Number(column) => Self::Number(column as usize),
                Kind::Time(Time { column, format }) => {
                    Self::Time(column as usize, decode_time_format(&format)?)
                }
                Kind::NullIsText(is_text) => Self::Constant(Literal::Null(if is_text {
                    Storage::Text
                } else {
                    Storage::Number
                })),
                Kind::ConstantText(text) => Self::Constant(Literal::Text(text)),
                Kind::ConstantNumber(number) => Self::Constant(Literal::Number(number.try_into()?)),
                // Only version 1 states have this step and `Bucket`. Both become the expressions that flags produce
                // today.
                Kind::ConstantInstant(Instant { second, nanosecond }) => {
                    let nanos = i128::from(second) * 1_000_000_000 + i128::from(nanosecond);
                    Self::Constant(Literal::Number(Decimal::new(nanos, 3).normalized()))
                }
                Kind::Given(given) => Self::Given(given.try_into()?),
                Kind::Key(key) => Self::Key(key as usize),
                Kind::Call(call) => Self::Call(call as usize),
                Kind::Total(call) => Self::Total(call as usize),
                Kind::Compare(comparison) => {
                    Self::Op(Operator::Compare(decode_enum(&COMPARISONS, comparison)?), parts)
                }
                Kind::Bucket(unit) => {
                    let label =
                        BucketLabel::Unit(decode_enum(&TIME_UNITS, unit)?.ok_or(INCOMPLETE)?);
                    Self::apply("strftime", [parts, vec![Self::text(label.pattern())]].concat())
                }
                Kind::Logic(logic) => Self::Op(decode_enum(&LOGIC, logic)?, parts),
                Kind::Function(name) => Self::Op(
                    Operator::Apply(Scalar::find(&name).ok_or("an unknown function")?),
                    parts,
                ),
            });
        }
        waiting.pop().filter(|_| waiting.is_empty()).ok_or(INCOMPLETE.into())
    }
}
