//! The input files of one job, which must be the coordinator's and must not change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use brc_common::{Cause, Failure, HugePages, Job};
use brc_source::file::{FileHash, Fingerprint, InputFile, Stamp, changed};

use crate::access::Sources;

pub struct Files {
    sources: Arc<Sources>,
    huge_pages: HugePages,
    allow_growth: bool,
    /// Each file as it was when it matched the coordinator's samples.
    verified: Mutex<HashMap<PathBuf, Stamp>>,
}

impl Files {
    pub fn new(sources: Arc<Sources>, job: &Job) -> Self {
        Self {
            sources,
            huge_pages: job.tuning.huge_pages,
            allow_growth: job.allow_growth,
            verified: Mutex::default(),
        }
    }

    /// Opens a file and calls `read` on it. If the file changed meanwhile, that error replaces the result of `read`.
    pub fn with<T>(
        &self,
        path: &Path,
        fingerprint: Fingerprint,
        read: impl FnOnce(&InputFile) -> T,
    ) -> Result<T, Failure> {
        let fail = |error| Failure::input(path, error);
        let input = InputFile::new(self.sources.access.open(path).map_err(fail)?, self.huge_pages)
            .map_err(fail)?;
        let verified = match fingerprint.hash {
            FileHash::Samples(_) => self.verify_samples_once(path, fingerprint, &input)?,
            FileHash::Stamp(_) if input.stamp.fingerprint() == fingerprint => input.stamp,
            FileHash::Stamp(_) => return Err(changed(path)),
        };
        let found = read(&input);
        let is_unchanged =
            input.is_unchanged(&verified, fingerprint, self.allow_growth).map_err(fail)?;
        if is_unchanged { Ok(found) } else { Err(changed(path)) }
    }

    /// Whether a file that may grow has been written to since this job first opened it.
    pub fn is_live(&self, path: &Path, input: &InputFile) -> bool {
        let verified = self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        verified.get(path).is_some_and(|first| *first != input.stamp)
    }

    fn verify_samples_once(
        &self,
        path: &Path,
        fingerprint: Fingerprint,
        input: &InputFile,
    ) -> Result<Stamp, Failure> {
        let verified = || self.verified.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(stamp) = verified().get(path) {
            return Ok(*stamp);
        }
        let (ours, theirs) = (input.stamp.size, fingerprint.size);
        if ours < theirs || (ours > theirs && !self.allow_growth) {
            return Err(Failure::input(
                path,
                Cause::OtherSize { worker: ours, coordinator: theirs },
            ));
        }
        if input.fingerprint(theirs).map_err(|error| Failure::input(path, error))? != fingerprint {
            return Err(Failure::input(path, Cause::OtherContent));
        }
        Ok(*verified().entry(path.into()).or_insert(input.stamp))
    }
}

#[cfg(test)]
mod tests {
    use brc_common::{OnError, Task, Tuning};

    use super::*;
    use crate::access::Access;

    #[test]
    fn a_copy_passes_for_the_file_by_its_samples_but_not_by_its_stamp() {
        let folder = tempfile::tempdir().unwrap();
        let [original, copy] = ["original", "copy"].map(|name| folder.path().join(name));
        for path in [&original, &copy] {
            std::fs::write(path, "a;1\n").unwrap();
        }
        let access = Access::Local { shared: Default::default() };
        let input = InputFile::new(access.open(&original).unwrap(), HugePages::Off).unwrap();
        let (task, tuning) = (Task::CountLines, Tuning::default());
        let job = Job {
            reports_passages: false,
            leaves_open_records: false,
            id: 1,
            seed: 1,
            task,
            on_error: OnError::Stop,
            tuning,
            allow_growth: false,
            memory_limit: None,
        };
        let sources = Sources { access, s3: brc_source::s3::Client::new(1, || {}) };
        let files = Files::new(Arc::new(sources), &job);
        let is_lent = |path: &Path, fingerprint| files.with(path, fingerprint, |_| ()).is_ok();
        assert!(is_lent(&copy, input.fingerprint(4).unwrap()));
        assert!(is_lent(&original, input.stamp.fingerprint()));
        assert!(!is_lent(&copy, input.stamp.fingerprint()));
    }
}
