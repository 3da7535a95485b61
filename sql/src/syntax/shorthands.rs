//! The functions that are short for an expression of others.

use sqlparser::dialect::DuckDbDialect;
use sqlparser::parser::Parser;

use super::Lowering;
use crate::Result;
use crate::term::{Call, Form, Term, too_deep};

/// Each with how many arguments it takes, and its meaning, in which those are `a` and `b`.
const SHORTHANDS: [(&str, usize, &str); 22] = [
    ("pi", 0, "3.14159265358979324"),
    ("epoch_us", 1, "floor(epoch(a) * 1000000)"),
    ("epoch_ns", 1, "floor(epoch(a) * 1000000000)"),
    ("yearweek", 1, "isoyear(a) * 100 + week(a)"),
    ("to_milliseconds", 1, "INTERVAL (a) MILLISECOND"),
    ("to_seconds", 1, "INTERVAL (a) SECOND"),
    ("to_minutes", 1, "INTERVAL (a) MINUTE"),
    ("to_hours", 1, "INTERVAL (a) HOUR"),
    ("to_days", 1, "INTERVAL (a) DAY"),
    ("to_months", 1, "INTERVAL (a) MONTH"),
    ("parse_filename", 1, r"regexp_extract(a, '[^/\\]*$')"),
    ("regexp_split_to_table", 2, "unnest(regexp_split_to_array(a, b))"),
    ("list_min", 1, "list_sort(list_distinct(a))[1]"),
    ("list_max", 1, "list_sort(list_distinct(a))[-1]"),
    ("list_first", 1, "list_extract(a, 1)"),
    ("list_last", 1, "list_extract(a, -1)"),
    ("list_unique", 1, "len(list_distinct(a))"),
    ("geomean", 1, "exp(avg(ln(a)))"),
    ("weighted_avg", 2, "sum(a * b) / sum(b) FILTER (WHERE a IS NOT NULL)"),
    ("regr_count", 2, "count(a + b)"),
    ("regr_slope", 2, "covar_pop(a, b) / var_pop(b) FILTER (WHERE a IS NOT NULL)"),
    ("regr_intercept", 2, "avg(a + 0 * b) - regr_slope(a, b) * avg(b + 0 * a)"),
];

/// The most nodes in an expanded expression. Nested shorthands that repeat an argument multiply its size.
const MAX_PARTS: usize = 20_000;

impl Lowering<'_> {
    /// The call itself, if it is no shorthand.
    pub(super) fn expanded(self, call: Call) -> Result<Form> {
        let Some(&(name, arity, meaning)) = SHORTHANDS.iter().find(|own| own.0 == call.name) else {
            return Ok(Form::Call(call.into()));
        };
        if call.parts().count() != arity
            || call.is_distinct
            || call.over.is_some()
            || call.arguments.len() != arity
        {
            return Err(format!(
                "{name} takes {arity} argument(s), and no DISTINCT, FILTER, ORDER BY or OVER"
            ));
        }
        let parsed = Parser::new(&DuckDbDialect {})
            .try_with_sql(meaning)
            .and_then(|mut own| own.parse_expr());
        let mut term = self.term(&parsed.expect("each meaning is an expression"))?;
        term.replace(&mut |part: &Term| {
            let index = ["a", "b"].iter().position(|&own| part.name() == Some(own))?;
            call.arguments.get(index).cloned()
        });
        if term.measure().0 > MAX_PARTS { Err(too_deep()) } else { Ok(term.form) }
    }
}
