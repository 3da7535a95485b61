//! Apache's `LogFormat`: directives such as `%h`, `%>s`, `%{Referer}i` and `%400,501{User-agent}i`.

use super::field::{Field, Piece, Shape};
use super::variables;

/// The directives whose column does not depend on an argument.
const DIRECTIVES: [(&str, &str); 28] = [
    ("a", "remote_addr"),
    ("A", "server_addr"),
    ("b", "body_bytes_sent"),
    ("B", "body_bytes_sent"),
    ("D", "request_time_us"),
    ("f", "request_filename"),
    ("h", "remote_addr"),
    ("H", "server_protocol"),
    ("I", "request_length"),
    ("k", "connection_requests"),
    ("l", "remote_ident"),
    ("L", "request_id"),
    ("m", "request_method"),
    ("O", "bytes_sent"),
    ("p", "server_port"),
    ("P", "pid"),
    ("q", "query_string"),
    ("r", "request"),
    ("R", "handler"),
    ("s", "status"),
    ("S", "bytes_transferred"),
    ("T", "request_time"),
    ("u", "remote_user"),
    ("U", "uri"),
    ("v", "server_name"),
    ("V", "host"),
    ("X", "connection_status"),
    ("^FB", "time_to_first_byte_us"),
];

/// What may stand between the parts of one time.
const TIME_JOINTS: [&str; 8] = ["", " ", ".", ",", ":", "T", "-", "/"];

/// The conversions of `strftime` that give each part of a time: year, month, day, hour, minute, second and zone.
const TIME_PARTS: [&str; 7] =
    ["YyFDxcs", "mbBhFDxcs", "dejFDxcs", "HIklTRXrcs", "MTRXrcs", "STXrcs", "zZ"];

struct Directive<'a> {
    /// One letter, or three characters such as `^FB`.
    code: &'a str,
    /// What stands in braces.
    argument: &'a str,
}

pub(super) fn pieces(mut format: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((fixed, rest)) = format.split_once('%') {
        pieces.push(Piece::Fixed(fixed.into()));
        let directive;
        (directive, format) = Directive::take(rest);
        match directive.time() {
            Some((_, "")) => pieces.extend([
                Piece::Fixed("[".into()),
                Piece::Variable(variables::field("time_local")),
                Piece::Fixed("]".into()),
            ]),
            Some((is_end, pattern)) if pattern.contains('%') => {
                let mut pattern = pattern.to_owned();
                while let Some(rest) = take_part_of_time(format, is_end, &mut pattern) {
                    format = rest;
                }
                pieces.push(Piece::Variable(time_field(&pattern)));
            }
            Some((_, unit)) => {
                pieces.push(Piece::Variable(variables::field(&format!("time_{unit}"))));
            }
            None if directive.code == "%" => pieces.push(Piece::Fixed("%".into())),
            None => pieces.push(Piece::Variable(directive.field()?)),
        }
    }
    pieces.push(Piece::Fixed(format.into()));
    Ok(pieces)
}

impl<'a> Directive<'a> {
    /// The directive whose `%` stands before `text`, and the text after it.
    fn take(text: &'a str) -> (Self, &'a str) {
        let is_modifier = |letter| matches!(letter, '0'..='9' | ',' | '!' | '<' | '>');
        let text = text.trim_start_matches(is_modifier);
        let (argument, text) =
            text.strip_prefix('{').and_then(|on| on.split_once('}')).unwrap_or(("", text));
        let text = text.trim_start_matches(is_modifier);
        let letters = if text.starts_with('^') { 3 } else { 1 };
        let length = text.char_indices().nth(letters).map_or(text.len(), |(at, _)| at);
        (Self { code: &text[..length], argument }, &text[length..])
    }

    /// For a time directive (`%t`): whether it gives the end of the request rather than its start, and its format.
    fn time(&self) -> Option<(bool, &'a str)> {
        let after = |word: &str| {
            let rest = self.argument.strip_prefix(word)?;
            rest.strip_prefix(':').or(rest.is_empty().then_some(rest))
        };
        let form = after("end").or_else(|| after("begin")).unwrap_or(self.argument);
        (self.code == "t").then_some((after("end").is_some(), form))
    }

    fn field(&self) -> Result<Field, String> {
        let own = self.argument.to_ascii_lowercase().replace('-', "_");
        let name = match (self.code, self.argument) {
            ("i", _) => format!("http_{own}"),
            ("o", _) => format!("sent_http_{own}"),
            ("^ti", _) => format!("trailer_{own}"),
            ("^to", _) => format!("sent_trailer_{own}"),
            ("C", _) => format!("cookie_{own}"),
            // Anybody can set these, so their names say nothing of their kind.
            ("e" | "n" | "x" | "c", _) => return Ok(Field::new(&own, Shape::Text)),
            ("P", "hextid") => return Ok(Field::new("pid", Shape::Word)),
            ("T", "ms" | "us") => format!("request_time_{own}"),
            ("p", "remote") => "remote_port".into(),
            (code, _) => match DIRECTIVES.iter().find(|(known, _)| *known == code) {
                Some((_, name)) => (*name).into(),
                None => return Err(format!("%{code} is no directive of Apache's LogFormat")),
            },
        };
        Ok(variables::field(&name))
    }
}

/// Apache has no conversion for a fraction, so its manual builds one time from three directives:
/// `%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t`. If `format` starts with a further part of the time in `pattern`, this
/// adds it there, and returns the text after it.
fn take_part_of_time<'a>(format: &'a str, is_end: bool, pattern: &mut String) -> Option<&'a str> {
    let (joint, rest) = format.split_once('%').filter(|(joint, _)| TIME_JOINTS.contains(joint))?;
    let (directive, rest) = Directive::take(rest);
    let part = match directive.time().filter(|(own, _)| *own == is_end)?.1 {
        "msec_frac" | "usec_frac" if matches!(joint, "." | ",") => "%f",
        part if part.contains('%') => part,
        _ => return None,
    };
    let has = |text: &str, letters: &str| conversions(text).any(|own| letters.contains(own));
    if TIME_PARTS.iter().any(|letters| has(pattern, letters) && has(part, letters)) {
        return None;
    }
    pattern.extend([joint, part]);
    Some(rest)
}

/// The `d` and `b` of `%d/%b`.
fn conversions(pattern: &str) -> impl Iterator<Item = char> {
    pattern.split('%').skip(1).filter_map(|part| part.chars().find(char::is_ascii_alphabetic))
}

fn time_field(pattern: &str) -> Field {
    let spelled =
        [("%c", "%a %b %e %T %Y"), ("%r", "%T %p"), ("%T", "%H:%M:%S"), ("%F", "%Y-%m-%d")]
            .iter()
            .fold(pattern.to_owned(), |pattern, (short, long)| pattern.replace(short, long));
    let is_in_times = |letter: char| letter.is_ascii_alphanumeric() || "%/:+-., ".contains(letter);
    let is_checked = spelled.contains([':', '-', '/'])
        && spelled.chars().all(is_in_times)
        && conversions(&spelled).count() > 1;
    let blanks = spelled.split(' ').filter(|word| !word.is_empty()).count().saturating_sub(1);
    Field {
        blanks: blanks.try_into().unwrap_or(u8::MAX),
        ..Field::new("time_local", if is_checked { Shape::Time } else { Shape::Text })
    }
}
