use brc_common::{Dialect, KeyHasher, Layout, OnError, Query, Separator};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::Kernel;
use super::simd::{CHUNK, Routine, STRIDE, Simd};
use crate::scan::{Scanner, oracle};

struct Positions([u64; STRIDE]);

impl Routine for Positions {
    type Output = Vec<u16>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<u16> {
        let mut positions = [0; STRIDE * CHUNK];
        let count = simd.encode_positions(self.0, 1024, &mut positions);
        positions.as_chunks_mut().0.iter_mut().for_each(|chunk| simd.decode_positions(chunk));
        positions[..count].to_vec()
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn positions_come_back_however_close_they_are(
        gaps in (1..12u16).prop_flat_map(|least| prop::collection::vec(least..2 * least, 0..256)),
    ) {
        let bits = gaps.iter().scan(0, |next, gap| Some(std::mem::replace(next, *next + gap)));
        let (mut masks, mut want) = ([0; STRIDE], Vec::new());
        for bit in bits.filter(|&bit| usize::from(bit) < STRIDE * CHUNK) {
            masks[usize::from(bit) / CHUNK] |= 1 << (usize::from(bit) % CHUNK);
            want.push(1024 + bit);
        }
        for found in Kernel::available().filter_map(|kernel| kernel.run(Positions(masks))) {
            prop_assert_eq!(&found, &want);
        }
    }
}

#[test]
fn rows_that_nearly_match_a_hot_key_are_not_taken_for_it() {
    let good = "a;1.5\nfifteen-letters;1.5\na-key-that-is-long;1.5\n".repeat(400);
    let zeros = "\0".repeat(16);
    for key in [
        "",
        &zeros,
        "a",
        "a;\0",
        "a;;",
        "a;-",
        "a;1234567",
        "fifteen-letters;;",
        "a-key-that-is-long;x",
    ] {
        for value in ["1.5", "-1.5", ".5", ""] {
            oracle::check_kernels(0, format!("{good}{key}{value}\n{good}").as_bytes(), usize::MAX);
        }
    }
}

#[test]
fn long_keys_are_told_apart_as_longer_ones_arrive() {
    let mut data = String::new();
    for length in [16, 31, 32, 63, 64, 127, 128] {
        for changed in (0..length).cycle().take(1200) {
            let (before, after) = ("k".repeat(changed), "k".repeat(length - changed - 1));
            data += &format!("{before}K{after};{changed}.5\n");
        }
    }
    oracle::check_kernels(0, data.as_bytes(), usize::MAX);
}

#[test]
fn hot_keys_do_not_outlive_their_separator() {
    let data = "a;1.5\n".repeat(2000);
    let first = Layout::pair(Dialect::default());
    let second = Layout::pair(Dialect { separator: Separator::Byte(b','), ..Dialect::default() });
    let query = Query::new(&first, OnError::Skip { report: 0 });
    let mut scanner = Scanner::new(Kernel::fastest(), &query, KeyHasher::new(1), 0);
    scanner.scan(&first, data.as_bytes(), true).unwrap();
    scanner.scan(&second, data.as_bytes(), true).unwrap();
    assert_eq!((scanner.sink.tally.rows, scanner.sink.tally.bad_rows), (2000, 2000));
}
