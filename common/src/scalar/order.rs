//! Encodes values as bytes that sort in the values' order. No encoding is a prefix of another.

use std::io::Write;

use super::contract::Outcome;
use super::datum::Datum;
use crate::number::{Decimal, NumberFormat, invert, write_order_of_whole};
use crate::text::append;

/// The first byte of a number. `NULL` is the byte 0 or 255, so it sorts before or after every value.
pub const NUMBER: u8 = 1;
const TEXT: u8 = 2;

#[derive(Clone, Copy)]
pub struct Direction {
    pub is_descending: bool,
    pub has_nulls_first: bool,
    /// Texts that spell numbers go by value.
    pub may_be_number: bool,
}

impl Direction {
    /// As [`Self::write`] does.
    #[inline(always)]
    pub fn write_whole(self, number: i64, out: &mut Vec<u8>) {
        let start = out.len();
        out.push(NUMBER);
        write_order_of_whole(number, out);
        if self.is_descending {
            invert(&mut out[start..]);
        }
    }

    #[inline(always)]
    pub fn write(self, value: &Datum, out: &mut Vec<u8>) {
        let start = out.len();
        match value {
            Datum::Null => return out.push(if self.has_nulls_first { 0 } else { u8::MAX }),
            Datum::Text(text) => write_text(
                self.may_be_number.then(|| NumberFormat::plain(text)).flatten(),
                text,
                out,
            ),
            Datum::Number(_) | Datum::Ratio(_) => {
                out.push(NUMBER);
                value.parts().0.write_order(value.parts().1, out);
            }
        }
        if self.is_descending {
            invert(&mut out[start..]);
        }
    }
}

/// A value's sort bytes, in hexadecimal. The further arguments are the fields of a [`Direction`].
pub(super) fn sort_key<'a>(arguments: &'a [Datum]) -> Outcome<'a> {
    let [is_descending, has_nulls_first, may_be_number] =
        [1, 2, 3].map(|index| arguments[index].truth() == Some(true));
    let (mut bytes, mut key) = (Vec::new(), Vec::new());
    Direction { is_descending, has_nulls_first, may_be_number }.write(&arguments[0], &mut bytes);
    // Writing to memory cannot fail.
    bytes.iter().for_each(|byte| _ = write!(key, "{byte:02x}"));
    Ok(Datum::of_text(key))
}

/// Texts that are numbers go by value, and before all others. A 0 ends a text, so 0 and 1 become two bytes each.
#[inline(always)]
pub fn write_text(number: Option<Decimal>, text: &[u8], out: &mut Vec<u8>) {
    out.push(if number.is_some() { NUMBER } else { TEXT });
    number.inspect(|number| number.write_order(&1.into(), out));
    match text.iter().fold(true, |all, &byte| all & (byte > 1)) {
        true => append(out, text),
        false => out.extend(text.iter().flat_map(|&byte| {
            (byte <= 1).then_some(1).into_iter().chain([byte + u8::from(byte <= 1)])
        })),
    }
    out.push(0);
}
