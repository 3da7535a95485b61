//! The plans that flags give, for inputs whose samples are known without reading them.

use brc_common::plan::{Plan, Sampled};
use brc_common::question::{Filter, Found, Question, Selection};
use brc_common::scalar::Type;
use brc_sql::Select;

/// Value columns hold numbers if a statistic needs that, and a filter's column holds times if its operand is one.
pub fn plan_of(question: &Question, selection: &Selection) -> Plan {
    let keys = selection.keys.iter().map(|_| Type::Text);
    let values = selection
        .values
        .iter()
        .map(|_| if question.needs_numbers() { Type::Number } else { Type::Text });
    let is_time = |filter: &Filter| filter.operand.starts_with("2024-");
    let filters =
        selection.filters.iter().map(|own| if is_time(own) { Type::Timestamp } else { Type::Text });
    let time_format = question.time_format.clone().unwrap_or_default();
    let sampled = |of| Sampled { time_format: time_format.clone(), ..Sampled::plain(of) };
    let sampled = keys.chain(values).chain(filters).map(sampled).collect();
    let found = Found { selection: selection.clone(), sampled, header: Vec::new() };
    Select::of_flags(question, &found)
        .and_then(|select| select.plan(question, &found))
        .unwrap()
        .plan
}
