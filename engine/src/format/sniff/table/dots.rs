//! Weighs whether the dots of a column are decimal points, or group thousands as in `1.200` beside `950`.

use brc_common::{NumberFormat, Separator, Watch};

use crate::format::sniff::sample::Sample;
use crate::format::sniff::spelled::Dots;

/// `cells` are the column's, and can be read with `format`. `has_currency` if they carry such a sign.
pub fn weigh(data: &Sample, cells: &[&[u8]], format: &NumberFormat, has_currency: bool) -> Dots {
    if format.decimal_comma {
        return Dots::Comma;
    }
    let (mut open, mut has_whole) = (None, false);
    for &cell in cells {
        if !cell.contains(&b'.') {
            has_whole = has_whole || format.parse(cell).is_ok();
        } else if NumberFormat::may_group_by_dot(cell) && format.thousands.is_empty() {
            open = open.or(Some(cell));
        } else if format.parse(cell).is_ok() {
            return Dots::Point;
        }
    }
    let Some(cell) = open else {
        return if format.thousands == b"," { Dots::Point } else { Dots::Silent };
    };
    // Where semicolons separate, `1.000` beside `-3.000` is likelier round thousands than needless zeros.
    let is_round = data.dialect.separator == Separator::Byte(b';')
        && cells.iter().all(|cell| cell.ends_with(b".000"));
    let is_doubted = has_whole || has_currency || is_round || has_decimal_commas(data);
    Dots::Open { cell: String::from_utf8_lossy(cell).into(), is_doubted }
}

/// What the workers must look out for: a first `1.200` below whole numbers under 1,000, or the other way round.
pub fn watch(dots: &Dots, data: &Sample, cells: &[&[u8]], has_currency: bool) -> Watch {
    let digits = |cell: &&[u8]| cell.iter().filter(|byte| byte.is_ascii_digit()).count();
    // Zeros and empty cells start many columns of decimals, so they raise no doubt on their own.
    let has_amounts =
        || cells.iter().any(|cell| cell.iter().any(|byte| matches!(byte, b'1'..=b'9')));
    let is_continental =
        || data.dialect.separator == Separator::Byte(b';') || has_decimal_commas(data);
    let has_small_numbers = || {
        cells.iter().all(|cell| digits(cell) <= 3)
            && (has_amounts() || has_currency || is_continental())
    };
    match dots {
        Dots::Silent if has_small_numbers() => Watch::Dots,
        Dots::Open { is_doubted: false, .. } => Watch::WholeNumbers,
        Dots::Silent | Dots::Open { .. } | Dots::Point | Dots::Comma => Watch::Nothing,
    }
}

/// Whether a text has a dot before exactly three digits. It has no branch, so that it runs in vectors.
pub fn has_three_decimals(text: &[u8]) -> bool {
    let digit = u8::is_ascii_digit;
    let from = |offset: usize| text.get(offset..).unwrap_or_default();
    let bytes = from(0).iter().zip(from(1)).zip(from(2)).zip(from(3)).zip(from(4));
    bytes.fold(false, |found, ((((dot, first), second), third), after)| {
        found | ((*dot == b'.') & digit(first) & digit(second) & digit(third) & !digit(after))
    })
}

/// Whether any cell of the first rows is a number such as `12,5`.
fn has_decimal_commas(data: &Sample) -> bool {
    let format = NumberFormat {
        decimal_comma: true,
        thousands: b".".into(),
        strip: ["€", "%"].map(Into::into).into(),
        ..NumberFormat::default()
    };
    let is_telling = |cell: &[u8]| has_telling_comma(cell) && format.parse(cell).is_ok();
    let mut rows = data.rows(data.start).take(data.depth);
    data.may_have_comma_in_cell() && rows.any(|row| data.fields(&row).fields().any(is_telling))
}

/// A comma that cannot be grouping thousands.
fn has_telling_comma(cell: &[u8]) -> bool {
    let digits_after =
        |comma: usize| cell[comma + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
    memchr::memchr(b',', cell).is_some_and(|comma| !matches!(digits_after(comma), 0 | 3))
}
