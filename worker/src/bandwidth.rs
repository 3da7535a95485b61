//! Measures how fast a pool's threads read their own memory: the ceiling for any scan.

use std::hint::black_box;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use crate::kernel::Kernel;
use crate::pool::Pool;

/// Together the buffers are far larger than any cache.
const TOTAL_BYTES: u64 = 1 << 30;
const STEP_BYTES: usize = 2 << 20;

/// Bytes a second, over all threads reading at once.
pub fn measure(pool: &Pool, duration: Duration, memory_limit: u64) -> f64 {
    let bytes_each = (TOTAL_BYTES.min(memory_limit / 2) as usize / pool.size()).max(STEP_BYTES);
    let all_ready = Barrier::new(pool.size());
    let rates = pool.threads.broadcast(|_| {
        let buffer = vec![1u8; bytes_each];
        all_ready.wait();
        let (started, mut bytes) = (Instant::now(), 0);
        for step in buffer.chunks(STEP_BYTES).cycle() {
            black_box(Kernel::fastest().count(black_box(step), 0));
            bytes += step.len();
            if started.elapsed() >= duration {
                break;
            }
        }
        bytes as f64 / started.elapsed().as_secs_f64()
    });
    rates.iter().sum()
}
