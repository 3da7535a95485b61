use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{CHUNK, Kernel, Routine, STRIDE, Simd};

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

struct Marks(u64);

impl Routine for Marks {
    type Output = Vec<u32>;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> Vec<u32> {
        let mut marks = [0; CHUNK];
        simd.write_marks(self.0, 1000, &mut marks);
        marks[..self.0.count_ones() as usize].to_vec()
    }
}

#[test]
fn each_set_bit_gets_its_mark() {
    let masks = [
        0,
        1,
        1 << 63,
        0xffff,
        0x1_ffff,
        0x8421_8421_8421_8421,
        0xdead_beef_0bad_cafe,
        u64::MAX >> 1,
        u64::MAX,
    ];
    let bits = |mask: u64| {
        (0..64).filter(|bit| mask >> bit & 1 == 1).map(|bit| 1000 + bit).collect::<Vec<_>>()
    };
    for mask in masks {
        for found in Kernel::available().filter_map(|kernel| kernel.run(Marks(mask))) {
            assert_eq!(found, bits(mask));
        }
    }
}
