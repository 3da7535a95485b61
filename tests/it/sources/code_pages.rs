//! A table's encoding is decided once, and what does not fit it is refused.

use encoding_rs::{
    Encoding, GBK, KOI8_U, SHIFT_JIS, WINDOWS_1250, WINDOWS_1251, WINDOWS_1252, WINDOWS_1253,
};

use super::{SUM, as_file_and_pipe, gzip, sums};
use crate::support::{Folder, prints, readings, refuses};

const CITIES: &str = "k;v\nМосква;1\nНовосибирск;2\nЕкатеринбург;4\nМосква;8\n";
const POLISH: &str = "k;v;kraj\nŁódź;1;PL\nBiałystok;2;PL\nŚwinoujście;4;PL\nKraków;8;PL\n";

fn encoded(text: &str, encoding: &'static Encoding) -> Vec<u8> {
    let (bytes, _, has_unmapped) = encoding.encode(text);
    assert!(!has_unmapped);
    bytes.into()
}

#[test]
fn a_table_reads_as_it_would_in_utf8() {
    for (encoding, text) in [
        (WINDOWS_1251, CITIES),
        (KOI8_U, CITIES),
        (WINDOWS_1252, "k;v\nZürich;1\nSão Paulo;2\nBesançon;4\n"),
        (WINDOWS_1253, "k;v\nΑθήνα;1\nΘεσσαλονίκη;2\nΗράκλειο;4\n"),
        // The second byte of `ポ` is the separator's.
        (SHIFT_JIS, "k|v\nポートアイランド|1\n東京都の人口|2\nさいたま市|4\n"),
        (GBK, "k;v\n北京市朝阳区;1\n上海市浦东新区;2\n广州市天河区;4\n"),
    ] {
        let [(clean, _), _] = as_file_and_pipe(text.as_bytes(), &SUM);
        let stored = encoded(text, encoding);
        for stored in [gzip(&stored), stored] {
            for (done, _) in as_file_and_pipe(&stored, &SUM) {
                assert_eq!(done.ok(), clean.ok(), "{}", encoding.name());
                assert!(
                    done.stderr.contains(&format!("read as {}", encoding.name())),
                    "{}",
                    done.stderr
                );
            }
        }
    }
}

#[test]
fn names_filters_and_statistics_see_the_same_text() {
    let stored = encoded(&CITIES.replace("k;v", "город;число"), WINDOWS_1251);
    prints(&stored, &["-f", "число", "-a", "sum", "--where", "город = Москва"], "число_sum\n9");
    prints(&stored, &["-f", "город", "-a", "last,distinct"], "город_last,город_distinct\nМосква,3");
    let folder = Folder::new();
    folder.write("in", stored);
    let statement = "SELECT max(upper(город)) AS m FROM 'in' WHERE город LIKE '%ск%'";
    assert_eq!(folder.coord(&["sql", statement]).ok(), "m\nНОВОСИБИРСК\n");
    assert!(folder.coord(&["describe", "in"]).ok().contains("город"));
}

#[test]
fn files_of_different_encodings_mix_and_are_still_cut() {
    let (folder, rows) = (Folder::new(), "Москва;1.0\nТверь;2.0\nНовосибирск;4.0\n".repeat(20_000));
    for (name, encoding) in [("a", WINDOWS_1251), ("b", encoding_rs::UTF_8), ("c", KOI8_U)] {
        folder.write(&format!("город={name}ж/rows"), encoded(&rows, encoding));
    }
    // One thread has the same bytes for different letters in its tables.
    let flags = [
        "run",
        "-j",
        "1",
        "--range-size",
        "100KiB",
        "--stats-json",
        "stats",
        "-a",
        "count",
        "--format",
        "csv",
    ];
    let done = folder.coord(&[&flags[..], &["город=*"]].concat());
    assert_eq!(done.ok(), "c1,c2_count\nМосква,60000\nНовосибирск,60000\nТверь,60000\n");
    let stats = folder.json("stats");
    assert_eq!(stats["reference_rows"], 0);
    assert!(stats["workers"][0]["ranges"].as_u64().unwrap() > 6);
    // A path is not in the encoding of its file.
    folder.write("город=аж/cities", encoded(CITIES, WINDOWS_1251));
    assert_eq!(folder.coord(&["run", "-g", "город", "город=аж"]).ok(), "город,count\nаж,4\n");
}

#[test]
fn a_doubt_among_latin_code_pages_is_refused_only_where_it_matters() {
    let folder = Folder::new();
    folder.write("in", encoded(POLISH, WINDOWS_1250));
    for flags in [&["in"][..], &["--on-error", "skip", "in"]] {
        for done in sums(&folder, flags) {
            done.fails(
                1,
                &[
                    "in:2: ",
                    "--encoding windows-1250 reads it as \"Łódź\"",
                    "--encoding windows-1252",
                ],
            );
        }
    }
    for done in sums(&folder, &["--encoding", "windows-1250", "in"]) {
        assert_eq!(done.ok(), "k,v_sum\nBiałystok,2\nKraków,8\nŁódź,1\nŚwinoujście,4\n");
    }
    let stored = encoded(POLISH, WINDOWS_1250);
    prints(&stored, &["-g", "kraj", "-f", "v", "-a", "sum"], "kraj,v_sum\nPL,15");
    prints(&stored, &["-f", "v", "-a", "sum", "--where", "k != Berlin"], "v_sum\n15");
    prints(&stored, &["-f", "k", "-a", "count"], "k_count\n4");
    let statement = "SELECT count(k) AS n FROM 'in' WHERE k IS NOT NULL";
    assert_eq!(folder.coord(&["sql", statement]).ok(), "n\n4\n");
    refuses(&stored, &["-f", "v", "--where", "k = Łódź"], 1, &["--encoding windows-1250"]);
    prints(b"k\nM\xe1laga\nC\xf3rdoba\n", &["-g", "k"], "k,count\nCórdoba,1\nMálaga,1");
    // The detector takes a lone pound sign for `Ł`. No sum depends on that.
    prints(b"k,v\na,\xa35.50\na,\xa32.00\n", &SUM[1..], "k,v_sum\na,7.5");
    refuses(
        b"k;v\n\xa35 off;1\n",
        &["-g", "k"],
        1,
        &["--encoding windows-1252 reads it as \"£5 off\""],
    );
    prints(b"k;v\n\xa35 off;1\n", &["-g", "k", "--encoding", "windows-1252"], "k,count\n£5 off,1");
}

#[test]
fn a_name_in_doubt_is_settled_by_the_question_or_refused() {
    let stored = encoded(&POLISH.replace("kraj", "państwo"), WINDOWS_1250);
    refuses(&stored, &["-H", "-g", "3"], 1, &["--encoding windows-1250 reads it as \"państwo\""]);
    refuses(&stored, &["-g", "państwo"], 1, &["--encoding windows-1250"]);
    prints(&stored, &["-g", "państwo", "--encoding", "windows-1250"], "państwo,count\nPL,4");
    prints(b"k,cost \xa3\na,5\n", &["-f", "cost £", "-a", "sum"], "cost £_sum\n5");
}

#[test]
fn a_later_byte_that_does_not_fit_is_a_bad_row() {
    let (folder, plain) = (Folder::new(), "a;1.0\n".repeat(20_000));
    folder.write("late", encoded(&format!("{plain}Тверь;2.0\n{plain}"), WINDOWS_1251));
    folder.coord(&["run", "late"]).fails(1, &["late:20001: not UTF-8", "--encoding"]);
    let done = folder.coord(&["run", "--encoding", "windows-1251", "late"]);
    assert_eq!(done.ok(), "{a=1.0/1.0/1.0, Тверь=2.0/2.0/2.0}\n");

    // Rows in UTF-8 were appended to a file in another encoding.
    let start = encoded(&format!("Zürich;1.0\nSão Paulo;1.0\n{plain}"), WINDOWS_1252);
    folder.write("joined", [start, "Zürich;2.0\n".into()].concat());
    folder.coord(&["run", "joined"]).fails(1, &["joined:20003: not windows-1252", "--encoding"]);

    folder.write("amounts", [plain.as_bytes(), b"a;\xa35\n"].concat());
    folder.coord(&["run", "amounts"]).fails(1, &["amounts:20001: not a number", "--encoding"]);
}

#[test]
fn a_stray_byte_does_not_garble_a_file_in_utf8() {
    let (folder, (content, want)) = (Folder::new(), readings(200, 10));
    folder.write("in", [b"caf\xe9;1.0\n", content.as_bytes()].concat());
    let refused = folder.coord(&["run", "in"]);
    refused.fails(1, &["in:1: not UTF-8"]);
    assert!(!refused.stderr.contains("--skip N"), "{}", refused.stderr);
    assert_eq!(folder.coord(&["run", "--on-error", "skip", "in"]).ok(), want);
}

#[test]
fn a_log_is_never_guessed_and_its_other_bytes_are_escaped() {
    let line = |agent: &[u8]| {
        [
            br#"1.2.3.4 - - [01/Mar/2026:10:00:00 +0000] "GET / HTTP/1.1" 200 5 "-" ""#,
            agent,
            b"\"\n",
        ]
        .concat()
    };
    let log = [line(b"bot\xff\xfe"), line(br"bot\xFF\xFE"), line("бот".as_bytes())].concat();
    prints(&log, &["-g", "agent"], "agent,count\nbot\\xFF\\xFE,2\nбот,1");
    let json = encoded("{\"k\":\"Москва\"}\n{\"k\":\"Да\"}\n", WINDOWS_1251);
    prints(&json, &["-g", "k", "--where", r"k < \xC5"], "k,count\n\\xC4\\xE0,1");
    prints(&json, &["-g", "k", "--encoding", "windows-1251"], "k,count\nДа,1\nМосква,1");
}

#[test]
fn a_word_or_two_of_another_code_page_is_never_garbled() {
    let words: [&[u8]; 6] =
        [b"Z\x9frich", b"K\x9aln", b"caf\x8e", b"M\x84rz", b"caf\x82", b"\xc4\xe0"];
    for word in words {
        refuses([b"k;v\n", word, b";1\n"].concat(), &["-g", "k"], 1, &["--encoding"]);
    }
    prints(b"k;v\nZ\x9frich;1\n", &["-g", "k", "--encoding", "macintosh"], "k,count\nZürich,1");
    for word in ["Zürich", "ÉCOLE", "l’été", "São João", "20°C", "“cœur”", "Ärzte–Haus"]
    {
        let stored = encoded(&format!("k;v\n{word};1\nBesançon;1\n"), WINDOWS_1252);
        prints(stored, &["-g", "k", "--where", "k != Besançon"], &format!("k,count\n{word},1"));
    }
}
