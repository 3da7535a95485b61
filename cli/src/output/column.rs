//! What a column of a result holds, for the formats that draw it or give it a type.

use brc_common::plan::{Call, Expr, Function, Literal, Operator, Output, Plan};
use brc_common::scalar::Type;
use brc_coordinator::answer::DESCRIPTION;

#[derive(Clone)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
    /// Otherwise it names its row.
    pub is_statistic: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Text,
    Number(Numbers),
    Truth,
    Date,
    /// On some clock, and perhaps only its start, as a bucket is named.
    Timestamp,
    Instant,
}

/// What several come to together is the last of them here.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Numbers {
    Whole,
    Exact,
    Rounded,
}

impl Column {
    pub fn of_plan(plan: &Plan) -> Vec<Self> {
        let column = |Output { name, expr, of }: &Output| Self {
            name: name.clone(),
            kind: match (of, expr) {
                (Type::Name, &Expr::Key(key)) if is_bucket(&plan.keys[key]) => Kind::Timestamp,
                (Type::Any | Type::Text | Type::Name | Type::Interval, _) => Kind::Text,
                (Type::Number, _) => Kind::Number(numbers_of(plan, expr)),
                (Type::Truth, _) => Kind::Truth,
                (Type::Date, _) => Kind::Date,
                (Type::Timestamp, _) => Kind::Timestamp,
                (Type::Instant, _) => Kind::Instant,
            },
            is_statistic: has_call(expr),
        };
        plan.outputs.iter().map(column).collect()
    }

    pub fn of_description() -> Vec<Self> {
        let column = |name: &str| Self {
            name: name.into(),
            kind: match name {
                "count" | "missing" | "distinct" => Kind::Number(Numbers::Whole),
                "mean" => Kind::Number(Numbers::Rounded),
                _ => Kind::Text,
            },
            is_statistic: name != DESCRIPTION[0],
        };
        DESCRIPTION.map(column).into()
    }

    pub fn is_number(&self) -> bool {
        matches!(self.kind, Kind::Number(_))
    }

    pub fn is_time(&self) -> bool {
        matches!(self.kind, Kind::Date | Kind::Timestamp | Kind::Instant)
    }
}

fn has_call(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(_) | Expr::Total(_)) || expr.parts().iter().any(has_call)
}

/// Of a key that flags asked for.
fn is_bucket(key: &Expr) -> bool {
    match key {
        Expr::Op(Operator::Apply(function), _) => function.name() == "strftime",
        _ => matches!(key, Expr::Op(Operator::Bucket(_), _)),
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
