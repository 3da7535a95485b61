//! Works on many files at once.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use brc_common::{Error, Result};
use rayon::prelude::*;

/// Fewer files are not worth starting threads for.
const FILES_TO_SHARE_OUT: usize = 16;
/// Threads that wait for S3 or for another host need no CPU.
const REQUESTS_AT_ONCE: usize = 128;

/// Stops at the first item that fails, whichever thread gets there first.
pub fn map_in_parallel<T: Sync, R: Send>(
    items: &[T],
    waits_for_network: bool,
    map: impl Fn(usize, &T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let threads = match items.len() {
        count if waits_for_network => count.min(REQUESTS_AT_ONCE),
        count => count.div_ceil(FILES_TO_SHARE_OUT).min(brc_source::host::topology::parallelism()),
    };
    let pool = (threads > 1).then(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build());
    let Some(Ok(pool)) = pool else {
        return items.iter().enumerate().map(|(index, item)| map(index, item)).collect();
    };
    let first_failure = AtomicUsize::new(usize::MAX);
    let unless_past_failure = |(index, item): (usize, &T)| {
        let note = |_: &Error| _ = first_failure.fetch_min(index, Relaxed);
        (index < first_failure.load(Relaxed)).then(|| map(index, item).inspect_err(note))
    };
    let results: Vec<_> =
        pool.install(|| items.par_iter().enumerate().map(unless_past_failure).collect());
    results.into_iter().flatten().collect()
}
