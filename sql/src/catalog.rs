//! What planning needs from whoever has the files.

use brc_common::Note;
use brc_common::plan::Stage;
use brc_common::question::{Found, Question, Survey, Wanted};
use brc_common::scalar::Datum;

use crate::Result;

pub trait Catalog {
    /// A question that wants no columns, for a stage that reads no files.
    fn question(&self) -> Question;

    /// When the statement began, in microseconds since 1970.
    fn now(&mut self) -> Result<i64>;

    fn survey(&mut self, table: &Table) -> Result<Survey>;

    /// Each stage opens its own files.
    fn open(&mut self, table: &Table, wanted: Vec<Wanted>) -> Result<Opened>;

    /// Runs a subquery.
    fn rows_of(&mut self, stage: Stage) -> Result<Vec<Vec<Datum<'static>>>>;

    fn note(&mut self, note: Note);
}

pub struct Opened {
    /// What a stage knows these files by.
    pub number: usize,
    pub question: Question,
    pub found: Found,
}

/// Some files, as `FROM` names them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Table {
    /// The quoted paths. If there are none, the table stands for the files that are given beside the statement.
    pub paths: Vec<String>,
    pub name: Option<String>,
    /// Such as `read_csv`.
    pub function: Option<String>,
    /// The options of that function, with their names in lower case.
    pub options: Vec<(String, Setting)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Setting {
    /// A string, or a number or a boolean as text.
    Text(String),
    List(Vec<String>),
    Pairs(Vec<(String, String)>),
}

impl Table {
    pub fn option(&self, names: &[&str]) -> Option<&Setting> {
        self.options.iter().find(|(name, _)| names.contains(&name.as_str())).map(|(_, value)| value)
    }
}

impl Setting {
    pub fn truth(&self) -> Option<bool> {
        let Self::Text(text) = self else { return None };
        brc_common::scalar::truth_of(text.as_bytes())
    }

    /// Of pairs, their names.
    pub fn texts(&self) -> Vec<String> {
        match self {
            Self::Text(text) => vec![text.clone()],
            Self::List(texts) => texts.clone(),
            Self::Pairs(pairs) => pairs.iter().map(|(name, _)| name.clone()).collect(),
        }
    }
}
