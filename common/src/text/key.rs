//! A group's key: the cells of its key columns as one byte string.
//!
//! Every cell but the last has its length before it, so a key of one column is just its bytes.
//!
//! A cell's form goes by the type of its column, and equal values have equal bytes:
//!
//! | Column | Its cell |
//! |---|---|
//! | A cell of the input | As it is written. Other spellings of the same text are joined when groups are finished. |
//! | A text that was worked out | Its UTF-8, after a NUL if it [needs that mark](needs_mark). `NULL` is empty. |
//! | A number, a time, an interval or a truth | In [binary](write_number). `NULL` is empty. |

use crate::number::Decimal;

/// The most that [`write_length`] writes.
pub const MAX_LENGTH_BYTES: usize = 1 + size_of::<u32>();

/// Writes the length of a cell that is not the last one, and returns how many bytes that took.
#[inline(always)]
pub fn write_length(out: &mut [u8], length: usize) -> usize {
    out[0] = length.min(u8::MAX.into()) as u8;
    if length < u8::MAX.into() {
        return 1;
    }
    out[1..MAX_LENGTH_BYTES].copy_from_slice(&(length as u32).to_le_bytes());
    MAX_LENGTH_BYTES
}

pub fn join(cells: &[impl AsRef<[u8]>]) -> Vec<u8> {
    let mut key = Vec::new();
    if let Some((last, inner)) = cells.split_last() {
        for cell in inner {
            let mut length = [0; MAX_LENGTH_BYTES];
            let written = write_length(&mut length, cell.as_ref().len());
            key.extend_from_slice(&length[..written]);
            key.extend_from_slice(cell.as_ref());
        }
        key.extend_from_slice(last.as_ref());
    }
    key
}

/// Whether a text that was worked out gets a NUL before it, as the empty cell stands for a missing one.
#[inline(always)]
pub fn needs_mark(text: &[u8]) -> bool {
    text.first().is_none_or(|&first| first == 0)
}

pub fn unmarked(cell: &[u8]) -> &[u8] {
    cell.strip_prefix(&[0]).unwrap_or(cell)
}

/// Appends the cell of a number. Zeros at the end of its decimals are dropped, so `2.50` and `2.5` are one key.
///
/// Saved states hold these bytes.
#[inline(always)]
pub fn write_number(number: &Decimal, out: &mut Vec<u8>) {
    match number.scale() {
        0 => number.write_binary(out),
        _ => number.normalized().write_binary(out),
    }
}

/// The number in a cell. `None` for `NULL`, and for a damaged cell whose number is larger than any can be.
#[inline(always)]
pub fn number(cell: &[u8]) -> Option<Decimal> {
    if cell.is_empty() || cell.len() > Decimal::MAX_STORED_SIZE {
        return None;
    }
    Some(Decimal::of_binary(cell))
        .filter(|number| number.scale() as usize <= Decimal::MAX_STORED_SIZE)
}

/// The cells of a key of `columns` columns. A malformed key yields fewer.
#[inline(always)]
pub fn cells(mut key: &[u8], columns: usize) -> impl Iterator<Item = &[u8]> {
    (1..=columns).map_while(
        #[inline(always)]
        move |column| {
            if column == columns {
                return Some(key);
            }
            let length = match *key.split_off_first()? {
                u8::MAX => u32::from_le_bytes(key.split_off(..4)?.try_into().ok()?) as usize,
                short => short.into(),
            };
            key.split_off(..length)
        },
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_numbers_have_equal_cells() {
        let cell = |number: Decimal| {
            let mut cell = Vec::new();
            write_number(&number, &mut cell);
            cell
        };
        let with_forty_zeros = &Decimal::new(25, 41) * &Decimal::shifted(1, -40);
        for spelling in [Decimal::new(25, 1), Decimal::new(2500, 3), with_forty_zeros] {
            assert_eq!(cell(spelling), [1, 25]);
        }
        assert_eq!(cell(Decimal::new(0, 7)), [0, 0]);
        assert_eq!(cell(Decimal::shifted(-3, -2)), [0, 0xd4, 0xfe]);
        assert_eq!(number(&[0, 0xd4, 0xfe]), Some(Decimal::new(-300, 0)));
        assert_eq!([number(&[]), number(&[0xff; 6])], [None, None]);
    }

    #[test]
    fn cells_survive_whatever_they_hold() {
        let parts = [vec![], vec![0xff; 254], vec![0; 255], vec![1; 70_000], b"last".to_vec()];
        assert_eq!(cells(&join(&parts), 5).collect::<Vec<_>>(), parts);
        assert_ne!(join(&["ab", "c"]), join(&["a", "bc"]));
    }
}
