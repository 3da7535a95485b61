//! Converts cells to Arrow's numbers. The pass that chooses types and the pass that writes both use these functions, so
//! the chosen type always fits the values.

use brc_common::table::Cell;
use brc_common::{Decimal, Value};

use crate::output::printer::Printer;

/// A cell's number, rounded as it would be printed. An estimate loses its `~`, which an integer column cannot show.
#[inline]
pub fn decimal(printer: &Printer, column: usize, cell: Cell) -> Option<Decimal> {
    match cell {
        Cell::Number(number) => Some(printer.rounded(column, number)),
        Cell::Estimate(count) => Some(count.into()),
        Cell::Null
        | Cell::Text(_)
        | Cell::List(_)
        | Cell::Truth(_)
        | Cell::Time(_)
        | Cell::Interval(_) => None,
    }
}

/// The float nearest to the exact value, unless `--round` has asked for a rounded one.
#[inline]
pub fn float(printer: &Printer, column: usize, cell: Cell) -> Option<f64> {
    if let (Cell::Number(number), None) = (cell, printer.places(column)) {
        return number.value().to_float();
    }
    printer.float(column, cell)
}

/// Whether [`float`] returns `Some`. Square roots are slow, so one whose square is of a usual size is not computed.
#[inline]
pub fn fits_a_float(printer: &Printer, column: usize, cell: Cell) -> bool {
    if let Cell::Number(number) = cell
        && let Value::Root(square, _) = number.value()
        && square.scale() <= 100
        && square.small_at(square.scale()).is_some()
    {
        return true;
    }
    float(printer, column, cell).is_some()
}
