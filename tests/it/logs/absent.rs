//! Names that no row has, and the NULs before a first line.

use super::{SUM, WANT};
use crate::support::{Folder, prints, refuses, run_split};

const COMMON: &str = "192.0.2.1 - - [04/Mar/2021:23:06:07 -0100] \"GET /a HTTP/1.1\" 200 10\n";

#[test]
fn a_name_like_one_that_rows_have_is_refused_unless_it_is_optional() {
    for (content, name, cause) in [
        ("{\"http\":{\"status\":200}}\n", "http.stauts", "\"http.status\""),
        ("{\"http\":{\"status\":200}}\n", "status", "\"http.status\""),
        ("status=200\n", "Status", "\"status\""),
        ("n=1 req={method=GET a=1}\n", "method", "\"req={method}\""),
        ("a=1 b=2 c=3 k = 4 d=5\n", "k", "\"k =\""),
        ("status=200\n", "a b", "no such field"),
        (COMMON, "agent", "no such field"),
    ] {
        refuses(content, &["-g", name], 2, &[cause, &format!("--optional \"{name}\"")]);
        for done in run_split(content, &["-f", name, "-a", "missing", "--optional", name]) {
            assert_eq!(done.ok(), format!("{name}_missing\n1\n"));
            assert!(!done.stderr.contains("warning"), "{}", done.stderr);
        }
    }
    let folder = Folder::new();
    folder.write("in.txt", "{\"status\":500}\n");
    let statement = "SELECT count(*) n WHERE stauts >= 500";
    folder.coord(&["sql", statement, "in.txt"]).fails(2, &["\"status\"", "--optional"]);
    assert_eq!(
        folder.coord(&["sql", "--optional", "a,stauts", statement, "in.txt"]).ok(),
        "n\n0\n"
    );
    let aliased = "SELECT status + 1 AS statuses, count(*) n WHERE statuses > 0 GROUP BY statuses";
    assert_eq!(folder.coord(&["sql", aliased, "in.txt"]).ok(), "statuses,n\n501,1\n");
}

#[test]
fn an_optional_name_may_be_absent_from_any_format() {
    prints(COMMON, &["-g", "status,x", "--optional", "x"], "status,x,count\n200,,1");
    let folder = Folder::new();
    folder.write("old.csv", "k,v\na,1\n");
    folder.write("new.csv", "k,x,v\na,b,2\n");
    let done = folder.coord(&["run", "-g", "k,x", "--optional", "x", "old.csv", "new.csv"]);
    assert_eq!(done.ok(), "k,x,count\na,,1\na,b,1\n");
}

#[test]
fn any_other_name_is_missing_and_one_late_row_is_enough() {
    for done in run_split("pid=1\n", &["--quiet", "-g", "uid"]) {
        assert_eq!(done.ok(), "uid,count\n,1\n");
        assert!(done.stderr.contains("no row has \"uid\""), "{}", done.stderr);
    }
    let folder = Folder::new();
    folder.write("in.txt", "{\"errors\":0}\n".repeat(300) + "{\"error\":null}\n");
    let done = folder.coord(&["run", "--range-size", "999", "-g", "error", "in.txt"]);
    assert_eq!((done.ok(), &*done.stderr), ("error,count\n,301\n", ""));
}

#[test]
fn shards_leave_the_verdict_to_their_merge() {
    let folder = Folder::new();
    folder.write("in.txt", "errors=0\n".repeat(300) + "error=a\n");
    for name in ["error", "erors"] {
        for shard in ["0", "1"] {
            let (of_two, state) = (format!("{shard}/2"), format!("{name}/{shard}"));
            folder.write(&format!("{name}/.keep"), "");
            folder.coord(&["run", "-g", name, "--shard", &of_two, "--save", &state, "in.txt"]).ok();
        }
    }
    assert_eq!(folder.coord(&["merge", "error"]).ok(), "error,count\n,300\na,1\n");
    folder.coord(&["merge", "erors", "--save", "both"]).ok();
    folder.coord(&["merge", "both"]).fails(2, &["\"errors\"", "--optional"]);
    assert_eq!(folder.coord(&["merge", "--optional", "erors", "both"]).ok(), "erors,count\n,301\n");
}

#[test]
fn a_state_remembers_the_names_that_it_has_seen() {
    let folder = Folder::new();
    folder.write("monday", "errors=1 error=a\n");
    folder.write("tuesday", "errors=0\n");
    let run = |files: &[&str]| {
        folder.coord(&[&["run", "-g", "error", "--state", "state"], files].concat())
    };
    run(&["tuesday"]).fails(2, &["\"errors\""]);
    assert!(!folder.path().join("state").exists());
    run(&["monday"]).ok();
    assert_eq!(run(&["tuesday"]).ok(), "error,count\n,1\na,1\n");
}

#[test]
fn the_hole_that_truncation_leaves_is_passed_over() {
    let hole = |length: usize, rows: &str| "\0".repeat(length) + rows;
    let json = "{\"k\":\"a\",\"v\":4}\n{\"k\":\"b\",\"v\":2}\n";
    for rows in ["k=a v=4\nk=b v=2\n", json, "k,v\na,4\nb,2\n", "#Fields: k v\na 4\nb 2\n"] {
        for length in [100, 64 << 10, 200_000] {
            prints(hole(length, rows), SUM, WANT);
        }
    }
    prints("k=a v=4\n".to_owned() + &hole(100, "k=b v=2\n"), SUM, WANT);

    let folder = Folder::new();
    let run = |more: &[&str]| folder.coord(&[&["run"], SUM, more].concat());
    let path = folder.write("in.txt", hole(20 << 20, "k=a v=4\n"));
    let mut piped = folder.coord_command(&[&["run"], SUM, &["-"]].concat());
    assert_eq!(
        piped.stdin(std::fs::File::open(path).unwrap()).output().unwrap().stdout,
        b"k,v_sum\na,4\n"
    );
    folder.write("in.txt", hole(70_000, "k=a v=4\n"));
    run(&["--state", "state", "in.txt"]).ok();
    folder.write("in.txt", hole(70_000, "k=a v=4\nk=b v=2\n"));
    assert_eq!(run(&["--state", "state", "in.txt"]).ok().trim_end(), WANT);
}
