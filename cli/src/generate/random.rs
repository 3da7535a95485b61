//! SplitMix64. It can jump to any position, and being ours, no dependency update can change a seed's output.

/// 2^64 divided by the golden ratio. Its multiples spread evenly over the range of a `u64`.
pub const GOLDEN_STEP: u64 = 0x9e37_79b9_7f4a_7c15;

pub struct Random(u64);

impl Random {
    /// The stream of `seed`, after `position` draws.
    pub fn at(seed: u64, position: u64) -> Random {
        Random(mix(seed).wrapping_add(position.wrapping_mul(GOLDEN_STEP)))
    }

    pub fn draw(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(GOLDEN_STEP);
        mix(self.0)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        scale(self.draw(), bound)
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// Maps the range of a `u64` onto `0..bound`.
pub fn scale(draw: u64, bound: usize) -> usize {
    ((u128::from(draw) * bound as u128) >> 64) as usize
}

pub fn mix(mut bits: u64) -> u64 {
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ (bits >> 31)
}
