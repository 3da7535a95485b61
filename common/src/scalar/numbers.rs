//! Arithmetic. Only a quotient within a row is ever rounded.

use std::cmp::Ordering;

use super::contract::{Outcome, Routine, Setting, routine};
use super::datum::{Datum, ROOT_DIGITS};
use crate::number::{Decimal, Rounding};

/// The most digits that a computed number may have.
pub const MAX_DIGITS: u32 = 1000;
/// The most digits in the numerator or the denominator of a ratio, which may hold squares.
const MAX_RATIO_DIGITS: u32 = 20 * MAX_DIGITS;
pub const QUOTIENT_DIGITS: u32 = 18;
pub const TOO_LONG: &str = "a result of more than 1,000 digits";

pub fn number<'a>(number: Decimal) -> Outcome<'a> {
    number.within_digits(MAX_DIGITS).map(Datum::Number).ok_or(TOO_LONG)
}

fn ratio<'a>(above: Decimal, below: Decimal) -> Outcome<'a> {
    let [above, below] =
        [above, below].map(|part| part.within_digits(MAX_RATIO_DIGITS).ok_or(TOO_LONG));
    Ok(Datum::ratio(above?, below?))
}

/// Brings `a / b` and `c / d` to a common denominator. Returns both numerators, and then the denominator.
fn in_common(arguments: &[Datum]) -> [Decimal; 3] {
    let ((a, b), (c, d)) = (arguments[0].parts(), arguments[1].parts());
    [a * d, c * b, b * d]
}

fn termwise<'a>(arguments: &[Datum], join: fn(&Decimal, &Decimal) -> Decimal) -> Outcome<'a> {
    if let [Datum::Number(left), Datum::Number(right)] = arguments {
        return number(join(left, right));
    }
    let [left, right, divisor] = in_common(arguments);
    ratio(join(&left, &right), divisor)
}

pub fn add<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    termwise(arguments, |left, right| left + right)
}

pub fn subtract<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    termwise(arguments, |left, right| left - right)
}

pub fn multiply<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let ((a, b), (c, d)) = (arguments[0].parts(), arguments[1].parts());
    if let [Datum::Number(_), Datum::Number(_)] = arguments {
        number(a * c)
    } else {
        ratio(a * c, b * d)
    }
}

/// `NULL` for a divisor of zero.
fn dividing<'a>(arguments: &[Datum], divide: fn(&Decimal, &Decimal) -> Decimal) -> Outcome<'a> {
    match arguments {
        [_, divisor] if divisor.parts().0.sign().is_eq() => Ok(Datum::Null),
        [Datum::Number(above), Datum::Number(below)] => number(divide(above, below)),
        _ => {
            let [above, below, _] = in_common(arguments);
            number(divide(&above, &below))
        }
    }
}

pub fn divide<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    dividing(arguments, |above, below| above.quotient_to_digits(below, QUOTIENT_DIGITS))
}

pub fn divide_exactly<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let [above, below, _] = in_common(arguments);
    ratio(above, below)
}

pub fn divide_wholly<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    dividing(arguments, |above, below| above.whole_quotient(below, Rounding::TowardZero))
}

/// It has the sign of the dividend.
pub fn remainder<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    if arguments[1].parts().0.sign().is_eq() {
        return Ok(Datum::Null);
    }
    termwise(arguments, |above, below| {
        above - &(&above.whole_quotient(below, Rounding::TowardZero) * below)
    })
}

/// The lower edge of a bin of some width.
pub fn bin<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    dividing(arguments, |value, width| &value.whole_quotient(width, Rounding::Down) * width)
}

/// The square root of its size, as a quotient.
pub fn root<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let (above, below) = arguments[0].parts();
    ratio((above * below).root_of_ratio(1, ROOT_DIGITS, 0), below.clone())
}

pub fn abs<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(match &arguments[0] {
        Datum::Number(number) if number.sign().is_lt() => Datum::Number(-number),
        Datum::Ratio(parts) if parts[0].sign().is_lt() => {
            Datum::ratio(-&parts[0], parts[1].clone())
        }
        other => other.borrowed(),
    })
}

pub fn round<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let most = i64::from(MAX_DIGITS);
    let places = arguments.get(1).map_or(0, |places| places.count().clamp(-most - 1, most));
    match &arguments[0] {
        Datum::Number(own) if i64::from(own.scale()) <= places => number(own.clone()),
        other => number(other.parts().0.quotient_to_places(other.parts().1, places as i32)),
    }
}

fn whole<'a>(value: &Datum, rounding: Rounding) -> Outcome<'a> {
    let (above, below) = value.parts();
    number(above.whole_quotient(below, rounding))
}

pub fn floor<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    whole(&arguments[0], Rounding::Down)
}

pub fn ceil<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    whole(&arguments[0], Rounding::Up)
}

pub fn trunc<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let Some(places) = arguments.get(1) else { return whole(&arguments[0], Rounding::TowardZero) };
    let (most, (above, below)) = (i64::from(MAX_DIGITS), arguments[0].parts());
    let unit = Decimal::shifted(1, places.count().clamp(-most, most) as i32);
    number((&above.whole_quotient(&(below * &unit), Rounding::TowardZero) * &unit).normalized())
}

/// `nullif`. Like `first_known` and `is_between` below, it is a function because writing it out with `CASE` or
/// comparisons would repeat the first argument.
pub fn null_if<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let are_equal =
        !arguments.iter().any(Datum::is_null) && arguments[0].compare(&arguments[1]).is_eq();
    Ok(if are_equal { Datum::Null } else { arguments[0].borrowed() })
}

pub fn first_known<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(arguments.iter().find(|value| !value.is_null()).map_or(Datum::Null, Datum::borrowed))
}

pub fn is_between<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let is_beyond = |end: &Datum, side| {
        (!arguments[0].is_null() && !end.is_null()).then(|| arguments[0].compare(end) == side)
    };
    Ok(
        match [
            is_beyond(&arguments[1], Ordering::Less),
            is_beyond(&arguments[2], Ordering::Greater),
        ] {
            [Some(false), Some(false)] => Datum::integer(1),
            [Some(true), _] | [_, Some(true)] => Datum::integer(0),
            _ => Datum::Null,
        },
    )
}

fn extreme<'a>(arguments: &'a [Datum], wins: Ordering) -> Outcome<'a> {
    let values = arguments.iter().filter(|value| !value.is_null());
    let best = values.reduce(|best, value| if value.compare(best) == wins { value } else { best });
    Ok(best.map_or(Datum::Null, Datum::borrowed))
}

pub fn greatest<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    extreme(arguments, Ordering::Greater)
}

pub fn least<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    extreme(arguments, Ordering::Less)
}

/// Whether the first is one of the others.
pub fn is_among(setting: &Setting) -> Result<Routine, String> {
    let listed = setting.constants[1..].iter().map(|item| Some(item.clone()?.into_owned()));
    let mut listed: Vec<Datum> =
        listed.collect::<Option<_>>().ok_or("the list must be constant")?;
    listed.sort_by(|a, b| a.compare(b));
    routine(move |arguments| {
        Ok(Datum::integer(listed.binary_search_by(|item| item.compare(&arguments[0])).is_ok()))
    })
}
