//! Reads a line format as it stands in the configuration of nginx or Apache.

pub enum Piece {
    Fixed(String),
    /// By nginx's name, with the blanks that its value always has.
    Variable {
        name: String,
        blanks: u8,
    },
}

/// Those of Apache's directives that take no argument.
const DIRECTIVES: [(char, &str); 26] = [
    ('a', "remote_addr"),
    ('A', "server_addr"),
    ('b', "body_bytes_sent"),
    ('B', "body_bytes_sent"),
    ('D', "request_time_us"),
    ('f', "request_filename"),
    ('h', "remote_addr"),
    ('H', "server_protocol"),
    ('I', "request_length"),
    ('k', "connection_requests"),
    ('l', "remote_ident"),
    ('L', "request_id"),
    ('m', "request_method"),
    ('O', "bytes_sent"),
    ('p', "server_port"),
    ('P', "pid"),
    ('q', "query_string"),
    ('r', "request"),
    ('R', "handler"),
    ('s', "status"),
    ('S', "bytes_transferred"),
    ('T', "request_time"),
    ('u', "remote_user"),
    ('U', "uri"),
    ('v', "server_name"),
    ('V', "host"),
];

/// Of a whole directive, of its quoted strings, or of the format alone.
pub fn pieces(text: &str) -> Result<Vec<Piece>, String> {
    let format = within_directive(text.trim()).unwrap_or_else(|| unescape(text));
    let pieces = nginx(&format);
    if pieces.iter().any(|piece| matches!(piece, Piece::Variable { .. })) {
        return Ok(pieces);
    }
    apache(&format)
}

fn within_directive(text: &str) -> Option<String> {
    let first = text.find(['"', '\''])?;
    let keyword = text[..first].split_whitespace().next();
    let is_directive = |word: &str| word == "log_format" || word.eq_ignore_ascii_case("LogFormat");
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
    (is_quoted && !rest.contains(['$', '%'])).then(|| unescape(&strings.concat()))
}

fn unescape(text: &str) -> String {
    let plain = |part: &str| part.replace("\\\"", "\"").replace("\\'", "'").replace("\\t", "\t");
    text.split("\\\\").map(plain).collect::<Vec<_>>().join("\\")
}

fn variable(name: &str) -> Piece {
    let blanks = match name {
        "time_local" => 1,
        "request" => 2,
        _ => 0,
    };
    Piece::Variable { name: name.into(), blanks }
}

/// `$name` and `${name}`.
pub fn nginx(format: &str) -> Vec<Piece> {
    let mut parts = format.split('$');
    let mut pieces = vec![Piece::Fixed(parts.next().unwrap_or_default().into())];
    for part in parts {
        let is_outside = |letter: char| !letter.is_ascii_alphanumeric() && letter != '_';
        let bare = part.split_at(part.find(is_outside).unwrap_or(part.len()));
        let (name, rest) = part.strip_prefix('{').and_then(|on| on.split_once('}')).unwrap_or(bare);
        pieces.push(if name.is_empty() { Piece::Fixed("$".into()) } else { variable(name) });
        pieces.push(Piece::Fixed(rest.into()));
    }
    pieces
}

/// `%h`, `%>s`, `%{Referer}i` and `%400,501{User-agent}i`.
fn apache(mut format: &str) -> Result<Vec<Piece>, String> {
    let mut pieces = Vec::new();
    while let Some((fixed, rest)) = format.split_once('%') {
        pieces.push(Piece::Fixed(fixed.into()));
        let rest =
            rest.trim_start_matches(|letter| matches!(letter, '0'..='9' | ',' | '!' | '<' | '>'));
        let (argument, rest) =
            rest.strip_prefix('{').and_then(|on| on.split_once('}')).unwrap_or(("", rest));
        let mut letters = rest.chars();
        pieces.extend(directive(letters.next().unwrap_or(' '), argument)?);
        format = letters.as_str();
    }
    pieces.push(Piece::Fixed(format.into()));
    Ok(pieces)
}

fn directive(letter: char, argument: &str) -> Result<Vec<Piece>, String> {
    let own = argument.to_ascii_lowercase().replace('-', "_");
    let name = match (letter, argument) {
        ('%', _) => return Ok(vec![Piece::Fixed("%".into())]),
        ('t', "") => {
            return Ok(vec![
                Piece::Fixed("[".into()),
                variable("time_local"),
                Piece::Fixed("]".into()),
            ]);
        }
        ('t', pattern) if pattern.contains('%') => {
            let blanks = pattern.matches(' ').count().min(u8::MAX.into()) as u8;
            return Ok(vec![Piece::Variable { name: "time_local".into(), blanks }]);
        }
        ('t', _) => format!("time_{}", own.rsplit(':').next().unwrap_or_default()),
        ('i', _) => format!("http_{own}"),
        ('o', _) => format!("sent_http_{own}"),
        ('C', _) => format!("cookie_{own}"),
        ('e' | 'n' | 'x', _) => own,
        ('T', "ms" | "us") => format!("request_time_{own}"),
        ('p', "remote") => "remote_port".into(),
        ('X', _) => "connection_status".into(),
        _ => match DIRECTIVES.iter().find(|(known, _)| *known == letter) {
            Some((_, name)) => (*name).into(),
            None => return Err(format!("%{letter} is no directive of Apache's LogFormat")),
        },
    };
    Ok(vec![variable(&name)])
}

#[cfg(test)]
mod tests {
    use crate::grammar::Template;

    #[test]
    fn every_way_to_write_one_format_gives_one_template() {
        let want: Template =
            r#"$remote_addr [$time_local] "$request" $status "${http_user_agent}""#.parse().unwrap();
        assert_eq!(want.fields[1].closing, b"] \"");
        for text in [
            "log_format main escape=default '$remote_addr [$time_local] '\n  '\"$request\" $status \"$http_user_agent\"';",
            r#"'$remote_addr [$time_local] "$request" ' '$status "$http_user_agent"'"#,
            r#"LogFormat "%h %t \"%r\" %>s \"%{User-Agent}i\"" mine"#,
            r#""%h %t \"%r\" %>s \"%!200,304{User-agent}i\"""#,
            r#"%a %t \"%r\" %s \"%{User-Agent}i\""#,
            r#"%a %t "%r" %s "%{User-Agent}i""#,
        ] {
            assert_eq!(text.parse().as_ref(), Ok(&want), "{text}");
        }
    }

    #[test]
    fn quotes_of_the_line_stay_and_touching_fields_join() {
        let template: Template = r#""$a" "$b$c" "$a""#.parse().unwrap();
        assert_eq!(template.opening, b"\"");
        assert!(template.fields.iter().map(|field| &field.name).eq(["a", "b_c", "a_2"]));
        for text in ["", "plain", "%Z", "%h %", "$a\n$b"] {
            assert!(text.parse::<Template>().is_err(), "{text}");
        }
    }
}
