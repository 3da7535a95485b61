//! `brc-coord status`.

use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct StatusArgs {}

pub fn execute(_args: &StatusArgs) -> Result<()> {
    Err(Error::Usage("this command is not built yet".into()))
}
