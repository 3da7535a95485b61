//! The notes that `describe` prints beside its table.

use brc_common::plan::description::{CellKind, NESTED};
use brc_common::text::{excerpt, is_obeyed, plural};
use brc_common::{Dialect, Layout, NumberFormat, Separator};

/// `kinds` has the commonest first.
pub fn mixed(column: &str, kinds: &[(CellKind, u64, Vec<u8>)]) -> String {
    let (usual, odd) = (kinds[0].0, &kinds[1..]);
    let counted = |(kind, count, first): &(CellKind, u64, Vec<u8>)| {
        format!("{} (first {})", plural(*count, kind.name()), excerpt(first))
    };
    let cure = match odd.iter().find(|own| own.0 == CellKind::Text) {
        Some((.., word)) if word != NESTED && word.len() <= 20 && !word.contains(&b',') => {
            format!("; --na={} reads that as missing", quoted(word))
        }
        _ => String::new(),
    };
    format!(
        "{} has {} beside the {}s that its statistics are of{cure}",
        excerpt(column.as_bytes()),
        odd.iter().map(counted).collect::<Vec<_>>().join(" and "),
        usual.name()
    )
}

/// The flags that say how a table is written.
pub fn flags(layout: &Layout, header_line: Option<u64>, skipped_lines: u64) -> String {
    let Dialect { separator, separator_tail, quote, escape, comment, numbers, .. } =
        &layout.dialect;
    let flag =
        |name: &str, value: &[u8]| (!value.is_empty()).then(|| format!("{name} {}", quoted(value)));
    let above = header_line.map_or(skipped_lines, |line| line - 1);
    // Flags hold for all columns, so they are given only where no column is written otherwise.
    let own: Vec<_> = layout.formats.iter().map(|(_, own)| own).collect();
    let mut units: Vec<&[u8]> = own
        .iter()
        .copied()
        .chain([numbers])
        .flat_map(|own| &own.strip)
        .map(Vec::as_slice)
        .collect();
    units.sort();
    units.dedup();
    let is_accounting = numbers.is_accounting || own.iter().any(|own| own.is_accounting);
    let is_marked = |own: &&&NumberFormat| own.decimal_comma || !own.thousands.is_empty();
    let grouped = own.iter().filter(is_marked).max_by_key(|own| own.thousands.len());
    let numbers = grouped.map_or(numbers, |own| own);
    let has_one_mark = own.iter().filter(is_marked).all(|own| {
        own.decimal_comma == numbers.decimal_comma
            && (own.thousands.is_empty() || own.thousands == numbers.thousands)
    });
    let may_have_points = own.iter().filter(is_marked).count() < layout.number_columns.len();
    let has_one_mark =
        has_one_mark && !(grouped.is_some() && numbers.decimal_comma && may_have_points);
    let all = [
        match separator {
            Separator::Byte(first) => flag("-d", &[&[*first], &separator_tail[..]].concat()),
            Separator::Whitespace => Some("-W".into()),
        },
        (above > 0).then(|| format!("--skip {above}")),
        Some(match (header_line, skipped_lines - above) {
            (None, _) => "--no-header".into(),
            (_, ..=1) => "-H".into(),
            (_, rows) => format!("--header-rows {rows}"),
        }),
        flag("--quote", quote.as_ref().map_or(b"none", std::slice::from_ref))
            .filter(|_| *separator != Separator::Whitespace),
        escape.and_then(|escape| flag("--escape", &[escape.byte()])),
        comment.and_then(|mark| flag("--comment", &[mark])),
        layout.is_ragged.then(|| "--ragged".into()),
        has_one_mark.then(|| {
            if numbers.decimal_comma { "--decimal-comma" } else { "--decimal-point" }.into()
        }),
        flag("--thousands", &numbers.thousands).filter(|_| has_one_mark),
        flag("--strip", &units.concat()),
        is_accounting.then(|| "--accounting".into()),
    ];
    all.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

/// Quotes a value so that a shell reads it as one word.
pub(super) fn quoted(value: &[u8]) -> String {
    let text = brc_common::text::spelling::decode_lossily(value, None);
    match value {
        b"\t" => "tab".into(),
        _ if value.iter().all(|byte| byte.is_ascii_alphanumeric() || b",.-".contains(byte)) => text,
        _ if text.contains(is_obeyed) => {
            let escaped = text.bytes().map(|byte| format!(r"\x{byte:02x}"));
            format!("$'{}'", escaped.collect::<String>())
        }
        _ => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
