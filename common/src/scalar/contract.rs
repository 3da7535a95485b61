//! What every function provides.

use super::datum::{Datum, Type};
use crate::time::Zone;

/// `Err` says what is wrong with the first argument that is not a constant.
pub type Outcome<'a> = Result<Datum<'a>, &'static str>;

/// A function that is ready to be called.
pub type Routine = Box<dyn for<'a> Fn(&'a [Datum]) -> Outcome<'a> + Send + Sync>;

/// A function could not give a result for `value`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub struct Refusal {
    pub reason: std::borrow::Cow<'static, str>,
    pub value: Vec<u8>,
}

pub struct Definition {
    /// The function's name, and then its aliases. A name in parentheses is internal: a statement cannot call it.
    pub names: &'static [&'static str],
    pub takes: &'static [Type],
    /// How many arguments it may have. Further ones are like the last.
    pub arity: (usize, usize),
    /// The result's type. [`Type::Any`] means the type of the first argument whose parameter takes any type, or any
    /// time.
    pub gives: Type,
    pub digits: DigitRule,
    /// The function is called with `NULL` arguments too. If false, any `NULL` argument gives `NULL` without a call.
    pub sees_nulls: bool,
    /// It is worth remembering its value for a cell that may come again.
    pub is_costly: bool,
    pub(super) body: Body,
}

/// How many decimals the numbers that a function gives may have. It settles their type in Arrow.
#[derive(Clone, Copy)]
pub enum DigitRule {
    Whole,
    /// Any finite number of them.
    Exact,
    /// As a quotient or a root may.
    Endless,
    /// As many as the argument with the most.
    OfArguments,
    /// Those of both arguments together.
    OfProduct,
    /// No more than its arguments, and a finite number.
    Shortened,
    /// As many as its second argument says.
    Declared,
}

pub(super) enum Body {
    Plain(for<'a> fn(&'a [Datum]) -> Outcome<'a>),
    /// Does once what depends only on constants.
    Prepared(fn(&Setting) -> Result<Routine, String>),
}

/// What is known before any row is.
pub struct Setting<'a> {
    /// For each argument, its value if it is a constant.
    pub constants: &'a [Option<Datum<'a>>],
    pub zone: Option<&'a Zone>,
}

impl Setting<'_> {
    /// A routine that needs the run's zone.
    pub fn zoned(
        &self,
        call: impl for<'a> Fn(&'a [Datum], Option<&Zone>) -> Outcome<'a> + Send + Sync + 'static,
    ) -> Result<Routine, String> {
        let zone = self.zone.cloned();
        routine(move |arguments| call(arguments, zone.as_ref()))
    }

    /// An argument that must be constant text. It is empty if it was not given.
    pub fn text(&self, index: usize, what: &str) -> Result<String, String> {
        match self.constants.get(index) {
            None => Ok(String::new()),
            Some(Some(constant)) => Ok(String::from_utf8_lossy(constant.text()).into()),
            Some(None) => Err(format!("{what} must be a constant")),
        }
    }
}

/// Gives a closure the lifetimes of a routine.
pub fn routine(
    call: impl for<'a> Fn(&'a [Datum]) -> Outcome<'a> + Send + Sync + 'static,
) -> Result<Routine, String> {
    Ok(Box::new(call))
}
