//! Turns the parser's expressions into terms, and names them as DuckDB does.

use sqlparser::ast::{
    self, AccessExpr, BinaryOperator, CastKind, CeilFloorKind, DataType, DateTimeField, Expr,
    Ident, InTarget, Subscript, TrimWhereField, UnaryOperator, Value,
};

use super::Lowering;
use crate::Result;
use crate::term::{Form, MAX_DEPTH, Step, Term, identifier, listed, too_deep, unsupported};

impl Lowering<'_> {
    pub(super) fn term(self, expr: &Expr) -> Result<Term> {
        let inner = self.deeper()?;
        let one = |expr: &Expr| inner.term(expr);
        Ok(match expr {
            Expr::Identifier(name) => path(vec![step(name)]),
            Expr::CompoundIdentifier(names) => path(names.iter().map(step).collect()),
            Expr::CompoundFieldAccess { root, access_chain } => access_chain
                .iter()
                .try_fold(one(root)?, |term, access| inner.access(term, access))?,
            Expr::Value(value) => literal(&value.value)?,
            Expr::Nested(inside) => one(inside)?,
            Expr::UnaryOp { op, expr } => unary(op, one(expr)?)?,
            Expr::BinaryOp { op: op @ (BinaryOperator::And | BinaryOperator::Or), .. } => {
                inner.junction(op, expr)?
            }
            Expr::BinaryOp { left, op, right } => binary(op, one(left)?, one(right)?)?,
            Expr::Function(function) => inner.function(function)?,
            Expr::Case { operand, conditions, else_result, .. } => {
                inner.case(operand.as_deref(), conditions, else_result.as_deref())?
            }
            Expr::Cast { kind, expr, data_type, .. } => self.cast(
                one(expr)?,
                data_type,
                matches!(kind, CastKind::TryCast | CastKind::SafeCast),
            ),
            Expr::TypedString(typed) => {
                self.cast(literal(&typed.value.value)?, &typed.data_type, false)
            }
            Expr::Interval(interval) if interval.last_field.is_none() => {
                self::interval(one(&interval.value)?, interval.leading_field.as_ref())
            }
            Expr::Subquery(query) => {
                Term::call("value of query", [inner.subquery(query)?], format!("({query})"))
            }
            Expr::Exists { subquery, negated } => negated_if(
                *negated,
                Term::call(
                    "rows of query",
                    [inner.subquery(subquery)?],
                    format!("EXISTS({subquery})"),
                ),
            ),
            Expr::In { expr: value, target: InTarget::Subquery(query), negated, .. } => negated_if(
                *negated,
                Term::call("is in query", [one(value)?, inner.subquery(query)?], expr.to_string()),
            ),
            Expr::AnyOp { left, compare_op: BinaryOperator::Eq, right, .. } => match &**right {
                Expr::Subquery(query) => Term::call(
                    "is in query",
                    [one(left)?, inner.subquery(query)?],
                    expr.to_string(),
                ),
                list => Term::call("list_contains", [one(list)?, one(left)?], expr.to_string()),
            },
            Expr::AtTimeZone { timestamp, time_zone } => {
                named("timezone", vec![one(time_zone)?, one(timestamp)?])
            }
            Expr::Array(list) => named("list_value", inner.all(&list.elem)?),
            Expr::Tuple(parts) => named("row", inner.all(parts)?),
            _ => return inner.test(expr),
        })
    }

    fn subquery(self, query: &ast::Query) -> Result<Term> {
        let query = self.query(query)?.into();
        let mut all = self.subqueries.borrow_mut();
        all.push(query);
        Ok(Form::Subquery(all.len() - 1).into())
    }

    pub(super) fn all<'a>(self, exprs: impl IntoIterator<Item = &'a Expr>) -> Result<Vec<Term>> {
        exprs.into_iter().map(|expr| self.term(expr)).collect()
    }

    /// The tests that are spelled with keywords.
    fn test(self, expr: &Expr) -> Result<Term> {
        let truth = |holds: bool| Term { shown: holds.to_string(), form: Form::Truth(holds) };
        let is = |expr, holds| {
            Ok::<_, String>([self.cast(self.term(expr)?, &DataType::Boolean, false), truth(holds)])
        };
        let postfix = |expr, name: &str| {
            let part = self.term(expr)?;
            let shown = format!("({} {})", part.shown, name.to_uppercase());
            Ok(Term::call(name, [part], shown))
        };
        match expr {
            Expr::IsNull(part) | Expr::IsUnknown(part) => postfix(part, "is null"),
            Expr::IsNotNull(part) | Expr::IsNotUnknown(part) => postfix(part, "is not null"),
            Expr::IsDistinctFrom(left, right) => {
                Ok(infix("is distinct from", [self.term(left)?, self.term(right)?]))
            }
            Expr::IsNotDistinctFrom(left, right) => {
                Ok(infix("is not distinct from", [self.term(left)?, self.term(right)?]))
            }
            Expr::IsTrue(part) | Expr::IsFalse(part) => {
                Ok(infix("is not distinct from", is(part, matches!(expr, Expr::IsTrue(_)))?))
            }
            Expr::IsNotTrue(part) | Expr::IsNotFalse(part) => {
                Ok(infix("is distinct from", is(part, matches!(expr, Expr::IsNotTrue(_)))?))
            }
            Expr::In { expr, target: InTarget::List(list), negated, .. } => {
                let parts = self.all([&**expr].into_iter().chain(list))?;
                let shown = format!("({} IN ({}))", parts[0].shown, listed(&parts[1..]));
                Ok(negated_if(*negated, Term::call("is in", parts, shown)))
            }
            Expr::Between { expr, negated, low, high } => {
                let parts = self.all([expr, low, high].map(|part| &**part))?;
                let shown = format!(
                    "({} BETWEEN {} AND {})",
                    parts[0].shown, parts[1].shown, parts[2].shown
                );
                Ok(negated_if(*negated, Term::call("is between", parts, shown)))
            }
            Expr::Like { negated, any: false, expr: text, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr: text, pattern, escape_char } => {
                let (name, mark) = if matches!(expr, Expr::Like { .. }) {
                    ("(like)", "~~")
                } else {
                    ("(ilike)", "~~*")
                };
                let parts =
                    self.all([&**text, pattern].into_iter().chain(escape_char.as_deref()))?;
                let shown = format!(
                    "({} {}{mark} {})",
                    parts[0].shown,
                    if *negated { "!" } else { "" },
                    parts[1].shown
                );
                Ok(Term { shown, ..negated_if(*negated, Term::call(name, parts, String::new())) })
            }
            Expr::SimilarTo { negated, expr, pattern, escape_char: None } => {
                Ok(negated_if(*negated, named("regexp_full_match", self.all([&**expr, pattern])?)))
            }
            _ => self.keyword_function(expr),
        }
    }

    /// The functions that have a syntax of their own.
    fn keyword_function(self, expr: &Expr) -> Result<Term> {
        Ok(match expr {
            Expr::Extract { field, expr, .. } => {
                let part = field.to_string().replace('\'', "");
                let is_keyword =
                    ["YEAR", "MONTH", "DAY", "HOUR", "MINUTE", "SECOND", "WEEK", "QUARTER"]
                        .contains(&part.as_str());
                named(
                    "date_part",
                    vec![
                        Term::string(&if is_keyword { part } else { part.to_lowercase() }),
                        self.term(expr)?,
                    ],
                )
            }
            Expr::Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                named("ceil", self.all([&**expr])?)
            }
            Expr::Floor {
                expr,
                field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime),
            } => named("floor", self.all([&**expr])?),
            Expr::Position { expr, r#in } => named("position", self.all([&**r#in, expr])?),
            Expr::Substring { expr, substring_from, substring_for, shorthand, .. } => {
                let start = substring_from
                    .as_deref()
                    .map_or(Ok(Term::number("1")), |start| self.term(start))?;
                let parts =
                    [vec![self.term(expr)?, start], self.all(substring_for.as_deref())?].concat();
                named(if *shorthand { "substr" } else { "substring" }, parts)
            }
            Expr::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                named(
                    name,
                    self.all(
                        [&**expr]
                            .into_iter()
                            .chain(trim_what.as_deref())
                            .chain(trim_characters.iter().flatten()),
                    )?,
                )
            }
            _ => {
                let shown: String = expr.to_string().chars().take(60).collect();
                return unsupported(&format!("{shown} is"));
            }
        })
    }

    /// A chain of `AND`, or of `OR`, is one level however long it is.
    fn junction(self, operator: &BinaryOperator, expr: &Expr) -> Result<Term> {
        let (mut parts, mut left_to_do) = (Vec::new(), vec![expr]);
        while let Some(next) = left_to_do.pop() {
            match next {
                Expr::Nested(inside) => left_to_do.push(inside),
                Expr::BinaryOp { left, op, right } if op == operator => {
                    left_to_do.extend([&**right, left])
                }
                _ => parts.push(self.term(next)?),
            }
        }
        let shown: Vec<&str> = parts.iter().map(|part| part.shown.as_str()).collect();
        let shown = format!("({})", shown.join(&format!(" {operator} ")));
        Ok(Term::call(
            if *operator == BinaryOperator::And { "all of" } else { "any of" },
            parts,
            shown,
        ))
    }

    fn access(self, term: Term, access: &AccessExpr) -> Result<Term> {
        let (next, index) = match access {
            AccessExpr::Dot(Expr::Identifier(name)) => {
                (Some(step(name)), Term::string(&name.value))
            }
            AccessExpr::Subscript(Subscript::Index { index }) => {
                let index = self.term(index)?;
                let next = match &index.form {
                    Form::String(name) => Some(Step::Name(name.clone())),
                    _ => index
                        .whole_number()
                        .and_then(|index| u32::try_from(index).ok()?.checked_sub(1))
                        .map(Step::Index),
                };
                (next, index)
            }
            _ => return unsupported("slices, and calls after a dot, are"),
        };
        let shown = format!("{}[{}]", term.shown, index.shown);
        if term.measure().1 > MAX_DEPTH {
            return Err(too_deep());
        }
        Ok(match (term.form, next) {
            (Form::Path(steps), Some(next)) if steps.len() < MAX_DEPTH => {
                path([steps, vec![next]].concat())
            }
            (Form::Call(mut call), Some(Step::Index(_)))
                if matches!(call.name.as_str(), "min" | "max") && call.arguments.len() == 2 =>
            {
                call.arguments.push(index);
                call.name = format!("nth {}", call.name);
                Term { shown, form: Form::Call(call) }
            }
            (form, Some(Step::Name(_))) => Term::call("member of", [form.into(), index], shown),
            (form, _) => Term::call("list_extract", [form.into(), index], shown),
        })
    }

    fn case(
        self,
        operand: Option<&Expr>,
        branches: &[ast::CaseWhen],
        last: Option<&Expr>,
    ) -> Result<Term> {
        let (operand, mut parts, mut shown) = (
            operand.map(|operand| self.term(operand)).transpose()?,
            Vec::new(),
            String::from("CASE "),
        );
        for branch in branches {
            let test = self.term(&branch.condition)?;
            let test = operand.clone().map_or(test.clone(), |operand| infix("=", [operand, test]));
            let value = self.term(&branch.result)?;
            shown += &format!(" WHEN ({}) THEN ({})", test.shown, value.shown);
            // The operand stands in each branch, so nested ones would grow without bound.
            if shown.len() > 1 << 20 {
                return Err(too_deep());
            }
            parts.extend([test, value]);
        }
        parts.push(last.map_or(Ok(Term::null()), |last| self.term(last))?);
        let shown = format!("{shown} ELSE {} END", parts[parts.len() - 1].shown);
        Ok(Term::call("case when", parts, shown))
    }

    /// The type is the second argument, as text.
    fn cast(self, part: Term, to: &DataType, is_attempt: bool) -> Term {
        let written = to.to_string().to_uppercase();
        let shown = match written.as_str() {
            // DuckDB shows these as they were typed, which the parser forgets.
            "TEXT" | "STRING" | "DOUBLE" | "DATE" | "DATETIME" | "TIMESTAMPTZ" | "BOOL"
            | "HUGEINT"
                if !self.statement.contains(&written) =>
            {
                written.to_lowercase()
            }
            "INT" => "INTEGER".into(),
            "REAL" => "FLOAT".into(),
            "DOUBLE PRECISION" => "DOUBLE".into(),
            _ => written.replace(',', ", ").replace("NUMERIC", "DECIMAL"),
        };
        let (name, prefix) = if is_attempt { ("try to cast", "TRY_") } else { ("cast to", "") };
        let shown = format!("{prefix}CAST({} AS {shown})", part.shown);
        Term::call(name, [part, Term::string(&written)], shown)
    }
}

fn step(name: &Ident) -> Step {
    Step::Name(name.value.clone())
}

fn path(steps: Vec<Step>) -> Term {
    let shown = |(index, step): (usize, &Step)| match step {
        Step::Name(text) => {
            format!("{}{}", if index == 0 { "" } else { "." }, identifier(text))
        }
        Step::Index(index) => format!("[{}]", u64::from(*index) + 1),
    };
    Term { shown: steps.iter().enumerate().map(shown).collect(), form: Form::Path(steps) }
}

fn literal(value: &Value) -> Result<Term> {
    Ok(match value {
        Value::Number(digits, _) => Term::number(digits),
        Value::Boolean(holds) => Term { shown: holds.to_string(), form: Form::Truth(*holds) },
        Value::Null => Term::null(),
        _ => match value.clone().into_string() {
            Some(text) => Term::string(&text),
            None => return unsupported(&format!("{value} is")),
        },
    })
}

fn named(name: &str, arguments: Vec<Term>) -> Term {
    let shown = format!("{}({})", identifier(name), listed(&arguments));
    Term::call(name, arguments, shown)
}

fn infix(name: &str, sides: [Term; 2]) -> Term {
    let shown = format!("({} {} {})", sides[0].shown, name.to_uppercase(), sides[1].shown);
    Term::call(name, sides, shown)
}

fn negated_if(is_negated: bool, term: Term) -> Term {
    let shown = format!("(NOT {})", term.shown);
    if is_negated { Term::call("is not", [term], shown) } else { term }
}

fn unary(operator: &UnaryOperator, part: Term) -> Result<Term> {
    let shown = format!("({operator}({}))", part.shown);
    Ok(match (operator, &part.form) {
        (UnaryOperator::Not, _) => negated_if(true, part),
        (UnaryOperator::Minus, Form::Number(digits)) if !digits.starts_with('-') => {
            Term::number(&format!("-{}", part.shown))
        }
        (UnaryOperator::Minus, _) => Term::call("*", [part, Term::number("-1")], shown),
        (UnaryOperator::Plus, _) => Term::call("*", [part, Term::number("1")], shown),
        _ => return unsupported(&format!("the operator {operator} is")),
    })
}

fn binary(operator: &BinaryOperator, left: Term, right: Term) -> Result<Term> {
    use BinaryOperator::*;
    let name = match operator {
        PGRegexMatch | PGRegexNotMatch | PGRegexIMatch | PGRegexNotIMatch => {
            let ignores_case = matches!(operator, PGRegexIMatch | PGRegexNotIMatch);
            let parts = [left, right].into_iter().chain(ignores_case.then(|| Term::string("i")));
            let is_negated = matches!(operator, PGRegexNotMatch | PGRegexNotIMatch);
            return Ok(negated_if(is_negated, named("regexp_matches", parts.collect())));
        }
        BitwiseXor | PGExp => return Err("^ is not supported; write pow(a, b)".into()),
        NotEq => "!=".into(),
        HashArrow | Arrow => "->".into(),
        HashLongArrow => "||".into(),
        Plus | Minus | Multiply | Divide | DuckIntegerDivide | Modulo | LongArrow | Eq | Lt
        | LtEq | Gt | GtEq => operator.to_string(),
        _ => return unsupported(&format!("the operator {operator} is")),
    };
    Ok(infix(&name, [left, right]))
}

fn interval(count: Term, unit: Option<&DateTimeField>) -> Term {
    let Some(unit) = unit.map(|unit| unit.to_string().to_lowercase()) else {
        let shown = format!("CAST({} AS INTERVAL)", count.shown);
        return Term::call("cast to", [count, Term::string("INTERVAL")], shown);
    };
    let (unit, double) = (unit.trim_end_matches('s'), format!("CAST({} AS DOUBLE)", count.shown));
    let shown = match unit {
        "second" | "millisecond" => format!("to_{unit}s({double})"),
        "hour" | "minute" | "microsecond" => format!("to_{unit}s(CAST(trunc({double}) AS BIGINT))"),
        _ => format!("to_{unit}s(CAST(trunc({double}) AS INTEGER))"),
    };
    Term::call("interval of", [count, Term::string(unit)], shown)
}
