//! `CAST`, `TRY_CAST` and `::`. No type has a range, and only one that names its decimals rounds.

use brc_common::plan::{Expr, Operator};
use brc_common::scalar::{MICROS, Type};
use brc_common::time::calendar::DAY;

use super::{Binder, Openness, Typed};
use crate::Result;

/// A type's name, with the decimals that it keeps if it rounds.
fn target(written: &str) -> Result<(Type, Option<i64>)> {
    let (name, sizes) = written.trim_end_matches(')').split_once('(').unwrap_or((written, ""));
    Ok(match name.trim_start_matches('U') {
        "TEXT" | "VARCHAR" | "STRING" | "CHAR" | "CHARACTER VARYING" | "JSON" => (Type::Text, None),
        "INT" | "INTEGER" | "BIGINT" | "SMALLINT" | "TINYINT" | "HUGEINT" | "INT2" | "INT4"
        | "INT8" | "INT32" | "INT64" | "LONG" => (Type::Number, Some(0)),
        "DECIMAL" | "NUMERIC" if !sizes.is_empty() => (
            Type::Number,
            Some(
                sizes.split_once(',').and_then(|(_, scale)| scale.trim().parse().ok()).unwrap_or(0),
            ),
        ),
        "DECIMAL" | "NUMERIC" | "DOUBLE" | "DOUBLE PRECISION" | "FLOAT" | "FLOAT4" | "FLOAT8"
        | "REAL" => (Type::Number, None),
        "BOOLEAN" | "BOOL" => (Type::Truth, None),
        "DATE" => (Type::Date, None),
        "TIMESTAMP" | "DATETIME" | "TIMESTAMP WITHOUT TIME ZONE" => (Type::Timestamp, None),
        "TIMESTAMPTZ" | "TIMESTAMP WITH TIME ZONE" => (Type::Instant, None),
        "INTERVAL" => (Type::Interval, None),
        _ => {
            return Err(format!(
                "the type {written} is not supported; there are TEXT, INTEGER, DECIMAL, DOUBLE, BOOLEAN, DATE, TIMESTAMP, TIMESTAMPTZ and INTERVAL"
            ));
        }
    })
}

impl Binder<'_> {
    pub(super) fn cast(&mut self, value: Typed, written: &str, is_attempt: bool) -> Result<Typed> {
        let (to, decimals) = target(written)?;
        let (is_read, is_literal) =
            (value.of == Type::Text && to != Type::Text, value.openness == Openness::Quoted);
        let mut typed = match value.openness {
            Openness::Column(column)
                if to == Type::Number
                    && !is_attempt
                    && self.sample_of(column) == Some(Type::Truth) =>
            {
                self.coerce(value, Type::Truth)?
            }
            // Its bad cells say nothing of how the file is written.
            Openness::Column(column) if is_attempt && to == Type::Number => {
                self.wanted[column].is_open = true;
                Typed::new(Expr::Number(column), to)
            }
            Openness::Column(_) => self.coerce(value, to)?,
            _ if is_read => self.converted(value.expr, to)?,
            _ if value.of == to && to == Type::Interval => value,
            _ => self.coerce(value, to)?,
        };
        if is_read && is_attempt && typed.expr.constant().is_none() {
            typed.expr = self.op(Operator::Attempt, [typed.expr])?;
        } else if is_literal {
            self.refuse_bad_constant(&typed.expr)?;
        }
        typed.expr = match decimals {
            Some(decimals) => self.apply("round", [typed.expr, Expr::integer(decimals)])?,
            None if to == Type::Date => {
                self.apply("(bucket)", [typed.expr, Expr::integer(DAY * MICROS)])?
            }
            None => typed.expr,
        };
        Ok(Typed { of: to, ..typed })
    }
}
