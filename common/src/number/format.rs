//! What counts as a number in a value column.

use bstr::ByteSlice;
use num_bigint::BigInt;

use super::decimal::Decimal;
use super::duration::seconds_of;
use crate::blanks::trim_blanks;

const MAX_CHARACTERS: usize = 100;
const MAX_EXPONENT: i32 = NumberFormat::MAX_EXPONENT;

pub const MINUS_SIGN: &[u8] = "\u{2212}".as_bytes();

/// How numbers and missing values are spelled.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct NumberFormat {
    pub decimal_comma: bool,
    /// The mark between groups of three digits. Empty if there is none.
    pub thousands: Vec<u8>,
    /// A second such mark, which a number may have in place of the first.
    pub other_thousands: Vec<u8>,
    /// Groups before the last may have two digits, as in `1,23,456`.
    pub has_lakhs: bool,
    /// `(3.5)` and `3.5-` are negative.
    pub is_accounting: bool,
    /// Of the usual spellings of a missing value, only the empty one and `NaN` count.
    pub is_strict: bool,
    /// Marks, such as `$`, that may stand at either end of a number.
    pub strip: Vec<Vec<u8>>,
    /// Spellings of a missing value beyond the usual ones.
    pub missing: Vec<Vec<u8>>,
    pub watch: Watch,
    /// Each is a duration such as `18ms`, and stands for its seconds.
    pub reads_durations: bool,
}

/// Numbers that can be read, but show that the sample may have misled. The first of them ends the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Watch {
    #[default]
    Nothing,
    /// `1.200`, below a sample of whole numbers under 1,000.
    Dots,
    /// `950`, below a sample of numbers such as `1.200`.
    WholeNumbers,
    /// `0.05`, below a sample of numbers such as `5%`.
    BareAmounts,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, thiserror::Error, serde::Serialize, serde::Deserialize,
)]
pub enum NumberError {
    #[error("not a number")]
    Malformed,
    #[error("not a duration with its unit, as the first values of its column are")]
    NoDuration,
    #[error("infinity is not a number")]
    Infinite,
    #[error("a number may have at most {MAX_CHARACTERS} characters")]
    TooLong,
    #[error("an exponent must be within ±{MAX_EXPONENT}")]
    ExponentOutOfRange,
}

impl NumberFormat {
    pub const MAX_EXPONENT: i32 = 400;

    /// The value of a text that is a number with no flag's help.
    pub fn plain(text: &[u8]) -> Option<Decimal> {
        Self::default().parse(text).ok()?
    }

    /// Parses a number that brc itself has written, however long it is.
    pub fn written(text: &[u8]) -> Option<Decimal> {
        let (negative, unsigned) =
            text.strip_prefix(b"-").map_or((false, text), |rest| (true, rest));
        let (whole, fraction) = unsigned.split_once_str(".").unwrap_or((unsigned, b""));
        let digits = whole.iter().chain(fraction).map(|digit| digit - b'0');
        (!whole.is_empty() && all_digits(whole) && all_digits(fraction))
            .then(|| assemble(negative, digits, fraction.len() as i32))
    }

    /// Whether the one dot of a number could as well group thousands: in `-1.200 €`, but not in `0.125` or `2.5`.
    pub fn may_group_by_dot(cell: &[u8]) -> bool {
        let first = cell.iter().position(|&byte| byte.is_ascii_digit() || byte == b'.');
        let last = cell.iter().rposition(u8::is_ascii_digit);
        let digits = first.zip(last).and_then(|(first, last)| cell.get(first..=last));
        digits.and_then(|digits| digits.split_once_str(".")).is_some_and(|(whole, fraction)| {
            matches!(whole, [b'1'..=b'9', ..])
                && whole.len() <= 3
                && fraction.len() == 3
                && all_digits(whole)
                && all_digits(fraction)
        })
    }

    /// Whether a cell is one of those that [`Self::watch`] is for.
    #[inline]
    pub fn is_watched(&self, cell: &[u8]) -> bool {
        let is_watched = match self.watch {
            Watch::Nothing => false,
            Watch::Dots => Self::may_group_by_dot(cell),
            Watch::WholeNumbers => {
                !matches!(cell, [.., b'.', _, _, _])
                    && !cell.contains(&b'.')
                    && cell.iter().any(|byte| matches!(byte, b'1'..=b'9'))
            }
            Watch::BareAmounts => {
                let has = |sign: &[u8]| cell.last() == sign.last() || cell.contains_str(sign);
                !self.marks().take(1).any(has)
                    && cell.iter().any(|byte| matches!(byte, b'1'..=b'9'))
            }
        };
        is_watched && !self.is_missing(cell)
    }

    pub fn decimal_mark(&self) -> u8 {
        if self.decimal_comma { b',' } else { b'.' }
    }

    #[inline]
    pub fn is_missing(&self, text: &[u8]) -> bool {
        // No usual spelling starts with a digit, and this spares most cells the branches on their length.
        if text.first().is_some_and(u8::is_ascii_digit) && self.missing.is_empty() {
            return false;
        }
        let text = trim_blanks(text);
        let is = |marker: &[u8]| marker.eq_ignore_ascii_case(text);
        let is_usual = match text.len() {
            0 => true,
            _ if self.is_strict => text == b"NaN",
            2 => is(b"NA") || text == br"\N",
            3 => is(b"N/A") || is(b"NaN"),
            4 => is(b"null") || is(b"None") || is(b"#N/A"),
            _ => false,
        };
        is_usual || self.missing.iter().any(|marker| marker == text)
    }

    /// Whether a marker such as `-999` makes some plain number a missing value.
    pub fn has_numeric_missing_marker(&self) -> bool {
        self.missing.iter().flatten().any(u8::is_ascii_digit)
    }

    /// The value of a cell, or `None` if it is missing.
    pub fn parse(&self, text: &[u8]) -> Result<Option<Decimal>, NumberError> {
        if self.is_missing(text) {
            return Ok(None);
        }
        if self.reads_durations {
            return seconds_of(trim_blanks(text)).map(Some).ok_or(NumberError::NoDuration);
        }
        let text = self.strip_ends(text);
        let (negative, unsigned) = match text {
            // A price of `12,-` has a dash for its cents.
            [.., b'0'..=b'9', b'.' | b',', b'-'] => self.split_sign(&text[..text.len() - 1]),
            [b'(', inner @ .., b')'] | [inner @ .., b'-'] if self.is_accounting => {
                (true, self.strip_ends(inner))
            }
            _ => self.split_sign(text),
        };
        // A currency mark may follow the sign: `-$5`, or `- $5`.
        let has_mark = self.marks().any(|mark| trim_blanks(unsigned).starts_with(mark));
        let unsigned = if has_mark { self.strip_start(trim_blanks(unsigned)) } else { unsigned };
        if unsigned.eq_ignore_ascii_case(b"inf") || unsigned.eq_ignore_ascii_case(b"infinity") {
            return Err(NumberError::Infinite);
        }
        let (significand, exponent) =
            match unsigned.iter().position(|byte| matches!(byte, b'e' | b'E')) {
                Some(at) => (&unsigned[..at], parse_exponent(self.split_sign(&unsigned[at + 1..]))),
                None => (unsigned, Ok(0)),
            };
        let (whole, fraction) =
            significand.split_once_str(&[self.decimal_mark()]).unwrap_or((significand, b""));
        if !self.is_whole_part(whole) || !all_digits(fraction) || whole.len() + fraction.len() == 0
        {
            return Err(NumberError::Malformed);
        }
        let exponent = exponent?;
        if text.len() > MAX_CHARACTERS {
            return Err(NumberError::TooLong);
        }
        let digits = whole
            .iter()
            .chain(fraction)
            .filter(|byte| byte.is_ascii_digit())
            .map(|digit| digit - b'0');
        Ok(Some(assemble(negative, digits, fraction.len() as i32 - exponent)))
    }

    fn is_whole_part(&self, whole: &[u8]) -> bool {
        let is_grouped = |mark: &[u8], size: usize| {
            let Some((upper, last)) = whole.rsplit_once_str(mark) else { return false };
            let mut groups = upper.split_str(mark);
            groups.next().is_some_and(|first| {
                matches!(first, [b'1'..=b'9', ..]) && first.len() <= size && all_digits(first)
            }) && groups.all(|group| group.len() == size && all_digits(group))
                && last.len() == 3
                && all_digits(last)
        };
        all_digits(whole)
            || [&self.thousands, &self.other_thousands].into_iter().any(|mark| {
                !mark.is_empty() && (is_grouped(mark, 3) || (self.has_lakhs && is_grouped(mark, 2)))
            })
    }

    fn split_sign<'a>(&self, text: &'a [u8]) -> (bool, &'a [u8]) {
        match (text, text.strip_prefix(MINUS_SIGN)) {
            ([b'-', rest @ ..], _) | (_, Some(rest)) => (true, rest),
            ([b'+', rest @ ..], _) => (false, rest),
            _ => (false, text),
        }
    }

    fn marks(&self) -> impl Iterator<Item = &[u8]> {
        self.strip.iter().map(Vec::as_slice).filter(|mark| !mark.is_empty())
    }

    fn strip_start<'a>(&self, mut text: &'a [u8]) -> &'a [u8] {
        while let Some(rest) = self.marks().find_map(|mark| text.strip_prefix(mark)) {
            text = trim_blanks(rest);
        }
        text
    }

    fn strip_ends<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        let mut text = self.strip_start(trim_blanks(text));
        while let Some(rest) = self.marks().find_map(|mark| text.strip_suffix(mark)) {
            text = trim_blanks(rest);
        }
        text
    }
}

fn all_digits(text: &[u8]) -> bool {
    text.iter().all(u8::is_ascii_digit)
}

fn parse_exponent((negative, digits): (bool, &[u8])) -> Result<i32, NumberError> {
    if digits.is_empty() || !all_digits(digits) {
        return Err(NumberError::Malformed);
    }
    let size = digits
        .iter()
        .fold(0, |size, digit| (size * 10 + i32::from(digit - b'0')).min(MAX_EXPONENT + 1));
    if size > MAX_EXPONENT {
        return Err(NumberError::ExponentOutOfRange);
    }
    Ok(if negative { -size } else { size })
}

/// `±digits / 10^scale`, where a negative scale appends zeros.
fn assemble(negative: bool, digits: impl Iterator<Item = u8> + Clone, scale: i32) -> Decimal {
    let digits = digits.chain(std::iter::repeat_n(0, (-scale).max(0) as usize));
    let (sign, scale) = (if negative { -1 } else { 1 }, scale.max(0) as u32);
    match digits
        .clone()
        .try_fold(0i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit.into()))
    {
        Some(magnitude) => Decimal::new(magnitude * sign, scale),
        None => Decimal::from_big(
            digits.fold(BigInt::ZERO, |sum, digit| sum * 10 + digit) * sign,
            scale,
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(format: &NumberFormat, text: &str) -> Result<String, NumberError> {
        Ok(format.parse(text.as_bytes())?.map_or("missing".into(), |value| value.to_string()))
    }

    #[test]
    fn every_ordinary_spelling_is_exact() {
        let huge = format!("1{}", "0".repeat(400));
        let cases =
            [("12.37", "12.37"), (" +12\t", "12"), ("-.5", "-0.5"), ("5.", "5"), ("1E3", "1000")];
        let more = [
            ("1.5e-3", "0.0015"),
            ("-0.0", "0"),
            ("010", "10"),
            ("1e400", &huge),
            ("nUll", "missing"),
        ];
        for (text, want) in cases.into_iter().chain(more) {
            assert_eq!(read(&NumberFormat::default(), text).as_deref(), Ok(want), "{text}");
        }
    }

    #[test]
    fn near_misses_are_errors() {
        let plain = NumberFormat::default();
        for text in [
            "1x.0", "--1", "1..0", ".", "-", "1e", "e5", "1 2", "- 1", "1,5", "0x10", "1e5.0",
            "1_000",
        ] {
            assert_eq!(read(&plain, text), Err(NumberError::Malformed), "{text}");
        }
        assert_eq!(read(&plain, "-Infinity"), Err(NumberError::Infinite));
        assert_eq!(read(&plain, "1e-401"), Err(NumberError::ExponentOutOfRange));
        assert_eq!(read(&plain, &"1".repeat(101)), Err(NumberError::TooLong));
    }

    #[test]
    fn groups_are_checked_and_marks_are_stripped_only_at_the_ends() {
        let money =
            NumberFormat { thousands: b",".into(), strip: vec![b"$".into()], ..Default::default() };
        assert_eq!(read(&money, "-$1,234,567.5 ").as_deref(), Ok("-1234567.5"));
        for text in ["1,23", "1234,567", ",123", "0,123", "1$2", "1.234,5", "$"] {
            assert_eq!(read(&money, text), Err(NumberError::Malformed), "{text}");
        }
    }
}
