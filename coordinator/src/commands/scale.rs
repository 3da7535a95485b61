//! `brc-coord scale`.

use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct ScaleArgs {}

pub fn execute(_args: &ScaleArgs, _job_id: u64) -> Result<()> {
    Err(Error::Usage("this command is not built yet".into()))
}
