//! Exact numbers: how they are spelled, computed with and printed.

mod binary;
mod decimal;
mod division;
mod duration;
mod fixed;
mod float;
mod format;
mod logarithms;
mod order;
mod scaled;
mod value;

pub use decimal::{Decimal, Tie};
pub use division::Rounding;
pub use fixed::POWERS_OF_TEN;
pub use format::{MINUS_SIGN, NumberError, NumberFormat, Watch};
pub use logarithms::Real;
pub use order::{invert, write_order_of_whole};
pub use scaled::Scaled;
pub use value::{Digits, Value};
