//! Looks for the row of totals that spreadsheets put below a table.

use std::fs::File;
use std::path::Path;

use brc_common::HugePages;
use brc_common::file::InputFile;

const TAIL_BYTES: u64 = 4096;

/// The end of a regular file. It only feeds a note, so a failure is left for the scan to report.
pub fn tail(path: &Path, huge_pages: HugePages) -> Option<Vec<u8>> {
    // Opening a pipe could block.
    path.is_file().then_some(())?;
    let input = InputFile::new(File::open(path).ok()?, huge_pages).ok()?;
    let length = input.stamp.size.min(TAIL_BYTES);
    input.probe(input.stamp.size - length, length as usize).ok()
}

/// Whether the last line that holds anything starts with `Total`. The first line of `tail` is not looked at.
pub fn ends_with_total(tail: &[u8], line_end: u8) -> bool {
    let after_first = memchr::memchr(line_end, tail).map_or(&[][..], |end| &tail[end + 1..]);
    let mut lines = after_first.rsplit(|&byte| byte == line_end);
    let last = lines.find(|line| line.iter().any(u8::is_ascii_alphanumeric)).unwrap_or_default();
    let text = last.strip_prefix(b"\"").unwrap_or(last).trim_ascii_start().to_ascii_lowercase();
    text.starts_with(b"total") || text.starts_with(b"grand total")
}
