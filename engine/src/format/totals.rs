//! Knows a row of totals, as spreadsheets and reports put below a table, by its label.

use std::sync::LazyLock;

use brc_common::Layout;

use super::amounts::may_be_number;
use super::record::Record;

/// The word for a total, in the languages that exports most often have.
const TOTALS: &str = "total totals subtotal totale totales totali totais totaux totaal eindtotaal subtotaal totalt \
    totalsum totalsumma hovedtotal gesamt gesamtergebnis gesamtsumme insgesamt summe endsumme zwischensumme razem końcowa \
    celkem součet ukupno összesen végösszeg yhteensä toplam σύνολο итог итого всего разом усього المجموع 合计 总计 小计 合計 総計 \
    總計 小計 総合計 합계 총계 총합계";
/// These also label totals, but more often something else.
const OTHER_WORDS: [&str; 5] = ["sum", "all", "overall", "summa", "suma"];
const LONGEST_LABEL: usize = 80;

/// How clearly a cell says that its row is a total.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Clarity {
    /// `All regions`, `Sum of sales`
    Faint,
    /// `All`, `Sum` or `Total revenue`, but also the film `Total Recall`
    Likely,
    /// `Total`, `TOTAL:`, `Grand total`, `Account Total`, `Total: Search`
    Plain,
}

/// The label of a row that has the shape of the others and some number, if it has one.
pub fn label<'a>(layout: &Layout, record: &'a Record) -> Option<(Clarity, &'a [u8])> {
    let has_shape = !layout.dialect.has_fixed_width() || record.fits(layout);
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

/// Whether a text may have a [plain](Clarity::Plain) label. This quick look spares most files a pass over their rows.
pub fn may_have_label(text: &[u8]) -> bool {
    // Each word without its first letter, in both cases, finds `total`, `Total` and `TOTAL`.
    static ENDINGS: LazyLock<Vec<String>> = LazyLock::new(|| {
        let holds_other =
            |word: &str| words_for_totals().any(|other| other != word && word.contains(other));
        let words = words_for_totals().filter(|word| !holds_other(word));
        let endings = words.map(|word| word.chars().skip(1).collect::<String>());
        endings.flat_map(|ending| [ending.to_uppercase(), ending]).collect()
    });
    let is_ascii = text.is_ascii();
    let mut endings = ENDINGS.iter().filter(|ending| !is_ascii || ending.is_ascii());
    endings.any(|ending| memchr::memmem::find(text, ending.as_bytes()).is_some())
}

fn words_for_totals() -> impl Iterator<Item = &'static str> {
    TOTALS.split(' ')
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
    let is_total = |word: &&str| words_for_totals().any(|own| own == *word);
    match words[..] {
        [word] | [_, word] if is_total(&word) => Some(Clarity::Plain),
        ["total", "general" | "général" | "geral" | "result"]
        | ["total" | "subtotal", "for", _, ..]
        | ["i", "alt"]
        | ["record" | "row", "count"] => Some(Clarity::Plain),
        [first, ..] if is_total(&first) => {
            let has_colon = text.strip_prefix(first).is_some_and(|rest| rest.starts_with(':'));
            Some(if has_colon { Clarity::Plain } else { Clarity::Likely })
        }
        [.., last] if is_total(&last) => Some(Clarity::Likely),
        [word] if OTHER_WORDS.contains(&word) => Some(Clarity::Likely),
        [first, ..] if OTHER_WORDS.contains(&first) => Some(Clarity::Faint),
        _ => None,
    }
}
