//! Conversions for plans.

use brc_common::plan::{Call, Expr, Function, Literal, Order, Plan, Precision};
use brc_common::text::spelling::Spelling;
use brc_common::time::TimeFormat;
use encoding_rs::Encoding;

use crate::enums::{COMPARISONS, TIME_UNITS, decode_enum, encode_enum};
use crate::invalid::Invalid;
use crate::v1;
use crate::v1::expr::compare::Right;
use crate::v1::expr::{All, Bucket, Compare, Instant, Kind, Time};

impl From<&Plan> for v1::Plan {
    fn from(plan: &Plan) -> Self {
        let call = |call: &Call| v1::Call {
            function: call.function.to_string(),
            argument: call.argument.map(|index| index as u32),
        };
        let Order { by, is_descending, is_utf16, limit } = plan.order;
        Self {
            columns: plan.columns.clone(),
            filter: plan.filter.as_ref().map(Into::into),
            keys: plan.keys.iter().map(Into::into).collect(),
            arguments: plan.arguments.iter().map(Into::into).collect(),
            calls: plan.calls.iter().map(call).collect(),
            is_approximate: plan.precision == Precision::ThreeDigits,
            encoding: plan.spelling.encoding.map(|encoding| encoding.name().into()),
            exact_text: plan.spelling.is_exact,
            ignore_case: plan.spelling.ignores_case,
            keeps_no_break_spaces: plan.spelling.keeps_no_break_spaces,
            zone: plan.zone.as_ref().map(|zone| zone.name().into()),
            order: Some(v1::Order {
                by: by.map(|column| column as u32),
                is_descending,
                is_utf16,
                limit,
            }),
        }
    }
}

impl TryFrom<v1::Plan> for Plan {
    type Error = Invalid;

    fn try_from(plan: v1::Plan) -> Result<Self, Invalid> {
        let call = |v1::Call { function, argument }| {
            let function = if function == Function::Rows.to_string() {
                Ok(Function::Rows)
            } else {
                function.parse()
            };
            Ok(Call {
                function: function.or(Err("an unknown function"))?,
                argument: argument.map(|index| index as usize),
            })
        };
        let v1::Order { by, is_descending, is_utf16, limit } = plan.order.unwrap_or_default();
        let plan = Self {
            columns: plan.columns,
            filter: plan.filter.map(TryInto::try_into).transpose()?,
            keys: decode_all(plan.keys)?,
            arguments: decode_all(plan.arguments)?,
            calls: plan.calls.into_iter().map(call).collect::<Result<_, Invalid>>()?,
            precision: if plan.is_approximate { Precision::ThreeDigits } else { Precision::Exact },
            spelling: decode_spelling(
                plan.encoding.as_deref(),
                plan.exact_text,
                plan.ignore_case,
                plan.keeps_no_break_spaces,
            )?,
            zone: plan
                .zone
                .map(|name| name.parse())
                .transpose()
                .or(Err("a time zone that is not known here"))?,
            order: Order { by: by.map(|column| column as usize), is_descending, is_utf16, limit },
        };
        plan.check()?;
        Ok(plan)
    }
}

pub fn decode_spelling(
    encoding: Option<&str>,
    is_exact: bool,
    ignores_case: bool,
    keeps_no_break_spaces: bool,
) -> Result<Spelling, Invalid> {
    let encoding =
        encoding.map(|name| Encoding::for_label(name.as_bytes()).ok_or("an unknown encoding"));
    Ok(Spelling { encoding: encoding.transpose()?, is_exact, ignores_case, keeps_no_break_spaces })
}

pub fn decode_time_format(format: &str) -> Result<TimeFormat, Invalid> {
    format.parse().or(Err("an unusable time format".into()))
}

fn decode_all(exprs: Vec<v1::Expr>) -> Result<Vec<Expr>, Invalid> {
    exprs.into_iter().map(TryInto::try_into).collect()
}

impl From<&Expr> for v1::Expr {
    fn from(expr: &Expr) -> Self {
        let boxed = |inner: &Expr| Some(Box::new(inner.into()));
        let kind = match expr {
            Expr::Cell(column) => Kind::Cell(*column as u32),
            Expr::Text(column) => Kind::Text(*column as u32),
            Expr::Number(column) => Kind::Number(*column as u32),
            Expr::Time(column, format) => {
                Kind::Time(Time { column: *column as u32, format: format.as_str().into() })
            }
            Expr::Bucket(time, unit) => Kind::Bucket(Box::new(Bucket {
                time: boxed(time),
                unit: encode_enum(&TIME_UNITS, Some(*unit)),
            })),
            Expr::Compare(left, comparison, right) => {
                let right = Some(match right {
                    Literal::Text(text) => Right::Text(text.clone()),
                    &Literal::Instant(second, nanosecond) => {
                        Right::Instant(Instant { second, nanosecond })
                    }
                    Literal::Number(number) => Right::Number(number.into()),
                });
                Kind::Compare(Box::new(Compare {
                    left: boxed(left),
                    comparison: encode_enum(&COMPARISONS, *comparison),
                    right,
                }))
            }
            Expr::All(parts) => Kind::All(All { parts: parts.iter().map(Into::into).collect() }),
        };
        Self { kind: Some(kind) }
    }
}

/// The decoder of messages has bounded their depth.
impl TryFrom<v1::Expr> for Expr {
    type Error = Invalid;

    fn try_from(expr: v1::Expr) -> Result<Self, Invalid> {
        const INCOMPLETE: &str = "an expression that lacks a part";
        let unboxed =
            |inner: Option<Box<v1::Expr>>| Self::try_from(*inner.ok_or(INCOMPLETE)?).map(Box::new);
        Ok(match expr.kind.ok_or(INCOMPLETE)? {
            Kind::Cell(column) => Self::Cell(column as usize),
            Kind::Text(column) => Self::Text(column as usize),
            Kind::Number(column) => Self::Number(column as usize),
            Kind::Time(Time { column, format }) => {
                Self::Time(column as usize, decode_time_format(&format)?)
            }
            Kind::Bucket(bucket) => Self::Bucket(
                unboxed(bucket.time)?,
                decode_enum(&TIME_UNITS, bucket.unit)?.ok_or(INCOMPLETE)?,
            ),
            Kind::Compare(compare) => {
                let right = match compare.right.ok_or(INCOMPLETE)? {
                    Right::Text(text) => Literal::Text(text),
                    Right::Instant(Instant { second, nanosecond }) => {
                        Literal::Instant(second, nanosecond)
                    }
                    Right::Number(number) => Literal::Number(number.try_into()?),
                };
                Self::Compare(
                    unboxed(compare.left)?,
                    decode_enum(&COMPARISONS, compare.comparison)?,
                    right,
                )
            }
            Kind::All(All { parts }) => Self::All(decode_all(parts)?),
        })
    }
}
