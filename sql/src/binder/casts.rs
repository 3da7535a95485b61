//! `CAST`, `TRY_CAST` and `::`. No type has a range, and only one that names its decimals rounds.

use brc_common::plan::{Expr, Operator};
use brc_common::scalar::{MICROS, Type};
use brc_common::time::calendar::DAY;

use super::{Binder, Openness, Typed};
use crate::Result;

const MAX_DECIMALS: i64 = 38;

/// The function that rounds to a type, and the decimals that it keeps.
type Rounding = (&'static str, i64);

fn target(written: &str) -> Result<(Type, Option<Rounding>)> {
    let (name, sizes) = written.trim_end_matches(')').split_once('(').unwrap_or((written, ""));
    Ok(match name.trim_start_matches('U') {
        "TEXT" | "VARCHAR" | "STRING" | "CHAR" | "CHARACTER VARYING" | "JSON" => (Type::Text, None),
        "INT" | "INTEGER" | "BIGINT" | "SMALLINT" | "TINYINT" | "HUGEINT" | "INT2" | "INT4"
        | "INT8" | "INT32" | "INT64" | "LONG" => (Type::Number, Some(("(integer)", 0))),
        "DECIMAL" | "NUMERIC" if !sizes.is_empty() => {
            let decimals = sizes.split_once(',').map_or(Ok(0), |(_, scale)| scale.trim().parse());
            let decimals = decimals.ok().filter(|decimals| (0..=MAX_DECIMALS).contains(decimals));
            (
                Type::Number,
                Some(("(decimal)", decimals.ok_or("a DECIMAL may have 0 to 38 decimals")?)),
            )
        }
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
        if let Some(element) = written.strip_suffix("[]") {
            let element = if element == "JSON" { Type::Any } else { target(element)?.0 };
            let list = if value.of == Type::List {
                value.expr
            } else {
                self.coerce(value, Type::Text)?.expr
            };
            return Ok(Typed { element, ..Typed::new(list, Type::List) });
        }
        let (to, rounding) = target(written)?;
        let (is_read, is_literal) = (
            matches!(value.of, Type::Text | Type::Name) && to != Type::Text,
            value.openness == Openness::Quoted,
        );
        let mut typed = match value.openness {
            Openness::Column(column)
                if to == Type::Number
                    && !is_attempt
                    && self.sample_of(column) == Some(Type::Truth) =>
            {
                self.coerce(value, Type::Truth)?
            }
            Openness::Column(column)
                if to == Type::Truth
                    && !is_attempt
                    && self.sample_of(column) == Some(Type::Number) =>
            {
                let number = self.coerce(value, Type::Number)?;
                self.coerce(number, to)?
            }
            // Its bad cells say nothing of how the file is written.
            Openness::Column(column) if is_attempt && to == Type::Number => {
                Typed::new(Expr::Number(column), to)
            }
            Openness::Column(column) if to == Type::Text => Typed::new(self.text_of(column), to),
            Openness::Column(_) => self.coerce(value, to)?,
            _ if is_read && matches!(to, Type::Date | Type::Timestamp) => {
                Typed::new(self.apply("(time without offset)", [value.expr])?, to)
            }
            _ if is_read => self.converted(value.expr, to)?,
            _ if value.of == to && to == Type::Interval => value,
            _ => self.coerce(value, to)?,
        };
        if is_read && is_attempt && typed.expr.constant().is_none() {
            typed.expr = self.op(Operator::Attempt, [typed.expr])?;
        } else if is_literal {
            self.refuse_bad_constant(&typed.expr)?;
        }
        typed.expr = match rounding {
            // Not folded: a folded constant would lose the number of decimals that it is to be printed with.
            Some((function, decimals @ 1..)) => {
                Expr::apply(function, [typed.expr, Expr::integer(decimals)])
            }
            Some((function, decimals)) => {
                self.apply(function, [typed.expr, Expr::integer(decimals)])?
            }
            None if to == Type::Date => {
                self.apply("(bucket)", [typed.expr, Expr::integer(DAY * MICROS)])?
            }
            None => typed.expr,
        };
        Ok(Typed { of: to, quantities: None, ..typed })
    }
}
