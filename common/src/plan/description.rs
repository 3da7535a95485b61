//! The plan of `describe`. A cell is a number, or else a time, or else a word.

use super::{Call, Expr, Function, Operator, Output, Plan};
use crate::scalar::{Storage, Type};
use crate::time::TimeFormat;

/// Of the names in JSON and logfmt, with those of objects and arrays.
pub const MAX_NAMES: usize = 10_000;
pub const MAX_NAME_BYTES: usize = 1000;
/// Only so many of an array's elements are described.
pub const ELEMENTS: usize = 10;
/// So many outputs are of one kind of cell: how many there are, the first, the least and the greatest.
pub const OUTPUTS_OF_KIND: usize = 4;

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

impl Plan {
    /// Its outputs are the name, the rows, the distinct cells and the mean, and then those of each [`CellKind`].
    pub fn describing(self, times: TimeFormat) -> Self {
        use Function::*;
        let attempt = |expr| Expr::Op(Operator::Attempt, vec![expr]);
        let is_null = |expr: &Expr| Expr::Op(Operator::IsNull, vec![expr.clone()]);
        let (cell, number) = (Expr::Text(1), attempt(Expr::Number(1)));
        let is_other = Expr::Op(Operator::And, vec![is_null(&number), cell.clone().is_present()]);
        let time = attempt(Expr::Time(1, times)).only_where(is_other.clone(), Storage::Number);
        let is_word = Expr::Op(Operator::And, vec![is_other, is_null(&time)]);
        let word = Expr::Filled(1).only_where(is_word.clone(), Storage::Text);
        let arguments =
            vec![cell, number, time, Expr::integer(1).only_where(is_word, Storage::Number), word];

        let mut shown = vec![
            (Call::ROWS, Type::Number),
            (Call::of(RoughDistinct, 0), Type::Number),
            (Call::of(Mean, 1), Type::Number),
        ];
        for (counted, ordered, [least, greatest], of) in [
            (1, 1, [Min, Max], Type::Number),
            (2, 2, [Min, Max], Type::Date),
            (3, 4, [Least(1), Greatest(1)], Type::Text),
        ] {
            shown.extend([
                (Call::of(Count, counted), Type::Number),
                (Call { second: Some(counted), ..Call::of(First, 0) }, Type::Text),
                (Call::of(least, ordered), of),
                (Call::of(greatest, ordered), of),
            ]);
        }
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
