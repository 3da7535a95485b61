//! What is said of text that does not fit its file's encoding, or leaves that in doubt.

use brc_common::text::encoding::{TextEncoding, Undecoded};
use brc_common::text::excerpt;
use brc_common::text::spelling::decode_lossily;
use encoding_rs::{Encoding, WINDOWS_1252};

/// What is wrong with some bytes and what would cure it, if their encoding gives them no text.
pub fn undecoded(encoding: TextEncoding, bytes: &[u8]) -> Option<(String, String)> {
    const IF_ALL: &str = "if all of the input has one other encoding, name it with --encoding";
    let why = encoding.decode(bytes).err()?;
    Some(match encoding {
        TextEncoding::Utf8 | TextEncoding::Escaped => {
            ("not UTF-8 text".into(), format!("; {IF_ALL}, such as windows-1252 or windows-1251"))
        }
        TextEncoding::Given(given) => {
            (format!("not {} text", given.name()), "; give another --encoding".into())
        }
        TextEncoding::Doubted(guess) if why == Undecoded::InDoubt => {
            ("text whose encoding is in doubt".into(), format!("; {}", readings(guess, bytes)))
        }
        TextEncoding::Guessed(guess) | TextEncoding::Doubted(guess) => (
            format!("not {} text, as the start of the file seemed to be", guess.name()),
            format!(
                "; {IF_ALL}, such as macintosh or windows-1251. --encoding {} reads it all the same",
                guess.name()
            ),
        ),
    })
}

/// The two likeliest ways to read text in some Latin code page, each with its flag.
pub fn readings(guess: &'static Encoding, bytes: &[u8]) -> String {
    // An excerpt of a long text must show where the readings part.
    let differs =
        |byte| decode_lossily(&[byte], Some(guess)) != decode_lossily(&[byte], Some(WINDOWS_1252));
    let first = bytes.iter().copied().position(differs).unwrap_or(0);
    let bytes = &bytes[first.saturating_sub(20)..];
    let [guessed, usual] = [guess, WINDOWS_1252].map(|page| {
        let text = excerpt(decode_lossily(bytes, Some(page)).as_bytes());
        format!("--encoding {} reads it as {text}", page.name())
    });
    format!(
        "the file is not UTF-8, and only its writer knows its code page: {guessed}, and {usual}"
    )
}
