//! Finds the files that each table of a statement stands for, and how they are read.

use std::path::{Path, PathBuf};

use brc_sql::{Statement, Table};

use super::SqlArgs;
use crate::error::{Error, Result};
use crate::flags::ReadingArgs;

pub struct Tables(Vec<(Table, Vec<PathBuf>, ReadingArgs)>);

pub fn parse_named(text: &str) -> Result<(String, PathBuf), &'static str> {
    text.split_once('=').map(|(name, file)| (name.into(), file.into())).ok_or("expected NAME=FILE")
}

/// Whether a file is called `name`, ignoring case and extensions: `Sales.csv.gz` matches `sales`.
fn has_stem(file: &Path, name: &str) -> bool {
    let own = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    own.strip_prefix(&name.to_lowercase())
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

impl Tables {
    pub fn of(
        statement: &Statement,
        SqlArgs { files, table: named, reading, .. }: &SqlArgs,
    ) -> Result<Self> {
        let given = |table: &Table| -> Vec<PathBuf> {
            let own = named.iter().filter(|(name, _)| {
                table.name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
            });
            table.paths.iter().map(Into::into).chain(own.map(|(_, file)| file.clone())).collect()
        };
        let others: Vec<_> = statement
            .tables
            .iter()
            .filter(|table| given(table).is_empty())
            .map(|table| table.name.as_deref().unwrap_or_default())
            .collect();
        if others.is_empty() && !files.is_empty() && !statement.tables.is_empty() {
            return Err(Error::Usage(
                "the input is given both in FROM and after the statement; leave one out".into(),
            ));
        }
        let is_one_name = others.iter().all(|name| name.eq_ignore_ascii_case(others[0]));
        let mut all = Vec::new();
        for table in &statement.tables {
            let (mut paths, name) = (given(table), table.name.as_deref().unwrap_or_default());
            if paths.is_empty() {
                paths.extend(
                    files.iter().filter(|file| is_one_name || has_stem(file, name)).cloned(),
                );
            }
            if paths.is_empty() && Path::new(name).exists() {
                paths.push(name.into());
            } else if paths.is_empty() {
                return Err(Error::Usage(match is_one_name {
                    true => "there is no input; write FROM 'file.csv', or give files after the statement, with - for standard input".into(),
                    false => format!("there is no input for the table {name}; give a file such as {name}.csv after the statement, or --table {name}=FILE"),
                }));
            }
            all.push((
                table.clone(),
                paths,
                reading.with_options_of(table, statement.tables.len() == 1)?,
            ));
        }
        Ok(Self(all))
    }

    pub fn first_reading(&self) -> Option<&ReadingArgs> {
        self.0.first().map(|(.., reading)| reading)
    }

    pub fn find(&self, table: &Table) -> (&[PathBuf], &ReadingArgs) {
        let (_, files, reading) =
            self.0.iter().find(|own| own.0 == *table).expect("a statement lists all its tables");
        (files, reading)
    }
}
