//! Turns cells into an array of a type that was found to hold them.

use std::sync::Arc;

use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType,
    TimestampNanosecondType,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray, StringArray};
use arrow_schema::{DataType, TimeUnit};
use brc_common::time::calendar::DAY;
use brc_coordinator::answer::Cell;

use super::types::parts;
use crate::output::readback::{float_in, time_in};

pub fn array(of: &DataType, cells: &[Cell]) -> ArrayRef {
    let ticks = |per_second: i64| {
        move |cell: &[u8]| {
            let time = time_in(cell)?;
            Some(
                time.second * per_second
                    + i64::from(time.nanosecond) / (1_000_000_000 / per_second),
            )
        }
    };
    let present = cells.iter().map(|cell| (!matches!(cell, Cell::Empty)).then(|| cell.text()));
    match *of {
        DataType::Int64 => primitive::<Int64Type>(of, cells, |cell| Some(mantissa(cell, 0) as i64)),
        DataType::Decimal128(_, scale) => {
            primitive::<Decimal128Type>(of, cells, |cell| Some(mantissa(cell, scale as usize)))
        }
        DataType::Float64 => primitive::<Float64Type>(of, cells, float_in),
        DataType::Date32 => {
            primitive::<Date32Type>(of, cells, |cell| Some((time_in(cell)?.second / DAY) as i32))
        }
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            primitive::<TimestampNanosecondType>(of, cells, ticks(1_000_000_000))
        }
        DataType::Timestamp(..) => {
            primitive::<TimestampMicrosecondType>(of, cells, ticks(1_000_000))
        }
        DataType::Boolean => {
            Arc::new(present.map(|cell| Some(cell? == b"true")).collect::<BooleanArray>())
        }
        _ => {
            Arc::new(present.map(|cell| cell.map(String::from_utf8_lossy)).collect::<StringArray>())
        }
    }
}

fn primitive<T: ArrowPrimitiveType>(
    of: &DataType,
    cells: &[Cell],
    read: impl Fn(&[u8]) -> Option<T::Native>,
) -> ArrayRef {
    let values =
        cells.iter().map(|cell| Some(cell.text()).filter(|text| !text.is_empty()).and_then(&read));
    Arc::new(values.collect::<PrimitiveArray<T>>().with_data_type(of.clone()))
}

fn mantissa(number: &[u8], scale: usize) -> i128 {
    let (is_negative, whole, decimals) = parts(number);
    let digits =
        whole.iter().chain(decimals).fold(0, |sum, digit| 10 * sum + i128::from(digit - b'0'));
    digits * 10i128.pow((scale - decimals.len()) as u32) * if is_negative { -1 } else { 1 }
}
