//! Decides a file's encoding, once, before anything else is made of its text.

use brc_common::grammar::Grammar;
use brc_common::question::{Miss, Question};
use brc_common::text::encoding::TextEncoding;
use brc_common::{Error, Foreign, Guess, Hints, Problem, Result};
use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

use super::head::{Head, Sniffed};
use super::hints::encode;

/// The detector is slow, and more non-ASCII text than this would not improve its guess.
const BYTES_TO_DETECT: usize = 16 << 10;
const FEWEST_TELLING_BYTES: u32 = 4;

/// Calls `sniff` with hints that name the file's encoding, and puts that in the layout which it finds.
pub fn sniff_in_encoding(
    head: &Head,
    (question, hints): (&Question, &Hints),
    sniff: impl Fn(&Hints) -> Result<Sniffed>,
) -> Result<Sniffed> {
    if let Some(foreign) = Foreign::wide_text(head.bytes) {
        return Err(Error::at(head.name, 1, Problem::Foreign(foreign)));
    }
    let given = hints.cell_encoding();
    let is_utf8 = head.transcoded_from.is_some() || head.bytes.starts_with("\u{feff}".as_bytes());
    let transcoded = explain_transcoding(head, hints)?;
    let mut guess = if is_utf8 || given.is_some() { None } else { detect(head.bytes) };
    let is_well_founded = guess.is_some() && has_enough_letters(head.bytes);
    // Too few non-ASCII bytes do not justify transcoding. The cells that have those bytes are then bad rows.
    guess.take_if(|own| !own.is_single_byte() && !is_well_founded);
    let encoding = match (given.filter(|given| given.is_single_byte() && !is_utf8), guess) {
        (Some(given), _) => TextEncoding::Given(given),
        (None, Some(guess)) if guess.is_single_byte() => {
            TextEncoding::of_guess(guess, is_well_founded)
        }
        // Any single-byte reading will do to tell whether it is a table.
        (None, Some(_)) => TextEncoding::Guessed(WINDOWS_1252),
        (None, None) => TextEncoding::Utf8,
    };
    let sniffed = match encoding.single_byte() {
        None if given.is_none_or(|given| given == UTF_8) => sniff(hints),
        single_byte => sniff(&Hints { encoding: single_byte, ..hints.clone() }),
    };
    let layout = sniffed.as_ref().ok().and_then(|sniffed| sniffed.reading.layout.as_ref());
    let is_log = layout.is_some_and(|layout| layout.grammar != Grammar::Table);
    if let Some(guess) = guess.filter(|guess| !guess.is_single_byte() && !is_log) {
        return Err(Error::in_file(head.name, Problem::NeedsTranscoding(guess)));
    }
    if let TextEncoding::Doubted(guess) = encoding
        && !is_log
        && let Some(name) = name_in_doubt(guess, question, &sniffed)
    {
        return Err(Error::in_file(head.name, Problem::NameInDoubt { guess, name }));
    }
    let mut sniffed = sniffed?;
    sniffed.guesses.extend(transcoded);
    if let Some(layout) = &mut sniffed.reading.layout {
        // Any client can put arbitrary bytes in a log, so they are no evidence for the encoding of the rest of it.
        layout.encoding = if is_log && given.is_none() { TextEncoding::Escaped } else { encoding };
        if let TextEncoding::Guessed(guess) = layout.encoding {
            sniffed.guesses.push(Guess::Encoding(guess));
        }
    }
    Ok(sniffed)
}

/// The encoding that a sample suggests, unless it is UTF-8.
fn detect(sample: &[u8]) -> Option<&'static Encoding> {
    if is_meant_as_utf8(sample) {
        return None;
    }
    let lines = sample.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'));
    let telling: Vec<u8> = lines.filter(|line| !line.is_ascii()).flatten().copied().collect();
    let start = Encoding::ascii_valid_up_to(&telling).saturating_sub(BYTES_TO_DETECT / 16);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&telling[start..telling.len().min(start + BYTES_TO_DETECT)], false);
    Some(detector.guess(None, Utf8Detection::Deny))
}

/// Whether a sample has so many different bytes beyond ASCII that they can tell one script from another.
fn has_enough_letters(sample: &[u8]) -> bool {
    let mut seen = 0u128;
    sample.iter().filter(|byte| !byte.is_ascii()).for_each(|byte| seen |= 1 << (byte & 0x7f));
    seen.count_ones() >= FEWEST_TELLING_BYTES
}

/// Whether a sample is UTF-8, but perhaps for a few stray bytes. Those are bad rows, as they would be
/// further down; to read all the rest in some other encoding for their sake would garble it.
fn is_meant_as_utf8(sample: &[u8]) -> bool {
    // The sample may end within a character.
    let rest = &sample[Encoding::utf8_valid_up_to(sample)..];
    if rest.is_empty()
        || str::from_utf8(rest)
            .is_err_and(|error| error.valid_up_to() == 0 && error.error_len().is_none())
    {
        return true;
    }
    let (mut characters, mut strays) = (0, 0);
    for chunk in sample.utf8_chunks() {
        characters += chunk.valid().chars().filter(|letter| !letter.is_ascii()).count();
        strays += chunk.invalid().len();
    }
    characters > strays
}

/// Says why text was turned into UTF-8, unless a flag has asked for that.
fn explain_transcoding(head: &Head, hints: &Hints) -> Result<Option<Guess>> {
    let given = hints.multi_byte_encoding();
    let Some(found) = head.transcoded_from.filter(|&found| Some(found) != given) else {
        return Ok(None);
    };
    match hints.cell_encoding() {
        Some(given) if given.is_single_byte() => {
            Err(Error::in_file(head.name, Problem::ContradictedMark { marked: found, given }))
        }
        _ if found == UTF_16LE || found == UTF_16BE => Ok(Some(Guess::MarkedEncoding(found))),
        _ => Ok(Some(Guess::Encoding(found))),
    }
}

/// The bytes of a name that the answer depends on, if the guess and Windows-1252 read them in different ways.
///
/// Names were read as Windows-1252. One that the question spells that way is settled.
fn name_in_doubt(
    guess: &'static Encoding,
    question: &Question,
    sniffed: &Result<Sniffed>,
) -> Option<Vec<u8>> {
    let is_in_doubt = |name: &Vec<u8>| TextEncoding::Doubted(guess).decode(name).is_err();
    match sniffed {
        Ok(sniffed) => {
            let own = sniffed
                .reading
                .layout
                .as_ref()?
                .places
                .iter()
                .filter(|column| !column.is_outside());
            let unasked =
                own.filter(|column| question.names().all(|asked| !asked.contains(&column.name)));
            unasked.map(|column| encode(&column.name, WINDOWS_1252)).find(is_in_doubt)
        }
        // The unknown name may be in the header after all, if the header is read in another code page.
        Err(error) => match &*error.problem {
            Problem::UnknownColumn { miss: Miss::Unknown(name), header } if !name.is_ascii() => {
                header.iter().map(|name| encode(name, WINDOWS_1252)).find(is_in_doubt)
            }
            _ => None,
        },
    }
}
