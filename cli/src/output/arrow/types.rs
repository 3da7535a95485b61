//! Finds the Arrow type of a column. Its own type says which kind it is, and its values how wide that must be.

use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType, TimeUnit};
use brc_common::plan::ColumnType;
use brc_common::table::Cell;

use super::lists::Elements;
use super::numbers::{decimal, fits_a_float};
use crate::output::printer::Printer;

/// So many seconds before and after 1970 can be counted in nanoseconds.
const SECONDS_OF_NANOS: i64 = i64::MAX / 1_000_000_000 - 1;

/// What the cells of a column need, so far.
pub struct Needs<'a> {
    printer: &'a Printer<'a>,
    column: usize,
    whole_digits: u32,
    decimals: u32,
    /// The digits of some number do not fit in 64 bits.
    is_wide: bool,
    has_clock: bool,
    has_nanos: bool,
    /// A time is too far off for nanoseconds.
    is_far: bool,
    /// Some value is beyond every type of its kind.
    has_misfit: bool,
    elements: Elements,
}

impl<'a> Needs<'a> {
    pub fn new(printer: &'a Printer, column: usize) -> Self {
        // Declared decimals show even if the column has no value.
        let is_declared =
            matches!(printer.columns[column].of, ColumnType::Decimal { places: Some(_) });
        Self {
            printer,
            column,
            whole_digits: 0,
            decimals: printer.places(column).filter(|_| is_declared).unwrap_or(0),
            is_wide: false,
            has_clock: false,
            has_nanos: false,
            is_far: false,
            has_misfit: false,
            elements: Elements::default(),
        }
    }

    #[inline]
    pub fn add(&mut self, cell: Cell) {
        use ColumnType::*;
        let fits = match self.printer.columns[self.column].of {
            _ if matches!(cell, Cell::Null) => true,
            Text | Name | Interval | Truth => true,
            List => self.elements.add(cell),
            Quotient => fits_a_float(self.printer, self.column, cell),
            Integer | Decimal { .. } => self.add_decimal(cell).is_some(),
            Date | Timestamp | Instant | Bucket(_) => self.add_time(cell).is_some(),
        };
        self.has_misfit |= !fits;
    }

    /// Adds what other cells of the column need.
    pub fn widen(&mut self, other: &Self) {
        self.whole_digits = self.whole_digits.max(other.whole_digits);
        self.decimals = self.decimals.max(other.decimals);
        self.is_wide |= other.is_wide;
        self.has_clock |= other.has_clock;
        self.has_nanos |= other.has_nanos;
        self.is_far |= other.is_far;
        self.has_misfit |= other.has_misfit;
        self.elements.widen(other.elements);
    }

    fn add_decimal(&mut self, cell: Cell) -> Option<()> {
        let number = decimal(self.printer, self.column, cell)?;
        let mantissa = number.small_at(number.scale())?;
        let digits = mantissa.unsigned_abs().checked_ilog10().map_or(0, |power| power + 1);
        self.whole_digits = self.whole_digits.max(digits.saturating_sub(number.scale()));
        self.decimals = self.decimals.max(number.scale());
        self.is_wide |= i64::try_from(mantissa).is_err();
        Some(())
    }

    fn add_time(&mut self, cell: Cell) -> Option<()> {
        let time = self.printer.time(self.column, cell)?;
        self.has_clock |= time.clock() != 0 || time.nanosecond != 0;
        self.has_nanos |= time.nanosecond % 1000 != 0;
        self.is_far |= time.second.abs() > SECONDS_OF_NANOS;
        Some(())
    }

    /// The Arrow type that holds every cell, or `None`. Decimal256 is not used, as most readers round or refuse it.
    pub fn data_type(&self) -> Option<DataType> {
        use ColumnType::*;
        let unit = if self.has_nanos { TimeUnit::Nanosecond } else { TimeUnit::Microsecond };
        Some(match self.printer.columns[self.column].of {
            _ if self.has_misfit || (self.has_nanos && self.is_far) => return None,
            _ if self.whole_digits + self.decimals > DECIMAL128_MAX_PRECISION.into() => {
                return None;
            }
            Text | Name | Interval => DataType::Utf8,
            List => self.elements.data_type(),
            Truth => DataType::Boolean,
            Quotient => DataType::Float64,
            Integer if self.decimals == 0 && !self.is_wide => DataType::Int64,
            Integer | Decimal { .. } => {
                DataType::Decimal128(DECIMAL128_MAX_PRECISION, self.decimals as i8)
            }
            Date if !self.has_clock => DataType::Date32,
            Date | Timestamp | Bucket(_) => DataType::Timestamp(unit, None),
            Instant => DataType::Timestamp(unit, Some("UTC".into())),
        })
    }
}
