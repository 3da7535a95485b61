//! What can be wrong with a row.

use brc_common::NumberError;
use brc_common::scalar::Refusal;
use brc_common::time::TimeError;

use super::rows::RowSet;

/// Why a record has no cells that can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flaw {
    /// The field with this index has text after its closing quote.
    TextAfterQuote(usize),
    /// The input ends inside the quotes of the field with this index.
    OpenQuote(usize),
    /// An LF outside quotes, where lines end in CR.
    StrayLineFeed,
    /// It has so many fields.
    Width(usize),
    /// It is longer than the dialect allows. Where it ends is unknown.
    TooLong,
    /// Its key columns together are longer than any record may be.
    KeyTooLong,
    /// A line of JSON or logfmt is broken.
    Syntax(Syntax),
    /// The value of the wanted field with this index is not well-formed.
    Value(usize),
    /// It fits no template. It leaves the first at the field with this index, or after the last.
    OffTemplate(usize),
    /// A `#Fields:` line names other fields than the first did.
    OtherFields,
    /// It has a name too many, or too long, to be described.
    TooManyNames,
    /// A cell that is being described is not in the encoding that was given.
    Undecodable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Syntax {
    NoObject,
    OpenString,
    Brackets,
    TooDeep,
    TextAfterObject,
    /// A colon after something that is no string, or a backslash outside of one.
    StrayMark,
    TextAfterString,
    NoPair,
    /// Found only where all members are wanted.
    Member,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BadCell {
    Value(NumberError),
    /// A filter compares it with a number.
    Tested(NumberError),
    Time(TimeError),
    /// A filter compares it with a time.
    TestedTime(TimeError),
    Encoding,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    Record(Flaw),
    /// In the plan's column with this index.
    Cell(usize, BadCell),
    /// A function gave no value.
    Refused(Refusal),
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// What the steps of one batch have met on the way.
#[derive(Default)]
pub struct Findings {
    /// At most one for each row, as a row leaves the batch with its first.
    pub faults: Vec<(usize, Fault)>,
    /// The rows whose cells have given one of those.
    pub faulty: RowSet,
    /// The rows that some kernel left to the reference.
    pub by_reference: RowSet,
    pub bare_separator_rows: u64,
}

impl Findings {
    /// Takes a row out of `rows`, for its cell in `column`.
    #[cold]
    pub fn reject(&mut self, rows: &mut RowSet, row: usize, column: usize, why: BadCell) {
        rows.remove(row);
        self.add(row, Fault::Cell(column, why));
    }

    #[cold]
    pub fn add(&mut self, row: usize, fault: Fault) {
        self.faulty.insert(row);
        self.faults.push((row, fault));
    }

    /// Takes back all faults but the first so many.
    pub fn pardon(&mut self, kept: usize) {
        self.faults.drain(kept..).for_each(|(row, _)| self.faulty.remove(row));
    }
}
