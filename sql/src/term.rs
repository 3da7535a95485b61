//! An expression of a statement, in the few forms that the binder knows.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::rc::Rc;

use brc_common::plan::{Frame, Given};
use brc_common::question::Filter;
use brc_common::scalar::{Datum, Type};

/// The keywords that DuckDB puts in quotes when it names a column.
const KEYWORDS: &str = include_str!("keywords.txt");

/// The deepest that expressions may be nested.
pub const MAX_DEPTH: usize = 100;

#[derive(Clone, Debug)]
pub struct Term {
    /// As DuckDB names a column that has no alias.
    pub shown: String,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq)]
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
    /// A subquery, by its index in the statement. It occurs only as the last argument of a call that says what is asked
    /// of it, and is replaced by `Values` once it has run.
    Subquery(usize),
    Values(Shared<Values>),
    /// Once names are resolved, a path is one of these three. Each has the id of its relation.
    Field(usize, Vec<Step>),
    /// An output column of a select that is read, or the element of a list.
    Item(usize, usize),
    Given(usize, Given),
}

/// A shared value that is compared by identity, not by content.
#[derive(Debug)]
pub struct Shared<T>(pub Rc<T>);

/// The result of a subquery.
#[derive(Debug)]
pub struct Values {
    pub columns: Vec<ValueType>,
    pub rows: Vec<Vec<Datum<'static>>>,
}

#[derive(Clone, Copy, Debug)]
pub struct ValueType {
    pub of: Type,
    /// If it is a list.
    pub element: Type,
    pub is_rounded: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Over {
    pub partition: Vec<Term>,
    pub order: Vec<Sorting>,
    pub frame: Frame,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Name(String),
    /// From 0.
    Index(u32),
}

/// A function, an aggregate or an operator. Those that a statement spells with keywords, and those that only
/// flags ask for, have a blank in their names.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    pub name: String,
    pub arguments: Vec<Term>,
    pub is_distinct: bool,
    pub filter: Option<Term>,
    pub order_by: Vec<Sorting>,
    pub over: Option<Over>,
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl PartialEq for Term {
    fn eq(&self, other: &Self) -> bool {
        self.form == other.form
    }
}

/// The term has no display name, so it needs an alias if it becomes an item.
impl From<Form> for Term {
    fn from(form: Form) -> Self {
        Self { shown: String::new(), form }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Sorting {
    pub term: Term,
    pub is_descending: bool,
    pub has_nulls_first: bool,
}

impl Sorting {
    pub fn ascending(term: Term) -> Self {
        Self { term, is_descending: false, has_nulls_first: false }
    }
}

impl Call {
    pub fn parts(&self) -> impl Iterator<Item = &Term> {
        let over = self.over.iter();
        let sortings = self.order_by.iter().chain(over.clone().flat_map(|over| &over.order));
        let own =
            self.arguments.iter().chain(&self.filter).chain(over.flat_map(|over| &over.partition));
        own.chain(sortings.map(|sorting| &sorting.term))
    }

    pub fn parts_mut(&mut self) -> impl Iterator<Item = &mut Term> {
        let (partition, order) =
            self.over.as_mut().map(|over| (&mut over.partition, &mut over.order)).unzip();
        let sortings = self.order_by.iter_mut().chain(order.into_iter().flatten());
        let own = self
            .arguments
            .iter_mut()
            .chain(&mut self.filter)
            .chain(partition.into_iter().flatten());
        own.chain(sortings.map(|sorting| &mut sorting.term))
    }
}

impl Term {
    pub fn any_call(&self) -> Option<&Call> {
        if let Form::Call(call) = &self.form { Some(call) } else { None }
    }

    /// The first of its parts that passes, from the outermost in.
    pub fn find(&self, test: &dyn Fn(&Self) -> bool) -> Option<&Self> {
        Some(self)
            .filter(|own| test(own))
            .or_else(|| self.any_call()?.parts().find_map(|part| part.find(test)))
    }

    pub fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        self.find(test).is_some()
    }

    /// Puts what `new` gives in the place of each part, from the outermost in.
    pub fn replace(&mut self, new: &mut dyn FnMut(&Self) -> Option<Self>) {
        if let Some(other) = new(self) {
            *self = other;
        } else if let Form::Call(call) = &mut self.form {
            call.parts_mut().for_each(|part| part.replace(new));
        }
    }

    /// How many parts it has, and how many levels.
    pub fn measure(&self) -> (usize, usize) {
        let parts = self.any_call().into_iter().flat_map(Call::parts).map(Self::measure);
        parts.fold((1, 1), |(size, depth), part| (size + part.0, depth.max(part.1 + 1)))
    }

    /// The id of the relation that this term is a column of, if it is a column.
    pub fn relation(&self) -> Option<usize> {
        match self.form {
            Form::Field(relation, _) | Form::Item(relation, _) | Form::Given(relation, _) => {
                Some(relation)
            }
            _ => None,
        }
    }

    /// The ids of all relations that this term reads.
    pub fn relations(&self) -> BTreeSet<usize> {
        let parts = self.any_call().into_iter().flat_map(Call::parts);
        parts.flat_map(Self::relations).chain(self.relation()).collect()
    }

    pub fn window(&self) -> Option<&Over> {
        self.any_call()?.over.as_ref()
    }

    /// Splits a condition at its `AND`s.
    pub fn into_conjuncts(self) -> Vec<Self> {
        match self.form {
            Form::Call(call) if call.name == "all of" => {
                call.arguments.into_iter().flat_map(Self::into_conjuncts).collect()
            }
            _ => vec![self],
        }
    }

    pub fn all_of(mut tests: Vec<Self>) -> Option<Self> {
        if tests.len() > 1 { Some(Self::of("all of", tests)) } else { tests.pop() }
    }

    /// A call that has no name of its own in a result.
    pub fn of(name: &str, arguments: impl Into<Vec<Self>>) -> Self {
        Self::call(name, arguments, String::new())
    }

    pub fn position(index: usize) -> Self {
        Self::number(&(index + 1).to_string())
    }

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
        let (Form::Path(steps) | Form::Field(_, steps)) = &self.form else { return None };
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

/// A path as the text by which the files are asked for it, such as `a.b[1]`.
pub fn written(steps: &[Step]) -> String {
    let written = |(index, step): (usize, &Step)| match step {
        Step::Name(text) => format!("{}{text}", if index == 0 { "" } else { "." }),
        Step::Index(index) => format!("[{index}]"),
    };
    steps.iter().enumerate().map(written).collect()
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
    Err(format!("{what} not supported"))
}

pub fn too_deep() -> String {
    format!("the statement is nested too deeply; the limit is {MAX_DEPTH} levels")
}
