//! Tells a number from a word, before it is known how its column writes numbers.

use brc_common::NumberFormat;

/// The signs that numbers may carry. A sign comes before any that it contains, as `US$` comes before `$`.
pub const SIGNS: [&str; 25] = [
    "US$", "AU$", "CA$", "HK$", "NZ$", "R$", "A$", "C$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽",
    "₺", "₪", "₫", "₴", "₦", "₱", "฿", "¢", "%",
];

/// Currencies that are written in letters. Only a list tells `NGN 40` from `SKU 40`.
pub const CODES: [&str; 60] = [
    "AED", "ARS", "AUD", "BDT", "BGN", "BRL", "CAD", "CHF", "CLP", "CNY", "COP", "CZK", "DKK",
    "EGP", "EUR", "GBP", "GHS", "HKD", "HUF", "IDR", "ILS", "INR", "ISK", "JPY", "KES", "KRW",
    "KWD", "KZT", "LKR", "MAD", "MXN", "MYR", "NGN", "NOK", "NZD", "PEN", "PHP", "PKR", "PLN",
    "QAR", "RON", "RSD", "RUB", "SAR", "SEK", "SGD", "THB", "TRY", "TWD", "TZS", "UAH", "UGX",
    "USD", "VND", "ZAR", "Kč", "Rp", "Rs", "kr", "zł",
];

/// Whether it is digits with at most a minus and one dot, as most numbers are.
pub fn is_plain_number(cell: &[u8]) -> bool {
    let digits = cell.strip_prefix(b"-").unwrap_or(cell);
    let others = digits.iter().filter(|byte| !byte.is_ascii_digit());
    others.clone().all(|&byte| byte == b'.') && others.count() < digits.len().min(2)
}

/// Whether some way of writing numbers may read it: digits, with marks between them and signs around them.
pub fn may_be_number(cell: &[u8], numbers: &NumberFormat) -> bool {
    is_plain_number(cell)
        || (cell.iter().any(u8::is_ascii_digit)
            && numbers.parse(cell).map_or_else(|_| is_dressed(cell), |number| number.is_some()))
}

pub fn may_be_value(cell: &[u8], numbers: &NumberFormat) -> bool {
    may_be_number(cell, numbers) || numbers.is_missing(cell)
}

fn is_dressed(cell: &[u8]) -> bool {
    // No currency has more than three letters. This rejects most words, times and identifiers early.
    if cell.iter().filter(|byte| byte.is_ascii_alphabetic()).count() > 3 || cell.contains(&b':') {
        return false;
    }
    let text = String::from_utf8_lossy(cell);
    let is_around = |letter: char| {
        "+-()%$., \t".contains(letter) || !(letter.is_ascii() || letter.is_alphanumeric())
    };
    let within = without_currency(text.trim_matches(is_around)).trim_matches(is_around);
    let is_mark = |letter: char| ".,'’\u{a0}\u{202f}\u{fffd}".contains(letter);
    // A plain space groups only an amount with decimals: `1 200,50`, but not the phone number `555 123`.
    let has_decimal_mark = within.contains([',', '.']);
    let is_mark = |letter: char| is_mark(letter) || (letter == ' ' && has_decimal_mark);
    let (groups, marks): (Vec<_>, Vec<_>) =
        (within.split(is_mark).collect(), within.matches(is_mark).collect());
    // In a number, the inner groups have 3 digits (or 2, in lakhs). In a date or an IP address they need not.
    let has_decimals = !matches!(marks[..], [.., before, last] if before == last);
    let inner = groups.get(1..groups.len() - usize::from(has_decimals)).unwrap_or_default();
    groups.iter().all(|group| !group.is_empty() && group.bytes().all(|byte| byte.is_ascii_digit()))
        && marks.last() != Some(&" ")
        && inner.iter().all(|group| matches!(group.len(), 2 | 3))
        && inner.last().is_none_or(|group| group.len() == 3)
}

/// Strips a currency that has letters. A code counts only if the rest has a blank, dot or comma, or
/// `PHP7` would be an amount.
fn without_currency(text: &str) -> &str {
    let stands_apart =
        |rest: &&str| rest.contains(['.', ',', '\u{fffd}']) || rest.contains(char::is_whitespace);
    if !text.contains(char::is_alphabetic) {
        return text;
    }
    let without = |unit: &&str| text.strip_prefix(unit).or_else(|| text.strip_suffix(unit));
    let without_code = || CODES.iter().find_map(without).filter(stands_apart);
    SIGNS.iter().find_map(without).or_else(without_code).unwrap_or(text)
}
