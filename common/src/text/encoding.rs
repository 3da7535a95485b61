//! How the cells of one file become UTF-8.
//!
//! Only encodings whose separators are single bytes come here. Text in any other is turned into UTF-8
//! as it is read, before it is split into cells.

use std::fmt::Write;

use encoding_rs::{
    Encoding, ISO_8859_2, ISO_8859_4, ISO_8859_13, WINDOWS_1250, WINDOWS_1252, WINDOWS_1254,
    WINDOWS_1257, WINDOWS_1258,
};

/// The code pages for Latin letters that the detector knows, and confuses with each other.
static LATIN: [&Encoding; 8] = [
    WINDOWS_1252,
    WINDOWS_1250,
    WINDOWS_1254,
    WINDOWS_1257,
    WINDOWS_1258,
    ISO_8859_2,
    ISO_8859_4,
    ISO_8859_13,
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TextEncoding {
    #[default]
    Utf8,
    /// UTF-8, in which any other byte stands for its own escape, such as `\xFF`. Logs and paths are read so.
    Escaped,
    /// A single-byte encoding that the user has named.
    Given(&'static Encoding),
    /// A single-byte encoding that the file's sample suggests. Each cell is checked against it.
    Guessed(&'static Encoding),
    /// The sample suggests this code page, but it is a Latin one or the sample had too few letters to tell. Windows-1252
    /// is far commoner and may be the true one. So a cell is read only if the two agree on it, as they do on `Zürich`.
    Doubted(&'static Encoding),
}

/// Why a cell has no text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undecoded {
    /// Its bytes are not text in the encoding.
    Unfit,
    /// The guess and Windows-1252 read it in different ways.
    InDoubt,
}

impl TextEncoding {
    /// For a single-byte encoding that the detector has picked, from much evidence or from little.
    pub fn of_guess(guess: &'static Encoding, is_well_founded: bool) -> Self {
        if guess != WINDOWS_1252 && (LATIN.contains(&guess) || !is_well_founded) {
            Self::Doubted(guess)
        } else {
            Self::Guessed(guess)
        }
    }

    /// The single-byte encoding by which names and signs are read and written. In a doubt it is the commonest.
    pub fn single_byte(self) -> Option<&'static Encoding> {
        match self {
            Self::Utf8 | Self::Escaped => None,
            Self::Given(encoding) | Self::Guessed(encoding) => Some(encoding),
            Self::Doubted(_) => Some(WINDOWS_1252),
        }
    }

    /// Whether some bytes are already the UTF-8 of their text.
    #[inline]
    pub fn keeps(self, bytes: &[u8]) -> bool {
        match self.single_byte() {
            None => is_utf8(bytes),
            Some(_) => bytes.is_ascii(),
        }
    }

    /// A cell's text. The cell may lie in a mapping that changes, so only a copy of it is decoded.
    pub fn decode(self, cell: &[u8]) -> Result<String, Undecoded> {
        let copy = cell.to_vec();
        match self {
            Self::Utf8 => String::from_utf8(copy).or(Err(Undecoded::Unfit)),
            Self::Escaped => {
                Ok(String::from_utf8(copy).unwrap_or_else(|error| escaped(error.as_bytes())))
            }
            Self::Given(encoding) => decode_strictly(encoding, &copy).ok_or(Undecoded::Unfit),
            Self::Guessed(encoding) => {
                let text = decode_as_guessed(encoding, &copy).ok_or(Undecoded::Unfit)?;
                if encoding == WINDOWS_1252 { ungarbled(text) } else { Ok(text) }
            }
            Self::Doubted(guess) => agreed(guess, &copy, str::to_owned).and_then(ungarbled),
        }
    }

    /// Applies `judge` to a cell's text. A doubt about the encoding is an error only if it changes the verdict:
    /// `\xA3\xF3d\x9F` differs from `Paris` in any encoding.
    pub fn judge<T: PartialEq>(
        self,
        cell: &[u8],
        judge: impl Fn(&str) -> T,
    ) -> Result<T, Undecoded> {
        match self {
            Self::Doubted(guess) => agreed(guess, &Vec::from(cell), judge),
            Self::Utf8 | Self::Escaped | Self::Given(_) | Self::Guessed(_) => {
                Ok(judge(&self.decode(cell)?))
            }
        }
    }
}

#[inline]
pub fn is_utf8(bytes: &[u8]) -> bool {
    Encoding::utf8_valid_up_to(bytes) == bytes.len()
}

fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        chunk.invalid().iter().for_each(|byte| _ = write!(text, "\\x{byte:02X}"));
    }
    text
}

fn decode_strictly(encoding: &'static Encoding, bytes: &[u8]) -> Option<String> {
    Some(encoding.decode_without_bom_handling_and_without_replacement(bytes)?.into_owned())
}

/// Nearly any bytes are text in a single-byte encoding. So a cell also fails a guess if it reads as
/// a control character, which stands in for a byte that has no letter, or if it is UTF-8.
fn decode_as_guessed(encoding: &'static Encoding, bytes: &[u8]) -> Option<String> {
    // Two Cyrillic letters may be UTF-8 by chance, as `Ні` is. Two Latin ones hardly are, nor four of any kind.
    let least_high_bytes = if LATIN.contains(&encoding) { 2 } else { 4 };
    if is_utf8(bytes) && bytes.iter().filter(|byte| !byte.is_ascii()).count() >= least_high_bytes {
        return None;
    }
    let is_control = |letter| matches!(letter, '\u{80}'..='\u{9f}');
    decode_strictly(encoding, bytes).filter(|text| !text.contains(is_control))
}

fn ungarbled(text: String) -> Result<String, Undecoded> {
    if text.split([' ', '-', '/']).any(is_garbled) { Err(Undecoded::Unfit) } else { Ok(text) }
}

/// Whether a word that was decoded as Windows-1252 looks like text in another code page, which the detector does not
/// know or saw too little of. `ZŸrich` and `Kšln` come from Macintosh text, `M„rz` from DOS, and `Äà` from Cyrillic.
fn is_garbled(word: &str) -> bool {
    let letters: Vec<char> = word.chars().collect();
    let is_misplaced = |(index, &letter): (usize, &char)| {
        let (before, after) =
            (index.checked_sub(1).map(|own| letters[own]), letters.get(index + 1));
        let follows_letter = before.is_some_and(char::is_alphabetic);
        let precedes_small = after.is_some_and(|own| own.is_lowercase());
        match letter {
            '‚' | '„' | 'ƒ' | 'ˆ' | '‰' | '‹' | '˜' | 'š' | 'ž' => follows_letter,
            '†' | '‡' | '§' | '¤' | '¢' | '£' | '¡' | '”' | '›' | '™' => {
                follows_letter && precedes_small
            }
            _ if letter.is_uppercase() && !letter.is_ascii() => {
                follows_letter && (precedes_small || before.is_some_and(char::is_lowercase))
            }
            _ => false,
        }
    };
    let is_all_accented = letters.iter().all(|own| own.is_alphabetic() && !own.is_ascii());
    (is_all_accented && letters.len() > 1) || letters.iter().enumerate().any(is_misplaced)
}

/// What `judge` makes of a cell, if that is the same in the guessed code page as in Windows-1252.
fn agreed<T: PartialEq>(
    guess: &'static Encoding,
    bytes: &[u8],
    judge: impl Fn(&str) -> T,
) -> Result<T, Undecoded> {
    match [guess, WINDOWS_1252].map(|page| Some(judge(&decode_as_guessed(page, bytes)?))) {
        [None, None] => Err(Undecoded::Unfit),
        [Some(guessed), Some(usual)] if guessed == usual => Ok(usual),
        _ => Err(Undecoded::InDoubt),
    }
}

#[cfg(test)]
mod tests {
    use encoding_rs::WINDOWS_1251;

    use super::*;

    #[test]
    fn a_cell_is_decoded_escaped_or_refused() {
        use TextEncoding::*;
        use Undecoded::*;

        for (encoding, cell, want) in [
            (Utf8, "Zürich".as_bytes(), Ok("Zürich")),
            (Utf8, b"Z\xfcrich", Err(Unfit)),
            (Escaped, b"\xc3\xbc\xff\xc3", Ok("ü\\xFF\\xC3")),
            (Given(WINDOWS_1252), "ü".as_bytes(), Ok("Ã¼")),
            (Guessed(WINDOWS_1252), "ü".as_bytes(), Err(Unfit)),
            (Guessed(WINDOWS_1252), b"a\x81", Err(Unfit)),
            (Guessed(WINDOWS_1251), b"\xcd\xb3", Ok("Ні")),
            (Guessed(WINDOWS_1251), "Да".as_bytes(), Err(Unfit)),
            (Doubted(WINDOWS_1250), b"M\xe1laga", Ok("Málaga")),
            (Doubted(WINDOWS_1250), b"\xa35", Err(InDoubt)),
        ] {
            assert_eq!(encoding.decode(cell), want.map(String::from), "{encoding:?} {cell:?}");
        }
        assert_eq!(Doubted(WINDOWS_1250).judge(b"\xa35", |text| text == "Paris"), Ok(false));
        assert_eq!(Doubted(WINDOWS_1250).judge(b"\xa35", |text| text == "£5"), Err(InDoubt));
    }
}
