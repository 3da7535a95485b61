//! Holds a growing file to one length. A statement may read a table several times, and each must see the same rows.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use brc_source::file::Stamp;

/// Each file's stamp and length when first opened. A global will do, as a process runs only one command.
static FIRST_SEEN: Mutex<BTreeMap<PathBuf, (Stamp, u64)>> = Mutex::new(BTreeMap::new());

/// Where the file's whole lines ended when it was first opened. `None` if it has been replaced or cut since.
pub fn first_end(path: &Path, stamp: Stamp, end: u64) -> Option<u64> {
    let mut seen = FIRST_SEEN.lock().unwrap_or_else(PoisonError::into_inner);
    let &mut (first, first_end) = seen.entry(path.into()).or_insert((stamp, end));
    (first.is_same_file(&stamp) && first_end <= end).then_some(first_end)
}
