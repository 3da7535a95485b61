//! Rows without grouping, and the lines behind them.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::{answers, prints, run, shop};
use crate::sources::gzip;
use crate::support::Folder;

#[test]
fn rows_keep_the_order_of_the_input() {
    answers("FROM orders WHERE id > 3", "id,shop,price\n4,,7.5\n5,west,");
    answers("SELECT * EXCLUDE (price) FROM orders LIMIT 1 OFFSET 1", "id,shop\n2,south");
    answers("SELECT DISTINCT ON (shop) id FROM orders ORDER BY price", "id\n2\n3\n4\n5");
    prints(&shop(), &["SELECT 1 + 1 AS two"], "two\n2");
}

#[test]
fn a_raw_row_is_as_it_stands_and_a_line_number_counts_every_line() {
    let (folder, text) = (Folder::new(), "# by hand\nk,v\na,1\n\n\"b\nc\", 2\nd,3");
    folder.write("a.csv", text);
    folder.write("a.gz", gzip(text.as_bytes()));
    for file in ["a.csv", "a.gz"] {
        prints(&folder, &["--format", "raw", "FROM t WHERE v > 1", file], "\"b\nc\", 2\nd,3");
        prints(&folder, &["--format", "raw", "FROM t ORDER BY v DESC LIMIT 1", file], "d,3");
        prints(&folder, &["SELECT line_number, v FROM t", file], "line_number,v\n3,1\n5,2\n7,3");
        prints(&folder, &["SELECT max(line_number) AS m FROM t WHERE v < 3", file], "m\n5");
    }
    let grouped = run(&folder, &["--format", "raw", "SELECT count(v) FROM t", "a.csv"]);
    grouped[0].fails(2, &["--format raw"]);
}

#[test]
fn a_bare_limit_stops_the_reading() {
    let folder = Folder::new();
    let mut command = folder.coord_command(&["sql", "SELECT k FROM t LIMIT 2", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, rows) = (child.stdin.take().unwrap(), "a,1\n".repeat(10_000));
    input.write_all(b"k,v\n").unwrap();
    while input.write_all(rows.as_bytes()).is_ok() {}
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"k\na\na\n"[..]));
}

#[test]
fn a_reader_that_leaves_ends_the_stream() {
    let folder = Folder::new();
    folder.write("in.csv", format!("k,v\n{}", "a,1\n".repeat(300_000)));
    let mut command =
        folder.coord_command(&["sql", "--range-size", "20k", "FROM 'in.csv' WHERE v > 0"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let first = BufReader::new(child.stdout.take().unwrap()).lines().next();
    assert_eq!(first.unwrap().unwrap(), "k,v");
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]));
}

#[test]
fn rows_are_sorted_beyond_memory() {
    let (folder, count) = (Folder::new(), 200_000);
    let rows: String =
        (0..count).map(|row| format!("{},{row:060}x\n", row * 7919 % count)).collect();
    folder.write("in.csv", format!("n,text\n{rows}"));
    let statement = "SELECT n, text FROM 'in.csv' ORDER BY n DESC";
    let done = folder.coord(&["sql", "--memory-limit", "8M", "--stats-json", "stats", statement]);
    let numbers =
        done.ok().lines().skip(1).map(|row| row.split_once(',').unwrap().0.parse::<u64>().unwrap());
    assert!(numbers.eq((0..count).rev()));
    assert_ne!(folder.json("stats")["spilled_bytes"], 0);
}

#[test]
fn the_options_of_a_reader_are_obeyed_or_named() {
    let folder = Folder::new();
    folder.write("a.txt", "x;007\ny;?\n");
    folder.write("b.txt", "z;9\n");
    let reader = "read_csv(['a.txt', 'b.txt'], delim = ';', header = false, names = ['k', 'v'], nullstr = '?'";
    let statement = format!("FROM {reader}, types = {{'v': 'INT'}})");
    prints(&folder, &[&statement], "k,v\nx,7\ny,\nz,9");
    run(&folder, &[&format!("FROM {reader}, rejects_limit = 1)")])[0].fails(2, &["rejects_limit"]);
}

#[test]
fn nested_repeats_are_shared() {
    let nulls = (0..20).fold("id".into(), |inner, level| format!("nullif({inner}, {})", level + 3));
    answers(&format!("SELECT sum({nulls}) AS s FROM orders"), "s\n3");
    let ranges = (0..20).fold("id".into(), |inner, _| format!("({inner} BETWEEN 1 AND 2)::INT"));
    answers(&format!("SELECT sum({ranges}) AS s FROM orders"), "s\n2");
}

#[test]
fn a_star_has_the_fields_that_a_log_has() {
    let folder = Folder::new();
    folder.write(
        "a.log",
        "1.2.3.4 - - [10/Oct/2023:13:55:36 -0700] \"GET / HTTP/1.1\" 200 5 \"-\" \"curl\"\n",
    );
    let done = folder.coord(&["sql", "FROM log", "a.log"]);
    assert!(done.ok().starts_with("client,") && !done.stdout.contains("vhost"), "{}", done.stdout);
}

#[test]
fn a_column_that_is_declared_as_text_has_no_markers() {
    let statement =
        "SELECT price FROM read_csv('orders.csv', all_varchar = true) WHERE id IN ('1', '5')";
    prints(&shop(), &[statement], "price\n12.00\nNA");
}

#[test]
fn a_reader_has_the_names_and_dates_of_duckdb() {
    let folder = Folder::new();
    folder.write(
        "a.log",
        "1.2.3.4 - - [10/Oct/2023:13:55:36 -0700] \"GET / HTTP/1.1\" 200 5 \"-\" \"curl\"\n",
    );
    let statement = "SELECT column0, sum(column07) AS s FROM read_csv('a.log', delim = ' ', header = false) GROUP BY 1";
    prints(&folder, &[statement], "column0,s\n1.2.3.4,5");
    folder.write("d.csv", "d,v\n01/02/2024,1\n");
    prints(
        &folder,
        &["SELECT left(d::TEXT, 7) AS m FROM read_csv('d.csv', dateformat = '%d/%m/%Y')"],
        "m\n2024-02",
    );
}
