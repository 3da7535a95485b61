//! The buffers that hold the blocks of streams. Each is used again once nothing refers to its block.

use std::os::fd::RawFd;
use std::sync::mpsc::{Receiver, Sender, channel};

use crate::segment::Block;
use crate::sys::{Region, SharedMemory, copy_past_cache};
use brc_common::HugePages;
use bytes::Bytes;

pub enum Buffer {
    Own(Vec<u8>),
    /// In the memory that local workers see.
    Shared(Region),
}

pub struct Buffers {
    shared: Option<SharedMemory>,
    give_back: Sender<Buffer>,
    spare: Receiver<Buffer>,
}

/// Gives its buffer back when dropped.
struct Lent(Buffer, Sender<Buffer>);

impl Buffer {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Own(bytes) => bytes,
            Self::Shared(region) => region.as_ref(),
        }
    }

    pub fn write(&mut self, at: usize, text: &[u8]) {
        let room = match self {
            Self::Own(bytes) => &mut bytes[at..at + text.len()],
            Self::Shared(region) => region.room(at..at + text.len()),
        };
        copy_past_cache(text, room);
    }

    /// Grows the buffer to at least `length` bytes, keeping its content. A shared one that must grow becomes private.
    pub fn grow_to(&mut self, length: usize) {
        if self.bytes().len() < length {
            let mut bytes = self.bytes().to_vec();
            bytes.resize(length, 0);
            *self = Self::Own(bytes);
        }
    }
}

impl Default for Buffers {
    fn default() -> Self {
        let (give_back, spare) = channel();
        Self { shared: None, give_back, spare }
    }
}

impl Buffers {
    /// Makes new buffers come from shared memory where possible. Returns its descriptor, if it could be created.
    pub fn share(&mut self, huge_pages: HugePages) -> Option<RawFd> {
        self.shared = SharedMemory::new(huge_pages).ok();
        self.shared.as_ref().map(SharedMemory::descriptor)
    }

    /// A buffer of `length` bytes, reused if possible. Spare buffers of other lengths that it meets are freed.
    pub fn take(&mut self, length: usize) -> Buffer {
        let spare = self.spare.try_iter().find(|spare| spare.bytes().len() == length);
        let shared = || self.shared.as_mut()?.take(length).map(Buffer::Shared);
        spare.or_else(shared).unwrap_or_else(|| Buffer::Own(vec![0; length]))
    }

    /// The first `length` bytes of `buffer`.
    pub fn lend(&self, buffer: Buffer, length: usize) -> Block {
        let shared_at = match &buffer {
            Buffer::Own(_) => None,
            Buffer::Shared(region) => Some(region.offset),
        };
        Block {
            bytes: Bytes::from_owner(Lent(buffer, self.give_back.clone())).slice(..length),
            shared_at,
        }
    }
}

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        self.0.bytes()
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        _ = self.1.send(std::mem::replace(&mut self.0, Buffer::Own(Vec::new())));
    }
}
