//! `--temp-dir`, which the coordinator and the worker share.

use std::path::PathBuf;

#[derive(Clone, clap::Args)]
pub struct TempDir {
    /// Where to spill what does not fit in memory; `none` forbids it [default: the system's temporary folder]
    #[arg(long, env = "BRC_TEMP_DIR", value_name = "DIR", value_parser = existing)]
    temp_dir: Option<PathBuf>,
}

const NONE: &str = "none";

fn existing(name: &str) -> Result<PathBuf, &'static str> {
    Some(PathBuf::from(name))
        .filter(|path| name == NONE || path.is_dir())
        .ok_or("expected a folder that exists, or none")
}

impl TempDir {
    pub fn folder(&self) -> Option<PathBuf> {
        Some(self.temp_dir.clone().unwrap_or_else(std::env::temp_dir))
            .filter(|path| path.as_os_str() != NONE)
    }
}
