//! Stopping at bad rows, and skipping them.

use super::{SUM, notes, refuses, words};
use crate::support::{Folder, SPLITS};

#[test]
fn line_numbers_count_lines_and_not_records() {
    refuses(
        "k,n,v\na,\"x\n\ny\",1\n\na,,oops\na,,worse\n",
        SUM,
        1,
        &["in.txt:6:", "\"v\"", "oops"],
    );
    refuses("k,v\ra,1\ra\r", SUM, 1, &["in.txt:3:"]);
    refuses("k,v\na,1\n\"a\"b,2\n", SUM, 1, &["in.txt:3:", "--quote none"]);
    refuses("k,v\na,1\n\"a,2\na,3\n", &format!("{SUM} --on-error skip"), 1, &["in.txt:3:"]);
}

#[test]
fn skipped_rows_are_reported_kept_and_harm_no_other_row() {
    let bad = ["a,2,3\n", "a\r\n", "\"a\nb\",x\n", "\"a\"b,1\n", "a,inf\n", "a,1..\n", "a,?"];
    let content = format!("k,v\n{}", bad.map(|row| format!("a,1\n{row}")).concat());
    notes(&content, &format!("{SUM} -q --on-error skip"), "k,v_sum\na,7", "skipped 7 bad rows");
    let folder = Folder::new();
    folder.write("in.csv", content);
    for split in SPLITS {
        let args = format!("run {SUM} --rejects bad.csv in.csv");
        let done = folder.coord(&[&words(&args), split].concat());
        assert_eq!(done.ok(), "k,v_sum\na,7\n");
        assert!(done.stderr.contains("in.csv:10: text after"), "{}", done.stderr);
        assert_eq!(folder.read("bad.csv"), bad.concat() + "\n");
    }
    folder.coord(&words("run --rejects in.csv in.csv")).fails(2, &["is an input"]);
    folder.coord(&words("run --rejects x -o x in.csv")).fails(2, &["same file"]);
}

#[test]
fn the_row_that_passes_the_limit_is_named() {
    let content = "k,v\na,x\na,1\na,y\na,z\n";
    notes(content, &format!("{SUM} --max-errors 3"), "k,v_sum\na,1", "skipped 3 bad rows");
    refuses(content, &format!("{SUM} --max-errors 1"), 1, &["in.txt:4:", "--max-errors"]);
    refuses(content, &format!("{SUM} --max-errors 1 --on-error stop"), 2, &["--on-error skip"]);
}

#[test]
fn rows_that_a_stray_quote_swallowed_are_never_skipped() {
    let skip = format!("{SUM} --on-error skip");
    refuses("k,v\na,1\n\"a\"x,\"2\nb,3\nb,4\n", &skip, 1, &["in.txt:3:", "never closed"]);
    refuses("k,v\na,1\n\"a,2\nb,3\n\"c,4\nd,5\n", &skip, 1, &["in.txt:3:", "--quote none"]);
}
