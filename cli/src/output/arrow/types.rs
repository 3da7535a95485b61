//! Finds the type that holds every cell of a column.

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, TimeUnit};
use brc_common::time::calendar::DAY;

use crate::output::column::{Kind, Numbers};
use crate::output::readback::{float_in, time_in};

/// Any number of so many digits is a 64-bit integer.
const INTEGER_DIGITS: usize = 18;
/// So many seconds before and after 1970 can be counted in nanoseconds.
const SECONDS_OF_NANOS: i64 = i64::MAX / 1_000_000_000 - 1;

/// What the cells so far need.
pub struct Needs {
    kind: Kind,
    whole_digits: usize,
    decimals: usize,
    has_clock: bool,
    has_nanos: bool,
    /// A time is too far off for nanoseconds.
    is_far: bool,
    /// A float or a time could not be read.
    has_misfit: bool,
}

/// Whether it is negative, and its digits before and after the point.
pub fn parts(number: &[u8]) -> (bool, &[u8], &[u8]) {
    let digits = number.strip_prefix(b"-").or(number.strip_prefix(b"~")).unwrap_or(number);
    let (whole, rest) =
        digits.split_at(digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len()));
    (
        number.starts_with(b"-"),
        whole.strip_prefix(b"0").unwrap_or(whole),
        rest.get(1..).unwrap_or_default(),
    )
}

impl Needs {
    pub fn new(kind: Kind) -> Self {
        Self {
            kind,
            whole_digits: 0,
            decimals: 0,
            has_clock: false,
            has_nanos: false,
            is_far: false,
            has_misfit: false,
        }
    }

    #[inline]
    pub fn add(&mut self, cell: &[u8]) {
        match self.kind {
            _ if cell.is_empty() => {}
            Kind::Text | Kind::Truth => {}
            // Only a number of hundreds of digits is past the range of floats.
            Kind::Number(Numbers::Rounded) => {
                self.has_misfit |= cell.len() > 300 && float_in(cell).is_none()
            }
            Kind::Number(_) => {
                let (_, whole, decimals) = parts(cell);
                self.whole_digits = self.whole_digits.max(whole.len());
                self.decimals = self.decimals.max(decimals.len());
            }
            Kind::Date | Kind::Timestamp | Kind::Instant => match time_in(cell) {
                Some(time) => {
                    self.has_clock |= time.second % DAY != 0 || time.nanosecond != 0;
                    self.has_nanos |= time.nanosecond % 1000 != 0;
                    self.is_far |= time.second.abs() > SECONDS_OF_NANOS;
                }
                None => self.has_misfit = true,
            },
        }
    }

    /// `None` if there is none. Wider decimals exist, but most readers round them or refuse them.
    pub fn data_type(&self) -> Option<DataType> {
        let unit = if self.has_nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond };
        Some(match self.kind {
            _ if self.has_misfit || (self.has_nanos && self.is_far) => return None,
            _ if self.whole_digits + self.decimals > DECIMAL128_MAX_PRECISION.into() => {
                return None;
            }
            Kind::Text => DataType::Utf8,
            Kind::Truth => DataType::Boolean,
            Kind::Number(Numbers::Rounded) => DataType::Float64,
            Kind::Number(Numbers::Whole)
                if self.decimals == 0 && self.whole_digits <= INTEGER_DIGITS =>
            {
                DataType::Int64
            }
            Kind::Number(_) => DataType::Decimal128(DECIMAL128_MAX_PRECISION, self.decimals as i8),
            Kind::Date if !self.has_clock => DataType::Date32,
            Kind::Date | Kind::Timestamp => DataType::Timestamp(unit, None),
            Kind::Instant => DataType::Timestamp(unit, Some("UTC".into())),
        })
    }
}
