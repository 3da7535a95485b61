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

    /// Opens a file, or else standard output.
    pub fn open(&mut self, path: Option<&Path>) -> Result<Destination> {
        let refuse = |path: &Path, problem| {
            Err(Error::Usage(format!("{} is {problem}; write to another file", path.shown())))
        };
        if let Some(path) = path.filter(|path| (self.is_input)(path)) {
            return refuse(path, "an input");
        }
        let destination = Destination::open(path)?;
        if let Some((path, target)) = path.zip(destination.target()) {
            if self.targets.iter().any(|other| other == target) {
                return refuse(path, "the same file as another output");
            }
            self.targets.push(target.into());
        }
        Ok(destination)
    }

    pub fn open_if_named(&mut self, path: Option<&Path>) -> Result<Option<Destination>> {
        path.map(|path| self.open(Some(path))).transpose()
    }
}
