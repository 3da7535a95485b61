//! Roots, logarithms and powers. A result that is not rational is rounded once, to the digits of a quotient.

use super::contract::Outcome;
use super::datum::Datum;
use super::numbers::{MAX_DIGITS, QUOTIENT_DIGITS, TOO_LONG, number, root};
use crate::number::{Decimal, Real};

pub fn sign<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    Ok(Datum::integer(arguments[0].parts().0.sign() as i8))
}

pub fn sqrt<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    if arguments[0].parts().0.sign().is_lt() {
        return Err("a negative number has no square root");
    }
    let root = root(arguments)?;
    number(root.parts().0.quotient_to_digits(root.parts().1, QUOTIENT_DIGITS).normalized())
}

fn ln_of(value: &Datum) -> Result<Real, &'static str> {
    let is_positive = value.parts().0.sign().is_gt();
    is_positive.then(|| Real::ln(value.parts())).ok_or("only a positive number has a logarithm")
}

fn over<'a>(value: &Datum, divisor: &Real) -> Outcome<'a> {
    ln_of(value)?.over(divisor, QUOTIENT_DIGITS).map_or(Ok(Datum::Null), number)
}

pub fn ln<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    over(&arguments[0], &Real::of(Datum::integer(1).parts()))
}

/// To the base that comes first, or else to `BASE`.
pub fn log<'a, const BASE: u8>(arguments: &'a [Datum]) -> Outcome<'a> {
    match arguments {
        [base, value] => over(value, &ln_of(base)?),
        _ => over(&arguments[0], &ln_of(&Datum::integer(BASE))?),
    }
}

pub fn exp<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    number(Real::of(arguments[0].parts()).exp(QUOTIENT_DIGITS).ok_or(TOO_LONG)?)
}

/// A whole power of a decimal is exact, if it has at most 1,000 digits.
pub fn power<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let ((above, below), exponent) = (arguments[0].parts(), &arguments[1]);
    let whole =
        Some(exponent.floor_at(0)).filter(|&whole| Datum::integer(whole).compare(exponent).is_eq());
    let raised = |base: &Decimal| {
        let times = whole?.unsigned_abs();
        let base = (times <= MAX_DIGITS.into()).then(|| base.normalized())?;
        (0..times).try_fold(Decimal::from(1), |power, _| (&power * &base).within_digits(MAX_DIGITS))
    };
    let is_inverse = exponent.parts().0.sign().is_lt();
    if above.sign().is_eq() && whole != Some(0) {
        return Ok(if is_inverse { Datum::Null } else { Datum::integer(0) });
    }
    match raised(above).zip(raised(below)) {
        Some((above, below)) if below == 1.into() && !is_inverse => number(above),
        Some((above, below)) if is_inverse => {
            number(below.quotient_to_digits(&above, QUOTIENT_DIGITS))
        }
        Some((above, below)) => number(above.quotient_to_digits(&below, QUOTIENT_DIGITS)),
        None if above.sign().is_lt() && whole.is_none() => {
            Err("a negative number has only whole powers")
        }
        None => {
            let size = if above.sign().is_lt() { -above } else { above.clone() };
            let power = Real::ln((&size, below))
                .times(exponent.parts())
                .exp(QUOTIENT_DIGITS)
                .ok_or(TOO_LONG)?;
            number(if above.sign().is_lt() && whole.is_some_and(|own| own % 2 != 0) {
                -&power
            } else {
                power
            })
        }
    }
}

/// `ntile`. Its arguments are the row's number, the number of rows and the number of tiles. If the rows do not divide
/// evenly, the first tiles get one more.
pub fn tile<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let [row, rows, tiles] =
        [0, 1, 2].map(|index| arguments[index].floor_at(0).min(i64::MAX.into()));
    if tiles < 1 || !(1..=rows).contains(&row) {
        return Err("ntile takes a number above 0");
    }
    let (size, larger) = (rows / tiles, rows % tiles);
    Ok(Datum::integer(match row - 1 - larger * (size + 1) {
        ..0 => (row - 1) / (size + 1) + 1,
        later => larger + later / size + 1,
    }))
}
