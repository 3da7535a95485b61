//! What all members of the input share.

use std::io;
use std::sync::Arc;

use brc_common::{Cause, Error, HugePages, Result, hosted};
use brc_inquiry::{Disk, Inquiry};
use brc_source::decode::{Decoding, Windows};
use brc_source::file::InputFile;
use brc_source::growth;
use brc_source::s3::Client;
use tokio::sync::Notify;

use super::followed::Followed;
use crate::cluster::Fleet;

#[derive(Clone, Copy)]
pub struct Options {
    pub allow_growth: bool,
    pub has_local_workers: bool,
    pub huge_pages: HugePages,
    /// Blocks of streams count against it.
    pub memory_limit: u64,
    pub saving: Saving,
    /// Set by `--each-host`. Every argument then stands for files on each of these hosts.
    pub fleet: Option<&'static Fleet>,
    /// Set if the input is followed as it grows.
    pub followed: Option<&'static Followed>,
}

/// What kind of state is made of the input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Saving {
    None,
    Whole,
    Shard,
    /// A state that later runs resume from. Unless `is_final`, an unterminated last line is left for a later run.
    Resumed {
        is_final: bool,
    },
}

impl Options {
    /// Fails if a host was lost. Its files may then have been taken for gone.
    pub(crate) fn check_hosts(&self) -> Result<()> {
        self.fleet.map_or(Ok(()), Fleet::check)
    }

    pub(crate) fn is_saved(&self) -> bool {
        self.saving != Saving::None
    }

    pub(crate) fn is_resumed(&self) -> bool {
        matches!(self.saving, Saving::Resumed { .. })
    }

    pub(crate) fn waits_for_lines(&self) -> bool {
        self.saving == Saving::Resumed { is_final: false }
    }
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
    pub fn new(options: Options, decoding: Decoding) -> Self {
        Self {
            options: Options {
                allow_growth: options.allow_growth || options.waits_for_lines(),
                ..options
            },
            decoding,
            s3: Client::new(2, || {}).into(),
            windows: Windows::new(options.memory_limit),
            arrival: Arc::default(),
        }
    }

    /// Has an inquiry answered on the host that it is about.
    pub fn ask<I: Inquiry>(&self, inquiry: &I) -> Result<I::Answer> {
        match (hosted::host(inquiry.subject()), self.options.fleet) {
            (None, _) => inquiry.answer(Disk { root: None, s3: &self.s3, windows: &self.windows }),
            (Some(host), Some(fleet)) => fleet.ask(host, inquiry),
            // A saved state may name hosts that this run has no connection to.
            (Some(_), None) => Err(Error::io(inquiry.subject(), Cause::NoFiles)),
        }
    }

    /// Whether probes use huge pages. Such a probe reads 4 MiB of an uncached file, which pays off only if local
    /// workers will scan the whole file anyway.
    pub fn huge_pages_of_probes(&self) -> HugePages {
        let Options { has_local_workers, huge_pages, saving, .. } = self.options;
        let is_all_scanned = matches!(saving, Saving::None | Saving::Whole);
        if has_local_workers && is_all_scanned { huge_pages } else { HugePages::Off }
    }

    /// How much of a file is read.
    pub fn extent(&self, input: &InputFile) -> io::Result<u64> {
        if self.options.allow_growth {
            growth::settled_size(input.stamp.size, self.decoding, |at, length| {
                input.probe(at, length)
            })
        } else {
            Ok(input.stamp.size)
        }
    }
}
