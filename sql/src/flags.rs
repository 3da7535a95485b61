//! The statement that some flags stand for. `-g t:day -f ms -a p99 --where 'status >= 500'` is
//!
//! ```sql
//! SELECT strftime(t, '%Y-%m-%d') AS t, quantile_cont(ms, 0.99) AS ms_p99 WHERE status >= 500 GROUP BY 1
//! ```
//!
//! The header has settled what each argument names, so columns are given by their index in the plan.

use std::collections::HashSet;

use brc_common::plan::{BucketLabel, Function, Look, Sampled};
use brc_common::question::{Bucket, Found, Question};
use brc_common::text::excerpt;

use crate::Result;
use crate::select::Select;
use crate::term::{Form, Term};

impl Select {
    /// The select that the flags stand for. Its keys are its first items. It has no `ORDER BY`, since flags may still
    /// change the order when a state is printed.
    pub fn of_flags(question: &Question, Found { selection, sampled, .. }: &Found) -> Result<Self> {
        let keys = selection.keys.iter().enumerate().map(|(index, key)| {
            let value = key.bucket.as_ref().map_or(column(index), |own| bucketed(index, own));
            (call("as key", [value]), key.column.name.clone())
        });
        let mut items: Vec<(Term, String)> = keys.collect();
        for (index, value) in (selection.keys.len()..).zip(&selection.values) {
            for &function in &question.functions {
                let name = match function {
                    Function::Rows if index > selection.keys.len() => continue,
                    Function::Rows => function.to_string(),
                    _ => format!("{}_{function}", value.name),
                };
                items.push((statistic(function, index, question, &sampled[index]), name));
            }
        }
        if selection.values.is_empty() {
            items.extend(counts_of_rows(&question.functions));
        }
        let mut names = HashSet::new();
        if let Some((_, name)) = items.iter().find(|(_, name)| !names.insert(name)) {
            return Err(format!("two output columns would be named {}", excerpt(name.as_bytes())));
        }
        let filters = (selection.first_tested()..).zip(&selection.filters);
        let filters =
            filters.map(|(index, filter)| term(Form::Filter(index, filter.clone().into())));
        let filters: Vec<Term> = filters.collect();
        let positions = 1..=selection.keys.len();
        Ok(Self {
            items: items.into_iter().map(|(term, name)| (term, Some(name))).collect(),
            filter: (!filters.is_empty()).then(|| call("each of", filters)),
            group_by: Some(positions.map(|position| Term::number(&position.to_string())).collect()),
            ..Self::default()
        })
    }
}

/// Every item has an alias, so no term is ever shown.
fn term(form: Form) -> Term {
    form.into()
}

fn column(index: usize) -> Term {
    term(Form::Column(index))
}

fn call(name: &str, arguments: impl Into<Vec<Term>>) -> Term {
    Term::call(name, arguments, String::new())
}

fn bucketed(index: usize, bucket: &Bucket) -> Term {
    let labelled =
        |start, label: BucketLabel| call("strftime", [start, Term::string(label.pattern())]);
    let every = |count: i64, unit| {
        let length = call("interval of", [Term::number(&count.to_string()), Term::string(unit)]);
        call("time_bucket", [length, column(index)])
    };
    match bucket {
        &Bucket::Unit(unit) => labelled(column(index), BucketLabel::Unit(unit)),
        Bucket::Quarter => labelled(every(3, "month"), BucketLabel::Quarter),
        &Bucket::Every(seconds, label) => labelled(every(seconds, "second"), label),
        Bucket::Weekday => call("isodow", [column(index)]),
        Bucket::Bin(width) => call("(bin)", [column(index), Term::number(&width.to_string())]),
    }
}

fn statistic(function: Function, index: usize, question: &Question, sampled: &Sampled) -> Term {
    let number = || call("as number", [column(index)]);
    // A stray word among numbers is a bad row, and is not counted as a value. But beside `distinct`, words are meant.
    let counted = || match (question.needs_numbers(), sampled.look) {
        (true, Look::Numbers | Look::Codes | Look::Amounts) => number(),
        (true, _) if sampled.is_blank_table_column() => column(index),
        (true, _) if sampled.word.is_none() && !sampled.has_times => number(),
        (false, Look::Numbers) if !sampled.is_json => {
            call("cast to", [column(index), Term::string("TEXT")])
        }
        _ => column(index),
    };
    match function {
        Function::Rows => call("count", []),
        Function::Count => call("count", [counted()]),
        Function::Missing => call("count of missing", [counted()]),
        Function::Distinct => call("count of distinct", [column(index)]),
        Function::First => call("first known", [column(index)]),
        Function::Last => call("last known", [column(index)]),
        Function::Share => call("share of", [call("sum", [number()])]),
        Function::Percentile(percent) => {
            call("quantile_cont", [number(), Term::number(&format!("{percent}e-2"))])
        }
        Function::Variance => call("var_samp", [number()]),
        // These have the names that SQL knows them by.
        Function::Sum
        | Function::Min
        | Function::Mean
        | Function::Max
        | Function::Deviation
        | Function::Median => call(&function.to_string(), [number()]),
        Function::PopulationVariance
        | Function::PopulationDeviation
        | Function::RoughDistinct
        | Function::Mode
        | Function::ArgMin
        | Function::ArgMax
        | Function::DiscretePercentile(_)
        | Function::List
        | Function::DistinctList
        | Function::Least(_)
        | Function::Greatest(_) => unreachable!("no flag asks for {function}"),
    }
}

/// With no value column, `count` and `share` are of the rows.
fn counts_of_rows(functions: &[Function]) -> Vec<(Term, String)> {
    let mut functions = functions.to_vec();
    functions.retain(|own| matches!(own, Function::Count | Function::Rows | Function::Share));
    functions.dedup();
    functions.extend(functions.is_empty().then_some(Function::Count));
    let item = |function: Function| match function {
        Function::Share => (call("share of", [call("count", [])]), function.to_string()),
        _ => (call("count", []), function.to_string()),
    };
    functions.into_iter().map(item).collect()
}
