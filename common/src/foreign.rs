//! Files that are no text, known by their first bytes.

use serde::{Deserialize, Serialize};

/// What a file is, if it is not text that can be split at single bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Foreign {
    Utf32,
    Utf16Le,
    Utf16Be,
    CompressedTwice,
    Lz4,
    SevenZip,
    Rar,
    Lzop,
    Lzip,
    /// The `.Z` of `compress`.
    Lzw,
    Snappy,
    Tar,
    /// A spreadsheet, or any zip file that is not read as a folder, such as one that comes through a pipe.
    Spreadsheet,
    Parquet,
    Arrow,
    Orc,
    Avro,
    Sqlite,
    Pdf,
}

impl Foreign {
    /// How many bytes of a file's start are enough to recognise any of these formats.
    pub const HEAD_BYTES: usize = 265;

    /// The binary format of the file that starts with `head`, if it is one that brc does not read.
    pub fn binary(head: &[u8]) -> Option<Self> {
        // A header may well start with `PAR1` or `ORC`, but it has no control characters.
        let is_binary = || head.iter().any(|byte| matches!(byte, 0..=8 | 0x0e..=0x1a));
        Some(match head {
            [4, 0x22, 0x4d, 0x18, ..] | [2, 0x21, 0x4c, 0x18, ..] => Self::Lz4,
            [b'7', b'z', 0xbc, 0xaf, 0x27, 0x1c, ..] => Self::SevenZip,
            [b'R', b'a', b'r', b'!', 0x1a, 7, ..] => Self::Rar,
            [0x89, b'L', b'Z', b'O', 0, ..] => Self::Lzop,
            [b'L', b'Z', b'I', b'P', 1, ..] => Self::Lzip,
            [0x1f, 0x9d, ..] => Self::Lzw,
            [0xff, 6, 0, 0, b's', b'N', b'a', b'P', b'p', b'Y', ..] => Self::Snappy,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                Self::Spreadsheet
            }
            [b'P', b'A', b'R', b'1' | b'E', ..] if is_binary() => Self::Parquet,
            // The file format, its first version, and the stream format.
            [b'A', b'R', b'R', b'O', b'W', b'1', 0, 0, ..]
            | [b'F', b'E', b'A', b'1', 0, ..]
            | [0xff, 0xff, 0xff, 0xff, _, _, _, 0, ..] => Self::Arrow,
            [b'O', b'R', b'C', ..] if is_binary() => Self::Orc,
            [b'O', b'b', b'j', 1, ..] => Self::Avro,
            _ if head.starts_with(b"SQLite format 3\0") => Self::Sqlite,
            _ if head.starts_with(b"%PDF-") => Self::Pdf,
            _ if matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && is_binary() => {
                Self::Tar
            }
            _ => return None,
        })
    }

    /// The encoding of text whose characters take several bytes, though nothing has said so.
    pub fn wide_text(head: &[u8]) -> Option<Self> {
        match head {
            [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => Some(Self::Utf32),
            [1..=0xff, 0, 1..=0xff, 0, 1..=0xff, 0, ..] => Some(Self::Utf16Le),
            [0, 1..=0xff, 0, 1..=0xff, 0, 1..=0xff, ..] => Some(Self::Utf16Be),
            _ => None,
        }
    }
}
