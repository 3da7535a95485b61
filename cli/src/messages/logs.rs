//! Why a log cannot be read as it was asked for.

use brc_common::text::excerpt;

const OWN_FORMAT: &str = "give the server's log_format or LogFormat as --line-format";

pub fn nearly_standard(column: Option<&str>, line: &[u8]) -> String {
    match column {
        None => format!(
            "this is a web server's log, but in no standard format: {}; {OWN_FORMAT}, with a variable such as $prefix for what another program has put before it",
            excerpt(line)
        ),
        Some(column) => format!(
            "this log seems to have other fields than the standard format, so that {} may be another one: {}; {OWN_FORMAT}, or --input-format access if the format is the standard one",
            excerpt(column.as_bytes()),
            excerpt(line)
        ),
    }
}

pub fn no_row_has(column: &str, similar: &[String]) -> String {
    let name = excerpt(column.as_bytes());
    let similar: Vec<String> = similar.iter().map(|name| excerpt(name.as_bytes())).collect();
    let cause = match similar.is_empty() {
        true => "as the log's format has no such field".into(),
        false => format!("but some have {}", similar.join(" or ")),
    };
    format!(
        "no row has {name}, {cause}; if it is meant as it stands, --optional {name} lets it be absent"
    )
}
