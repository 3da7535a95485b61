//! Some files, as a message names them: the first, and how many there are.

use std::path::PathBuf;

/// The files that a note applies to.
#[derive(Clone, Debug)]
pub struct Files {
    pub first: PathBuf,
    pub count: u64,
}
