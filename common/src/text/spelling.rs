//! Turns text into the form in which spellings are compared.

use std::borrow::Cow;
use std::cmp::Ordering;

use encoding_rs::Encoding;
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfc_quick};

use super::encoding::TextEncoding;

use crate::blanks::trim_blanks;

/// Which spellings of a text are the same: the rules for keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spelling {
    /// Texts differ if their surrounding blanks or their Unicode composition differ.
    pub is_exact: bool,
    pub ignores_case: bool,
}

impl Spelling {
    /// The normal form of a text, which all its spellings share.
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
        // A CR is what remains of a line that ends in CR CR LF.
        let is_padding = |letter| letter == '\r' || BLANKS.contains(&letter);
        if self.is_exact {
            text
        } else {
            text.trim_end_matches(is_padding).trim_start_matches(BLANKS)
        }
    }

    /// Like `trim`, for a cell of ASCII.
    #[inline]
    pub fn trim_ascii(self, mut cell: &[u8]) -> &[u8] {
        if self.is_exact {
            return cell;
        }
        while let [rest @ .., b' ' | b'\t' | b'\r'] = cell {
            cell = rest;
        }
        trim_blanks(cell)
    }

    /// A cell in UTF-8 as it is printed: trimmed unless blanks count.
    pub fn show(self, cell: &[u8]) -> String {
        let text = decode_lossily(cell, None);
        if self.is_exact { text } else { text.trim_matches([' ', '\t']).into() }
    }

    /// How a text compares with one that is [plain](Self::plain).
    pub fn compare(self, text: &str, plain: &str) -> Ordering {
        self.plain(text).as_ref().cmp(plain)
    }
}

/// Decodes text that cannot be rejected as a bad row, such as a name. With no `encoding` it is UTF-8, and a byte that
/// does not fit is shown as `\xFF`.
pub fn decode_lossily(bytes: &[u8], encoding: Option<&'static Encoding>) -> String {
    let given = encoding.and_then(|encoding| TextEncoding::Given(encoding).decode(bytes).ok());
    given.or_else(|| TextEncoding::Escaped.decode(bytes).ok()).unwrap_or_default()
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

/// A form that is the same for all spellings that differ only in case or in Unicode composition.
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
