//! One value of an expression, and its type.

use std::borrow::Cow;
use std::cmp::Ordering;

use crate::number::{Decimal, Value};

/// A root that takes part in arithmetic has so many digits, which is far more than are printed.
pub const ROOT_DIGITS: u32 = 40;

/// How values are held.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Storage {
    Text,
    /// A truth is 0 or 1. A time counts microseconds from 1970 on the run's clocks, and an interval is so many.
    Number,
}

/// What values mean, and so how they are printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// Of `NULL`, and of a parameter that takes whatever its neighbours have.
    Any,
    Text,
    /// Text that sorts by value where it is a number, such as a key that flags asked for.
    Name,
    /// Held as the text of a JSON array.
    List,
    Number,
    Truth,
    Date,
    Timestamp,
    /// A timestamp that is printed with its offset.
    Instant,
    Interval,
}

impl Type {
    pub fn storage(self) -> Storage {
        match self {
            Self::Text | Self::Name | Self::List => Storage::Text,
            Self::Any | Self::Number | Self::Truth => Storage::Number,
            Self::Date | Self::Timestamp | Self::Instant | Self::Interval => Storage::Number,
        }
    }

    pub fn is_time(self) -> bool {
        matches!(self, Self::Date | Self::Timestamp | Self::Instant)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum<'a> {
    Null,
    Number(Decimal),
    /// A numerator and a positive denominator. Only statistics give these.
    Ratio(Box<[Decimal; 2]>),
    /// UTF-8, though nothing relies on that.
    Text(Cow<'a, [u8]>),
}

impl<'a> Datum<'a> {
    #[inline(always)]
    pub fn integer(integer: impl Into<i128>) -> Self {
        Self::Number(Decimal::new(integer.into(), 0))
    }

    #[inline(always)]
    pub fn of_text(text: impl Into<Cow<'a, [u8]>>) -> Self {
        Self::Text(text.into())
    }

    pub fn ratio(above: Decimal, below: Decimal) -> Self {
        match below.sign() {
            Ordering::Equal => Self::Null,
            Ordering::Less => Self::Ratio([-&above, -&below].into()),
            Ordering::Greater => Self::Ratio([above, below].into()),
        }
    }

    #[inline(always)]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// `None` if it is missing.
    pub fn truth(&self) -> Option<bool> {
        (!self.is_null()).then(|| self.parts().0.sign().is_ne())
    }

    /// Empty unless it is text.
    #[inline(always)]
    pub fn text(&self) -> &[u8] {
        if let Self::Text(text) = self { text } else { &[] }
    }

    /// The value as a numerator and a positive denominator. Anything but a number gives 0 / 1.
    #[inline(always)]
    pub fn parts(&self) -> (&Decimal, &Decimal) {
        static WHOLE: [Decimal; 2] = [Decimal::new(0, 0), Decimal::new(1, 0)];
        match self {
            Self::Number(number) => (number, &WHOLE[1]),
            Self::Ratio(parts) => (&parts[0], &parts[1]),
            _ => (&WHOLE[0], &WHOLE[1]),
        }
    }

    /// The greatest mantissa at `scale` that is not above it, within the bounds of the type.
    #[inline]
    pub fn floor_at(&self, scale: u32) -> i128 {
        match self {
            Self::Ratio(parts) => {
                let unit = &parts[1] * &Decimal::new(1, scale);
                parts[0].whole_quotient(&unit, crate::number::Rounding::Down).floor_at(0)
            }
            _ => self.parts().0.floor_at(scale),
        }
    }

    /// The value as a count or a position: rounded down, and clamped to the range of `i32`.
    #[inline]
    pub fn count(&self) -> i64 {
        self.floor_at(0).clamp(i32::MIN.into(), i32::MAX.into()) as i64
    }

    /// Numbers go by value, and texts by their bytes.
    #[inline]
    pub fn compare(&self, other: &Datum) -> Ordering {
        match (self, other) {
            (Self::Text(ours), Datum::Text(theirs)) => ours[..].cmp(&theirs[..]),
            (Self::Number(ours), Datum::Number(theirs)) => ours.cmp(theirs),
            _ => {
                let ((a, b), (c, d)) = (self.parts(), other.parts());
                (a * d).cmp(&(c * b))
            }
        }
    }

    #[inline]
    pub fn borrowed(&self) -> Datum<'_> {
        match self {
            Self::Text(text) => Datum::Text(Cow::Borrowed(text)),
            other => other.clone(),
        }
    }

    pub fn into_owned(self) -> Datum<'static> {
        match self {
            Self::Null => Datum::Null,
            Self::Number(number) => Datum::Number(number),
            Self::Ratio(parts) => Datum::Ratio(parts),
            Self::Text(text) => Datum::Text(text.into_owned().into()),
        }
    }

    pub fn into_value(self) -> Option<Value> {
        Some(match self {
            Self::Null => return None,
            Self::Number(number) => Value::Exact(number),
            Self::Ratio(parts) => Value::Quotient(parts),
            Self::Text(text) => Value::Text(String::from_utf8_lossy(&text).into()),
        })
    }
}

impl From<Option<Value>> for Datum<'_> {
    fn from(value: Option<Value>) -> Self {
        match value {
            None => Self::Null,
            Some(Value::Count(count)) => Self::integer(count),
            Some(Value::Exact(number)) => Self::Number(number),
            Some(Value::Ratio(number, divisor)) => {
                Self::ratio(number, Decimal::new(divisor as i128, 0))
            }
            Some(Value::Root(number, divisor)) => {
                Self::ratio(number.root_of_ratio(divisor, ROOT_DIGITS, 0), 1.into())
            }
            Some(Value::Quotient(parts)) => Self::Ratio(parts),
            Some(Value::Text(text)) => Self::of_text(text.into_bytes()),
        }
    }
}
