//! Functions of one row, or of one group's statistics. Each is defined once, here, on single values.
//!
//! A new one is a function in one of these files, and a line in `table.rs`.

mod casts;
mod clock;
mod contract;
mod datum;
mod formats;
pub mod lists;
mod logs;
mod masks;
mod maths;
mod numbers;
pub mod order;
mod parts;
mod patterns;
mod re2;
mod running;
mod statistics;
mod strings;
mod table;
mod texts;
mod times;

pub use casts::{show, truth_of};
pub use clock::{MICROS, Time};
pub use contract::{Definition, DigitRule, Refusal, Routine};
pub use datum::{Datum, Storage, Type};
pub use numbers::{MAX_DIGITS, QUOTIENT_DIGITS};
pub use parts::{Length, Part};
pub use running::Running;
pub use table::Scalar;
pub use texts::{letters, starts_letter};
pub use times::time_format;
