//! Calls, with their clauses and windows.

use brc_common::plan::{Edge, Frame};
use sqlparser::ast::{
    self, DuplicateTreatment, FunctionArg, FunctionArgExpr, FunctionArgumentClause,
    FunctionArguments, Ident, NamedWindowExpr, NullTreatment, WindowFrame, WindowFrameBound,
    WindowFrameUnits, WindowSpec, WindowType,
};
use sqlparser::dialect::DuckDbDialect;
use sqlparser::parser::Parser;

use super::Lowering;
use crate::Result;
use crate::term::{Call, Over, Sorting, Term, identifier, listed, unsupported};

impl Lowering<'_> {
    pub(super) fn function(self, function: &ast::Function) -> Result<Term> {
        let name = function.name.to_string().trim_matches('"').to_lowercase();
        let list = match (&function.args, name.as_str()) {
            _ if name.contains([' ', '(']) => return Err(format!("there is no function {name}")),
            (FunctionArguments::List(list), _) if !list.args.is_empty() => list,
            (_, "now" | "current_timestamp" | "get_current_timestamp") => {
                return Ok(Term::call("now", [], function.to_string().to_lowercase()));
            }
            (_, "current_date" | "today") => {
                return Ok(Term::call(
                    "date",
                    [Term::of("now", [])],
                    function.to_string().to_lowercase(),
                ));
            }
            (FunctionArguments::List(list), _) => list,
            _ => return unsupported(&format!("that use of {name} is")),
        };
        let mut call = Call {
            is_distinct: list.duplicate_treatment == Some(DuplicateTreatment::Distinct),
            name,
            ..Call::default()
        };
        for argument in &list.args {
            let is_star = matches!(argument, FunctionArg::Unnamed(FunctionArgExpr::Wildcard));
            if !(is_star && call.name == "count" && list.args.len() == 1) {
                call.arguments.push(self.argument(&call.name, argument)?);
            }
        }
        let mut nulls = function.null_treatment;
        for clause in &list.clauses {
            match clause {
                FunctionArgumentClause::OrderBy(all) => call.order_by = self.sortings(all)?,
                FunctionArgumentClause::IgnoreOrRespectNulls(own) => nulls = Some(*own),
                other => return unsupported(&format!("{other} within {}() is", call.name)),
            }
        }
        if function.parameters != FunctionArguments::None {
            return unsupported(&format!("a second list of arguments to {}() is", call.name));
        }
        call.filter = function.filter.as_deref().map(|filter| self.term(filter)).transpose()?;
        call.over = function.over.as_ref().map(|over| self.over(over)).transpose()?;
        let shown = match self.sortings(&function.within_group)? {
            order if order.is_empty() => shown(&call, function.over.as_ref()),
            order => {
                let name = call.name.replace("percentile", "quantile");
                let written = Call { name, order_by: order.clone(), ..call.clone() };
                within_group(&mut call, order)?;
                shown(&written, function.over.as_ref())
            }
        };
        call.name = match (call.name.as_str(), nulls == Some(NullTreatment::IgnoreNulls)) {
            ("first_value", false) if call.over.is_some() => "first".into(),
            ("last_value", false) if call.over.is_some() => "last".into(),
            ("grouping_id", false) => "grouping".into(),
            ("first" | "first_value", true) => "any_value".into(),
            ("last" | "last_value", true) => "last value".into(),
            (name, true) => return unsupported(&format!("IGNORE NULLS in {name}() is")),
            _ => call.name,
        };
        Ok(Term { shown, form: self.expanded(call)? })
    }

    fn argument(self, function: &str, argument: &FunctionArg) -> Result<Term> {
        match argument {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => self.term(expr),
            // The dialect reads `f(a = 1)` as a named argument.
            FunctionArg::Named {
                name,
                arg: FunctionArgExpr::Expr(value),
                operator: ast::FunctionArgOperator::Equals,
            } => {
                let parsed = Parser::new(&DuckDbDialect {})
                    .try_with_sql(&format!("{name} = {value}"))
                    .and_then(|mut parser| parser.parse_expr());
                self.term(&parsed.map_err(|error| error.to_string())?)
            }
            _ => unsupported(&format!("that kind of argument to {function}() is")),
        }
    }

    fn over(self, over: &WindowType) -> Result<Over> {
        match over {
            WindowType::NamedWindow(name) => self.named_window(name),
            WindowType::WindowSpec(spec) => self.window(spec),
        }
    }

    fn named_window(self, name: &Ident) -> Result<Over> {
        let index =
            self.windows.iter().position(|own| own.0.value.eq_ignore_ascii_case(&name.value));
        let index = index.ok_or(format!("WINDOW defines no {name} before it is used"))?;
        let earlier = Lowering { windows: &self.windows[..index], ..self.deeper()? };
        match &self.windows[index].1 {
            NamedWindowExpr::NamedWindow(other) => earlier.named_window(other),
            NamedWindowExpr::WindowSpec(spec) => earlier.window(spec),
        }
    }

    fn window(self, spec: &WindowSpec) -> Result<Over> {
        let own = Over {
            partition: self.all(&spec.partition_by)?,
            order: self.sortings(&spec.order_by)?,
            frame: Frame::USUAL,
        };
        let mut over =
            match spec.window_name.as_ref().map(|name| self.named_window(name)).transpose()? {
                None => own,
                Some(base) => Over {
                    partition: [base.partition, own.partition].concat(),
                    order: [base.order, own.order].concat(),
                    frame: base.frame,
                },
            };
        if let Some(WindowFrame { units, start_bound, end_bound }) = &spec.window_frame {
            let end_bound = end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
            if matches!(
                (start_bound, end_bound),
                (WindowFrameBound::Following(None), _) | (_, WindowFrameBound::Preceding(None))
            ) {
                return Err(
                    "a frame cannot start at UNBOUNDED FOLLOWING, or end at UNBOUNDED PRECEDING"
                        .into(),
                );
            }
            over.frame = Frame {
                start: self.edge(*units, start_bound)?,
                end: self.edge(*units, end_bound)?,
            };
        }
        Ok(over)
    }

    fn edge(self, units: WindowFrameUnits, bound: &WindowFrameBound) -> Result<Edge> {
        let (rows, sign) = match (bound, units) {
            (WindowFrameBound::Preceding(None) | WindowFrameBound::Following(None), _) => {
                return Ok(Edge::Partition);
            }
            (WindowFrameBound::CurrentRow, WindowFrameUnits::Rows) => return Ok(Edge::Row(0)),
            (WindowFrameBound::CurrentRow, _) => return Ok(Edge::Peers),
            (WindowFrameBound::Preceding(Some(rows)), WindowFrameUnits::Rows) => (rows, -1),
            (WindowFrameBound::Following(Some(rows)), WindowFrameUnits::Rows) => (rows, 1),
            _ => return Err(format!("{units} with a distance is not supported; ROWS counts rows")),
        };
        let rows = self.term(rows)?.whole_number().and_then(|rows| i64::try_from(rows).ok());
        Ok(Edge::Row(sign * rows.ok_or("a frame takes a whole number of rows")?))
    }
}

/// Makes `quantile_cont(x, p)` of `percentile_cont(p) WITHIN GROUP (ORDER BY x)`, and so on.
fn within_group(call: &mut Call, mut order: Vec<Sorting>) -> Result<()> {
    if ["string_agg", "listagg"].contains(&call.name.as_str()) {
        call.order_by = order;
        return Ok(());
    }
    let (Some(value), []) = (order.pop(), &order[..]) else {
        return unsupported("WITHIN GROUP of several values is");
    };
    call.name = match (call.name.as_str(), &mut call.arguments[..], value.is_descending) {
        ("percentile_cont", [share], true) => {
            *share = Term::call(
                "-",
                [Term::number("1"), share.clone()],
                format!("(1 - {})", share.shown),
            );
            "quantile_cont"
        }
        ("percentile_cont", [_], false) => "quantile_cont",
        ("percentile_disc", [_], false) => "quantile_disc",
        ("mode", [], false) => "mode",
        (name, ..) => return unsupported(&format!("that use of WITHIN GROUP with {name}() is")),
    }
    .into();
    call.arguments.insert(0, value.term);
    Ok(())
}

/// As DuckDB names a column that has no alias.
fn shown(call: &Call, over: Option<&WindowType>) -> String {
    let own = match call.name.as_str() {
        "date" => return format!("CAST({} AS DATE)", listed(&call.arguments)),
        "count" if call.arguments.is_empty() && over.is_none() => "count_star".into(),
        "coalesce" | "ifnull" => "COALESCE".into(),
        name => identifier(name),
    };
    let sorting = |own: &Sorting| {
        format!("{}{}", own.term.shown, if own.is_descending { " DESC" } else { "" })
    };
    let order: Vec<_> = call.order_by.iter().map(sorting).collect();
    let order =
        if order.is_empty() { String::new() } else { format!(" ORDER BY {}", order.join(", ")) };
    let filter = call
        .filter
        .as_ref()
        .map(|filter| format!(" FILTER (WHERE {})", filter.shown))
        .unwrap_or_default();
    let (distinct, over) = (
        if call.is_distinct { "DISTINCT " } else { "" },
        over.map(|own| format!(" OVER {own}")).unwrap_or_default(),
    );
    format!("{own}({distinct}{}{order}){filter}{over}", listed(&call.arguments))
}
