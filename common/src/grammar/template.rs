//! The form of a log line: fields, with fixed text between them.

use std::str::FromStr;

use super::config::{self, LineFormat};
use super::field::{Escapes, Field, Meaning, Piece, Shape};
use super::variables;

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

/// Where a column's cell comes from. Fields are given by their index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Field(usize),
    Request(usize, Part),
    /// A date and a time of day, with a blank between them.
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

/// Names that work for the logs of all web servers, each with the names that particular servers use for that field.
const COMMON_NAMES: [(&str, &[&str]); 4] = [
    ("client", &["client_ip", "remote_ip", "x_forwarded_for"]),
    ("time", &["request_date", "start_time"]),
    ("status", &["status_code", "response_code", "http_status", "elb_status_code"]),
    ("bytes", &["bytes_read", "bytes_sent", "sent_bytes"]),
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
        let columns = self.columns();
        let find =
            |name: &str| columns.iter().find(|(own, _)| *own == name).map(|&(_, source)| source);
        let others = COMMON_NAMES
            .iter()
            .filter(|(common, _)| *common == name)
            .flat_map(|(_, others)| *others);
        find(name).or_else(|| others.copied().find_map(find))
    }

    /// The names that all web servers' logs answer to, as far as it has those columns.
    pub fn common_names(&self) -> impl Iterator<Item = &'static str> {
        COMMON_NAMES.iter().map(|(name, _)| *name).filter(|name| self.source_of(name).is_some())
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

    pub(super) fn of(LineFormat { pieces, escapes }: LineFormat) -> Self {
        let (mut opening, mut fields) = (Vec::new(), Vec::<Field>::new());
        // For each field, whether a blank may stand in its value.
        let mut has_blanks = Vec::new();
        for piece in pieces {
            match (piece, fields.last_mut()) {
                (Piece::Fixed(text), None) => opening.extend(text.bytes()),
                (Piece::Fixed(text), Some(last)) => last.closing.extend(text.bytes()),
                // With no text between two variables, nothing shows where the first ends, so they become one field.
                (Piece::Variable(next), Some(last)) if last.closing.is_empty() => {
                    last.name = format!("{}_{}", last.name, next.name);
                    (last.shape, last.meaning) = (Shape::Text, Meaning::AsWritten);
                    last.blanks = last.blanks.saturating_add(next.blanks);
                    has_blanks[fields.len() - 1] |= variables::may_have_blanks(&next.name);
                }
                (Piece::Variable(field), _) => {
                    has_blanks.push(variables::may_have_blanks(&field.name));
                    fields.push(field);
                }
            }
        }
        let mut template = Self { opening, fields, separator: b' ', allows_more: true };
        template.settle_quotes(escapes);
        template.settle_empty_fields(escapes);
        for (field, has_blanks) in template.fields.iter_mut().zip(has_blanks) {
            field.may_hold_closing = may_hold_closing(field, has_blanks);
        }
        template.number_repeated_names();
        template
    }

    /// The byte before a field, unless it starts the line.
    fn byte_before(&self, index: usize) -> Option<u8> {
        let fixed = index.checked_sub(1).map_or(&self.opening, |last| &self.fields[last].closing);
        fixed.last().copied()
    }

    fn settle_quotes(&mut self, escapes: Escapes) {
        for index in 0..self.fields.len() {
            let (before, field) = (self.byte_before(index), &mut self.fields[index]);
            let after = field.closing.first().copied();
            field.escapes = escapes;
            if (before, after) == (Some(b'"'), Some(b'"')) && field.shape.is_free() {
                field.shape = Shape::Quoted;
                // nginx writes neither `\"` nor `\\`, but its syntax is also used for logs that have them.
                field.escapes = if escapes == Escapes::Hex { Escapes::Server } else { escapes };
            }
            // Blanks need counting only where one would end the field.
            if after.map_or(field.shape != Shape::Time, |after| after != b' ') {
                field.blanks = 0;
            }
        }
    }

    /// Decides which fields may be empty. In `Apr  1 10:00:01 web1`, the two blanks are padding: reading them as an
    /// empty `$day` would shift the time into `$host`. So a field between blanks may not be empty, unless a later field
    /// has a shape whose check would catch the shift.
    fn settle_empty_fields(&mut self, escapes: Escapes) {
        // With these, nginx writes nothing in place of `-`.
        let omits_values = matches!(escapes, Escapes::None | Escapes::Json);
        let mut would_shift_show = false;
        for index in (0..self.fields.len()).rev() {
            let (before, field) = (self.byte_before(index), &mut self.fields[index]);
            let is_between_blanks =
                matches!(before, None | Some(b' ')) && matches!(field.closing[..], [] | [b' ', ..]);
            would_shift_show &= field.closing == b" ";
            let is_always_there = matches!(field.shape, Shape::Status | Shape::Time)
                || field.name.ends_with("bytes_sent");
            let takes_the_rest = field.closing.is_empty() && field.shape == Shape::Text;
            field.may_be_empty = !is_always_there
                && (omits_values
                    || !is_between_blanks
                    || takes_the_rest
                    || variables::is_often_empty(&field.name)
                    || (field.shape.is_free() && would_shift_show));
            would_shift_show |= !field.shape.is_free();
        }
    }

    fn number_repeated_names(&mut self) {
        let mut names = std::collections::HashMap::<String, usize>::new();
        for field in &mut self.fields {
            let times = names.entry(field.name.clone()).or_default();
            *times += 1;
            if *times > 1 {
                field.name = format!("{}_{times}", field.name);
            }
        }
    }
}

fn may_hold_closing(field: &Field, has_blanks: bool) -> bool {
    match (field.shape, &field.closing[..]) {
        (Shape::Quoted, _) => field.escapes == Escapes::None || variables::is_agent(&field.name),
        (Shape::Text | Shape::User, b" ") => has_blanks,
        // As in `$remote_addr:$remote_port`, with an address of IPv6.
        (Shape::Hosts, b":") | (Shape::Time, b":" | b"-" | b"/") => true,
        (Shape::Decimals, b"," | b", " | b":" | b" : ") => true,
        _ => false,
    }
}

/// From nginx's `log_format` or Apache's `LogFormat`.
impl FromStr for Template {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let template = Self::of(config::parse(text)?);
        template.check()?;
        Ok(template)
    }
}
