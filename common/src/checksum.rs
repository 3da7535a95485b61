//! The checksum by which a saved state proves that it has counted a text: CRC-64/NVME.
//!
//! Workers take it range by range, and the checksums of consecutive ranges combine to that of their whole.
//! The checksum of no bytes is 0.

use crc_fast::{CrcAlgorithm, Digest};

/// With its bits reflected: the top bit stands for x^0, and the lowest for x^63.
const POLYNOMIAL: u64 = 0x9a6c_9329_ac4b_c9b5;
const ONE: u64 = 1 << 63;

/// Entry `n` is x to the power of 8 * 2^n, which moves a checksum past 2^n bytes.
static SHIFTS: [u64; 64] = {
    let mut shifts = [ONE >> 8; 64];
    let mut index = 1;
    while index < shifts.len() {
        shifts[index] = multiply(shifts[index - 1], shifts[index - 1]);
        index += 1;
    }
    shifts
};

pub fn of(text: &[u8]) -> u64 {
    extend(0, text)
}

/// The checksum of a text that had `checksum` before `more` was added to it.
pub fn extend(checksum: u64, more: &[u8]) -> u64 {
    let mut digest = Digest::new_with_init_state(CrcAlgorithm::Crc64Nvme, !checksum);
    digest.update(more);
    digest.finalize()
}

/// The checksum of two texts end to end.
///
/// `crc_fast::checksum_combine` squares matrices anew in each call, which is too slow to do for each of
/// many thousand files.
pub fn combine(first: u64, second: u64, second_length: u64) -> u64 {
    let bits = (0..64).filter(|bit| first != 0 && second_length >> bit & 1 == 1);
    bits.fold(first, |moved, bit| multiply(moved, SHIFTS[bit])) ^ second
}

/// x to a power, modulo the polynomial. A kernel multiplies by such powers to move its partial sums along a text.
pub const fn power_of_x(exponent: u32) -> u64 {
    let (mut power, mut done) = (ONE, 0);
    while done < exponent {
        (power, done) = (multiply(power, ONE >> 1), done + 1);
    }
    power
}

/// Multiplies two polynomials, modulo [`POLYNOMIAL`].
const fn multiply(mut left: u64, mut right: u64) -> u64 {
    let mut product = 0;
    while left != 0 {
        product ^= right * (left >> 63);
        left <<= 1;
        right = (right >> 1) ^ (POLYNOMIAL * (right & 1));
    }
    product
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_has_one_checksum_wherever_it_is_cut() {
        assert_eq!(of(b"123456789"), 0xae8b_1486_0a79_9888);
        let text: Vec<u8> = (0..3000u32).map(|number| (number * number % 251) as u8).collect();
        for cut in [0, 1, 7, 256, 2999, 3000] {
            let (first, second) = text.split_at(cut);
            assert_eq!(extend(of(first), second), of(&text));
            assert_eq!(combine(of(first), of(second), second.len() as u64), of(&text));
        }
    }

    #[test]
    fn checksums_combine_over_any_length() {
        for length in [1 << 31, (1 << 40) + 12_345, (1 << 56) - 1] {
            let want = crc_fast::checksum_combine(CrcAlgorithm::Crc64Nvme, 77, 99, length);
            assert_eq!(combine(77, 99, length), want);
        }
    }
}
