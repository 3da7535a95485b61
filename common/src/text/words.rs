//! Pieces of messages.

use std::fmt::Write;

use bstr::ByteSlice;

/// Someone's text for a message: quoted, shortened, and with control characters escaped.
pub fn excerpt(text: &[u8]) -> String {
    const MAX_CHARACTERS: usize = 60;
    let mut shown = String::from('"');
    for (count, (start, end, character)) in text.char_indices().enumerate() {
        if count == MAX_CHARACTERS {
            shown.push('…');
            break;
        }
        match character {
            char::REPLACEMENT_CHARACTER => _ = write!(shown, "{}", text[start..end].escape_ascii()),
            '"' | '\'' | '\\' => shown.push(character),
            _ => shown.extend(character.escape_debug()),
        }
    }
    shown + "\""
}

/// Whether a terminal acts on a character: a control, or one that breaks the line or turns the rest of it around.
pub fn is_obeyed(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `1 row`, `2 rows`.
pub fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn excerpts_are_short_and_harmless() {
        assert_eq!(excerpt(b"\x1b[31m\xc3\xa9\n\xff"), r#""\u{1b}[31mé\n\xff""#);
        assert_eq!(excerpt(&[b'x'; 1000]).chars().count(), 63);
    }
}
