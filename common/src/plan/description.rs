//! The plan of `describe`. A cell is a number, or else a time, or else a word.

use super::{Call, Expr, Function, Operator, Output, Plan};
use crate::scalar::{Storage, Type};
use crate::time::TimeFormat;

/// The most names that `describe` lists for JSON and logfmt, counting those of objects and arrays.
pub const MAX_NAMES: usize = 10_000;
pub const MAX_NAME_BYTES: usize = 1000;
/// Only so many of an array's elements are described.
pub const ELEMENTS: usize = 10;
/// The cell of a JSON value that has paths of its own.
pub const NESTED: &[u8] = b"(object or array)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    Number,
    Time,
    Text,
}

impl CellKind {
    pub const ALL: [Self; 3] = [Self::Number, Self::Time, Self::Text];

    pub fn name(self) -> &'static str {
        ["number", "time", "text"][self as usize]
    }
}

/// What the plan finds for each name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Figure {
    Rows,
    Distinct,
    Mean,
    Count(CellKind),
    First(CellKind),
    Least(CellKind),
    Greatest(CellKind),
}

impl Figure {
    /// In the order of the plan's outputs after the name.
    pub fn all() -> impl Iterator<Item = Self> {
        let of_kind =
            |kind| [Self::Count(kind), Self::First(kind), Self::Least(kind), Self::Greatest(kind)];
        [Self::Rows, Self::Distinct, Self::Mean]
            .into_iter()
            .chain(CellKind::ALL.into_iter().flat_map(of_kind))
    }
}

impl Plan {
    /// Its outputs are the name and each [`Figure`].
    pub fn describing(self, times: TimeFormat) -> Self {
        use Function::*;
        let attempt = |expr| Expr::Op(Operator::Attempt, vec![expr]);
        let is_null = |expr: &Expr| Expr::Op(Operator::IsNull, vec![expr.clone()]);
        let (cell, number) = (Expr::Spelling(1), attempt(Expr::Number(1)));
        let is_other = Expr::Op(Operator::And, vec![is_null(&number), cell.clone().is_present()]);
        let time = attempt(Expr::Time(1, times)).only_where(is_other.clone(), Storage::Number);
        let is_word = Expr::Op(Operator::And, vec![is_other, is_null(&time)]);
        let word = Expr::Filled(1).only_where(is_word.clone(), Storage::Text);
        let arguments =
            vec![cell, number, time, Expr::integer(1).only_where(is_word, Storage::Number), word];

        let of_kind = |kind| match kind {
            CellKind::Number => (1, 1, [Min, Max], Type::Number),
            CellKind::Time => (2, 2, [Min, Max], Type::Date),
            CellKind::Text => (3, 4, [Least(1), Greatest(1)], Type::Text),
        };
        let counted = |kind| of_kind(kind).0;
        let extreme = |kind, nth: usize| {
            let (_, ordered, functions, of) = of_kind(kind);
            (Call::of(functions[nth], ordered), of)
        };
        let call_of = |figure| match figure {
            Figure::Rows => (Call::ROWS, Type::Number),
            Figure::Distinct => (Call::of(RoughDistinct, 0), Type::Number),
            Figure::Mean => (Call::of(Mean, 1), Type::Number),
            Figure::Count(kind) => (Call::of(Count, counted(kind)), Type::Number),
            Figure::First(kind) => {
                (Call { second: Some(counted(kind)), ..Call::of(First, 0) }, Type::Text)
            }
            Figure::Least(kind) => extreme(kind, 0),
            Figure::Greatest(kind) => extreme(kind, 1),
        };
        let shown: Vec<_> = Figure::all().map(call_of).collect();
        let of_calls = shown.iter().enumerate().map(|(call, &(_, of))| (Expr::Call(call), of));
        let outputs = [(Expr::Key(0), Type::Text)].into_iter().chain(of_calls);
        let mut plan = Self {
            columns: vec!["name".into(), "cell".into()],
            melts: true,
            keys: vec![Expr::Filled(0)],
            arguments,
            outputs: outputs.map(|(expr, of)| Output { name: String::new(), expr, of }).collect(),
            calls: shown.into_iter().map(|(call, _)| call).collect(),
            ..self
        };
        plan.order.by = vec![plan.outputs[0].criterion(false)];
        plan
    }
}
