//! What a simulated run is given: an input, workers, and the chances of each fault.

use std::time::Duration;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use crate::scheduler::Settings;

pub struct Scenario {
    pub random: SmallRng,
    pub records: Records,
    pub settings: Settings,
    /// The speed of each worker.
    pub bytes_per_milli: Vec<u64>,
    /// This many workers are up at the start, and the others join later.
    pub homes: usize,
    pub longest_delay_millis: u64,
    pub largest_result: u64,
    /// This much of the input is there at the start. The rest comes in so many blocks, as from a pipe.
    pub known_bytes: u64,
    pub blocks: u64,
    pub faults: Faults,
}

/// Chances are for each range that is sent.
#[derive(Clone, Copy, Default)]
pub struct Faults {
    pub crash: f64,
    pub shutdown: f64,
    pub stall: f64,
    pub slowness: f64,
    pub dropped_result: f64,
    pub duplicate: f64,
    pub refusal: f64,
    /// The chance that a lost worker comes back.
    pub rejoin: f64,
    /// The first workers have no faults.
    pub sound_workers: usize,
    /// Kills whoever scans it.
    pub deadly_byte: Option<u64>,
}

/// An input of equally long lines, of which only some start a record.
#[derive(Clone, Copy)]
pub struct Records {
    pub length: u64,
    line_bytes: u64,
    lines_per_record: u64,
}

impl Records {
    /// The next line start, as the driver would guess it.
    pub fn cut(&self, near: u64) -> u64 {
        near.next_multiple_of(self.line_bytes).min(self.length)
    }

    /// The last record boundary up to `position`.
    pub fn boundary(&self, position: u64) -> u64 {
        if position == self.length {
            return position;
        }
        position - position % (self.line_bytes * self.lines_per_record)
    }
}

impl Scenario {
    /// Nothing goes wrong, and the workers' speeds are within a few percent.
    pub fn calm(seed: u64, workers: usize, length: u64) -> Self {
        let mut random = SmallRng::seed_from_u64(seed);
        Self {
            records: Records { length, line_bytes: 13, lines_per_record: 1 },
            settings: Settings {
                range_size: None,
                stall_timeout: Duration::from_secs(2),
                wait: Duration::from_secs(3),
                max_attempts: 5,
            },
            bytes_per_milli: (0..workers)
                .map(|_| random.random_range(980_000..1_020_000))
                .collect(),
            homes: workers,
            longest_delay_millis: 3,
            largest_result: 20_000,
            known_bytes: length,
            blocks: 1,
            faults: Faults::default(),
            random,
        }
    }

    /// Most are small, as that is where the corners are; one in 500 has a thousand workers.
    pub fn stormy(seed: u64) -> Self {
        let mut random = SmallRng::seed_from_u64(seed);
        let workers = match seed % 500 {
            499 => 1000,
            number if number % 50 == 49 => random.random_range(9..100),
            _ => random.random_range(1..=8),
        };
        let range_size = random.random_bool(0.6).then(|| 1 << random.random_range(0..30));
        let unit = range_size.unwrap_or_else(|| 1 << random.random_range(8..28));
        let most_units = if workers > 8 { 3 } else { 12 };
        let length = random.random_range(0..=unit * most_units * workers as u64);
        let records = Records {
            length,
            line_bytes: random.random_range(1..=unit * 2),
            lines_per_record: [1, 1, 2, 5][random.random_range(0..4)],
        };
        let mut chance = || [0.0, 0.0, 0.02, 0.15][random.random_range(0..4)];
        let faults = Faults {
            crash: chance(),
            shutdown: chance(),
            stall: chance(),
            slowness: chance(),
            dropped_result: chance(),
            duplicate: 3.0 * chance(),
            refusal: chance(),
            rejoin: 1.0 - 5.0 * chance(),
            sound_workers: 0,
            deadly_byte: random.random_bool(0.03).then(|| random.random_range(0..=length)),
        };
        let speed = |random: &mut SmallRng| (unit / random.random_range(1..100)).max(1);
        Self {
            records,
            settings: Settings {
                range_size,
                stall_timeout: Duration::from_millis(random.random_range(500..2000)),
                wait: Duration::from_millis(random.random_range(100..3000)),
                max_attempts: [1, 5, 5, 30, 30, 30][random.random_range(0..6)],
            },
            bytes_per_milli: (0..workers).map(|_| speed(&mut random)).collect(),
            homes: random.random_range(workers / 2..=workers),
            longest_delay_millis: 1 << random.random_range(0..9),
            largest_result: 1 << random.random_range(10..30),
            known_bytes: [length, length, length / 3, 0][random.random_range(0..4)],
            blocks: random.random_range(1..20),
            faults,
            random,
        }
    }
}
