use super::{SUM, WANT, is_one_bad_row};
use crate::support::{Folder, prints, refuses};

#[test]
fn pairs_in_any_order() {
    let content = "t=1 msg=\"k=no \\\"v=9\\\"\" k=no k=a v=1\r\nv=2 k=\"\\u0062\" v ok= kk=no size=5\"\n\"a name\"=1 k=a url=/x?v=9&k=b v=3\nk=b v=\n";
    prints(content, SUM, WANT);
    prints("k=a v=1\rk=b v=2\rk=a v=3\r", SUM, WANT);
    for (bad, cause) in [
        ("k=a m=\"cut", "never closed"),
        ("k=a m=\"a\"b", "closing quote"),
        ("k=a m={a=1 v=2", "brackets"),
        ("k=a v=1\rk=b v=2", "lone CR"),
        ("k=a v=1 m=\0\0\0k=b v=2", "NUL"),
        ("2026-03-03T10:00:00Z stdout P k=a v=12", "has cut"),
        ("panic: oh no", "name=value"),
    ] {
        is_one_bad_row("k=a v=1", bad, SUM, cause);
    }
}

/// Asks for `k` and `v` of one line, which has these cells.
#[track_caller]
fn reads(line: &str, flags: &[&str], cells: &str) {
    let args = [flags, &["-g", "k,v", "--format", "tsv"]].concat();
    prints(format!("{line}\n").repeat(2), &args, &format!("k\tv\tcount\n{cells}\t2"));
}

#[test]
fn values_with_one_reading_are_neither_cut_nor_merged() {
    for (line, k) in [
        ("k='GET /a v=9' v=1", "GET /a v=9"),
        ("v=1 k='it's \\'late\\''", "it's 'late'"),
        ("k='tis v=1", "'tis"),
        ("id=1, k=broker, v=1", "broker"),
        ("k=disk full, v=1, n=2", "disk full"),
        ("k=\"a, b\", v=1", "a, b"),
        ("k=a,v=1", "a"),
        ("k=a,b,v=1", "a,b"),
        ("k=a; v=1", "a"),
        ("k=a | v=1", "a"),
        ("k=disk full\tv=1", "disk full"),
        ("k=2026-03-03 14:00:00.5 +0100 v=1", "2026-03-03 14:00:00.5 +0100"),
        ("v=1 k={method=GET v=9 x={v=8 y=7}}", "{method=GET v=9 x={v=8 y=7}}"),
        ("v=1 k=User(id=1, v=9)", "User(id=1, v=9)"),
        ("k=cn=bob,v=9 v=1", "cn=bob,v=9"),
        ("k=text/html;v=9 v=1", "text/html;v=9"),
        ("CEF:0|shop|5|k=a v=1 n=2", "a"),
        ("k=:( v=1", ":("),
        ("INFO msg=disk full k=a v=1 n=2", "a"),
    ] {
        reads(line, &[], &format!("{k}\t1"));
    }
}

#[test]
fn a_value_in_doubt_is_refused_and_each_hint_gives_its_reading() {
    for (line, up_to_blank, up_to_pair) in [
        ("n=1 k=disk full v=1", "disk\t1", "disk full\t1"),
        ("n=1 v=1 k=see http://a/?b=1", "see\t1", "see http://a/?b=1\t1"),
        ("n=1 k=a, v=1", "a,\t1", "a\t1"),
        ("n=1 v=1 k=a,v=2", "a,v=2\t1", "a\t2"),
    ] {
        let hints = ["in.txt:1:", "\"k\"", "--value-end blank", "--value-end next-pair"];
        refuses(format!("{line}\n"), &["-g", "k"], 1, &hints);
        reads(line, &["--value-end", "blank"], up_to_blank);
        reads(line, &["--value-end", "next-pair"], up_to_pair);
        prints(format!("{line}\n"), &["-g", "n"], "n,count\n1,1");
    }
    let folder = Folder::new();
    folder.write("in.txt", "n=1 k=disk full v=1\n");
    folder.coord(&["describe", "in.txt"]).fails(1, &["--value-end"]);
    assert!(
        folder
            .coord(&["describe", "--value-end", "next-pair", "in.txt"])
            .ok()
            .contains("disk full")
    );
}

#[test]
fn what_go_writes_for_a_terminal() {
    reads("k=a \x1b[36mv\x1b[0m=5", &[], "a\t5");
    reads(r#"k="a\U0001F600" v=1"#, &[], "a\u{1f600}\t1");
}

#[test]
fn a_firewall_has_a_length_for_each_layer() {
    let content = "SRC=192.0.2.1 LEN=76 PROTO=UDP LEN=56\nSRC=192.0.2.1 LEN=40 PROTO=TCP\n";
    refuses(content, &["-f", "LEN"], 1, &["--input-format logfmt", r"' LEN=(\d+)'"]);
    prints(content, &["-f", "LEN", "-a", "sum", "--input-format", "logfmt"], "LEN_sum\n96");
    prints(content, &["-g", "PROTO"], "PROTO,count\nTCP,1\nUDP,1");
    let folder = Folder::new();
    folder.write("in.log", content);
    let described = folder.coord(&["describe", "in.log"]);
    assert!(described.ok().contains("PROTO,text,2") && !described.ok().contains("LEN"));
    assert!(described.stderr.contains("left out LEN and ID"));
    let mixed = "Jul 10 16:03:03 gate cron[1]: tick\n".repeat(5)
        + "Jul 10 16:03:04 gate kernel: SRC=192.0.2.1 LEN=76 PROTO=UDP LEN=56\n";
    refuses(&mixed, &["-f", "LEN"], 1, &["--input-format logfmt"]);
    prints(&mixed, &["-f", "LEN", "-a", "sum", "--input-format", "logfmt"], "LEN_sum\n56");
    let first = r"SELECT sum(regexp_extract(line, ' LEN=(\d+)', 1)::INT) AS n";
    assert_eq!(folder.coord(&["sql", "--input-format", "lines", first, "in.log"]).ok(), "n\n116\n");
}
