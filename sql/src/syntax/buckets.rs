//! Rewrites a statement that keeps the last few minutes by a filter on `now()`, into one that groups by time.

use sqlparser::ast::{BinaryOperator, Expr, GroupByExpr, SetExpr, Statement};

use super::tokens;

fn conjuncts(condition: Expr) -> Vec<Expr> {
    match condition {
        Expr::BinaryOp { left, op: BinaryOperator::And, right } => {
            [conjuncts(*left), conjuncts(*right)].concat()
        }
        other => vec![other],
    }
}

fn has_now(expr: &Expr) -> bool {
    let text = expr.to_string().to_lowercase();
    ["now()", "today()", "current_timestamp", "current_date"].iter().any(|name| text.contains(name))
}

/// What a condition compares with the present time.
fn time_in(condition: &Expr) -> Option<&Expr> {
    let sides = match condition {
        Expr::BinaryOp { left, right, .. } => [left, right],
        Expr::Between { expr, low, .. } => [expr, low],
        _ => return None,
    };
    sides.into_iter().map(|side| &**side).find(|side| !has_now(side))
}

/// Rewrites a statement to group by minute and list the last five minutes. `None` unless it is one plain `SELECT`.
pub fn by_time_buckets(text: &str) -> Option<String> {
    let Statement::Query(query) = tokens::parse(text).ok()?.0.pop()? else { return None };
    let SetExpr::Select(mut select) = *query.body else { return None };
    let (recent, others): (Vec<_>, Vec<_>) =
        conjuncts(select.selection.take()?).into_iter().partition(has_now);
    let time = recent.iter().find_map(time_in).filter(|_| query.with.is_none())?;
    let joined = |parts: Vec<String>, start: &str, between| match parts.is_empty() {
        true => String::new(),
        false => format!("{start}{}", parts.join(between)),
    };
    let (items, from) = (
        select.projection.iter().map(ToString::to_string),
        select.from.iter().map(ToString::to_string),
    );
    let keys = match &select.group_by {
        GroupByExpr::Expressions(keys, _)
            if !keys.iter().any(|key| matches!(key, Expr::Value(_))) =>
        {
            "bucket".to_owned()
                + &joined(keys.iter().map(ToString::to_string).collect(), ", ", ", ")
        }
        _ => "ALL".into(),
    };
    Some(format!(
        "SELECT time_bucket(INTERVAL 1 MINUTE, {time}) AS bucket{}{}{} GROUP BY {keys}{} \
         QUALIFY dense_rank() OVER (ORDER BY bucket DESC) <= 5 ORDER BY bucket",
        joined(items.collect(), ", ", ", "),
        joined(from.collect(), " FROM ", ", "),
        joined(others.iter().map(ToString::to_string).collect(), " WHERE ", " AND "),
        joined(select.having.iter().map(ToString::to_string).collect(), " HAVING ", ""),
    ))
}
