//! Measures how fast a pool's threads read their own memory: the ceiling for any scan.

use std::hint::black_box;
use std::io;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use brc_source::host::memory;
use memmap2::MmapMut;

use crate::pool::Pool;
use brc_engine::Kernel;

/// Far more than a thread's share of any cache.
const THREAD_BYTES: u64 = 256 << 20;
const POOL_BYTES: u64 = 1 << 30;
/// The buffers take at most one part in this many of the memory limit, as other workers measure too.
const LIMIT_PARTS: u64 = 8;
const STEP_BYTES: usize = 2 << 20;
/// Workers that measure together do not start quite together. The median lap is one that all ran in.
const LAPS: u32 = 7;

/// Bytes a second, over all threads reading at once. Zero if there is no memory to read.
pub fn measure(pool: &Pool, duration: Duration, memory_limit: u64) -> f64 {
    let pool_bytes = POOL_BYTES.min(memory_limit.min(memory::default_limit()) / LIMIT_PARTS);
    let bytes_each = (THREAD_BYTES.min(pool_bytes / pool.size() as u64) as usize).max(STEP_BYTES);
    let all_ready = Barrier::new(pool.size());
    let rates = pool.threads.broadcast(|_| {
        let buffer = local_buffer(bytes_each);
        all_ready.wait();
        Ok(median_rate(&buffer?, duration))
    });
    rates.into_iter().sum::<io::Result<f64>>().unwrap_or_else(|error| {
        tracing::error!(%error, "no memory to measure the bandwidth with");
        0.0
    })
}

/// New pages, so that they are on the calling thread's node, and huge ones, as a scan at its best has.
fn local_buffer(bytes: usize) -> io::Result<MmapMut> {
    let mut buffer = MmapMut::map_anon(bytes)?;
    #[cfg(target_os = "linux")]
    let _ = buffer.advise(memmap2::Advice::HugePage);
    buffer.fill(1);
    Ok(buffer)
}

fn median_rate(buffer: &[u8], duration: Duration) -> f64 {
    let (kernel, mut steps) = (Kernel::fastest(), buffer.chunks(STEP_BYTES).cycle());
    let mut rates = [(); LAPS as usize].map(|()| {
        let (started, mut bytes) = (Instant::now(), 0);
        for step in steps.by_ref() {
            black_box(kernel.count(black_box(step), 0));
            bytes += step.len();
            if started.elapsed() >= duration / LAPS {
                break;
            }
        }
        bytes as f64 / started.elapsed().as_secs_f64()
    });
    rates.sort_by(f64::total_cmp);
    rates[rates.len() / 2]
}
