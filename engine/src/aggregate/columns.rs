//! The exported form of an accumulator: each group has a few integers, and a blob of any length for everything else.

use brc_common::{Decimal, Scaled};

use super::integers::Integers;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Columns {
    pub integers: Vec<Integers>,
    /// Where each group's blob ends.
    pub ends: Integers,
    pub blobs: Vec<u8>,
}

/// The unread rest of a blob. Its methods return `None` for bytes that [`Columns`] would not have written.
pub struct Blob<'a>(&'a [u8]);

impl Columns {
    pub fn new(integers: usize, groups: usize) -> Self {
        let column = || Integers::with_capacity(groups);
        Self {
            integers: (0..integers).map(|_| column()).collect(),
            ends: column(),
            blobs: Vec::new(),
        }
    }

    /// Whether there are `integers` integer columns and one column of blobs, each with an entry for `groups` groups.
    pub fn has_shape(&self, integers: usize, groups: usize) -> bool {
        self.integers.len() == integers
            && self.integers.iter().chain([&self.ends]).all(|column| column.count() == groups)
            && [0].into_iter().chain(self.ends.iter()).chain([self.blobs.len() as i64]).is_sorted()
    }

    #[inline(always)]
    pub fn end_group(&mut self) {
        self.ends.push(self.blobs.len() as i64);
    }

    #[inline(always)]
    pub fn blob(&self, index: usize) -> Blob<'_> {
        if self.blobs.is_empty() {
            return Blob(&[]);
        }
        let start = index.checked_sub(1).map_or(0, |before| self.ends.get(before));
        Blob(&self.blobs[start as usize..self.ends.get(index) as usize])
    }

    #[inline]
    pub fn put(&mut self, integer: impl Into<i128>) {
        put(&mut self.blobs, integer.into());
    }

    #[inline]
    pub fn put_bytes(&mut self, bytes: &[u8]) {
        put_bytes(&mut self.blobs, bytes);
    }

    #[inline]
    pub fn put_scaled(&mut self, number: Scaled) {
        self.put(number.mantissa);
        self.put(number.scale);
    }

    pub fn put_decimal(&mut self, number: &Decimal) {
        self.put_bytes(&number.mantissa_bytes());
        self.put(number.scale());
    }
}

/// Writes a zigzag varint: seven bits to a byte, with the sign in the lowest bit.
#[inline(always)]
fn put(out: &mut Vec<u8>, integer: i128) {
    let mut bits = (integer << 1 ^ integer >> 127) as u128;
    while bits >= 0x80 {
        out.push(bits as u8 | 0x80);
        bits >>= 7;
    }
    out.push(bits as u8);
}

#[inline(always)]
pub fn put_bytes(out: &mut Vec<u8>, bytes: &[u8]) {
    put(out, bytes.len() as i128);
    out.extend_from_slice(bytes);
}

impl<'a> Blob<'a> {
    #[inline(always)]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    #[inline(always)]
    pub fn rest(&self) -> &'a [u8] {
        self.0
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.0.split_off(..length)
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    #[inline(always)]
    pub fn integer<T: TryFrom<i128>>(&mut self) -> Option<T> {
        if let [byte @ ..0x80, rest @ ..] = self.0 {
            self.0 = rest;
            return (i128::from(byte >> 1) ^ -i128::from(byte & 1)).try_into().ok();
        }
        self.long_integer()
    }

    #[inline]
    fn long_integer<T: TryFrom<i128>>(&mut self) -> Option<T> {
        let mut bits = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let byte = *self.0.split_off_first()?;
            bits |= u128::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return ((bits >> 1) as i128 ^ -((bits & 1) as i128)).try_into().ok();
            }
        }
        None
    }

    /// Whether repeated calls of `read` consume the whole blob without an error.
    pub fn holds_only<T>(mut self, read: impl Fn(&mut Self) -> Option<T>) -> bool {
        while !self.is_empty() {
            if read(&mut self).is_none() {
                return false;
            }
        }
        true
    }

    pub fn flag(&mut self) -> Option<bool> {
        Some(self.integer::<u8>()? != 0)
    }

    #[inline(always)]
    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length = self.integer()?;
        self.take(length)
    }

    #[inline]
    pub fn scaled(&mut self) -> Option<Scaled> {
        Scaled::new(self.integer()?, self.integer::<i16>()?.into())
    }

    pub fn decimal(&mut self) -> Option<Decimal> {
        Decimal::from_bytes(self.bytes()?, self.integer()?)
    }
}
