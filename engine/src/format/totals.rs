//! Knows a row of totals, as spreadsheets and reports put below a table, by its label.

use brc_common::{Layout, Separator};

use super::amounts::may_be_number;
use super::record::Record;

/// The word for a total, in the languages that exports most often have.
const TOTALS: [&str; 18] = [
    "total",
    "totals",
    "subtotal",
    "totale",
    "totaal",
    "totalt",
    "totaux",
    "gesamt",
    "gesamtergebnis",
    "gesamtsumme",
    "insgesamt",
    "summe",
    "razem",
    "итого",
    "всего",
    "合计",
    "总计",
    "合計",
];
/// These also label totals, but more often something else.
const OTHER_WORDS: [&str; 5] = ["sum", "all", "overall", "summa", "suma"];
const LONGEST_LABEL: usize = 80;

/// How clearly a cell says that its row is a total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    /// `All`, `Sum`
    Faint,
    /// `Total revenue`, but also the film `Total Recall`
    Likely,
    /// `Total`, `TOTAL:`, `Grand total`, `Account Total`
    Plain,
}

/// The label of a row that has the shape of the others and some number, if it has one.
pub fn label<'a>(layout: &Layout, record: &'a Record) -> Option<(Clarity, &'a [u8])> {
    let has_shape = layout.dialect.separator == Separator::Whitespace || record.fits(layout);
    let is_number = |&index: &usize| may_be_number(record.field(index), &layout.dialect.numbers);
    if !has_shape || !layout.number_columns.iter().any(is_number) {
        return None;
    }
    let filled = record.fields().map(<[u8]>::trim_ascii).filter(|cell| !cell.is_empty());
    let labels = filled.enumerate().filter_map(|(position, cell)| {
        // Further right, words such as `total loss` are a cell like any other.
        let counts = |clarity: &Clarity| position == 0 || *clarity == Clarity::Plain;
        Some((clarity(cell).filter(counts)?, cell))
    });
    labels.max_by_key(|(clarity, _)| *clarity)
}

fn clarity(cell: &[u8]) -> Option<Clarity> {
    if cell.len() > LONGEST_LABEL {
        return None;
    }
    let text = String::from_utf8_lossy(cell).to_lowercase();
    let words: Vec<&str> = text
        .split(|letter: char| letter.is_whitespace() || ":*=()<>[]#".contains(letter))
        .map(|word| word.trim_matches(['-', '.']))
        .filter(|word| !word.is_empty())
        .collect();
    let is_total = |word: &&str| TOTALS.contains(word);
    match words[..] {
        [word] | [_, word] if is_total(&word) => Some(Clarity::Plain),
        ["total", "general" | "général" | "geral" | "result"] => Some(Clarity::Plain),
        [first, ..] if is_total(&first) => Some(Clarity::Likely),
        [.., last] if is_total(&last) => Some(Clarity::Likely),
        [first, ..] if OTHER_WORDS.contains(&first) => Some(Clarity::Faint),
        _ => None,
    }
}
