//! Reads times that are written just like another one, as nearly all in a column are.

use super::{Minute, iso};

/// A time is read along with what follows it, up to this many bytes.
const WIDTH: usize = 32;

/// The length and the marks of one of the usual ISO 8601 forms.
pub struct TimeForm {
    length: usize,
    /// The marks, with `0` for a digit.
    template: [u8; WIDTH],
    /// How far each byte may be from the template.
    limits: [u8; WIDTH],
    /// The bytes of a [`Minute`] that are digits of the text.
    digits: u128,
}

impl TimeForm {
    pub(super) fn of(sample: &[u8]) -> Option<Self> {
        /// Up to the seconds. A digit is the greatest that can stand there.
        const LARGEST: &[u8] = b"9999-19-39T29:59:59";
        iso::read_usual(sample).filter(|_| sample.len() <= WIDTH)?;
        let (mut template, mut limits) = ([0; WIDTH], [u8::MAX; WIDTH]);
        let offset = sample.iter().position(|&byte| byte == b'+').unwrap_or(WIDTH);
        for (at, &byte) in sample.iter().enumerate() {
            (template[at], limits[at]) = match byte {
                b'0'..=b'9' if at < offset => {
                    (b'0', LARGEST.get(at).map_or(9, |digit| digit - b'0'))
                }
                _ => (byte, 0),
            };
        }
        let digits = std::array::from_fn(|at| if template[at] == b'0' { u8::MAX } else { 0 });
        Some(Self { length: sample.len(), template, limits, digits: u128::from_le_bytes(digits) })
    }

    /// The minute of the first `length` bytes of `head`, if they have this form. It declines all else.
    #[inline(always)]
    pub fn read(&self, head: &[u8; WIDTH], length: usize) -> Option<Minute> {
        let mut excess = 0;
        for ((byte, template), &limit) in head.iter().zip(self.template).zip(&self.limits) {
            excess |= (byte ^ template).saturating_sub(limit);
        }
        let digits = u128::from_le_bytes(*head.first_chunk()?) & self.digits;
        let minute = (digits | u128::from_le_bytes(*b"0000-00-00T00:00")).to_le_bytes();
        (length == self.length && excess == 0 && iso::exists(&minute)).then_some(minute)
    }
}
