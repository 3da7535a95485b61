//! One field of a log line: what it may hold, and how its text becomes a cell.

/// A field of a log line. It ends at the first occurrence of its closing text.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    /// How many runs of blanks lie within the field: `04/Mar/2021:23:06:07 -0100` has one.
    pub blanks: u8,
    /// The fixed text after it. Only the last field may lack one.
    pub closing: Vec<u8>,
    /// If the field may not be empty, two blanks in a row are padding. Reading them as an empty field would shift all
    /// later fields.
    pub may_be_empty: bool,
    /// The closing text may also occur within the field, such as a blank in a decoded path or a quote in a user agent.
    /// That is tried only for a line that does not fit otherwise, and accepted only if it fits in exactly one way.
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
    /// A decimal for each upstream that was tried: `0.004, 0.015 : 0.002`.
    Decimals,
    /// A date, a time of day, or both.
    Time,
    /// A host's name or address, perhaps with a port.
    Host,
    /// One host, or a list such as `10.0.0.1, 10.0.0.2`.
    Hosts,
    /// Like `Hosts`, but `-` is not allowed.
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
    /// An address and a port. An IPv6 address gets brackets, or else `2001:db8::1:443` would read as another address.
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
    /// Whether the shape accepts nearly any text, so that a neighbouring field's text would pass its check too.
    pub fn is_free(self) -> bool {
        matches!(self, Self::Text | Self::Quoted | Self::Word | Self::User)
    }
}
