//! What a saved state knows a file or an object by.

use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use brc_common::{Passage, Result};
use brc_source::file::{FileHash, Fingerprint};
use brc_source::{Container, Source};
use xxhash_rust::xxh64::xxh64;

use super::{Probe, Stored};
use crate::input::context::Context;
use crate::input::head::{self, HEAD_BYTES};

/// The text before some offset, and the byte that follows, if there is one.
pub type Sample = (Passage, Option<u8>);

impl Stored {
    /// What it stores, without its name, if its text must be unpacked.
    pub fn archive_hash(&self) -> Option<u64> {
        let numbers = |first: u64, second: u64| [first, second].map(u64::to_le_bytes).concat();
        let identity = match (self.packed?.container, &self.source) {
            (Container::Zip(zipped), _) => numbers(zipped.size, zipped.checksum.into()),
            (_, &Source::File(_, Fingerprint { size, hash: FileHash::Samples(hash) })) => {
                numbers(size, hash)
            }
            (_, Source::Object(object)) => object.etag.clone().into_bytes(),
            _ => return None,
        };
        Some(xxh64(&identity, 0))
    }

    /// Its text, header and all, up to each of some ascending `ends`, or as far as it has rows.
    ///
    /// No lines are counted.
    pub fn texts_before(
        &self,
        name: &Path,
        ends: &[u64],
        context: &Context,
    ) -> Result<Vec<Sample>> {
        let plain = |probe: &Probe, end: u64| {
            // An earlier run may have counted a last line that this one would leave to wait.
            let size =
                if let Probe::File(input) = probe { input.stamp.size } else { self.source.size() };
            let (bytes, has_more) = (end.min(size), end < self.data.end);
            let bytes = if end == u64::MAX { self.data.end } else { bytes };
            let start = bytes.saturating_sub(Passage::TAIL_BYTES as u64);
            let mut tail = probe.read(start, (bytes - start) as usize + usize::from(has_more))?;
            let next = tail.pop_if(|_| has_more);
            Ok((Passage { bytes, tail, ..Passage::default() }, next))
        };
        let found = self.with_probe(context, |probe| {
            let Some(packed) = self.packed else {
                return ends.iter().map(|&end| plain(probe, end)).collect();
            };
            let stored = probe.read_all(self.data.clone())?;
            let text =
                context.decoding.open(stored, packed.container.zipped(), &context.windows)?;
            passages_before(text, ends)
        });
        found.map_err(|error| head::explain(name, &error))
    }
}

fn passages_before(text: impl Read, ends: &[u64]) -> io::Result<Vec<Sample>> {
    let (mut text, mut passage) = (BufReader::with_capacity(HEAD_BYTES, text), Passage::default());
    let read_on = |&end: &u64| loop {
        let bytes = text.fill_buf()?;
        let length = (end - passage.bytes).min(bytes.len() as u64) as usize;
        if length == 0 {
            return Ok((passage.clone(), bytes.first().copied()));
        }
        passage.extend(&bytes[..length]);
        text.consume(length);
    };
    ends.iter().map(read_on).collect()
}
