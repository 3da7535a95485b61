//! An expression of a statement, in the few forms that the binder knows.

use std::borrow::Cow;

use brc_common::question::Filter;

/// Those that DuckDB puts in quotes where it names a column.
const KEYWORDS: &str = include_str!("keywords.txt");

/// Of expressions within each other.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub struct Term {
    /// As DuckDB names a column that has no alias.
    pub shown: String,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// Never empty, and it starts with a name.
    Path(Vec<Step>),
    /// One that the header has found already, by its index in the plan.
    Column(usize),
    /// `--where`, with its column. Only the column's sample says what an operand without quotes is.
    Filter(usize, Box<Filter>),
    Number(String),
    String(String),
    Truth(bool),
    Null,
    Call(Box<Call>),
}

#[derive(Clone, Debug)]
pub enum Step {
    Name(String),
    /// From 0.
    Index(u32),
}

/// A function, an aggregate or an operator. Those that a statement spells with keywords, and those that only
/// flags ask for, have a blank in their names.
#[derive(Clone, Debug, Default)]
pub struct Call {
    pub name: String,
    pub arguments: Vec<Term>,
    pub is_distinct: bool,
    pub filter: Option<Term>,
}

impl Term {
    pub fn call(name: &str, arguments: impl Into<Vec<Self>>, shown: String) -> Self {
        let call = Call { name: name.into(), arguments: arguments.into(), ..Call::default() };
        Self { shown, form: Form::Call(call.into()) }
    }

    pub fn string(text: &str) -> Self {
        Self { shown: format!("'{}'", text.replace('\'', "''")), form: Form::String(text.into()) }
    }

    pub fn number(digits: &str) -> Self {
        Self { shown: digits.into(), form: Form::Number(digits.replace('_', "")) }
    }

    pub fn null() -> Self {
        Self { shown: "NULL".into(), form: Form::Null }
    }

    /// The name, if it is one alone.
    pub fn name(&self) -> Option<&str> {
        let Form::Path(steps) = &self.form else { return None };
        if let [Step::Name(text)] = &steps[..] { Some(text) } else { None }
    }

    pub fn whole_number(&self) -> Option<u64> {
        if let Form::Number(digits) = &self.form { digits.parse().ok() } else { None }
    }

    pub fn as_call(&self, name: &str) -> Option<&Call> {
        if let Form::Call(call) = &self.form {
            Some(&**call).filter(|call| call.name == name)
        } else {
            None
        }
    }
}

pub fn listed(terms: &[Term]) -> String {
    terms.iter().map(|term| term.shown.as_str()).collect::<Vec<_>>().join(", ")
}

pub fn identifier(name: &str) -> Cow<'_, str> {
    let is_plain = name.starts_with(|first: char| !first.is_ascii_digit())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    if is_plain && !KEYWORDS.split_ascii_whitespace().any(|word| word.eq_ignore_ascii_case(name)) {
        return name.into();
    }
    format!("\"{}\"", name.replace('"', "\"\"")).into()
}

pub fn unsupported<T>(what: &str) -> crate::Result<T> {
    Err(format!("{what} not supported: brc runs one SELECT that groups one input"))
}

pub fn too_deep() -> String {
    format!("the statement is nested too deeply; the limit is {MAX_DEPTH} levels")
}
