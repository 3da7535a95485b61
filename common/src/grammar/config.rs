//! Reads a line format as it stands in the configuration of nginx or Apache.

use super::apache;
use super::field::{Escapes, Piece};
use super::variables;

/// A line format, before its fields know their neighbours.
pub(super) struct LineFormat {
    pub pieces: Vec<Piece>,
    pub escapes: Escapes,
}

/// Parses a line format. `text` may be a whole directive, only its quoted strings, or the bare format.
pub(super) fn parse(text: &str) -> Result<LineFormat, String> {
    let (words, format) = within_directive(text.trim()).unwrap_or_else(|| ("", unescape(text)));
    let pieces = nginx(&format);
    if !pieces.iter().any(|piece| matches!(piece, Piece::Variable(_))) {
        return Ok(LineFormat { pieces: apache::pieces(&format)?, escapes: Escapes::Server });
    }
    let escapes = match words.split_whitespace().find_map(|word| word.strip_prefix("escape=")) {
        Some("none") => Escapes::None,
        Some("json") => Escapes::Json,
        // nginx's default writes no other escape than `\xHH`, so reading JSON's as well does no harm.
        None if format.starts_with('{') => Escapes::Json,
        None | Some("default") => Escapes::Hex,
        Some(other) => return Err(format!("escape={other} is none of default, json and none")),
    };
    Ok(LineFormat { pieces, escapes })
}

/// The words before the first quote, such as `log_format main escape=json`, and the strings after them as one.
fn within_directive(text: &str) -> Option<(&str, String)> {
    let first = text.find(['"', '\''])?;
    let keyword = text[..first].split_whitespace().next();
    let is_directive = |word: &str| {
        word == "log_format"
            || word.starts_with("escape=")
            || word.eq_ignore_ascii_case("LogFormat")
    };
    if !keyword.is_none_or(is_directive) {
        return None;
    }
    let (mut rest, mut strings) = (&text[first..], Vec::new());
    while let Some(quote) = rest.chars().next().filter(|letter| matches!(letter, '"' | '\'')) {
        let mut is_escaped = false;
        let length = rest[1..].find(|letter| {
            let closes = letter == quote && !is_escaped;
            is_escaped = letter == '\\' && !is_escaped;
            closes
        })?;
        strings.push(&rest[1..=length]);
        rest = rest[length + 2..].trim_start();
    }
    // In `"$request" "$status"` the quotes are the line's own.
    let is_quoted = keyword.is_some()
        || text.starts_with('\'')
        || matches!(strings[..], [only] if only.contains(' '));
    (is_quoted && !rest.contains(['$', '%'])).then(|| (&text[..first], unescape(&strings.concat())))
}

fn unescape(text: &str) -> String {
    let plain = |part: &str| part.replace("\\\"", "\"").replace("\\'", "'").replace("\\t", "\t");
    text.split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
}

/// `$name` and `${name}`.
pub(super) fn nginx(format: &str) -> Vec<Piece> {
    let mut parts = format.split('$');
    let mut pieces = vec![Piece::Fixed(parts.next().unwrap_or_default().into())];
    for part in parts {
        let is_outside = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        let bare = part.split_at(part.find(is_outside).unwrap_or(part.len()));
        let (name, rest) = part.strip_prefix('{').and_then(|on| on.split_once('}')).unwrap_or(bare);
        pieces.push(match name {
            "" => Piece::Fixed("$".into()),
            _ => Piece::Variable(variables::field(name)),
        });
        pieces.push(Piece::Fixed(rest.into()));
    }
    pieces
}

#[cfg(test)]
mod tests {
    use crate::grammar::Template;

    fn names(format: &str) -> Vec<String> {
        format.parse::<Template>().unwrap().fields.into_iter().map(|field| field.name).collect()
    }

    #[test]
    fn every_way_to_write_a_servers_format_gives_one_template() {
        let nginx = [
            r#"$remote_addr [$time_local] "$request" $status "${http_user_agent}""#,
            "log_format main escape=default '$remote_addr [$time_local] '\n  '\"$request\" $status \"$http_user_agent\"';",
            r#"'$remote_addr [$time_local] "$request" ' '$status "$http_user_agent"'"#,
        ];
        let apache = [
            r#"LogFormat "%h %t \"%r\" %>s \"%{User-Agent}i\"" mine"#,
            r#""%h %{begin}t \"%r\" %>s \"%!200,304{User-agent}i\"""#,
            r#"%a %{end}t \"%r\" %s \"%{User-Agent}>i\""#,
            r#"%a %t "%r" %s "%{User-Agent}i""#,
        ];
        for ways in [&nginx[..], &apache] {
            let want: Template = ways[0].parse().unwrap();
            assert_eq!(want.fields[1].closing, b"] \"");
            for text in ways {
                assert_eq!(text.parse().as_ref(), Ok(&want), "{text}");
                assert_eq!(names(text), names(nginx[0]));
            }
        }
    }

    #[test]
    fn quotes_of_the_line_stay_and_touching_fields_join() {
        let format = r#""$a" "$b$c" "$a""#;
        assert_eq!(format.parse::<Template>().unwrap().opening, b"\"");
        assert_eq!(names(format), ["a", "b_c", "a_2"]);
        for text in ["", "plain", "%Z", "%h %", "%^Z", "$a\n$b", "log_format a escape=xml '$a'"] {
            assert!(text.parse::<Template>().is_err(), "{text}");
        }
    }

    #[test]
    fn the_parts_of_one_time_are_one_field_and_two_times_are_two() {
        assert_eq!(names("%{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t %>s"), ["time_local", "status"]);
        assert_eq!(names("%{%F}t %{%T}t %^FB"), ["time_local", "time_to_first_byte_us"]);
        assert_eq!(names("%{%F %T}t %{%F %T}t"), ["time_local", "time_local_2"]);
        assert_eq!(names("%{%F}t %{end:%T}t"), ["time_local", "time_local_2"]);
        assert_eq!(names("%{sec}t.%{msec_frac}t"), ["time_sec", "time_msec_frac"]);
    }
}
