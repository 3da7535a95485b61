//! Conversions for the encoding of a file's cells.

use brc_common::text::encoding::TextEncoding;
use encoding_rs::Encoding;

use crate::invalid::Invalid;
use crate::v1::layout::Encoding as Wire;

pub fn encode(encoding: TextEncoding) -> Option<Wire> {
    Some(match encoding {
        TextEncoding::Utf8 => return None,
        TextEncoding::Escaped => Wire::EscapesBytes(true),
        TextEncoding::Given(own) => Wire::GivenEncoding(own.name().into()),
        TextEncoding::Guessed(own) => Wire::GuessedEncoding(own.name().into()),
        TextEncoding::Doubted(own) => Wire::DoubtedEncoding(own.name().into()),
    })
}

pub fn decode(encoding: Option<Wire>) -> Result<TextEncoding, Invalid> {
    let by_name = |name: String| {
        let known = Encoding::for_label(name.as_bytes());
        known.filter(|own| own.is_single_byte()).ok_or("an unknown encoding")
    };
    Ok(match encoding {
        None => TextEncoding::Utf8,
        Some(Wire::EscapesBytes(_)) => TextEncoding::Escaped,
        Some(Wire::GivenEncoding(name)) => TextEncoding::Given(by_name(name)?),
        Some(Wire::GuessedEncoding(name)) => TextEncoding::Guessed(by_name(name)?),
        Some(Wire::DoubtedEncoding(name)) => TextEncoding::Doubted(by_name(name)?),
    })
}
