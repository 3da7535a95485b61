//! The calls that have `OVER`. Their select has sorted its rows by that window.

use brc_common::plan::{
    Decimals, Edge, Expr, Frame, Function, Given, Held, Literal, Output, Plan, Window, WindowCall,
    WindowFunction,
};
use brc_common::scalar::{Storage, Type};

use super::{Binder, Openness, Purpose, Scope, Typed, check_arity, is_aggregate};
use crate::Result;
use crate::select::Shape;
use crate::term::Call;

pub const WINDOW_FUNCTIONS: [&str; 10] = [
    "row_number",
    "rank",
    "dense_rank",
    "percent_rank",
    "cume_dist",
    "ntile",
    "lag",
    "lead",
    "first_value",
    "last_value",
];

impl Binder<'_> {
    pub(super) fn window_call(&mut self, call: &Call, frame: Frame, scope: Scope) -> Result<Typed> {
        let name = call.name.as_str();
        if scope.of_rows.is_some() || !matches!(self.select.shape, Shape::Window(_)) {
            let clause = scope.of_rows.unwrap_or("HAVING");
            return Err(format!(
                "a window cannot stand in {clause}; QUALIFY tests its value, and so does a query around this one"
            ));
        } else if is_aggregate(name) {
            let mut typed = self.call(&Call { over: None, ..call.clone() }, scope)?;
            let plan = self.plan_for(&typed.expr);
            typed.expr.replace(&mut |part| {
                let &Expr::Call(index) = part else { return None };
                let own = plan.calls[index];
                let call = WindowCall {
                    function: WindowFunction::Aggregate(own.function),
                    frame,
                    argument: own.argument,
                    second: own.second,
                };
                Some(Expr::Given(Given::Window {
                    call: self.window_calls.number_of(call),
                    held: plan.held(part),
                }))
            });
            return Ok(typed);
        } else if call.is_distinct || call.filter.is_some() || !call.order_by.is_empty() {
            return Err(format!(
                "{name} is no aggregate, so it takes no DISTINCT, FILTER or ORDER BY"
            ));
        }
        let scope = Scope { of_rows: Some("another window"), ..scope };
        let mut parts =
            call.arguments.iter().map(|part| self.bind(part, scope)).collect::<Result<Vec<_>>>()?;
        let mut count = |function, end| {
            let call = WindowCall {
                function,
                frame: Frame { start: Edge::Partition, end },
                argument: None,
                second: None,
            };
            Expr::Given(Given::Window {
                call: self.window_calls.number_of(call),
                held: Held::Number(Decimals::Whole),
            })
        };
        let (rows, less_one) = (WindowFunction::Aggregate(Function::Rows), |count| {
            Expr::apply("-", [count, Expr::integer(1)])
        });
        let expr = match (name, &parts[..]) {
            ("lag" | "lead", _) => return self.shifted(name, parts),
            ("row_number", []) => count(WindowFunction::RowNumber, Edge::Peers),
            ("rank", []) => count(WindowFunction::Rank, Edge::Peers),
            ("dense_rank", []) => count(WindowFunction::DenseRank, Edge::Peers),
            ("cume_dist", []) => {
                Expr::apply("/", [count(rows, Edge::Peers), count(rows, Edge::Partition)])
            }
            ("percent_rank", []) => {
                let others = Expr::apply(
                    "greatest",
                    [less_one(count(rows, Edge::Partition)), Expr::integer(1)],
                );
                Expr::apply("/", [less_one(count(WindowFunction::Rank, Edge::Peers)), others])
            }
            ("ntile", [tiles]) if tiles.of == Type::Number && tiles.expr.constant().is_some() => {
                Expr::apply(
                    "(tile)",
                    [
                        count(WindowFunction::RowNumber, Edge::Peers),
                        count(rows, Edge::Partition),
                        parts.remove(0).expr,
                    ],
                )
            }
            ("ntile", _) => return Err("ntile takes one number, which must be a constant".into()),
            _ if WINDOW_FUNCTIONS.contains(&name) => {
                return Err(format!("{name} takes no arguments"));
            }
            _ => {
                return Err(format!(
                    "{name} takes no OVER; the aggregates do, and {}",
                    WINDOW_FUNCTIONS.join(", ")
                ));
            }
        };
        Ok(Typed::new(expr, Type::Number))
    }

    /// Rows are in one partition if they print alike, so `1.0` is with `1`.
    pub fn partition_key(&mut self, value: Typed) -> Result<Typed> {
        let value = match value.openness {
            Openness::Column(_) => self.settle(value, Purpose::Other)?,
            Openness::Settled | Openness::Quoted | Openness::Extracted => value,
        };
        Ok(Typed::new(value.expr, if value.of == Type::Name { Type::Text } else { value.of }))
    }

    fn shifted(&mut self, name: &str, mut parts: Vec<Typed>) -> Result<Typed> {
        check_arity(name, parts.len(), (1, 3))?;
        let rows = match (parts.len() > 1).then(|| parts.remove(1)) {
            None => 1,
            Some(Typed { expr: Expr::Constant(Literal::Number(rows)), .. }) => {
                rows.floor_at(0).clamp(-(1 << 62), 1 << 62) as i64
            }
            Some(_) => return Err(format!("{name} takes a constant number of rows")),
        };
        let values = if parts.len() == 1 {
            vec![self.settle(parts.remove(0), Purpose::Other)?]
        } else {
            self.unify(parts, Purpose::Other)?
        };
        let held = values
            .iter()
            .map(|value| Plan::default().held(&value.expr))
            .max()
            .unwrap_or(Held::Text);
        let [argument, second] = [0, 1]
            .map(|index| values.get(index).map(|own| self.arguments.number_of(own.expr.clone())));
        let function = WindowFunction::Shifted(if name == "lag" { -rows } else { rows });
        let call = self.window_calls.number_of(WindowCall {
            function,
            frame: Frame::WHOLE,
            argument,
            second,
        });
        Ok(Typed {
            expr: Expr::Given(Given::Window { call, held }),
            days: None,
            ..values[0].clone()
        })
    }

    /// Moves the outputs that contain window calls into the plan's window, and adds the calls' arguments as outputs.
    pub fn add_window(&self, plan: &mut Plan, per: usize) {
        let mut window = Window { calls: self.window_calls.to_vec(), outputs: Vec::new() };
        for Output { expr, .. } in &mut plan.outputs {
            let (is_of_window, null) = (
                expr.has(&|part| matches!(part, Expr::Given(Given::Window { .. }))),
                Literal::Null(expr.storage()),
            );
            window
                .outputs
                .push(is_of_window.then(|| std::mem::replace(expr, Expr::Constant(null))));
        }
        let arguments = self.arguments.to_vec();
        for index in window
            .calls
            .iter_mut()
            .flat_map(|call| call.argument.iter_mut().chain(&mut call.second))
        {
            let expr = &arguments[*index];
            *index = plan.outputs.iter().position(|own| own.expr == *expr).unwrap_or_else(|| {
                let of = if expr.storage() == Storage::Text { Type::Text } else { Type::Number };
                plan.outputs.push(Output {
                    name: plan.outputs.len().to_string(),
                    expr: expr.clone(),
                    of,
                });
                plan.outputs.len() - 1
            });
        }
        (plan.yields_rows, plan.order.per, plan.window) = (true, per, Some(window));
    }
}
