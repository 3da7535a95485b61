//! What all members of the input share.

use std::io;
use std::sync::Arc;

use brc_common::HugePages;
use brc_source::decode::{Decoding, Windows};
use brc_source::file::InputFile;
use brc_source::growth;
use brc_source::s3::Client;
use tokio::sync::Notify;

#[derive(Clone, Copy)]
pub struct Options {
    pub allow_growth: bool,
    pub has_local_workers: bool,
    pub huge_pages: HugePages,
    /// Blocks of streams count against it.
    pub memory_limit: u64,
}

pub struct Context {
    pub options: Options,
    pub decoding: Decoding,
    pub s3: Arc<Client>,
    pub windows: Arc<Windows>,
    /// Rung when a block of a stream has been read.
    pub arrival: Arc<Notify>,
}

impl Context {
    /// A probe that keeps huge pages whole reads 4 MiB of a cold file, which pays only where it will be scanned.
    pub fn huge_pages_of_probes(&self) -> HugePages {
        if self.options.has_local_workers { self.options.huge_pages } else { HugePages::Off }
    }

    /// How much of a file is read.
    pub fn extent(&self, input: &InputFile) -> io::Result<u64> {
        if self.options.allow_growth {
            growth::settled_size(input, self.decoding)
        } else {
            Ok(input.stamp.size)
        }
    }
}
