//! A question as flags put it. Only a file's header can say what its names and numbers stand for.

mod columns;
mod condition;
mod outside;
mod selection;

use std::collections::BTreeMap;

pub use columns::{Columns, Key, Miss};
pub use condition::{Condition, Filter};
pub use outside::path_columns;
pub use selection::Selection;

use crate::layout::Column;
use crate::number::NumberFormat;
use crate::plan::{Call, Expr, Function, Literal, Plan, Precision};
use crate::text::spelling::Spelling;
use crate::time::{TimeFormat, Zone};

#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Lists of key columns, each perhaps with a time bucket.
    pub group: Vec<String>,
    /// Lists of value columns.
    pub fields: Vec<String>,
    /// The statistics of each value column.
    pub functions: Vec<Function>,
    /// The user said how numbers are written or printed, so values are no text.
    pub is_about_numbers: bool,
    pub precision: Precision,
    pub conditions: Vec<Condition>,
    pub time_format: Option<TimeFormat>,
    pub zone: Option<Zone>,
    pub spelling: Spelling,
    /// The names that one file need not have, as its path gives them.
    pub outside: Vec<String>,
}

impl Question {
    /// No column is given, so the file must have two: a key and a value.
    pub fn is_pair(&self) -> bool {
        self.group.is_empty() && self.fields.is_empty()
    }

    pub fn has_bucket(&self) -> bool {
        parts(&self.group).any(|part| columns::bucketed(part).is_some())
    }

    /// Whether the value columns must hold numbers.
    pub fn needs_numbers(&self) -> bool {
        self.is_about_numbers || !self.functions.iter().all(|function| function.takes_text())
    }

    /// Every column as it was given, by name or by number.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let tested = self.conditions.iter().map(Condition::column);
        self.key_names().chain(parts(&self.fields)).chain(tested)
    }

    pub fn asks_by_name(&self) -> bool {
        self.names().any(|name| self.is_own_name(name))
    }

    pub fn asks_by_position(&self) -> bool {
        self.is_pair() || self.names().any(|name| columns::position(name).is_some())
    }

    pub fn asks_value_by_name(&self) -> bool {
        parts(&self.fields).any(|name| self.is_own_name(name))
    }

    /// Whether it is a name that the file must have.
    fn is_own_name(&self, part: &str) -> bool {
        columns::position(part).is_none() && !self.outside.iter().any(|name| name == part.trim())
    }

    /// How many of the names that it gives are among these columns.
    pub fn names_among(&self, columns: &Columns) -> usize {
        self.names().filter(|name| self.is_own_name(name) && columns.find_one(name).is_ok()).count()
    }

    /// Finds the question's columns among those of a file.
    pub fn select(&self, columns: &Columns) -> Result<Selection, Miss> {
        let widened = (!self.outside.is_empty()).then(|| columns.with_outside(&self.outside));
        let columns = widened.as_ref().unwrap_or(columns);
        let pair = [["#1".into()], ["#2".into()]];
        let [group, fields]: [&[String]; 2] =
            if self.is_pair() { [&pair[0], &pair[1]] } else { [&self.group, &self.fields] };
        let keys: Result<Vec<_>, _> = group.iter().map(|list| columns.find_keys(list)).collect();
        let values: Result<Vec<_>, _> = fields.iter().map(|list| columns.find(list)).collect();
        let filters = self.conditions.iter().map(|condition| condition.select(columns));
        Ok(Selection {
            keys: keys?.concat(),
            values: values?.concat(),
            filters: filters.collect::<Result<_, _>>()?,
        })
    }

    /// The columns as they were named, for an input in which no file has any.
    pub fn select_as_asked(&self) -> Selection {
        let column = |part: &str| Column {
            index: 0,
            name: columns::position(part).map_or_else(|| part.into(), columns::unnamed),
        };
        let key = |part| Key { column: column(part), bucket: None };
        let (keys, values) = match self.is_pair() {
            true => (vec![key("1")], vec![column("2")]),
            false => {
                (self.key_names().map(key).collect(), parts(&self.fields).map(column).collect())
            }
        };
        Selection { keys, values, filters: Vec::new() }
    }

    /// The plan whose columns are [`Selection::columns`]. Operands are numbers if they are written as `numbers` are.
    pub fn plan(&self, selection: &Selection, numbers: &NumberFormat) -> Plan {
        self.plan_with_times(selection, numbers, &BTreeMap::new())
    }

    /// The same, where the columns at some places are known to hold times in a format.
    pub fn plan_with_times(
        &self,
        selection: &Selection,
        numbers: &NumberFormat,
        times: &BTreeMap<usize, TimeFormat>,
    ) -> Plan {
        let Selection { keys, values, filters } = selection;
        let (first_value, first_tested) = (keys.len(), keys.len() + values.len());
        let key = |(column, key): (usize, &Key)| match key.bucket {
            Some(unit) => Expr::Bucket(
                Expr::Time(
                    column,
                    times.get(&column).or(self.time_format.as_ref()).cloned().unwrap_or_default(),
                )
                .into(),
                unit,
            ),
            None => Expr::Cell(column),
        };
        let test = |(column, filter): (usize, &Filter)| {
            let (cell, operand) =
                match (times.get(&column).zip(filter.time()), filter.number(numbers)) {
                    (Some((format, time)), _) => {
                        let (second, nanosecond) = time.instant(self.zone.as_ref());
                        (Expr::Time(column, format.clone()), Literal::Instant(second, nanosecond))
                    }
                    (None, Some(number)) => (Expr::Number(column), Literal::Number(number)),
                    (None, None) => (Expr::Cell(column), Literal::Text(filter.operand.clone())),
                };
            Expr::Compare(cell.into(), filter.comparison, operand)
        };
        let calls_of = |argument| {
            self.functions.iter().map(move |&function| Call { function, argument: Some(argument) })
        };
        let rows = values.is_empty().then_some(Call { function: Function::Rows, argument: None });
        Plan {
            columns: selection.columns().map(|column| column.name.clone()).collect(),
            filter: (!filters.is_empty())
                .then(|| Expr::All((first_tested..).zip(filters).map(test).collect())),
            keys: keys.iter().enumerate().map(key).collect(),
            arguments: (first_value..first_tested)
                .map(if self.needs_numbers() { Expr::Number } else { Expr::Text })
                .collect(),
            calls: (0..values.len()).flat_map(calls_of).chain(rows).collect(),
            precision: self.precision,
            spelling: self.spelling,
            zone: self.zone.clone(),
            ..Plan::default()
        }
    }

    fn key_names(&self) -> impl Iterator<Item = &str> {
        parts(&self.group).map(|part| columns::bucketed(part).unwrap_or(part))
    }
}

fn parts(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().flat_map(|argument| argument.split(','))
}
