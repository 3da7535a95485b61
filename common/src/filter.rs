//! Conditions that a row must meet to be counted.

use std::cmp::Ordering;

use crate::{Column, Decimal, NumberFormat};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// Whether a cell passes, given how it compares with the operand.
    #[inline(always)]
    pub fn accepts(self, order: Ordering) -> bool {
        // A bit each for greater, equal and less, so that no row causes a branch.
        let accepted: u8 = match self {
            Self::Equal => 0b010,
            Self::NotEqual => 0b101,
            Self::Less => 0b001,
            Self::LessOrEqual => 0b011,
            Self::Greater => 0b100,
            Self::GreaterOrEqual => 0b110,
        };
        accepted >> (order as i8 + 1) & 1 == 1
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Filter {
    pub column: Column,
    pub comparison: Comparison,
    /// Without its quotes.
    pub operand: String,
    pub is_quoted: bool,
}

impl Filter {
    /// The operand, if cells are to be compared as numbers. It is written as the file's numbers are, or else plainly.
    pub fn number(&self, numbers: &NumberFormat) -> Option<Decimal> {
        let as_in_file = NumberFormat { missing: Vec::new(), ..numbers.clone() };
        let read = |format: NumberFormat| format.parse(self.operand.as_bytes()).ok()?;
        read(as_in_file).or_else(|| read(NumberFormat::default())).filter(|_| !self.is_quoted)
    }
}
