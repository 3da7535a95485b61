//! What the kernel of a function provides.

use brc_common::Scaled;
use brc_common::scalar::Datum;
use brc_common::time::Zone;

use crate::batch::{Batch, Cells, Numbers, RowSet, Vector};
use crate::eval::column::Column;
use crate::simd::Kernel;

/// A function's kernel. Most are a type with a generic method `compute`, and get this trait from [`kernel`].
pub trait Function: Send {
    /// Writes results to `out`, which starts empty, and returns the rows that it handled. A
    /// returned row without a result is `NULL`. Rows that are errors, or whose result is uncertain,
    /// must be left out: the reference takes them.
    fn run(&mut self, kernel: Kernel, arguments: Arguments, out: &mut Column) -> RowSet;
}

/// A kernel, unless there is none for a call with these constants.
pub type Prepared = Option<Box<dyn Function>>;

pub fn prepared(function: impl Function + 'static) -> Prepared {
    Some(Box::new(function))
}

#[derive(Clone, Copy)]
pub struct Arguments<'a> {
    /// The values of the arguments that the function table lists for this kernel. A constant is repeated in every row.
    pub vectors: &'a [Vector<'a>],
    /// The rows to compute. None has a `NULL` argument, unless the function handles nulls itself.
    pub rows: RowSet,
    pub batch: Batch<'a>,
}

impl<'a> Arguments<'a> {
    #[inline(always)]
    pub fn numbers(self, index: usize) -> &'a Numbers {
        self.vectors[index].numbers()
    }

    #[inline(always)]
    pub fn cells(self, index: usize) -> Cells<'a> {
        self.vectors[index].cells()
    }
}

/// What is known of a call before any row is.
pub struct Setup<'a> {
    /// For each argument, its value if it is a constant.
    pub constants: &'a [Option<Datum<'a>>],
    pub zone: Option<&'a Zone>,
}

/// Each of these gives `None` unless the argument is such a constant.
impl Setup<'_> {
    pub fn text(&self, index: usize) -> Option<&str> {
        let Datum::Text(text) = self.constants.get(index)?.as_ref()? else { return None };
        str::from_utf8(text).ok()
    }

    pub fn number(&self, index: usize) -> Option<Scaled> {
        let Datum::Number(number) = self.constants.get(index)?.as_ref()? else { return None };
        Scaled::of(number)
    }

    /// A number that is rounded down.
    pub fn integer(&self, index: usize) -> Option<i64> {
        let Datum::Number(number) = self.constants.get(index)?.as_ref()? else { return None };
        number.floor_at(0).try_into().ok()
    }

    pub fn has(&self, index: usize) -> bool {
        index < self.constants.len()
    }
}

/// Implements [`Function`] for a type with this method, which is compiled for each instruction set:
///
/// ```text
/// #[inline(always)]
/// fn compute<S: Simd>(&mut self, simd: S, arguments: Arguments, out: &mut Column) -> RowSet
/// ```
macro_rules! kernel {
    ($function:ty) => {
        impl $crate::simd::Routine for (&mut $function, Arguments<'_>, &mut Column) {
            type Output = RowSet;
            $crate::simd::own_symbol!();

            #[inline(always)]
            fn run<S: Simd>(self, simd: S) -> RowSet {
                self.0.compute(simd, self.1, self.2)
            }
        }

        impl super::contract::Function for $function {
            fn run(
                &mut self,
                kernel: $crate::simd::Kernel,
                arguments: Arguments,
                out: &mut Column,
            ) -> RowSet {
                kernel.run((self, arguments, out)).unwrap_or_default()
            }
        }
    };
}

pub(super) use kernel;
