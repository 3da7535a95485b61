//! The files that a command writes. None may replace an input, or another of them.

use std::path::{Path, PathBuf};

use super::destination::Destination;
use crate::error::{Error, Result};
use crate::messages::Shown;

pub struct Outputs<F> {
    is_input: F,
    targets: Vec<PathBuf>,
}

impl<F: Fn(&Path) -> bool> Outputs<F> {
    pub fn new(is_input: F) -> Self {
        Self { is_input, targets: Vec::new() }
    }

    pub fn check(&self, path: &Path) -> Result<()> {
        if (self.is_input)(path) { Err(refusal(path, "an input")) } else { Ok(()) }
    }

    /// Opens a file, or else standard output.
    pub fn open(&mut self, path: Option<&Path>) -> Result<Destination> {
        path.map_or(Ok(()), |path| self.check(path))?;
        let destination = Destination::open(path)?;
        if let Some((path, target)) = path.zip(destination.target()) {
            if self.targets.iter().any(|other| other == target) {
                return Err(refusal(path, "the same file as another output"));
            }
            self.targets.push(target.into());
        }
        Ok(destination)
    }

    pub fn open_if_named(&mut self, path: Option<&Path>) -> Result<Option<Destination>> {
        path.map(|path| self.open(Some(path))).transpose()
    }
}

fn refusal(path: &Path, problem: &str) -> Error {
    Error::Usage(format!("{} is {problem}; write to another file", path.shown()))
}
