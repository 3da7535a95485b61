//! A question as flags put it. Only a file's header can say what its names and numbers stand for.

mod bucket;
mod columns;
mod condition;
mod found;
mod outside;
mod selection;
mod wanted;

pub use bucket::Bucket;
pub use columns::{Columns, Key, Miss};
pub use condition::{Condition, Filter};
pub use found::{Found, Survey};
pub use outside::{folder_columns, path_columns};
pub use selection::Selection;
pub use wanted::Wanted;

use crate::layout::Column;
use crate::plan::{Function, Plan, Precision};
use crate::text::spelling::Spelling;
use crate::time::{TimeFormat, Zone};

#[derive(Clone, Debug, Default)]
pub struct Question {
    /// Lists of key columns, each perhaps with a time bucket.
    pub group: Vec<String>,
    /// Lists of value columns.
    pub fields: Vec<String>,
    /// The columns that an SQL statement names, in place of `group` and `fields`.
    pub wanted: Vec<Wanted>,
    /// Every column is wanted, as for `describe`, in place of the lists above.
    pub wants_all: bool,
    /// The statistics of each value column.
    pub functions: Vec<Function>,

    pub precision: Precision,
    pub conditions: Vec<Condition>,
    pub time_format: Option<TimeFormat>,
    pub zone: Option<Zone>,
    pub spelling: Spelling,
    /// The names that the user lets any file lack.
    pub optional: Vec<String>,
    /// The names that one file need not have, as its path gives them.
    pub outside: Vec<String>,
}

impl Question {
    /// No column is given, so the file must have two: a key and a value.
    pub fn is_pair(&self) -> bool {
        self.group.is_empty() && self.fields.is_empty() && self.functions != [Function::Rows]
    }

    /// A plan that has its settings, and works nothing out yet.
    pub fn blank_plan(&self) -> Plan {
        let Self { precision, spelling, zone, .. } = self;
        Plan { precision: *precision, spelling: *spelling, zone: zone.clone(), ..Plan::default() }
    }

    pub fn has_bucket(&self) -> bool {
        parts(&self.group)
            .any(|part| columns::bucketed(part).is_some_and(|(_, bucket)| bucket.is_of_times()))
    }

    /// Whether the value columns must hold numbers.
    pub fn needs_numbers(&self) -> bool {
        let counts_text = self.functions.contains(&Function::Distinct);
        let takes_text = |function: &Function| {
            function.takes_text()
                || (counts_text && matches!(function, Function::Count | Function::Missing))
        };
        !self.functions.iter().all(takes_text)
    }

    /// The places that every row has numbers in.
    pub fn numeric(&self, selection: &Selection) -> Vec<usize> {
        let values =
            (selection.keys.len()..selection.first_tested()).filter(|_| self.needs_numbers());
        let wanted = (0..self.wanted.len()).filter(|&place| self.wanted[place].is_number);
        selection.bucketed(false).chain(values).chain(wanted).collect()
    }

    /// Every column as it was given, by name or by number.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let tested = self.conditions.iter().map(Condition::column);
        let wanted = self.wanted.iter().map(|wanted| wanted.name.as_str());
        self.key_names().chain(parts(&self.fields)).chain(tested).chain(wanted)
    }

    pub fn asks_by_name(&self) -> bool {
        self.names().any(|name| self.is_own_name(name))
    }

    pub fn asks_by_position(&self) -> bool {
        self.is_pair()
            || (self.wanted.is_empty()
                && self.names().any(|name| columns::position(name).is_some()))
    }

    pub fn asks_value_by_name(&self) -> bool {
        let numbers =
            self.wanted.iter().filter(|wanted| wanted.is_number).map(|wanted| wanted.name.as_str());
        parts(&self.fields).chain(numbers).any(|name| self.is_own_name(name))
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
            wanted: self
                .wanted
                .iter()
                .map(|wanted| Ok(columns.column(columns.find_one(&wanted.name)?)))
                .collect::<Result<_, _>>()?,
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
        let wanted = self
            .wanted
            .iter()
            .map(|wanted| Column { index: 0, name: wanted.name.clone() })
            .collect();
        Selection { keys, values, filters: Vec::new(), wanted }
    }

    fn key_names(&self) -> impl Iterator<Item = &str> {
        parts(&self.group).map(|part| columns::bucketed(part).map_or(part, |(name, _)| name))
    }
}

fn parts(arguments: &[String]) -> impl Iterator<Item = &str> {
    arguments.iter().flat_map(|argument| argument.split(','))
}
