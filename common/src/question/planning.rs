//! Turns the question of some flags into a plan.

use std::collections::BTreeMap;

use super::Question;
use super::columns::Key;
use super::condition::Filter;
use super::selection::Selection;
use crate::number::NumberFormat;
use crate::plan::{Call, Expr, Function, Literal, Operator, Output, Plan};
use crate::scalar::{Storage, Type};
use crate::time::TimeFormat;

impl Question {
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
        let Selection { keys, filters, .. } = selection;
        let values = keys.len()..selection.first_tested();
        let key = |(column, key): (usize, &Key)| {
            let format =
                times.get(&column).or(self.time_format.as_ref()).cloned().unwrap_or_default();
            key.bucket.as_ref().map_or(Expr::Cell(column), |bucket| bucket.key(column, format))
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
            cell.compare(filter.comparison, Expr::Constant(operand))
        };
        let shown = |(index, key): (usize, &Key)| Output {
            name: key.column.name.clone(),
            expr: Expr::Key(index),
            of: Type::Name,
        };
        let mut plan = Plan {
            columns: selection.columns().map(|column| column.name.clone()).collect(),
            filter: (!filters.is_empty())
                .then(|| Expr::Op(Operator::All, (values.end..).zip(filters).map(test).collect())),
            keys: keys.iter().enumerate().map(key).collect(),
            arguments: values
                .clone()
                .map(if self.needs_numbers() { Expr::Number } else { Expr::Text })
                .collect(),
            precision: self.precision,
            spelling: self.spelling,
            zone: self.zone.clone(),
            outputs: keys.iter().enumerate().map(shown).collect(),
            ..Plan::default()
        };
        if values.is_empty() {
            self.count_rows(&mut plan);
        }
        for argument in 0..values.len() {
            for &function in self
                .functions
                .iter()
                .filter(|&&function| function != Function::Rows || argument == 0)
            {
                add_statistic(&mut plan, function, argument);
            }
        }
        plan
    }

    /// With no value column, `count` and `share` are of the rows.
    fn count_rows(&self, plan: &mut Plan) {
        plan.calls.push(Call::ROWS);
        let mut functions = self.functions.clone();
        functions.retain(|function| {
            matches!(function, Function::Count | Function::Rows | Function::Share)
        });
        functions.dedup();
        functions.extend(functions.is_empty().then_some(Function::Count));
        let shown = |function: Function| Output {
            name: function.to_string(),
            expr: of_call(function, 0),
            of: Type::Number,
        };
        plan.outputs.extend(functions.into_iter().map(shown));
    }
}

fn add_statistic(plan: &mut Plan, function: Function, argument: usize) {
    let values = plan.arguments[argument].clone();
    let (name, is_text) =
        (format!("{}_{function}", plan.name_of(&values)), values.storage() == Storage::Text);
    let mut derived = |expr| {
        plan.arguments.push(expr);
        Call::of(function, plan.arguments.len() - 1)
    };
    let (name, call) = match function {
        Function::Rows => (function.to_string(), Call::ROWS),
        Function::Share => (name, Call::of(Function::Sum, argument)),
        Function::Distinct if !is_text => {
            (name, derived(Expr::apply("(number as text)", [values])))
        }
        Function::Count | Function::Missing if is_text => (name, derived(values.presence())),
        _ => (name, Call::of(function, argument)),
    };
    let of = if is_text && function.gives_argument() { Type::Name } else { Type::Number };
    plan.outputs.push(Output { name, expr: of_call(function, plan.calls.len()), of });
    plan.calls.push(call);
}

fn of_call(function: Function, call: usize) -> Expr {
    match function {
        Function::Share => Expr::apply("(exact /)", [Expr::Call(call), Expr::Total(call)]),
        _ => Expr::Call(call),
    }
}
