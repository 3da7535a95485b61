//! What a sample shows about the numbers of one column. The run compares these findings across all files.

use brc_common::{Guess, NumberFormat};

/// How the numbers of one column are written.
#[derive(Clone, Default)]
pub struct Spelled {
    pub format: NumberFormat,
    /// It holds no numbers at all.
    pub has_words: bool,
    /// The sign or currency that they carry.
    pub unit: Option<&'static str>,
    /// Some carry none, and are not zero.
    pub has_bare_amounts: bool,
    pub dots: Dots,
    /// A cell such as `1,200`, if nothing shows what its comma is. It is then no number.
    pub open_comma: Option<String>,
    /// The guesses that were made about the column, except the one about its unit.
    pub guesses: Vec<Guess>,
}

/// What the sample of one column shows about its dots.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Dots {
    /// It has none, or a flag says what they are.
    #[default]
    Silent,
    /// Some cell, such as `0.125` or `2.5`, can only have a decimal point.
    Point,
    /// It has decimal commas, or dots that can only group thousands.
    Comma,
    /// Every dot is ambiguous, like that of `cell`, say `1.200`. It is read as a decimal point unless `is_doubted`.
    Open { cell: String, is_doubted: bool },
}
