//! Cells as text: blanks, spellings, keys, and excerpts for messages.

pub mod encoding;
pub mod key;
pub mod looks;
pub mod spelling;
mod words;

pub use crate::blanks::{is_blank, trim_blanks, without_cr};
pub use words::{excerpt, is_obeyed, plural};

/// As `extend_from_slice`, but with no call for a few bytes.
#[inline(always)]
pub fn append(out: &mut Vec<u8>, text: &[u8]) {
    #[inline(always)]
    fn by_ends<const HALF: usize>(out: &mut Vec<u8>, text: &[u8]) {
        let end = out.len() + text.len();
        out.extend_from_slice(&text[..HALF]);
        out.truncate(end - HALF);
        out.extend_from_slice(&text[text.len() - HALF..][..HALF]);
    }
    match text.len() {
        1 => out.push(text[0]),
        2..4 => by_ends::<2>(out, text),
        4..8 => by_ends::<4>(out, text),
        8..=16 => by_ends::<8>(out, text),
        17..=32 => by_ends::<16>(out, text),
        33..=64 => by_ends::<32>(out, text),
        _ => out.extend_from_slice(text),
    }
}
