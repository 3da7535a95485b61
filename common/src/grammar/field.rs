//! One field of a log line: what it may hold, and how its text becomes a cell.

/// It ends where its closing text first comes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    /// So many runs of blanks belong to it, as the one in `04/Mar/2021:23:06:07 -0100` does.
    pub blanks: u8,
    /// The fixed text after it. Only the last field may lack one.
    pub closing: Vec<u8>,
    /// Where it may not, two blanks in a row are padding, which would shift all later fields.
    pub may_be_empty: bool,
    /// Its closing text may also stand within it, as a blank may in a decoded path, or a quote in an agent.
    /// A line that does not fit otherwise is read so, if that can be done in just one way.
    pub may_hold_closing: bool,
    pub escapes: Escapes,
    pub meaning: Meaning,
}

/// The kind of text that a field may hold. It is checked on every line, so that a line with a field too many or too
/// few does not pass. Each kind but [`Shape::Address`] also takes `-`, which servers write for a value that they lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Anything. It goes on past `, ` and ` : `, as nginx's lists do.
    Text,
    /// Anything between quotes.
    Quoted,
    /// Anything but the separator.
    Word,
    /// A whole number.
    Count,
    /// Three digits, or the `0` that proxies write for no answer.
    Status,
    /// A number such as `0.250`.
    Decimal,
    /// One of those for each upstream that was tried: `0.004, 0.015 : 0.002`.
    Decimals,
    /// A date, a time of day, or both.
    Time,
    /// A host's name or address, perhaps with a port.
    Host,
    /// One of those, or a list such as `10.0.0.1, 10.0.0.2`.
    Hosts,
    /// The same, but not `-`.
    Address,
    /// A user's name. It may have blanks, but not around a `-` or an address, as those are other fields.
    User,
}

/// How a field writes the bytes that it cannot hold as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Escapes {
    None,
    /// `\xHH`.
    Hex,
    /// `\xHH`, `\"` and `\\`.
    Server,
    /// `\xHH`, and all of JSON's.
    Json,
    /// It may stand in quotes of its own, between which `""` is a quote.
    OwnQuotes,
}

/// What a field's text stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    AsWritten,
    /// A list such as `0.004, 0.015` is the sum of its numbers.
    Sum,
    /// `-1` is a missing value.
    MinusOneIsMissing,
    /// An address and a port. One of IPv6 gets the brackets that it lacks, or `2001:db8::1:443` would be another.
    Socket,
    /// A time of day in UTC, though it has no offset.
    UtcClock,
}

/// A part of a line format, as a configuration has it.
pub(super) enum Piece {
    Fixed(String),
    Variable(Field),
}

impl Field {
    /// One with no closing text yet, whose text is its cell.
    pub(super) fn new(name: &str, shape: Shape) -> Self {
        Self {
            name: name.into(),
            shape,
            blanks: 0,
            closing: Vec::new(),
            may_be_empty: false,
            may_hold_closing: false,
            escapes: Escapes::None,
            meaning: Meaning::AsWritten,
        }
    }
}

impl Shape {
    /// Whether a neighbour's text would pass for it, whatever that is.
    pub fn is_free(self) -> bool {
        matches!(self, Self::Text | Self::Quoted | Self::Word | Self::User)
    }
}
