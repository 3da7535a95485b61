//! What can be wrong with a row, as facts.
//!
//! Workers send these values as serde derives them. So a new variant needs only its line here, and
//! its words in `cli/src/messages/rows.rs`.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::doubt::RowDoubt;
use crate::layout::Layout;
use crate::number::NumberError;
use crate::plan::Plan;
use crate::scalar::Refusal;
use crate::text::encoding::Undecoded;
use crate::time::TimeError;

/// Why a record has no cells that can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Flaw {
    /// The field with this index has text after its closing quote.
    TextAfterQuote(usize),
    /// The input ends inside the quotes of the field with this index.
    OpenQuote(usize),
    /// An LF outside quotes, where lines end in CR.
    StrayLineFeed,
    /// The record has the wrong number of fields: this many.
    Width(usize),
    /// It is longer than the dialect allows. Where it ends is unknown.
    TooLong,
    /// Its key columns together are longer than any record may be.
    KeyTooLong,
    /// It can be read in two ways.
    Doubt(RowDoubt),
    /// A line of JSON or logfmt is broken.
    Syntax(Syntax),
    /// The value of the wanted field with this index is not well-formed.
    Value(usize),
    /// In logfmt, there is doubt about where the value of the wanted field with this index ends.
    UnclearValue(usize),
    /// The line fits no template. This is the index of the field at which it stops matching the first template, or one
    /// past the last field.
    OffTemplate(usize),
    /// The line lacks the prefix of its log, and is not the continuation of an earlier record.
    NoEnvelope,
    /// It does not match `--pattern`.
    NoMatch,
    /// A year has ended in a log whose last line could not be seen.
    UnknownYear,
    /// The input ends within the array that has the records.
    UnclosedArray,
    /// What follows the array that has the records is not the end of its document, or another such.
    AfterArray,
    /// A `#Fields:` line names other fields than the first did.
    OtherFields,
    /// The record has a name that is too long for `describe`, or one more name than `describe` can list.
    TooManyNames,
    /// A cell that is being described has no sure text in the file's encoding.
    Undecodable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Syntax {
    NoObject,
    OpenString,
    Brackets,
    TooDeep,
    TextAfterObject,
    /// A colon after something that is no string, or a backslash outside of one.
    StrayMark,
    /// A member of an object is not a name, a colon and a value.
    NoColon,
    TextAfterString,
    NoPair,
    /// A lone CR or a NUL within a line, after which another line may start.
    StrayBreak,
    /// One of the parts into which a container's runtime has cut a line.
    PartOfLine,
    /// [`Flaw::UnclearValue`], where all names are wanted.
    UnclearValue,
    /// Found only where all members are wanted.
    Member,
}

impl Syntax {
    /// JSON that is nested deeper is [`Self::TooDeep`].
    pub const MAX_DEPTH: usize = 1000;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum BadCell {
    Value(NumberError),
    /// The cell is not a valid number, and a filter compares it with one.
    Tested(NumberError),
    Time(TimeError),
    /// The cell is not a valid time, and a filter compares it with one.
    TestedTime(TimeError),
    /// It is written as `01234` is, though the sample made its column one of numbers.
    LeadingZero,
    /// It is not text in the file's encoding.
    Encoding,
    /// The file is in one of two Latin code pages, which read this cell in different ways.
    EncodingInDoubt,
}

impl From<Undecoded> for BadCell {
    fn from(why: Undecoded) -> Self {
        match why {
            Undecoded::Unfit => Self::Encoding,
            Undecoded::InDoubt => Self::EncodingInDoubt,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Fault {
    Record(Flaw),
    /// In the plan's column with this index.
    Cell(usize, BadCell),
    /// A function gave no value.
    Refused(Refusal),
    /// The text stops being in the multi-byte encoding of this name, so nothing after it can be read.
    Malformed(String),
}

impl Fault {
    pub fn is_of_encoding(&self) -> bool {
        matches!(
            self,
            Self::Cell(_, BadCell::Encoding | BadCell::EncodingInDoubt)
                | Self::Record(Flaw::Undecodable)
                | Self::Malformed(_)
        )
    }
}

impl From<Refusal> for Fault {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

/// A bad row, with all that it takes to say what is wrong with it and which flag would accept it.
#[derive(Clone, Debug)]
pub struct FaultyRow {
    pub fault: Fault,
    /// As it stands in the input. A very long one lacks its middle.
    pub record: Vec<u8>,
    /// The start of the cell at fault, if the fault lies in one.
    pub cell: Vec<u8>,
    /// The layout of the row's file.
    pub layout: Arc<Layout>,
    pub plan: Arc<Plan>,
}
