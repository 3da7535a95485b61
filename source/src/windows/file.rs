//! Windows on a part of a plain file.

use std::io;
use std::ops::Range;

use crate::file::InputFile;
use brc_common::{Cause, HUGE_PAGE, HugePages, IoMode, Tally, Tuning};

use super::{Buffer, Window};
use crate::host::memory;
use crate::sys::{self, Mapping};

/// A window is at least this long, so that it reaches past the record that the last one cut off.
const MIN_WINDOW: u64 = 4 << 10;
/// More than Linux reads ahead, on any usual setting.
const EXTENTS_READ_AHEAD: usize = 32;
/// Small pages that have been read are unmapped in steps of this size. Unmapping a whole range of them takes
/// milliseconds, in which no other thread could map its next range.
const RELEASE_STEP: u64 = 4 * HUGE_PAGE;

/// Reads a large local file through a mapping, and any other by `pread`, unless told which way to use.
pub struct FileWindows<'a> {
    input: &'a InputFile,
    buffer: &'a mut Buffer,
    mapping: Option<Mapping>,
    tuning: Tuning,
    /// What is not yet consumed.
    rest: Range<u64>,
    /// The first extent that has not been unmapped.
    held_from: u64,
    /// The last window's length, if none of it was consumed.
    too_short: u64,
    /// The extent that the last window ended in.
    extent: Option<Extent>,
    pub tally: Tally,
    /// Why `--huge-pages collapse` did not work.
    pub collapse_error: Option<io::Error>,
}

#[derive(Clone, Copy)]
struct Extent {
    start: u64,
    is_huge: bool,
    is_cached: bool,
}

impl<'a> FileWindows<'a> {
    pub fn new(
        input: &'a InputFile,
        bytes: Range<u64>,
        tuning: Tuning,
        buffer: &'a mut Buffer,
    ) -> io::Result<Self> {
        let map = || Mapping::new(&input.file, &bytes, tuning.huge_pages != HugePages::Off);
        let may_be_huge = input.stamp.size >= HUGE_PAGE && tuning.huge_pages != HugePages::Off;
        let mapping = match tuning.io {
            Some(IoMode::Mmap) => Some(map()?),
            // Under `ulimit -v`, a mapping would use up address space that the groups need.
            None if memory::address_space().is_some() => None,
            None if may_be_huge && sys::is_safe_to_map(&input.file) => map().ok(),
            None | Some(IoMode::Read) => None,
        };
        if let Some(mapping) = mapping.as_ref().filter(|_| may_be_huge) {
            start_reading_ahead(input, mapping, &bytes);
        }
        let tally = Tally::default();
        Ok(Self {
            input,
            buffer,
            mapping,
            tuning,
            held_from: bytes.start - bytes.start % HUGE_PAGE,
            rest: bytes,
            too_short: 0,
            extent: None,
            tally,
            collapse_error: None,
        })
    }

    pub fn is_mapped(&self) -> bool {
        self.mapping.is_some()
    }

    /// Shows `consume` all the bytes.
    pub fn feed<E: From<io::Error>>(
        &mut self,
        mut consume: impl FnMut(Window) -> Result<usize, E>,
    ) -> Result<(), E> {
        while self.next(&mut consume)? {}
        Ok(())
    }

    /// Returns whether there are more.
    fn next<E: From<io::Error>>(
        &mut self,
        consume: impl FnOnce(Window) -> Result<usize, E>,
    ) -> Result<bool, E> {
        let Range { start, end } = self.rest;
        let least_end = end.min(start + MIN_WINDOW.max(2 * self.too_short));
        let extent = self.extent_at(least_end - 1);
        let extent_end = end.min(extent.start + HUGE_PAGE);
        let bytes = match &self.mapping {
            Some(mapping) => mapping.bytes(start..extent_end),
            None => self.buffer.read(&self.input.file, start, least_end..=extent_end)?,
        };
        let (length, is_last) = (bytes.len() as u64, start + bytes.len() as u64 == end);
        let consumed = consume(Window { bytes, is_last });
        if self.mapping.as_ref().is_some_and(Mapping::has_faulted) {
            return Err(io::Error::from(Cause::CutShort).into());
        }
        let consumed = consumed? as u64;
        self.rest.start += consumed;
        if !extent.is_huge {
            self.release_consumed();
        }
        self.too_short = if consumed == 0 { length } else { 0 };
        self.tally.mapped_bytes += if self.mapping.is_some() { consumed } else { 0 };
        self.tally.huge_page_bytes += if extent.is_huge { consumed } else { 0 };
        self.tally.uncached_bytes += if extent.is_cached { 0 } else { consumed };
        Ok(!is_last && !self.rest.is_empty())
    }

    fn release_consumed(&mut self) {
        let end = self.rest.start - self.rest.start % HUGE_PAGE;
        if let Some(mapping) = &self.mapping
            && end - self.held_from >= RELEASE_STEP
        {
            mapping.release(std::mem::replace(&mut self.held_from, end)..end);
        }
    }

    fn extent_at(&mut self, offset: u64) -> Extent {
        let start = offset - offset % HUGE_PAGE;
        let extent = self
            .extent
            .filter(|extent| extent.start == start)
            .unwrap_or_else(|| self.examine(start));
        *self.extent.insert(extent)
    }

    fn examine(&mut self, start: u64) -> Extent {
        let Some(mapping) = &self.mapping else {
            // Reading ahead has fetched the start of the extent already.
            let is_cached =
                sys::is_cached(&self.input.file, self.rest.end.min(start + HUGE_PAGE) - 1);
            return Extent { start, is_huge: false, is_cached };
        };
        let is_cached = mapping.is_cached(start);
        let is_whole = start + HUGE_PAGE <= self.input.stamp.size;
        let mut is_huge = is_whole && mapping.is_huge(start);
        if is_whole && !is_huge && self.tuning.huge_pages == HugePages::Collapse {
            // Linux does not move pages that have yet to be written back.
            let collapsed = mapping.collapse(start).or_else(|error| match self.collapse_error {
                None => self.input.file.sync_data().and_then(|()| mapping.collapse(start)),
                Some(_) => Err(error),
            });
            is_huge = collapsed.is_ok();
            self.collapse_error = collapsed.err().or(self.collapse_error.take());
        }
        Extent { start, is_huge, is_cached }
    }
}

/// Fetches the first extent that is not cached.
///
/// Linux reads ahead in huge pages only after a cache miss on this descriptor. If it continues another descriptor's
/// read-ahead instead, it starts with small pages, and some 30 MB are cached that way.
fn start_reading_ahead(input: &InputFile, mapping: &Mapping, bytes: &Range<u64>) {
    let extents = (bytes.start - bytes.start % HUGE_PAGE..bytes.end).step_by(HUGE_PAGE as usize);
    if let Some(extent) = extents.take(EXTENTS_READ_AHEAD).find(|&at| !mapping.is_cached(at)) {
        input.prepare_to_read(extent, 1);
    }
}
