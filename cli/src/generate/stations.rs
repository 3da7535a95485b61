//! Reads the `name;mean` lines of `--stations`.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use brc_common::text::excerpt;

use super::MAX_TENTHS;
use super::keys::Keys;
use crate::error::Error;
use crate::messages::Shown;

/// Far above any real name; it stops a file of another kind from being read whole as one line.
const MAX_LINE_BYTES: usize = 1 << 20;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// A name that is listed twice is drawn twice as often.
pub fn read(path: &Path) -> Result<Keys, Error> {
    let unreadable = |error| Error::Io(format!("{}: {error}", path.shown()));
    let mut reader = BufReader::new(File::open(path).map_err(unreadable)?);
    let mut keys = Keys::default();
    let mut line = Vec::new();
    for number in 1u64.. {
        line.clear();
        if reader
            .by_ref()
            .take(MAX_LINE_BYTES as u64 + 1)
            .read_until(b'\n', &mut line)
            .map_err(unreadable)?
            == 0
        {
            break;
        }
        let station = parse_line(&line)
            .map_err(|wrong| Error::Data(format!("{}:{number}: {wrong}", path.shown())))?;
        if let Some((name, mean_tenths)) = station {
            keys.push(name, mean_tenths);
        }
    }
    if keys.list.is_empty() {
        return Err(Error::Data(format!(
            "{}: no stations; expected lines such as `Harbour;12.3`",
            path.shown()
        )));
    }
    Ok(keys)
}

/// Gives `None` for a blank line or a comment.
fn parse_line(line: &[u8]) -> Result<Option<(&str, i16)>, String> {
    if line.len() > MAX_LINE_BYTES {
        return Err("the line is longer than 1 MiB".into());
    }
    let line = str::from_utf8(line).map_err(|_| "the line is not UTF-8")?;
    // Strip a byte-order mark from any line, as files that were joined with `cat` have them in the middle.
    let line = line.trim_start_matches(BYTE_ORDER_MARK).trim_ascii_end();
    if line.is_empty() || line.trim_ascii_start().starts_with('#') {
        return Ok(None);
    }
    let (name, mean) = line
        .rsplit_once(';')
        .ok_or_else(|| format!("expected `name;mean`, found {}", excerpt(line.as_bytes())))?;
    if let Some(flaw) = flaw_in_name(name) {
        return Err(format!("the name {} {flaw}", excerpt(name.as_bytes())));
    }
    let tenths = mean
        .trim()
        .parse::<f64>()
        .map_err(|_| format!("the mean {} is not a number", excerpt(mean.as_bytes())))?
        * 10.0;
    if tenths.is_nan() || tenths.round().abs() > f64::from(MAX_TENTHS) {
        return Err(format!("the mean {} is not between -99.9 and 99.9", excerpt(mean.as_bytes())));
    }
    Ok(Some((name, tenths.round() as i16)))
}

/// Why rows with this name would not read back as written.
fn flaw_in_name(name: &str) -> Option<&'static str> {
    if name.trim().is_empty() {
        Some("is empty")
    } else if name.contains(';') {
        Some("holds the separator `;`")
    } else if name.starts_with('"') {
        Some("starts with a quote")
    } else if name.contains(char::is_control) {
        Some("holds a control character")
    } else {
        None
    }
}
