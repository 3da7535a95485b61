//! What `run` prints.

use super::Site;
use crate::support::{Folder, readings};

#[test]
fn means_round_to_nearest_with_ties_upward() {
    let site = Site::new();
    for (content, want) in [
        ("up;2.4\nup;2.5\n", "{up=2.4/2.5/2.5}\n"),
        ("up;-2.4\nup;-2.5\n", "{up=-2.5/-2.4/-2.4}\n"),
        ("down;7.0\ndown;7.0\ndown;7.1\n", "{down=7.0/7.0/7.1}\n"),
        ("zero;-0.1\nzero;-0.0\n", "{zero=-0.1/0.0/0.0}\n"),
        ("once;0.149\nonce;0.149\n", "{once=0.1/0.1/0.1}\n"),
    ] {
        site.prints(content, &["run"], want);
    }
}

#[test]
fn keys_sort_by_utf16_code_unit() {
    // In byte order the clef, which needs a surrogate pair, would come last.
    let keys = ["B", "Ba", "b", "é", "𝄞", "ｚ"];
    let content: String = keys.iter().rev().map(|key| format!("{key};1.0\n")).collect();
    let entries = keys.map(|key| format!("{key}=1.0/1.0/1.0")).join(", ");
    Site::new().prints(content, &["run"], &format!("{{{entries}}}\n"));
}

#[test]
fn line_ends_do_not_change_the_answer() {
    let (site, (content, want)) = (Site::new(), readings(400, 7));
    for variant in [
        content.replace('\n', "\r\n"),
        content.replacen('\n', "\r\n", 150),
        content.replace('\n', "\n\n"),
        content.trim_end().into(),
        format!("\u{feff}{content}"),
    ] {
        site.prints(variant, &["run"], &want);
    }
}

#[test]
fn no_rows_give_empty_braces() {
    let site = Site::new();
    for content in ["", "\n\r\n\n"] {
        site.prints(content, &["run"], "{}\n");
    }
}

#[test]
fn any_form_of_number_is_read_among_plain_rows() {
    let forms = [
        ("12.37", "12.4"),
        ("12", "12.0"),
        ("-1234.5", "-1234.5"),
        ("1e3", "1000.0"),
        ("+25E-1", "2.5"),
        ("100.0", "100.0"),
        ("9007199254740993.1", "9007199254740993.1"),
    ];
    let (mut content, mut want) = (String::new(), String::from("{"));
    for (number, (written, printed)) in forms.iter().enumerate() {
        content += &format!("{}n{number};{written}\n", "plain;-4.2\n".repeat(100));
        want += &format!("n{number}={printed}/{printed}/{printed}, ");
    }
    Site::new().prints(content, &["run"], &(want + "plain=-4.2/-4.2/-4.2}\n"));
}

#[test]
fn keys_that_differ_in_one_byte_or_in_length_stay_apart() {
    let mut keys = Vec::new();
    for length in [1, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 200] {
        keys.push("m".repeat(length));
        keys.extend(
            (0..length).map(|at| format!("{}n{}", "m".repeat(at), "m".repeat(length - at - 1))),
        );
    }
    keys.sort();
    let valued = || keys.iter().zip((10..999).map(|n| format!("{}.{}", n / 10, n % 10)));
    let rows: String = valued().map(|(key, value)| format!("{key};{value}\n")).collect();
    let entries: Vec<_> =
        valued().map(|(key, value)| format!("{key}={value}/{value}/{value}")).collect();
    Site::new().prints(rows.repeat(3), &["run"], &format!("{{{}}}\n", entries.join(", ")));
}

#[test]
fn a_result_may_be_larger_than_one_message() {
    // gRPC refuses messages over 4 MiB by default; each range here has more than that in keys.
    let keys: Vec<_> = (0..2500).map(|number| format!("{number:04}{}", "w".repeat(4000))).collect();
    let entries: Vec<_> = keys.iter().map(|key| format!("{key}=3.5/3.5/3.5")).collect();
    let site = Site::new();
    site.folder.write("in.txt", keys.join(";3.5\n") + ";3.5\n");
    for mode in [["--local", "1"], ["--workers", "hosts.txt"]] {
        let done =
            site.folder.coord(&[&["run", "--range-size", "6MB", "in.txt"], &mode[..]].concat());
        assert!(done.ok() == format!("{{{}}}\n", entries.join(", ")), "{mode:?}");
    }
}

#[test]
fn tables_grow_for_many_keys() {
    let (content, want) = readings(40_000, 30_000);
    Site::new().prints(content, &["run"], &want);
}

#[test]
fn every_kind_of_bad_row_is_named() {
    let (site, good) = (Site::new(), "ok;5.5\n".repeat(300));
    for bad in ["ok;5x.5", "ok;5.5;6.6", "ok5.5", "ok;-+5.5", "ok;5.5.5", "ok;-", "ok;inf"] {
        for done in site.in_each_mode(format!("{good}{bad}\n{good}"), &["run"]) {
            done.fails(1, &["in.txt:301: "]);
        }
    }
}

#[test]
fn the_earliest_bad_row_wins_however_the_work_is_split() {
    let site = Site::new();
    let content = format!("{}\nok;1st\n{}", "ok;5.5\r\n".repeat(40), "ok;5.5\nok;2nd\n".repeat(40));
    site.folder.write("in.txt", content);
    for mode in [["--local", "3"], ["--workers", "hosts.txt"]] {
        for size in ["1", "7", "8", "64", "321", "322", "1MiB"] {
            let args = [&["run", "-j", "2", "--range-size", size, "in.txt"], &mode[..]].concat();
            let done = site.folder.coord(&args);
            done.fails(1, &["in.txt:42: ", "1st"]);
            assert!(!done.stderr.contains("2nd"), "{}", done.stderr);
        }
    }
}

#[test]
fn brc_lines_puts_each_entry_on_a_line() {
    let want = "{\n    x=-1.0/0.5/2.0,\n    y=9.9/9.9/9.9\n}\n";
    Site::new().prints("y;9.9\nx;2.0\nx;-1.0\n", &["run", "--format", "brc-lines"], want);
}

#[test]
fn a_missing_file_and_a_bad_flag_have_their_exit_codes() {
    let folder = Folder::new();
    folder.coord(&["run", "nowhere.txt"]).fails(3, &["nowhere.txt"]);
    folder.coord(&["run", "--range-size", "0", "nowhere.txt"]).fails(2, &["--range-size"]);
}
