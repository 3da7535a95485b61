//! A result holds exact, typed values, and only its writer makes text of them.

use crate::support::{Done, Folder, prints};

fn sql(content: &str, flags: &[&str], statement: &str) -> Done {
    let folder = Folder::new();
    folder.write("in.txt", content);
    folder.coord(&[&["sql"], flags, &[statement, "in.txt"]].concat())
}

#[test]
fn distinct_shows_no_row_twice() {
    // The means of `a` and `b` are 1/2 and 2/4, and the sums of `b` and `d` are 2 and 2.00.
    let content = "k,v\na,0\na,1\nb,0\nb,0\nb,1\nb,1\nc,0.51\nd,2.00\n";
    let means = "SELECT DISTINCT avg(v) AS m GROUP BY k ORDER BY m";
    assert_eq!(sql(content, &[], means).ok(), "m\n0.5\n0.51\n2\n");
    assert_eq!(sql(content, &["--round", "1"], means).ok(), "m\n0.5\n2.0\n");
    let sums = "SELECT DISTINCT sum(v) AS s GROUP BY k ORDER BY s";
    assert_eq!(sql(content, &[], sums).ok(), "s\n0.51\n1\n2\n");
}

#[test]
fn equal_numbers_are_one_key_and_sort_by_value() {
    let huge = format!("1{}", "0".repeat(45));
    let content =
        format!("v,w\n2.50,1\n25e-1,1\n-300,1\n32,1\n9,1\n,1\n1e45,1\n{huge},1\n-0.0,1\n0,1\n");
    let want = format!("x,n\n-300,1\n0,2\n2.5,2\n9,1\n32,1\n{huge},2\n,1\n");
    let statement = "SELECT v + 0 AS x, count(*) AS n GROUP BY 1 ORDER BY 1";
    assert_eq!(sql(&content, &[], statement).ok(), want);
    assert_eq!(sql(&content, &["--round", "3"], statement).ok(), want);
}

#[test]
fn the_bytes_of_a_number_are_never_taken_for_a_spelling() {
    // In binary, 65 and 97 end as `A` and `a` do, 32 with a blank, and 200 is not UTF-8.
    let content = "k,v\nx,65\nX ,65\nx,97\nx,32\nx,200\nx,0\n";
    let want = "k,v,count\nx,0,1\nx,32,1\nx,97,1\nx,200,1\nX,65,2";
    prints(content, &["-g", "k,v:1", "--ignore-case", "--sort", "count"], want);
}

#[test]
fn buckets_print_as_their_labels() {
    let content = "t,v,k\n2019-03-23T20:21:09,2.6,a\n,,b\n";
    let json = |key: &str, label: &str| {
        let want =
            [label, ""].map(|label| format!("{{\"{}\":\"{label}\",\"count\":1}}", &key[..1]));
        let folder = Folder::new();
        folder.write("in.csv", content);
        let done = folder.coord(&["run", "-g", key, "--format", "jsonl", "in.csv"]);
        let mut lines: Vec<_> = done.ok().lines().collect();
        lines.sort_unstable_by(|a, b| b.cmp(a));
        assert_eq!(lines, want);
    };
    json("t:year", "2019");
    json("t:quarter", "2019-Q1");
    json("t:week", "2019-03-18");
    json("t:hour", "2019-03-23T20");
    json("t:10s", "2019-03-23T20:21:00");
    json("v:2.5", "2.5");
}

#[test]
fn json_shows_the_type_of_each_column() {
    let content = "{\"h\":9,\"v\":1.5,\"t\":\"2026-03-02 10:00:00\"}\n";
    let statement = "SELECT h::BIGINT AS h, v::DECIMAL(18, 2) AS v, sum(v)::DECIMAL(18, 3) AS s, \
        count(*) > 0 AS b, max(t) AS t, max(t) - min(t) AS i GROUP BY 1, 2";
    let want = r#"{"h":9,"v":1.50,"s":1.500,"b":true,"t":"2026-03-02 10:00:00","i":"00:00:00"}"#;
    assert_eq!(sql(content, &["--format", "jsonl"], statement).ok(), format!("{want}\n"));
}

#[test]
fn white_space_hides_no_formula() {
    let content = "k,v\n\"\t=1+1\",1\n\" -5\",1\n\" @x\",1\n\"' =2\",1\n\"\u{a0}+y\",1\n";
    let done = sql(content, &["--quiet"], "SELECT k GROUP BY k ORDER BY k");
    assert_eq!(done.ok(), "k\n'\t=1+1\n -5\n' @x\n'' =2\n'\u{a0}+y\n");
    assert!(done.stderr.contains("warning") && done.stderr.contains("formulas"), "{}", done.stderr);
}
