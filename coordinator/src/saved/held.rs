//! A state in memory, or spilled.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use brc_common::plan::Plan;
use brc_common::{Error, Result};
use brc_proto::saved::{Cover, Writer};
use brc_proto::v1;

use crate::state::Closed;

pub struct Held {
    pub(crate) plan: Arc<Plan>,
    /// One, unless shards are missing.
    pub(crate) pieces: Vec<(Cover, Closed)>,
}

impl Held {
    /// `name` is what errors call `out`.
    pub fn write(&self, label: &v1::Label, out: impl Write + Send, name: &Path) -> Result<()> {
        let fail = |error| Error::io(name, error);
        let writer = Mutex::new(Writer::new(BufWriter::new(out)).map_err(fail)?);
        let lock = || writer.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pieces = Vec::new();
        for (cover, groups) in &self.pieces {
            groups.clone().export(|message| lock().block(message).map_err(fail))?;
            pieces.push(Cover { blocks: lock().end_piece(), ..cover.clone() }.into());
        }
        let (plan, label) = (Some((&*self.plan).into()), Some(label.clone()));
        let writer = writer.into_inner().unwrap_or_else(PoisonError::into_inner);
        writer.finish(&v1::Manifest { plan, label, pieces }).map_err(fail)
    }
}
