//! Sorted records, in blocks of whole ones.

use std::sync::Arc;

use brc_common::Failure;
use brc_common::table::records::{HEAD, write_record};
use brc_source::spill::{Parcel, Store};

pub const BLOCK_BYTES: usize = 64 << 10;
const MOST_SHARED: usize = 256;

pub struct Run {
    pub(super) blocks: Vec<Parcel>,
    /// What all its keys start with, or some of that.
    pub(super) shared: Vec<u8>,
}

impl Run {
    /// Of blocks whose records are in order already.
    pub fn of_blocks(blocks: Vec<Parcel>) -> Self {
        Self { blocks, shared: Vec::new() }
    }
}

pub struct RunWriter<'a> {
    store: &'a Arc<Store>,
    run: Run,
    block: Vec<u8>,
}

impl<'a> RunWriter<'a> {
    pub fn new(store: &'a Arc<Store>, shared: &[u8]) -> Self {
        Self {
            store,
            run: Run { blocks: Vec::new(), shared: shared[..shared.len().min(MOST_SHARED)].into() },
            block: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, key: &[u8], rest: &[u8]) -> Result<(), Failure> {
        if self.block.len() + HEAD + key.len() + rest.len() > BLOCK_BYTES {
            self.close_block(BLOCK_BYTES)?;
        }
        write_record(&mut self.block, key, rest);
        Ok(())
    }

    fn close_block(&mut self, next_bytes: usize) -> Result<(), Failure> {
        let block = std::mem::replace(&mut self.block, Vec::with_capacity(next_bytes));
        if !block.is_empty() {
            self.run.blocks.push(self.store.keep(block)?);
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Run, Failure> {
        self.close_block(0)?;
        Ok(self.run)
    }
}
