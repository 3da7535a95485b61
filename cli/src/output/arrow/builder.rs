//! Turns cells into an array of a type that was found to hold them.

use std::sync::Arc;

use arrow_array::builder::StringBuilder;
use arrow_array::types::{
    Date32Type, Decimal128Type, Float64Type, Int64Type, TimestampMicrosecondType,
    TimestampNanosecondType,
};
use arrow_array::{ArrayRef, ArrowPrimitiveType, BooleanArray, PrimitiveArray};
use arrow_schema::{DataType, TimeUnit};
use brc_common::table::Cell;

use super::numbers::{decimal, float};
use crate::output::printer::Printer;

pub fn array(printer: &Printer, column: usize, of: &DataType, cells: &[Cell]) -> ArrayRef {
    let mantissa = |cell: Cell, scale: u32| decimal(printer, column, cell)?.small_at(scale);
    let ticks = |cell: Cell, per_second: i64| {
        let time = printer.time(column, cell)?;
        Some(time.second * per_second + i64::from(time.nanosecond) / (1_000_000_000 / per_second))
    };
    match *of {
        DataType::Int64 => {
            primitive::<Int64Type>(of, cells, |cell| Some(mantissa(cell, 0)? as i64))
        }
        DataType::Decimal128(_, scale) => {
            primitive::<Decimal128Type>(of, cells, |cell| mantissa(cell, scale as u32))
        }
        DataType::Float64 => {
            primitive::<Float64Type>(of, cells, |cell| float(printer, column, cell))
        }
        DataType::Date32 => primitive::<Date32Type>(of, cells, |cell| {
            Some(printer.time(column, cell)?.days() as i32)
        }),
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            primitive::<TimestampNanosecondType>(of, cells, |cell| ticks(cell, 1_000_000_000))
        }
        DataType::Timestamp(..) => {
            primitive::<TimestampMicrosecondType>(of, cells, |cell| ticks(cell, 1_000_000))
        }
        DataType::List(ref element) => super::lists::array(element.data_type(), cells),
        DataType::Boolean => {
            let truth =
                |cell: &Cell| if let Cell::Truth(holds) = *cell { Some(holds) } else { None };
            Arc::new(cells.iter().map(truth).collect::<BooleanArray>())
        }
        // Arrow has many more types, of which only text is ever chosen.
        _ => texts(printer, column, cells),
    }
}

fn primitive<T: ArrowPrimitiveType>(
    of: &DataType,
    cells: &[Cell],
    convert: impl Fn(Cell) -> Option<T::Native>,
) -> ArrayRef {
    let values = cells.iter().map(|&cell| convert(cell));
    Arc::new(values.collect::<PrimitiveArray<T>>().with_data_type(of.clone()))
}

fn texts(printer: &Printer, column: usize, cells: &[Cell]) -> ArrayRef {
    let (mut texts, mut buffer) = (StringBuilder::new(), Vec::new());
    for &cell in cells {
        let text = (!matches!(cell, Cell::Null)).then(|| printer.text(column, cell, &mut buffer));
        texts.append_option(text.map(String::from_utf8_lossy));
    }
    Arc::new(texts.finish())
}
