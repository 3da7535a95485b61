//! What is no text is refused by its name, and never counted.

use super::{as_file_and_pipe, gzip};
use crate::support::prints;

#[test]
fn every_command_names_a_binary_format() {
    for (start, name) in [
        (&b"\x04\x22\x4d\x18"[..], "lz4"),
        (b"7z\xbc\xaf\x27\x1c", "7z"),
        (b"PAR1", "Parquet"),
        (b"ARROW1\0\0", "Arrow"),
        (b"\xff\xff\xff\xff\x78\0\0\0", "Arrow"),
        (b"Obj\x01", "Avro"),
        (b"SQLite format 3\0", "SQLite"),
    ] {
        let stored = [start, b"\x15\x04a;1\nb;2\n"].concat();
        for command in ["count", "run", "describe"] {
            as_file_and_pipe(&stored, &[command])
                .iter()
                .for_each(|(done, _)| done.fails(1, &[name]));
        }
        as_file_and_pipe(&gzip(&stored), &["count"])
            .iter()
            .for_each(|(done, _)| done.fails(1, &[name]));
    }
}

#[test]
fn a_header_may_start_as_a_binary_format_does() {
    prints("PAR1,PAR2\na,1\n", &["-g", "PAR1"], "PAR1,count\na,1");
    prints("ORCID,v\na,1\n", &["-g", "ORCID"], "ORCID,count\na,1");
}
