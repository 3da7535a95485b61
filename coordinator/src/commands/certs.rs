//! `brc-coord certs`.

use crate::error::{Error, Result};

#[derive(clap::Args)]
pub struct CertsArgs {}

pub fn execute(_args: &CertsArgs) -> Result<()> {
    Err(Error::Usage("this command is not built yet".into()))
}
