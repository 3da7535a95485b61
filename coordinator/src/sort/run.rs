//! Sorted records, in blocks of whole ones. A record is two lengths, its key and the rest.

use std::sync::Arc;

use brc_common::Failure;
use brc_source::spill::{Parcel, Store};

pub const BLOCK_BYTES: usize = 64 << 10;
const MOST_SHARED: usize = 256;
const HEAD: usize = 2 * size_of::<u32>();

pub struct Run {
    pub(super) blocks: Vec<Parcel>,
    /// What all its keys start with, or some of that.
    pub(super) shared: Vec<u8>,
}

#[inline(always)]
pub fn write_record(out: &mut Vec<u8>, key: &[u8], rest: &[u8]) {
    out.extend_from_slice(&(key.len() as u64 | (rest.len() as u64) << 32).to_le_bytes());
    out.extend_from_slice(key);
    out.extend_from_slice(rest);
}

/// The key and the rest of the record that `bytes` start with, and its length.
#[inline(always)]
pub fn read_record(bytes: &[u8]) -> Option<(&[u8], &[u8], usize)> {
    let (head, bytes) = bytes.split_first_chunk::<HEAD>()?;
    let lengths = u64::from_le_bytes(*head);
    let (key, bytes) = bytes.split_at_checked(lengths as u32 as usize)?;
    let rest = bytes.get(..(lengths >> 32) as usize)?;
    Some((key, rest, HEAD + key.len() + rest.len()))
}

/// The first bytes of a key from `depth` on, which settle most comparisons.
#[inline(always)]
pub fn rank(key: &[u8], depth: usize) -> u64 {
    let key = key.get(depth..).unwrap_or_default();
    match key.first_chunk() {
        Some(&bytes) => u64::from_be_bytes(bytes),
        None => key
            .iter()
            .zip((0..8).rev())
            .fold(0, |rank, (&byte, place)| rank | u64::from(byte) << (8 * place)),
    }
}

#[inline]
pub fn shared_length(a: &[u8], b: &[u8]) -> usize {
    a.iter().zip(b).take_while(|(a, b)| a == b).count()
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
