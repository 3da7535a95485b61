//! Refusals of a table that can be read in two ways. Each names both, with the flag for each.

use brc_common::text::{excerpt, plural};
use brc_common::{Doubt, Layout, RowDoubt};

use super::harmless::Shown;

pub fn doubt(doubt: &Doubt) -> String {
    match doubt {
        Doubt::Header { row, titles } => {
            let skip = if *titles > 0 { format!("--skip {titles} ") } else { String::new() };
            format!(
                "this row may be a header or data: {}; {skip}-H takes it as the header, and {skip}--no-header reads it as data",
                excerpt(row)
            )
        }
        Doubt::Titles { row, titles } => format!(
            "this row may be the header, but the lines above it look like rows: {}; --skip {titles} passes over them, and --no-header reads all lines as data",
            excerpt(row)
        ),
        Doubt::Separator { row, ways } => {
            let [one, other] = ways.map(|(separator, fields)| {
                let separator = match separator {
                    b'\t' => "tab".into(),
                    b' ' => "space".into(),
                    _ => format!("'{}'", char::from(separator)),
                };
                format!("-d {separator} gives {}", plural(fields as u64, "column"))
            });
            format!("the rows can be split in two ways: {}; {one}, and {other}", excerpt(row))
        }
        Doubt::Blanks { row } => format!(
            "this row has several blanks together: {}; -W takes them for one separator, and -d space reads empty fields between them",
            excerpt(row)
        ),
        Doubt::NamelessField => "each row has one field more than the header has names, which may be a row name that comes first, or a last field; -H --names A,B,C names all fields, either way".into(),
        Doubt::UnderHeader { row, header_rows: [with, without] } => format!(
            "this row has words above numbers, and may hold units or data: {}; --header-rows {with} passes over it, and --header-rows {without} reads it as data",
            excerpt(row)
        ),
        Doubt::TwoTables { row, titles } => format!(
            "a second table starts here, with another header than the first: {}; --skip {titles} reads only this one. To read both, split the file at this line",
            excerpt(row)
        ),
        Doubt::LastRow { row, is_sentence, lines } => format!(
            "the last row {}: {}; --skip-footer {lines} leaves it out, and --keep-totals counts it as a row",
            if *is_sentence { "has only a sentence, and may be a footnote" } else { "has no key and the sums of the others, and may be a total" },
            excerpt(row)
        ),
        Doubt::Commas { column, cell } => format!(
            "the comma in {}, in {}, may be a decimal mark; --thousands , reads 1,200 as 1200, and --decimal-comma as 1.2",
            excerpt(cell.as_bytes()),
            excerpt(column.as_bytes()),
        ),
        Doubt::Dots { column, cell } => format!(
            "the dot in {}, in {}, may group thousands; {DOT_FLAGS}",
            excerpt(cell.as_bytes()),
            excerpt(column.as_bytes()),
        ),
        Doubt::SplitMarker([whole, decimals]) => format!(
            r"numbers here have decimal commas, so --na={whole},{decimals} may be one marker or two; write --na='{whole}\,{decimals}' for one, or --na={whole} --na={decimals} for two"
        ),
        Doubt::InnerTotal { row } => format!(
            "a row that is not the last looks like the total of others: {}; --keep-totals counts it as a row, which a filter on its label can then leave out",
            excerpt(row)
        ),
        Doubt::Folder { column, other } => format!(
            "its own column {} has other values than its folder's name, while {} has only its folder's; read the two kinds of file in separate runs, or rename the folders",
            excerpt(column.as_bytes()),
            other.shown()
        ),
    }
}

const DOT_FLAGS: &str = "--thousands . reads 1.200 as 1200, and --decimal-point as 1.2";

pub fn row_doubt(doubt: RowDoubt, layout: &Layout, record: &[u8]) -> String {
    let line = excerpt(record.trim_ascii_end());
    let name = |place: usize| {
        excerpt(layout.places.get(place).map_or(&[][..], |column| column.name.as_bytes()))
    };
    match doubt {
        RowDoubt::Swallowing => format!(
            "a quoted field holds lines that look like whole rows: {line}; --quote none reads them as rows, and --quote '\"' as that field"
        ),
        RowDoubt::Comment => format!(
            "this line may be a comment or a row: {line}; --comment '#' passes over all lines that start so, and --comment none reads them as rows"
        ),
        RowDoubt::Heading => format!(
            "this line may be the header again, or a value: {line}; -H passes over it, and --skip 1 --no-header --names {} reads it as a value",
            super::description::quoted(record.trim_ascii())
        ),
        RowDoubt::Dots(place) => format!(
            "from this line on, {} has whole numbers beside ones with three decimals, so its dots may group thousands: {line}; {DOT_FLAGS}",
            name(place)
        ),
        RowDoubt::BareAmount(place) => format!(
            "the number in {} lacks the sign that the first rows have, and so may be in another unit: {line}; if it is in the same, --strip '%¢' drops the sign",
            name(place)
        ),
    }
}

pub fn total(row: &str, lines: u64) -> String {
    format!(
        "the last row is labelled as a total, but is not known to be the sum of the others: {}; --skip-footer {lines} leaves it out, and --keep-totals counts it as a row",
        excerpt(row.as_bytes())
    )
}
