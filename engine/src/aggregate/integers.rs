//! A column of integers that is the same bytes in memory and on the wire.

/// Little-endian signed integers of one width: the least of 1, 2, 4 and 8 bytes that holds them all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Integers {
    /// The width is 2 to this power.
    order: u32,
    bytes: Vec<u8>,
}

impl Integers {
    /// An empty column with room for `count` integers of one byte.
    pub fn with_capacity(count: usize) -> Self {
        Self { order: 0, bytes: Vec::with_capacity(count) }
    }

    /// Collects the values in two passes. The first finds the width, so that no value has to be rewritten wider.
    #[inline(always)]
    pub fn of(values: impl Iterator<Item = i64> + Clone) -> Self {
        let bits = values.clone().fold(0, |all, value| all | (value ^ value >> 63));
        let order = (1 + (64 - bits.leading_zeros()) / 8).next_power_of_two().ilog2();
        let bytes = match order {
            0 => values.map(|value| value as u8).collect(),
            1 => values
                .map(|value| (value as i16).to_le_bytes())
                .collect::<Vec<_>>()
                .into_flattened(),
            2 => values
                .map(|value| (value as i32).to_le_bytes())
                .collect::<Vec<_>>()
                .into_flattened(),
            _ => values.map(i64::to_le_bytes).collect::<Vec<_>>().into_flattened(),
        };
        Self { order, bytes }
    }

    /// Fills `out` with those from `first` on.
    #[inline]
    pub fn read(&self, first: usize, out: &mut [i64]) {
        fn widen<const N: usize, T: Into<i64>>(
            bytes: &[u8],
            out: &mut [i64],
            read: impl Fn([u8; N]) -> T,
        ) {
            out.iter_mut().zip(bytes.as_chunks().0).for_each(|(out, &own)| *out = read(own).into());
        }
        let bytes = &self.bytes[first << self.order..];
        match self.order {
            0 => widen(bytes, out, i8::from_le_bytes),
            1 => widen(bytes, out, i16::from_le_bytes),
            2 => widen(bytes, out, i32::from_le_bytes),
            _ => widen(bytes, out, i64::from_le_bytes),
        }
    }

    pub fn from_bytes(width: u32, bytes: Vec<u8>) -> Option<Self> {
        let is_whole = matches!(width, 1 | 2 | 4 | 8) && bytes.len().is_multiple_of(width as usize);
        is_whole.then(|| Self { order: width.ilog2(), bytes })
    }

    pub fn into_bytes(self) -> (u32, Vec<u8>) {
        (1 << self.order, self.bytes)
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.bytes.len() >> self.order
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> i64 {
        match self.order {
            0 => i8::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            1 => i16::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            2 => i32::from_le_bytes(self.bytes.as_chunks().0[index]).into(),
            _ => i64::from_le_bytes(self.bytes.as_chunks().0[index]),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = i64> {
        (0..self.count()).map(|index| self.get(index))
    }

    #[inline(always)]
    pub fn push(&mut self, value: i64) {
        while !self.try_push(value) {
            self.widen();
        }
    }

    #[inline(always)]
    fn try_push(&mut self, value: i64) -> bool {
        let mut append = |bytes: &[u8]| self.bytes.extend_from_slice(bytes);
        match self.order {
            0 => i8::try_from(value).map(|value| append(&value.to_le_bytes())).is_ok(),
            1 => i16::try_from(value).map(|value| append(&value.to_le_bytes())).is_ok(),
            2 => i32::try_from(value).map(|value| append(&value.to_le_bytes())).is_ok(),
            _ => {
                append(&value.to_le_bytes());
                true
            }
        }
    }

    #[cold]
    fn widen(&mut self) {
        let bytes = Vec::with_capacity(2 * self.bytes.capacity());
        let narrow = std::mem::replace(self, Self { order: self.order + 1, bytes });
        narrow.iter().for_each(|value| self.push(value));
    }
}

impl FromIterator<i64> for Integers {
    fn from_iter<I: IntoIterator<Item = i64>>(values: I) -> Self {
        let mut integers = Self::default();
        values.into_iter().for_each(|value| integers.push(value));
        integers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_each_widening_and_the_wire() {
        let edges = [7, 15, 31, 63].map(|bits| (1i128 << bits) - 1).map(|high| high as i64);
        for outgrow in [|high: i64| high.saturating_add(1), |high: i64| (!high).saturating_sub(1)] {
            let (mut column, mut want) = (Integers::default(), Vec::new());
            for (high, width) in edges.into_iter().zip([1, 2, 4, 8]) {
                for (value, width) in [(high, width), (!high, width), (outgrow(high), 2 * width)] {
                    column.push(value);
                    want.push(value);
                    let (actual, bytes) = column.clone().into_bytes();
                    assert_eq!(actual, width.min(8));
                    assert!(Integers::from_bytes(actual, bytes).unwrap().iter().eq(want.clone()));
                }
            }
        }
    }

    #[test]
    fn odd_widths_and_broken_values_are_refused() {
        for (width, length) in [(0, 0), (3, 3), (16, 16), (2, 3), (8, 4)] {
            assert_eq!(Integers::from_bytes(width, vec![0; length]), None);
        }
    }
}
