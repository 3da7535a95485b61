//! Calls: of the forms that only the binder knows, and of the functions in the table.

use brc_common::plan::{Expr, Literal, Operator};
use brc_common::scalar::{self, Scalar, Type};
use brc_common::text::excerpt;

use super::aggregates::AGGREGATES;
use super::operators::comparison;
use super::windows::WINDOW_FUNCTIONS;
use super::{Binder, Openness, Purpose, Scope, Typed, check_arity};
use crate::Result;
use crate::term::{Call, Form, Term};

/// The functions that the binder builds from others, each with its least and greatest number of arguments.
const FORMS: [(&str, usize, usize); 14] = [
    ("date", 1, 1),
    ("date_add", 2, 2),
    ("timezone", 2, 2),
    ("try_strptime", 2, 2),
    ("list_contains", 2, 2),
    ("list_extract", 2, 2),
    ("list_sum", 1, 1),
    ("list_avg", 1, 1),
    ("coalesce", 1, usize::MAX),
    ("ifnull", 2, 2),
    ("nullif", 2, 2),
    ("if", 3, 3),
    ("time_bucket", 2, 2),
    ("epoch_ms", 1, 1),
];

/// Other names for the same, each before the usual one.
const SYNONYMS: [(&str, &str); 9] = [
    ("json_extract_string", "->>"),
    ("json_extract_path_text", "->>"),
    ("json_extract", "->"),
    ("list_has", "list_contains"),
    ("array_contains", "list_contains"),
    ("array_has", "list_contains"),
    ("list_element", "list_extract"),
    ("array_extract", "list_extract"),
    ("regexp_like", "regexp_matches"),
];

fn unknown(name: &str) -> String {
    let scalars = Scalar::all().flat_map(|function| function.definition().names).copied();
    let all = AGGREGATES
        .iter()
        .flat_map(|aggregate| aggregate.names)
        .copied()
        .chain(scalars)
        .chain(FORMS.map(|form| form.0))
        .chain(SYNONYMS.map(|own| own.0))
        .chain(WINDOW_FUNCTIONS)
        .chain(["now", "unnest"]);
    let callable =
        all.filter(|own| own.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'_'));
    let short: String = name.chars().take(100).collect();
    let nearest = callable.map(|own| (strsim::damerau_levenshtein(own, &short), own)).min();
    let near = nearest.filter(|&(distance, _)| distance <= (short.len() / 4).clamp(1, 3));
    let hint = near.map(|(_, own)| format!(" (the nearest is {own})")).unwrap_or_default();
    format!("there is no function {}{hint}", excerpt(name.as_bytes()))
}

fn constant_text(typed: &Typed) -> &str {
    if let Expr::Constant(Literal::Text(text)) = &typed.expr { text } else { "" }
}

impl Binder<'_> {
    pub(super) fn call(&mut self, call: &Call, scope: Scope) -> Result<Typed> {
        let name =
            SYNONYMS.iter().find(|own| own.0 == call.name).map_or(call.name.as_str(), |own| own.1);
        match (&call.over, &call.arguments[..]) {
            (Some(over), _) => return self.window_call(call, over.frame, scope),
            (None, [sought @ .., Term { form: Form::Values(values), .. }]) => return self.of_query(name, sought, &values.0, scope),
            _ if WINDOW_FUNCTIONS.contains(&name) => return Err(format!("{name} needs a window, as in OVER (ORDER BY t)")),
            _ if name == "unnest" => return Err("unnest can stand in FROM, or among the columns of a query if all are of one list".into()),
            _ if name == "grouping" => return Err("grouping takes keys of a ROLLUP, a CUBE or GROUPING SETS".into()),
            // A row is encoded as one text, which hides whether a value in it is `NULL`. So only counting rows is safe.
            _ if name == "row" => return Err("a row such as (a, b) can stand only in count(DISTINCT …); compare its values one by one".into()),
            _ => {}
        }
        if let Some(aggregate) = AGGREGATES.iter().find(|aggregate| aggregate.names.contains(&name))
        {
            return self.aggregate(aggregate, call, scope);
        }
        let mut parts = call
            .arguments
            .iter()
            .map(|argument| self.bind(argument, scope))
            .collect::<Result<Vec<_>>>()?;
        if let Some(&(_, least, most)) = FORMS.iter().find(|form| form.0 == name) {
            check_arity(name, parts.len(), (least, most))?;
        }
        let typed = match (name, parts.len()) {
            ("+", 2) => self.add("+", parts.remove(0), parts.remove(0))?,
            ("-", 2) => self.add("-", parts.remove(0), parts.remove(0))?,
            ("*" | "/", 2) => self.scale(name == "*", parts.remove(0), parts.remove(0))?,
            ("case when" | "if", _) => self.case(parts)?,
            ("coalesce" | "ifnull", _) => self.coalesce(parts)?,
            ("nullif", _) => self.null_if(parts)?,
            ("cast to" | "try to cast", _) => {
                self.cast(parts.remove(0), constant_text(&parts[0]), name != "cast to")?
            }
            ("interval of", _) => {
                let count = self.coerce(parts.remove(0), Type::Number)?;
                self.interval(count.expr, constant_text(&parts[0]))?
            }
            ("as key", _) => {
                let value = parts.remove(0);
                Typed::new(value.expr, Type::Name)
            }
            ("as number", _) => self.coerce(parts.remove(0), Type::Number)?,
            ("share of", _) => {
                let Expr::Call(call) = parts[0].expr else {
                    unreachable!("flags share an aggregate")
                };
                Typed::new(self.divide(Expr::Call(call), Expr::Total(call))?, Type::Number)
            }
            // A part that may have a fraction.
            ("date_part" | "datepart", 2)
                if constant_text(&parts[0]).eq_ignore_ascii_case("epoch") =>
            {
                self.epoch(parts.remove(1))?
            }
            ("||" | "concat", _) if parts.iter().any(|part| self.is_list(part)) => {
                self.joined_lists(parts, name == "||")?
            }
            ("strftime", 2) if constant_text(&parts[0]).contains('%') => {
                parts.reverse();
                self.function(Scalar::named("strftime"), parts)?
            }
            ("as written", _) => match parts.remove(0) {
                Typed { openness: Openness::Column(column), .. } => {
                    Typed::new(Expr::Filled(column), Type::Text)
                }
                other => other,
            },
            ("time if sampled", _) => match parts.remove(0) {
                own @ Typed { openness: Openness::Column(column), .. }
                    if self.sample_of(column).is_some_and(Type::is_time) =>
                {
                    self.settle(own, Purpose::Other)?
                }
                other => other,
            },
            ("date", _) => self.cast(parts.remove(0), "DATE", false)?,
            ("date_add", _) => self.add("+", parts.remove(0), parts.remove(0))?,
            ("timezone", _) => {
                let is_declared = call.arguments[1]
                    .any_call()
                    .is_some_and(|own| ["cast to", "timezone"].contains(&own.name.as_str()));
                self.at_zone(parts.remove(0), parts.remove(0), is_declared)?
            }
            ("try_strptime", _) => {
                let time = self.function(Scalar::named("strptime"), parts)?;
                Typed::new(self.op(Operator::Attempt, [time.expr])?, time.of)
            }
            ("trunc", 2) => self.function(Scalar::named("(trunc to places)"), parts)?,
            ("list_value", _) => self.list_of(parts)?,
            ("list_extract", _) => self.element_at(parts.remove(0), parts.remove(0))?,
            ("member of", _) => self.member(parts.remove(0), constant_text(&parts[0]))?,
            ("list_contains", _) => {
                let list = self.coerce(parts.remove(0), Type::List)?;
                self.function(Scalar::named("contains"), vec![list, parts.remove(0)])?
            }
            ("list_sum" | "list_avg", _) => {
                parts.push(Typed::new(
                    Expr::text(if name == "list_sum" { "sum" } else { "mean" }),
                    Type::Text,
                ));
                self.function(Scalar::named("(statistic of list)"), parts)?
            }
            ("time_bucket", _) => self.time_bucket(parts.remove(0), parts.remove(0))?,
            ("epoch_ms", _) => self.epoch_ms(parts.remove(0))?,
            ("epoch", 1) => self.epoch(parts.remove(0))?,
            _ => match self.logic(name, &mut parts)? {
                Some(test) => Typed::new(test, Type::Truth),
                None => self.function(Scalar::find(name).ok_or_else(|| unknown(name))?, parts)?,
            },
        };
        if call.is_distinct || call.filter.is_some() || !call.order_by.is_empty() {
            return Err(format!(
                "{name} is no aggregate, so it takes no DISTINCT, FILTER or ORDER BY"
            ));
        }
        Ok(typed)
    }

    /// Binds a comparison or a logical operator. For any other name it returns `None`, and leaves `parts` alone.
    fn logic(&mut self, name: &str, parts: &mut Vec<Typed>) -> Result<Option<Expr>> {
        if let Some(comparison) = comparison(name).filter(|_| parts.len() == 2) {
            return self.compare(comparison, std::mem::take(parts)).map(Some);
        }
        let test = match name {
            "each of" | "all of" | "any of" | "is not" => {
                let tests = parts
                    .drain(..)
                    .map(|part| Ok(self.coerce(part, Type::Truth)?.expr))
                    .collect::<Result<Vec<_>>>()?;
                let operator = match name {
                    "each of" => Operator::All,
                    "all of" => Operator::And,
                    "any of" => Operator::Or,
                    _ => Operator::Not,
                };
                self.op(operator, tests)?
            }
            "is null" | "is not null" => self.is_null(parts.remove(0))?,
            "is distinct from" | "is not distinct from" => self.are_alike(std::mem::take(parts))?,
            "is in" => self.among(std::mem::take(parts))?,
            "is between" => self.between(std::mem::take(parts))?,
            _ => return Ok(None),
        };
        let is_negated = matches!(name, "is not null" | "is distinct from");
        if is_negated { self.op(Operator::Not, [test]) } else { Ok(test) }.map(Some)
    }

    fn function(&mut self, function: Scalar, mut parts: Vec<Typed>) -> Result<Typed> {
        let (definition, name) = (function.definition(), function.name());
        check_arity(name, parts.len(), definition.arity)?;
        if let Some(of_list) = self.of_list(function, &parts)? {
            return Ok(of_list);
        }
        match (name, &mut parts[..]) {
            ("list_sort", [Typed { element: Type::Name, .. }]) => {
                return Err("list_sort: these texts may be numbers or times; cast them, or write list(x ORDER BY x)".into());
            }
            (_, [Typed { of: Type::List, .. }, ..])
                if definition.parameter(0) == Type::Text
                    && !["->", "->>", "json_valid"].contains(&name) =>
            {
                return Err(format!(
                    "{} takes a text, and this is a list; ::TEXT gives it as JSON",
                    name.trim_matches(['(', ')'])
                ));
            }
            ("make_timestamp", [_, _, ..]) => check_arity(name, parts.len(), (6, 6))?,
            // Such a column is read by the kernel of times.
            ("strptime", [Typed { openness: Openness::Column(column), .. }, pattern])
                if constant_text(pattern).contains("%d") =>
            {
                return Ok(Typed::new(
                    Expr::Time(*column, scalar::time_format(constant_text(pattern))?),
                    Type::Timestamp,
                ));
            }
            ("->" | "->>", [_, path]) => {
                if let Expr::Constant(Literal::Number(index)) = &path.expr {
                    *path = Typed::new(Expr::text(&format!("$[{index}]")), Type::Text);
                }
            }
            _ => {}
        }
        let parts = match definition.takes {
            [Type::Any] => self.unify(parts, Purpose::Ordering)?,
            _ => {
                let typed = parts
                    .into_iter()
                    .enumerate()
                    .map(|(index, part)| self.coerce(part, definition.parameter(index)));
                typed
                    .collect::<Result<_>>()
                    .map_err(|problem| format!("{}: {problem}", name.trim_matches(['(', ')'])))?
            }
        };
        let followed = (0..parts.len())
            .find(|&index| matches!(definition.parameter(index), Type::Any | Type::Timestamp));
        let of = match (definition.gives, followed.map(|index| parts[index].of)) {
            (Type::Any, Some(Type::Date)) if name == "date_trunc" => Type::Timestamp,
            (Type::Any, Some(own)) => own,
            (own, _) => own,
        };
        let element = parts
            .first()
            .filter(|first| first.of == Type::List)
            .map_or(Type::Text, |first| first.element);
        let mut parts: Vec<Expr> = parts.into_iter().map(|part| part.expr).collect();
        if ["floor", "ceil", "round", "trunc"].contains(&name) {
            parts[0] = self.dividing_last(parts[0].clone())?;
        }
        let typed = Typed { element, ..Typed::new(self.op(Operator::Apply(function), parts)?, of) };
        Ok(if definition.gives == Type::Text { typed.extracted() } else { typed })
    }

    /// The seconds of an interval, or those of a time since 1970.
    fn epoch(&mut self, value: Typed) -> Result<Typed> {
        if value.of != Type::Interval {
            return self.function(Scalar::named("epoch"), vec![value]);
        }
        let micros = self.coerce(value, Type::Interval)?.expr;
        Ok(Typed::new(self.divide(micros, Expr::integer(scalar::MICROS))?, Type::Number))
    }

    /// From milliseconds to a time, or back.
    fn epoch_ms(&mut self, value: Typed) -> Result<Typed> {
        let value = self.settle(value, Purpose::Ordering)?;
        let thousand = Expr::integer(1000);
        Ok(match value.of {
            Type::Any => value,
            of if of.is_time() || of == Type::Interval => {
                let seconds = self.epoch(value)?.expr;
                let millis = self.apply("*", [seconds, thousand])?;
                Typed::new(self.apply("floor", [millis])?, Type::Number)
            }
            _ => {
                let millis = self.coerce(value, Type::Number)?.expr;
                Typed::new(
                    self.apply("make_timestamp", [self.apply("*", [millis, thousand])?])?,
                    Type::Timestamp,
                )
            }
        })
    }
}
