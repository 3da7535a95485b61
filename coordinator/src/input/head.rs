//! The start of a file's text, from which a sniffer tells how it is to be read.

use std::cell::RefCell;
use std::io::{self, Read};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use brc_common::{Error, Problem, Result};
use brc_engine::format::footer;
use brc_engine::format::sniff::{Head, Reading};
use brc_inquiry::explain;
use brc_proto::v1;
use brc_source::decode::{self, Text};
use brc_source::file::Stamp;

/// How much of a file's start is shown to the sniffer.
pub const HEAD_BYTES: usize = 64 << 10;
/// A little more than a footer that no flag names and a row of totals may have.
pub const TAIL_BYTES: usize = footer::DECIDING_BYTES + (1 << 10);
/// A usage error may really be caused by a damaged archive. This much of the archive is verified before reporting one.
const BYTES_TO_DOUBT_USAGE: u64 = 16 << 20;

pub type Sniff<'a> = &'a (dyn Fn(Head) -> Result<Reading> + Sync);

/// What opening a member has shown.
pub struct Opened {
    pub reading: Reading,
    /// Of a regular file.
    pub stamp: Option<Stamp>,
    /// Its last line has no end yet, and is not read.
    pub is_cut_short: bool,
    /// How a saved state will recognize this file. `None` if no state is saved.
    pub text: Option<Box<v1::Text>>,
}

/// What has been read of a text.
#[derive(Clone, Default)]
pub struct Start {
    /// The number of NUL bytes skipped before `bytes`. See `pass_over_hole`.
    pub hole: u64,
    pub bytes: Vec<u8>,
    pub is_whole: bool,
}

impl Start {
    /// The bytes of its hole, some at a time.
    pub fn nuls(&self) -> impl Iterator<Item = &'static [u8]> + use<> {
        static NULS: [u8; 4096] = [0; _];
        let hole = self.hole;
        (0..hole)
            .step_by(NULS.len())
            .map(move |done| &NULS[..(hole - done).min(NULS.len() as u64) as usize])
    }

    /// Skips leading NULs. After a log is truncated, a writer without `O_APPEND` keeps its old offset, which leaves a
    /// hole as long as the old log. Fewer than four NULs are kept, as they may start a UTF-16 or UTF-32 character.
    fn pass_over_hole(&mut self, text: &mut Text) -> io::Result<()> {
        if !self.bytes.starts_with(&[0; 4]) {
            return Ok(());
        }
        while self.bytes.first() == Some(&0) {
            let nuls = self.bytes.iter().position(|&byte| byte != 0).unwrap_or(self.bytes.len());
            self.bytes.drain(..nuls);
            self.hole += nuls as u64;
            self.extend_to(HEAD_BYTES, text)?;
        }
        Ok(())
    }

    fn extend_to(&mut self, length: usize, text: &mut Text) -> io::Result<()> {
        let mut filled = self.bytes.len();
        if !self.is_whole && filled < length {
            self.bytes.resize(length, 0);
            self.is_whole = decode::fill(text, &mut self.bytes, &mut filled)?;
            self.bytes.truncate(filled);
        }
        Ok(())
    }
}

/// Reads as much of `text` as `sniff` asks for. `stored_tail` gives the end of the file as it is stored.
///
/// If that finds a multi-byte encoding, `text` is turned into UTF-8 from then on.
pub fn examine(
    index: usize,
    (name, stamp): (&Path, Option<Stamp>),
    text: &mut Text,
    stored_tail: &dyn Fn() -> Option<Vec<u8>>,
    sniff: Sniff,
) -> Result<(Reading, Start)> {
    let fail = |error| explain(name, &error);
    let mut first = Start::default();
    first.extend_to(HEAD_BYTES, text).map_err(fail)?;
    first.pass_over_hole(text).map_err(fail)?;
    let (transcoded_from, longest) = (text.encoding, RefCell::new((None, text)));
    let longer = |length| {
        let (start, text) = &mut *longest.borrow_mut();
        let start = start.get_or_insert_with(|| first.clone());
        start.extend_to(length, text).map_err(fail)?;
        Ok(start.bytes.clone())
    };
    let tail = &|| {
        let stored = stored_tail()?;
        let decoded =
            transcoded_from.map(|own| own.decode_without_bom_handling(&stored).0.into_owned());
        Some(decoded.map_or(stored, String::into_bytes))
    };
    let (bytes, is_whole) = (&first.bytes, first.is_whole);
    let reading = sniff(Head {
        index,
        name,
        // An input without a modification time, such as a pipe, counts as modified now.
        modified: stamp.map_or_else(now, |stamp| stamp.modified()),
        bytes,
        is_whole,
        transcoded_from,
        longer: &longer,
        tail,
    });
    let (longest, text) = longest.into_inner();
    let start = longest.unwrap_or(first);
    let reading =
        reading.map(|own| Reading { skipped_bytes: start.hole + own.skipped_bytes, ..own });
    if let Err(Problem::NeedsTranscoding(encoding)) =
        reading.as_ref().map_err(|error| &*error.problem)
    {
        text.transcode(
            [vec![0; start.hole as usize], start.bytes].concat(),
            start.is_whole,
            encoding,
        );
        return examine(index, (name, stamp), text, stored_tail, sniff);
    }
    // If the archive is damaged, report that instead of the sniffing error that the damage caused.
    let bytes_to_verify = match reading {
        Err(ref error) if error.is_bad_data() && text.is_archive => u64::MAX,
        Err(ref error) if error.is_bad_usage() && text.is_archive => BYTES_TO_DOUBT_USAGE,
        _ => return Ok((reading?, start)),
    };
    decode::verify_rest(&mut text.take(bytes_to_verify)).map_err(|error| Error::io(name, error))?;
    Ok((reading?, start))
}

fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_secs() as i64)
}
