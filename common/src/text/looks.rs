//! Texts that stand for a quantity, though they are neither a number nor a time that brc reads.
//!
//! By their bytes, `100ms` comes before `9ms`, and `Apr 2` before `Jan 5`. So a question that would order them as
//! text is refused, unless it says that it means to.

/// Those that follow their number with no blank. In lower case, and without a plural's `s`.
const UNITS: &str = "n u µ μ m s sec min h hr d w y yr b k kb mb gb tb pb kib mib gib tib ki mi gi ti g t bn mm \
    kbp mbp gbp kg mg lb oz cm km ft in ml l kw kwh mw mwh hz khz mhz ghz px pt x °c °f";
const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

/// A number with marks, a sign of currency or a unit: `1,200`, `$5`, `EUR 7`, `9ms`, `1m30s` or `12 days`.
pub fn is_amount(text: &[u8]) -> bool {
    let text = String::from_utf8_lossy(text).to_lowercase();
    let is_sign = |letter: char| {
        "+-()$%<>~ \t".contains(letter) || !(letter.is_ascii() || letter.is_alphanumeric())
    };
    let text = text.trim_matches(is_sign);
    let after_code = text.split_once(' ').filter(|(code, _)| code.len() == 3 && is_word(code));
    let mut rest = after_code.map_or(text, |(_, amount)| amount);
    loop {
        let is_digit_or_mark = |letter: char| letter.is_ascii_digit() || ".,'_".contains(letter);
        let (number, after) =
            rest.split_at(rest.find(|c| !is_digit_or_mark(c)).unwrap_or(rest.len()));
        let (unit, next) =
            after.split_at(after.find(|c: char| c.is_ascii_digit()).unwrap_or(after.len()));
        let is_known = |unit: &str| UNITS.split_whitespace().any(|own| own == unit);
        let is_unit = unit.trim().is_empty()
            || is_known(unit.trim())
            || is_known(unit.trim().trim_end_matches('s'))
            || (unit.starts_with(' ') && is_word(unit.trim()) && next.is_empty());
        if !is_number_with_marks(number) || !is_unit {
            return false;
        }
        if next.is_empty() {
            return true;
        }
        rest = next;
    }
}

fn is_word(text: &str) -> bool {
    text.chars().all(char::is_alphabetic)
}

/// Whether a text is digits with group marks. A version or an address such as `1.10.2` is not: its inner groups do not
/// all have three digits.
fn is_number_with_marks(text: &str) -> bool {
    let groups: Vec<&str> = text.split(['.', ',', '\'', '_']).collect();
    let inner = groups.get(1..groups.len() - 1).unwrap_or_default();
    groups.last().is_some_and(|last| !last.is_empty() && (last.len() == 3 || !text.contains('_')))
        && inner.iter().all(|group| group.len() == 3 || (group.len() == 2 && text.contains(',')))
}

/// A date or a clock whose text does not sort as it does: `Jan 5 2026`, `3/2024`, `9:05` or `11:30 PM`.
pub fn is_unsortable_time(text: &[u8]) -> bool {
    const MOST_PARTS: usize = 10;
    let text = String::from_utf8_lossy(text.trim_ascii()).to_lowercase();
    let runs = |is_in: fn(char) -> bool| -> Vec<&str> {
        text.split(|letter| !is_in(letter)).filter(|run| !run.is_empty()).collect()
    };
    let (numbers, words) = (runs(|letter| letter.is_ascii_digit()), runs(char::is_alphabetic));
    let is_month = |word: &&str| {
        MONTHS.iter().any(|month| word.starts_with(month) && word.len() <= "september".len())
            && (word.len() <= 4 || is_whole_month(word))
    };
    // Weekdays, zones, and the ends of `1st` and `2nd`.
    let may_stand_beside = |word: &&str| word.len() <= 4 || word.ends_with("day");
    if numbers.is_empty() || numbers.len() + words.len() > MOST_PARTS {
        return false;
    }
    if words.iter().any(is_month) {
        return words.iter().all(|word| is_month(word) || may_stand_beside(word));
    }
    let lengths: Vec<usize> = numbers.iter().map(|number| number.len()).collect();
    let has_half_day = matches!(words[..], ["am" | "pm"]);
    let after_first = text.as_bytes().get(lengths[0]).filter(|_| text.starts_with(numbers[0]));
    (words.is_empty() || has_half_day)
        && match (after_first, &lengths[..]) {
            (Some(b':'), [hour, 2, ..]) => *hour != 2 || has_half_day,
            (Some(b'/' | b'-'), [1 | 2, 4] | [1 | 2, 1 | 2, 2 | 4, ..]) => true,
            (Some(b'/' | b'-'), [4, 1, ..] | [4, 2, 1, ..]) => true,
            (Some(b'.'), [1 | 2, 1 | 2, 4, ..]) => true,
            _ => false,
        }
}

fn is_whole_month(word: &str) -> bool {
    let names = "january february march april august september october november december";
    names.split(' ').any(|name| name == word)
}

/// A clock such as `09:05` or `23:59:59.5`, which sorts rightly among its like.
pub fn is_padded_clock(text: &[u8]) -> bool {
    matches!(text, [b'0'..=b'9', b'0'..=b'9', b':', rest @ ..]
        if rest.iter().all(|byte| byte.is_ascii_digit() || b":.".contains(byte)))
}

/// Whether it starts as `007` does, which a number that a program wrote does not.
#[inline(always)]
pub fn has_leading_zero(text: &[u8]) -> bool {
    matches!(text, [b'0', b'0'..=b'9', ..])
}

/// Digits alone, of which the first is a zero that a number would not have.
pub fn is_code(text: &[u8]) -> bool {
    has_leading_zero(text) && text.iter().all(u8::is_ascii_digit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_told_from_names() {
        let amounts =
            "1,200|$5|- $220.00|EUR 7|9ms|1m30s|1.5 GiB|12 days|5%|1M|500,504|(3.50)|1 200|20_000";
        let names = "12A|5xx|10.0.0.1|1.10.2|18-24|N123|2024_01|3f2a9c|abc|12 Main Street|2024-Q1|";
        amounts.split('|').for_each(|text| assert!(is_amount(text.as_bytes()), "{text}"));
        names.split('|').for_each(|text| assert!(!is_amount(text.as_bytes()), "{text}"));
    }

    #[test]
    fn times_that_sort_wrongly_are_told_from_other_texts() {
        let times = "Jan 5 2026|5th March 2024|Mon, 3 Feb|3/2024|4/12/23|9:05|11:30 PM|104:00:00|2024-1-5|Sep-24";
        let others = "2024-Q1|2024-03|09:05|May|Mario 64|Marathon 2|10.0.0.1|18-24|Junction 5";
        times.split('|').for_each(|text| assert!(is_unsortable_time(text.as_bytes()), "{text}"));
        others.split('|').for_each(|text| assert!(!is_unsortable_time(text.as_bytes()), "{text}"));
    }
}
