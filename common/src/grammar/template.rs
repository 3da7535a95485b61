//! The form of a log line: fields, with fixed text between them.

use std::str::FromStr;

use super::config;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    /// The text before the first field.
    pub opening: Vec<u8>,
    pub fields: Vec<Field>,
    /// What ends a last field that is a word, and starts any further fields.
    pub separator: u8,
    /// A line may go on with fields that have no name.
    pub allows_more: bool,
}

/// It ends where its closing text first comes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    pub shape: Shape,
    /// So many blanks belong to it, as the one in a time does.
    pub blanks: u8,
    /// Only the last field may lack one.
    pub closing: Vec<u8>,
}

/// What a field may hold. The narrow ones tell a line from one of another form, and from two that ran together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Anything. It goes on past `, ` and ` : `, as lists of addresses do.
    Text,
    /// Between quotes, with escapes.
    Quoted,
    /// Anything but the separator.
    Word,
    /// Digits, or `-`.
    Count,
    /// No `[`.
    Time,
    /// No dot or colon, so that it is no address.
    Name,
    /// As text, but more than `-`.
    Address,
}

/// Where a column's cell comes from. Fields are given by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Field(usize),
    Request(usize, Part),
    /// Two fields, with a blank between them.
    Joined(usize, usize),
}

/// Of a request such as `GET /a?b=1 HTTP/1.1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Method,
    Path,
    Query,
    Protocol,
}

const PARTS: [(&str, Part); 4] = [
    ("method", Part::Method),
    ("path", Part::Path),
    ("query", Part::Query),
    ("protocol", Part::Protocol),
];

impl Template {
    pub const MAX_FIELDS: usize = 1000;

    /// Its fields, and then the columns that follow from them.
    pub fn columns(&self) -> Vec<(&str, Source)> {
        let find = |name: &str| self.fields.iter().position(|field| field.name == name);
        let parts = find("request")
            .into_iter()
            .flat_map(|request| PARTS.map(|(name, part)| (name, Source::Request(request, part))));
        let timestamp = find("date")
            .zip(find("time"))
            .map(|(date, time)| ("timestamp", Source::Joined(date, time)));
        let own = self.fields.iter().enumerate();
        own.map(|(index, field)| (field.name.as_str(), Source::Field(index)))
            .chain(parts.chain(timestamp).filter(|(name, _)| find(name).is_none()))
            .collect()
    }

    pub fn source_of(&self, name: &str) -> Option<Source> {
        self.columns().into_iter().find(|(own, _)| *own == name).map(|(_, source)| source)
    }

    pub fn check(&self) -> Result<(), &'static str> {
        let Some((_, inner)) = self.fields.split_last() else {
            return Err("a line format needs a field, such as $status or %s");
        };
        if self.fields.len() > Self::MAX_FIELDS {
            return Err("a line format may have at most 1,000 fields");
        }
        let closings = self.fields.iter().flat_map(|field| &field.closing);
        let mut fixed = self.opening.iter().chain(closings).chain([&self.separator]);
        if fixed.any(|byte| matches!(byte, b'\n' | b'\r')) {
            return Err("a line format cannot hold a line break");
        }
        let is_open =
            |field: &Field| field.shape == Shape::Quoted && !field.closing.starts_with(b"\"");
        if inner.iter().any(|field| field.closing.is_empty()) || self.fields.iter().any(is_open) {
            return Err("the fields of a line format need some text between them");
        }
        Ok(())
    }

    fn empty() -> Self {
        Self { opening: Vec::new(), fields: Vec::new(), separator: b' ', allows_more: true }
    }

    pub(super) fn of(pieces: Vec<config::Piece>) -> Self {
        let mut template = Self::empty();
        for piece in pieces {
            match (piece, template.fields.last_mut()) {
                (config::Piece::Fixed(text), None) => template.opening.extend(text.bytes()),
                (config::Piece::Fixed(text), Some(last)) => last.closing.extend(text.bytes()),
                // Nothing tells where one ends, so they are one field.
                (config::Piece::Variable { name, .. }, Some(last)) if last.closing.is_empty() => {
                    (last.name, last.shape) = (format!("{}_{name}", last.name), Shape::Text);
                }
                (config::Piece::Variable { name, blanks }, _) => {
                    let shape = match name.as_str() {
                        "status" | "body_bytes_sent" | "bytes_sent" => Shape::Count,
                        _ => Shape::Text,
                    };
                    template.fields.push(Field { name, shape, blanks, closing: Vec::new() });
                }
            }
        }
        template.settle();
        template
    }

    /// Works out what depends on a field's neighbours.
    fn settle(&mut self) {
        let mut before = self.opening.last().copied();
        let mut names = std::collections::HashMap::<String, usize>::new();
        for field in &mut self.fields {
            let after = field.closing.first().copied();
            if (before, after) == (Some(b'"'), Some(b'"')) {
                field.shape = Shape::Quoted;
            }
            field.blanks *= u8::from(after == Some(b' '));
            before = field.closing.last().copied();
            let times = names.entry(field.name.clone()).or_default();
            *times += 1;
            if *times > 1 {
                field.name = format!("{}_{times}", field.name);
            }
        }
    }
}

/// From nginx's `log_format` or Apache's `LogFormat`.
impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template = Self::of(config::pieces(text)?);
        template.check()?;
        Ok(template)
    }
}
