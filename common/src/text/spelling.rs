//! Turns cells into text, and text into the form in which spellings are compared.

use std::borrow::Cow;
use std::cmp::Ordering;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

/// Which spellings of a text are the same: the rules for keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    pub encoding: Option<&'static Encoding>,
    /// Blanks and composition count.
    pub is_exact: bool,
    pub ignores_case: bool,
}

impl Spelling {
    /// The same for all spellings of one text.
    pub fn plain(self, text: &str) -> Cow<'_, str> {
        let text = self.trim(text);
        match (self.ignores_case, self.is_exact) {
            (true, true) => text.to_lowercase().into(),
            (true, false) => fold_case(text).into(),
            (false, false) if !is_composed(text) => compose(text).into(),
            (false, _) => text.into(),
        }
    }

    /// A text without the blanks around it that do not count.
    pub fn trim(self, text: &str) -> &str {
        const BLANKS: [char; 5] = [' ', '\t', '\u{a0}', '\u{2007}', '\u{202f}'];
        if self.is_exact { text } else { text.trim_matches(BLANKS) }
    }

    /// A cell as it is printed: decoded, and trimmed unless blanks count.
    pub fn show(self, cell: &[u8]) -> String {
        let text = decode_lossily(cell, self.encoding);
        if self.is_exact { text } else { text.trim_matches([' ', '\t']).into() }
    }

    /// Whether a cell is text in the encoding that was named, if one was.
    #[inline(always)]
    pub fn can_decode(self, cell: &[u8]) -> bool {
        self.encoding.is_none() || cell.is_ascii() || decode(cell, self.encoding).is_some()
    }

    /// How a cell compares with a text that is [plain](Self::plain), unless it cannot be decoded.
    pub fn compare(self, cell: &[u8], plain: &str) -> Option<Ordering> {
        Some(self.plain(&decode(cell, self.encoding)?).as_ref().cmp(plain))
    }
}

/// With no `encoding`, what is not UTF-8 is read as Windows-1252, which never fails.
///
/// The cell may lie in a mapping that changes, so it is copied before it is shown to be text.
pub fn decode(cell: &[u8], encoding: Option<&'static Encoding>) -> Option<String> {
    let copy = match String::from_utf8(cell.to_vec()) {
        Ok(text) if encoding.is_none_or(|encoding| encoding == UTF_8) => return Some(text),
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let encoding = encoding.unwrap_or(WINDOWS_1252);
    encoding.decode_without_bom_handling_and_without_replacement(&copy).map(Cow::into_owned)
}

pub fn decode_lossily(cell: &[u8], encoding: Option<&'static Encoding>) -> String {
    decode(cell, encoding).unwrap_or_else(|| String::from_utf8_lossy(&Vec::from(cell)).into())
}

/// Whether `text` is sure to be in NFC. It allocates nothing.
pub fn is_composed(text: &str) -> bool {
    // The commonest letters, which never change and never combine with what is before them.
    let is_inert = |letter| matches!(letter, ..'\u{300}' | '\u{400}'..='\u{482}' | '\u{3041}'..='\u{3096}' | '\u{30a0}'..='\u{30ff}' | '\u{4e00}'..='\u{9fff}' | '\u{ac00}'..='\u{d7a3}');
    text.is_ascii() || text.chars().all(is_inert) || is_nfc_quick(text.chars()) == IsNormalized::Yes
}

pub fn compose(text: &str) -> String {
    text.nfc().collect()
}

/// The same for all spellings that differ only in case or in composition.
pub fn fold_case(text: &str) -> String {
    if text.is_ascii() {
        return text.to_ascii_lowercase();
    }
    let mut folded = String::with_capacity(text.len());
    for letter in text.nfd().flat_map(char::to_lowercase) {
        match letter {
            // Its capital is I, but it is not i.
            'ı' => folded.push(letter),
            // Going through the capitals joins ß with ss, and ς with σ.
            _ => folded.extend(letter.to_uppercase().flat_map(char::to_lowercase)),
        }
    }
    folded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn letters_that_are_taken_for_composed_are() {
        for letter in '\0'..='\u{ffff}' {
            let text = format!("a{letter}{letter}");
            assert_eq!(
                is_composed(&text),
                is_nfc_quick(text.chars()) == IsNormalized::Yes,
                "{letter:?}"
            );
        }
    }

    #[test]
    fn case_is_folded_as_unicode_folds_it() {
        for (a, b) in
            [("Straße", "STRASSE"), ("ΟΔΟΣ", "οδος"), ("É", "e\u{301}"), ("\u{212a}", "k")]
        {
            assert_eq!(fold_case(a), fold_case(b));
        }
        assert_ne!(fold_case("ı"), fold_case("i"));
        assert_ne!(fold_case("é"), fold_case("e"));
    }
}
