//! Text that must become UTF-8 before it can be split.

use super::{SUM, as_file_and_pipe, gzip, utf16};
use crate::support::readings;

fn with(flags: &[&'static str]) -> Vec<&'static str> {
    [&SUM[..], flags].concat()
}

#[test]
fn utf16_is_known_by_its_mark_or_named() {
    // The keys hold the bytes of a newline and of a tab.
    let little = utf16("k\tv\r\n\u{10a}\u{909}😀\t1.5\r\n\u{10a}\u{909}😀\t2\r\n");
    let big: Vec<u8> = little.chunks(2).flat_map(|unit| [unit[1], unit[0]]).collect();
    for (stored, flags, notes) in [
        (&little[..], &[][..], 1),
        (&big, &[], 1),
        (&gzip(&big), &[], 1),
        (&little, &["--encoding", "utf-16"], 0),
        (&big[2..], &["--encoding", "utf-16be"], 0),
    ] {
        for (done, _) in as_file_and_pipe(stored, &with(flags)) {
            assert_eq!(done.ok(), "k,v_sum\n\u{10a}\u{909}😀,3.5\n");
            assert_eq!(done.stderr.matches("read as UTF-16").count(), notes, "{}", done.stderr);
        }
    }
    as_file_and_pipe(&little, &["count"]).iter().for_each(|(done, _)| assert_eq!(done.ok(), "3\n"));
    for (done, _) in as_file_and_pipe(&little[2..], &SUM) {
        done.fails(1, &["--encoding utf-16le"]);
    }
    for (done, _) in as_file_and_pipe(&little, &with(&["--encoding", "latin1"])) {
        done.fails(2, &["byte-order mark"]);
    }
}

#[test]
fn a_separator_within_a_character_does_not_split() {
    for (done, _) in as_file_and_pipe(b"k|v\n\x83\x7c|1\n", &with(&["--encoding", "shift_jis"])) {
        assert_eq!(done.ok(), "k,v_sum\nポ,1\n");
    }
}

#[test]
fn malformed_text_is_a_bad_row_in_its_place() {
    let (content, want) = readings(150_000, 413);
    for (done, _) in as_file_and_pipe(&utf16(&content), &["run"]) {
        assert_eq!(done.ok(), want);
    }
    for flaw in [&b"\x00\xdc;\x001\0\n\0"[..], b"a"] {
        for (before, place) in
            [("", ":150001: this is not UTF-16LE"), ("a;x\n", ":150001: not a number")]
        {
            let stored = [&utf16(&format!("{content}{before}")), flaw].concat();
            for (done, name) in as_file_and_pipe(&stored, &["run"]) {
                done.fails(1, &[&format!("{name}{place}")]);
            }
        }
    }
}

#[test]
fn a_row_of_totals_past_the_head_is_left_out_or_refused() {
    let text = format!("k,v\n{}Total,30000\n", "a,1\n".repeat(30_000));
    for (done, _) in as_file_and_pipe(&utf16(&text), &SUM) {
        assert!(done.stderr.contains("--keep-totals"), "{}", done.stderr);
        assert!(done.code == Some(1) || done.ok() == "k,v_sum\na,30000\n");
    }
}
