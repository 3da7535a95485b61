//! Kernels for the common functions, each of which works out a call for many rows at once.
//!
//! The functions are defined in `brc_common::scalar`, which is the reference. A kernel gives the same results, and
//! leaves to the reference each row that it cannot prove. A new one is a type in one of these files, a line in
//! [`TABLE`], and some calls in `tests.rs`.

mod arithmetic;
mod calendar;
mod casts;
mod choices;
mod clock;
mod contract;
mod division;
mod instants;
mod like;
mod operands;
mod rounding;
mod slices;
#[cfg(test)]
mod tests;
mod texts;

use std::ops::Range;

use arithmetic::Sign;
use brc_common::Rounding::{Down, Nearest, TowardZero, Up};
use brc_common::scalar::{Length, Part, Scalar, time_format};
use brc_common::time::TimeFormat;
pub use contract::{Arguments, Function, Prepared, Setup};
use rounding::Outcome;
pub use rounding::compared_quotient;

/// A function's name, the arguments that its kernel takes as vectors, and what makes that kernel.
/// The other arguments must be constants.
type Entry = (&'static str, Range<usize>, fn(&Setup) -> Prepared);

const ALL: Range<usize> = 0..usize::MAX;
const FIRST: Range<usize> = 0..1;

#[rustfmt::skip]
static TABLE: &[Entry] = &[
    ("+", ALL, |setup| arithmetic::of(Sign::Plus, setup)),
    ("-", ALL, |setup| arithmetic::of(Sign::Minus, setup)),
    ("*", ALL, |setup| arithmetic::of(Sign::Times, setup)),
    ("abs", ALL, arithmetic::abs),
    ("/", ALL, division::quotient),
    ("//", ALL, |_| rounding::division(Outcome::Rounded(TowardZero))),
    ("%", ALL, |_| rounding::division(Outcome::Remainder)),
    ("(bin)", ALL, |_| rounding::division(Outcome::Bin)),
    ("greatest", ALL, |_| choices::extreme(true)),
    ("least", ALL, |_| choices::extreme(false)),
    ("(in)", FIRST, choices::is_among),

    ("||", ALL, texts::concat),
    ("concat", ALL, texts::concat),
    ("lower", ALL, |_| texts::change_case(b'A')),
    ("upper", ALL, |_| texts::change_case(b'a')),
    ("length", ALL, texts::length),
    ("replace", FIRST, texts::replace),
    ("trim", FIRST, |setup| slices::trim(true, true, setup)),
    ("ltrim", FIRST, |setup| slices::trim(true, false, setup)),
    ("rtrim", FIRST, |setup| slices::trim(false, true, setup)),
    ("substr", ALL, slices::substr),
    ("split_part", FIRST, slices::split_part),
    ("contains", FIRST, |setup| like::within(true, true, setup)),
    ("starts_with", FIRST, |setup| like::within(false, true, setup)),
    ("ends_with", FIRST, |setup| like::within(true, false, setup)),
    ("(like)", FIRST, |setup| like::pattern(false, setup)),
    ("(ilike)", FIRST, |setup| like::pattern(true, setup)),

    ("date_part", 1..2, |setup| calendar::part(Part::find(setup.text(0)?).ok()?, setup)),
    ("date_trunc", 1..2, calendar::truncate),
    ("date_diff", 1..3, calendar::difference),
    ("(bucket)", FIRST, |setup| calendar::bucket(Length::Micros(setup.integer(1)?), setup)),
    ("(bucket of months)", FIRST, |setup| calendar::bucket(Length::Months(setup.integer(1)?), setup)),
    ("(later)", ALL, instants::moved),
    ("(after)", ALL, instants::moved),
    ("epoch", ALL, instants::epoch),
    ("to_timestamp", ALL, |_| instants::from_count(6)),
    ("make_timestamp", ALL, |setup| instants::from_count(0).filter(|_| !setup.has(1))),
    ("strftime", FIRST, |setup| casts::time_as_text(setup.text(1)?, None, setup)),
    ("dayname", ALL, |setup| casts::time_as_text("%A", None, setup)),
    ("monthname", ALL, |setup| casts::time_as_text("%B", None, setup)),

    ("(number)", ALL, casts::number),
    ("(truth)", ALL, casts::truth),
    ("(interval)", ALL, instants::interval),
    ("(time)", ALL, |setup| casts::time(TimeFormat::Usual(None), true, setup)),
    ("(time without offset)", ALL, |setup| casts::time(TimeFormat::Usual(None), false, setup)),
    ("strptime", FIRST, |setup| casts::time(time_format(setup.text(1)?).ok()?, true, setup)),
    ("(date as text)", ALL, casts::date_as_text),
    ("(timestamp as text)", ALL, casts::timestamp_as_text),
];

/// The kernel of a call, with the arguments that it takes as vectors.
pub fn find(function: Scalar, setup: &Setup) -> Option<(Box<dyn Function>, Range<usize>)> {
    if let Some((_, vectors, prepare)) = TABLE.iter().find(|entry| entry.0 == function.name()) {
        return Some((prepare(setup)?, vectors.start..vectors.end.min(setup.constants.len())));
    }
    let kernel = match Part::find(function.name()) {
        // Such as `hour(t)`.
        Ok(part) => calendar::part(part, setup),
        Err(_) => rounding_of(function, setup, false),
    };
    Some((kernel?, FIRST))
}

/// The kernel of a call that rounds a quotient, as `floor(a / b)` does. It takes the two sides of the division.
pub fn rounded_quotient(function: Scalar, setup: &Setup) -> Prepared {
    rounding_of(function, setup, true)
}

fn rounding_of(function: Scalar, setup: &Setup, takes_quotient: bool) -> Prepared {
    let rounding = match function.name() {
        "floor" => Down,
        "ceil" => Up,
        "trunc" => TowardZero,
        "round" | "(integer)" | "(decimal)" => Nearest,
        _ => return None,
    };
    let places = if setup.has(1) { setup.integer(1)? } else { 0 };
    rounding::to_places(rounding, places, takes_quotient)
}
