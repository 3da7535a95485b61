//! Conversions for plans.

use brc_common::plan::{Call, Criterion, Expr, Function, Order, Output, Plan, Precision};
use brc_common::text::spelling::Spelling;

use crate::enums::{TYPES, decode_enum, encode_enum};
use crate::invalid::Invalid;
use crate::v1;

impl From<&Plan> for v1::Plan {
    fn from(plan: &Plan) -> Self {
        let call = |call: &Call| v1::Call {
            function: call.function.to_string(),
            argument: call.argument.map(|index| index as u32),
            second: call.second.map(|index| index as u32),
        };
        let output = |Output { name, expr, of }: &Output| v1::Output {
            name: name.clone(),
            expr: Some(expr.into()),
            r#type: encode_enum(&TYPES, *of),
        };
        let criterion =
            |&Criterion { ref expr, of, is_descending, has_nulls_first }: &Criterion| {
                v1::Criterion {
                    expr: Some(expr.into()),
                    r#type: encode_enum(&TYPES, of),
                    is_descending,
                    has_nulls_first,
                }
            };
        let Order { ref by, is_utf16, is_distinct, offset, limit, per } = plan.order;
        Self {
            columns: plan.columns.clone(),
            nulled_by_sample: plan.nulled_by_sample.iter().map(|&column| column as u32).collect(),
            settled: plan.settled.iter().map(Into::into).collect(),
            typed_by_sample: plan.typed_by_sample.iter().map(|&column| column as u32).collect(),
            melts: plan.melts,
            yields_rows: plan.yields_rows,
            joins: plan.joins.iter().map(Into::into).collect(),
            window: plan.window.as_ref().map(Into::into),
            filter: plan.filter.as_ref().map(Into::into),
            keys: plan.keys.iter().map(Into::into).collect(),
            arguments: plan.arguments.iter().map(Into::into).collect(),
            calls: plan.calls.iter().map(call).collect(),
            is_approximate: plan.precision == Precision::ThreeDigits,
            encoding: None,
            exact_text: plan.spelling.is_exact,
            ignore_case: plan.spelling.ignores_case,
            zone: plan.zone.as_ref().map(|zone| zone.name().into()),
            having: plan.having.as_ref().map(Into::into),
            outputs: plan.outputs.iter().map(output).collect(),
            order: Some(v1::Order {
                by: by.iter().map(criterion).collect(),
                is_distinct,
                is_utf16,
                limit,
                offset,
                per: per as u32,
            }),
        }
    }
}

impl TryFrom<v1::Plan> for Plan {
    type Error = Invalid;

    fn try_from(plan: v1::Plan) -> Result<Self, Invalid> {
        let call = |v1::Call { function, argument, second }| {
            Ok(Call {
                function: Function::find(&function).ok_or("an unknown function")?,
                argument: argument.map(|index| index as usize),
                second: second.map(|index| index as usize),
            })
        };
        let output = |v1::Output { name, expr, r#type }| {
            Ok(Output {
                name,
                expr: expr.unwrap_or_default().try_into()?,
                of: decode_enum(&TYPES, r#type)?,
            })
        };
        let criterion = |v1::Criterion { expr, r#type, is_descending, has_nulls_first }| {
            let (expr, of) = (expr.unwrap_or_default().try_into()?, decode_enum(&TYPES, r#type)?);
            Ok(Criterion { expr, of, is_descending, has_nulls_first })
        };
        let v1::Order { by, is_distinct, is_utf16, limit, offset, per } =
            plan.order.unwrap_or_default();
        let plan = Self {
            columns: plan.columns,
            nulled_by_sample: plan
                .nulled_by_sample
                .into_iter()
                .map(|column| column as usize)
                .collect(),
            settled: decode_all(plan.settled, TryInto::try_into)?,
            typed_by_sample: plan
                .typed_by_sample
                .into_iter()
                .map(|column| column as usize)
                .collect(),
            melts: plan.melts,
            yields_rows: plan.yields_rows,
            joins: decode_all(plan.joins, TryInto::try_into)?,
            window: plan.window.map(TryInto::try_into).transpose()?,
            filter: plan.filter.map(TryInto::try_into).transpose()?,
            keys: decode_all(plan.keys, Expr::try_from)?,
            arguments: decode_all(plan.arguments, Expr::try_from)?,
            calls: decode_all(plan.calls, call)?,
            precision: if plan.is_approximate { Precision::ThreeDigits } else { Precision::Exact },
            spelling: Spelling { is_exact: plan.exact_text, ignores_case: plan.ignore_case },
            zone: plan
                .zone
                .map(|name| name.parse())
                .transpose()
                .or(Err("a time zone that is not known here"))?,
            having: plan.having.map(TryInto::try_into).transpose()?,
            outputs: decode_all(plan.outputs, output)?,
            order: Order {
                by: decode_all(by, criterion)?,
                is_utf16,
                is_distinct,
                offset,
                limit,
                per: per as usize,
            },
        };
        plan.check()?;
        Ok(plan)
    }
}

fn decode_all<W, T>(
    all: Vec<W>,
    decode: impl Fn(W) -> Result<T, Invalid>,
) -> Result<Vec<T>, Invalid> {
    all.into_iter().map(decode).collect()
}
