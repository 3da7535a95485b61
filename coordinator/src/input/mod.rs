//! The input: the data of all files, end to end, as one run of positions that ranges are cut from.

mod file;

use std::ops::Range;
use std::path::{Path, PathBuf};

use brc_common::{HugePages, Layout, Segment};
use file::SourceFile;

use crate::error::Result;

/// How much of a file's start is shown to the sniffer.
pub const HEAD_BYTES: usize = 64 << 10;

/// The start of a file.
pub struct Head<'a> {
    /// As the user gave it.
    pub name: &'a Path,
    pub bytes: &'a [u8],
    /// The file ends with these bytes.
    pub is_whole: bool,
    /// Reads this many bytes from the start, or all if there are fewer: for a header past `bytes`.
    pub longer: &'a dyn Fn(usize) -> Result<Vec<u8>>,
}

/// How a file is to be read.
#[derive(Default)]
pub struct Reading {
    /// `None` when lines are only counted, or the file has no data.
    pub layout: Option<Layout>,
    /// The bytes and the lines before the first row of data.
    pub skipped_bytes: u64,
    pub skipped_lines: u64,
}

#[derive(Clone, Copy)]
pub struct Options {
    pub allow_growth: bool,
    pub huge_pages: HugePages,
}

/// The part of a range that lies in one file.
pub struct Part {
    pub file: usize,
    pub segment: Segment,
}

pub struct Input {
    files: Vec<SourceFile>,
    /// File `i` lies between bounds `i` and `i + 1`.
    bounds: Vec<u64>,
    /// The last cut, with the position that it was asked for. Any position between them has the same cut.
    last_cut: Range<u64>,
}

impl Input {
    pub fn open(
        paths: &[PathBuf],
        options: Options,
        sniff: impl Fn(Head) -> Result<Reading> + Sync,
    ) -> Result<Self> {
        let files = paths
            .iter()
            .map(|path| SourceFile::open(path, options, &sniff))
            .collect::<Result<Vec<_>>>()?;
        let mut bounds = vec![0];
        files.iter().for_each(|file| bounds.push(bounds[bounds.len() - 1] + file.length()));
        Ok(Self { files, bounds, last_cut: 0..0 })
    }

    pub fn length(&self) -> u64 {
        self.bounds[self.files.len()]
    }

    pub fn name(&self, file: usize) -> &Path {
        &self.files[file].name
    }

    /// The lines before a file's first row of data.
    pub fn skipped_lines(&self, file: usize) -> u64 {
        self.files[file].skipped_lines
    }

    /// Whether `path` is one of the input files, under any name.
    pub fn contains(&self, path: &Path) -> bool {
        let stamp = path.metadata().map(|metadata| brc_common::file::Stamp::of(&metadata));
        stamp.is_ok_and(|stamp| self.files.iter().any(|file| file.stamp.is_same_file(&stamp)))
    }

    /// The likeliest start of a record at or after `near`.
    pub fn cut(&mut self, near: u64) -> Result<u64> {
        let file = self.file_at(near);
        if near == self.bounds[file] {
            return Ok(near);
        }
        if !(self.last_cut.start..=self.last_cut.end).contains(&near) {
            self.last_cut =
                near..self.bounds[file] + self.files[file].cut(near - self.bounds[file])?;
        }
        Ok(self.last_cut.end)
    }

    pub fn parts(&self, range: Range<u64>) -> Vec<Part> {
        let files = (self.file_at(range.start)..self.files.len())
            .take_while(|&file| self.bounds[file] < range.end);
        let part = |file: usize| {
            let (start, end) = (self.bounds[file], self.bounds[file + 1]);
            let within = range.start.max(start) - start..range.end.min(end) - start;
            (!within.is_empty()).then(|| Part { file, segment: self.files[file].segment(within) })
        };
        files.filter_map(part).collect()
    }

    /// Names a span for a message.
    pub fn describe(&self, span: Range<u64>) -> String {
        let part = |Part { file, segment }: Part| {
            format!(
                "{}, bytes {} to {}",
                self.name(file).display(),
                segment.bytes.start,
                segment.bytes.end
            )
        };
        self.parts(span).into_iter().take(3).map(part).collect::<Vec<_>>().join("; ")
    }

    pub fn verify_unchanged(&self) -> Result<()> {
        self.files.iter().try_for_each(SourceFile::verify_unchanged)
    }

    /// The file that holds a position; at the very end, one past the last.
    fn file_at(&self, position: u64) -> usize {
        self.bounds.partition_point(|&bound| bound <= position) - 1
    }
}
