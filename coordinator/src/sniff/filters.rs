//! Filters that order text, where numbers or times were probably meant.

use brc_common::{Comparison, Filter, Layout, NumberFormat, excerpt};

use super::sample::Sample;

/// The warning about such a filter, if there is one.
///
/// It is an error if another file's marks could make the value a number, as the two would then disagree.
pub fn doubt(
    data: &Sample,
    layout: &Layout,
    has_time_format: bool,
) -> Result<Option<String>, String> {
    let orders_text = |filter: &&Filter| {
        !matches!(filter.comparison, Comparison::Equal | Comparison::NotEqual)
            && !filter.is_quoted
            && filter.number(&layout.dialect.numbers).is_none()
    };
    let mut warning = None;
    for filter in layout.filters.iter().filter(orders_text) {
        let (column, value) =
            (excerpt(filter.column.name.as_bytes()), excerpt(filter.operand.as_bytes()));
        if filter.number(&NumberFormat { decimal_comma: true, ..NumberFormat::default() }).is_some()
        {
            return Err(format!(
                "--where: the comma in {value} is not this file's decimal mark; write a number as 1234.5, or quote text"
            ));
        }
        let is_time =
            layout.keys.iter().any(|key| key.index == filter.column.index && key.bucket.is_some());
        if is_time && has_time_format {
            warning = Some(format!(
                "--where compares {column} as text, which is the order of time only for ISO 8601"
            ));
        } else if data.holds_numbers(std::slice::from_ref(&filter.column)) {
            warning = Some(format!(
                "--where compares {column} as text, as {value} is not a number; quote it if that is meant"
            ));
        }
    }
    Ok(warning)
}
