//! Durations as programs log them, such as `18ms` and `1m30s`.

use super::decimal::Decimal;

/// Each unit with its length in seconds, as a mantissa and a scale. `ms` must come before its prefix `m`.
const UNITS: [(&str, i128, u32); 8] = [
    ("ns", 1, 9),
    ("us", 1, 6),
    ("\u{b5}s", 1, 6),
    ("\u{3bc}s", 1, 6),
    ("ms", 1, 3),
    ("s", 1, 0),
    ("m", 60, 0),
    ("h", 3600, 0),
];
/// The most digits in one number of a duration, so that it fits in 128 bits.
const MAX_DIGITS: usize = 30;

/// In seconds. Only zero may lack a unit.
pub fn seconds_of(text: &[u8]) -> Option<Decimal> {
    let (sign, mut rest) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let mut total = (rest == b"0").then(|| Decimal::new(0, 0));
    while !rest.is_empty() && rest != b"0" {
        let length = rest.iter().position(|&byte| !byte.is_ascii_digit() && byte != b'.')?;
        let (number, after) = rest.split_at(length);
        let decimals = number.iter().rev().position(|&byte| byte == b'.');
        let digits = number.iter().filter(|byte| byte.is_ascii_digit());
        let count = length - usize::from(decimals.is_some());
        if digits.clone().count() != count || !(1..=MAX_DIGITS).contains(&count) {
            return None;
        }
        let &(unit, seconds, scale) =
            UNITS.iter().find(|own| after.starts_with(own.0.as_bytes()))?;
        let mantissa = digits.fold(0, |all, digit| 10 * all + i128::from(digit - b'0'));
        let part = Decimal::new(sign * mantissa * seconds, decimals.unwrap_or(0) as u32 + scale);
        (total, rest) = (
            Some(total.map_or_else(|| part.clone(), |total| &total + &part)),
            &after[unit.len()..],
        );
        if rest == b"0" {
            return None;
        }
    }
    total
}
