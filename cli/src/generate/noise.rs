//! Gaussian noise in whole tenths, by looking a uniform draw up in the distribution function.

/// Six and a half deviations: a value further out is rarer than one draw in 2^32.
const REACH_TENTHS: i16 = 650;
/// exp(-1 / 2σ²) for σ = 100 tenths. `f64::exp` differs between platforms; products and sums do not.
const DECAY: f64 = 0.999_950_001_249_979_2;
const GUIDE_BITS: u32 = 14;

pub struct Noise {
    /// The highest draw that gives each outcome, from `-REACH_TENTHS` up.
    highest_draws: Vec<u32>,
    /// Where to start looking, by a draw's top bits. Nearly always that is the answer.
    guide: Vec<u16>,
}

impl Noise {
    pub fn new() -> Noise {
        // The weight of k tenths is DECAY^(k²), and (k + 1)² - k² = 2k + 1.
        let mut half = Vec::new();
        let (mut weight, mut ratio) = (1.0, DECAY);
        for _ in 0..=REACH_TENTHS {
            half.push(weight);
            weight *= ratio;
            ratio *= DECAY * DECAY;
        }
        let weights = half[1..].iter().rev().chain(&half);
        let total: f64 = weights.clone().sum();
        // The last running sum is `total` itself, so every draw has an outcome.
        let highest_draws: Vec<u32> = weights
            .scan(0.0, |sum, weight| {
                *sum += weight;
                Some((*sum / total * f64::from(u32::MAX)) as u32)
            })
            .collect();
        let guide = (0..1u32 << GUIDE_BITS)
            .map(|top| {
                highest_draws.partition_point(|&highest| highest < top << (32 - GUIDE_BITS)) as u16
            })
            .collect();
        Noise { highest_draws, guide }
    }

    pub fn tenths(&self, draw: u32) -> i16 {
        let mut outcome = usize::from(self.guide[(draw >> (32 - GUIDE_BITS)) as usize]);
        while self.highest_draws[outcome] < draw {
            outcome += 1;
        }
        outcome as i16 - REACH_TENTHS
    }
}
