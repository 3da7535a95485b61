//! `brc-coord sql`. Its agreement with DuckDB on clean tables is left to `tests/sql_against_duckdb.py`.

use crate::support::{Done, Folder, SPLITS};

const SALES: &str = "shop,item,qty,price,at\n\
    north,007,2,0.1,2026-03-01T09:10:00Z\n\
    south,7,NA,0.2,2026-03-01T23:50:00-02:00\n\
    north,7,3,0.2,\n\
    ,007,1,1e30,2026-03-09T00:00:00Z\n";

fn run(content: &str, flags: &[&str], statement: &str) -> [Done; 2] {
    let folder = Folder::new();
    folder.write("in.txt", content);
    SPLITS.map(|split| folder.coord(&[&["sql"], split, flags, &[statement, "in.txt"]].concat()))
}

#[track_caller]
fn answers(content: &str, statement: &str, want: &str) {
    for done in run(content, &[], statement) {
        assert_eq!(done.ok(), format!("{want}\n"));
    }
}

#[track_caller]
fn refuses(content: &str, statement: &str, code: i32, needles: &[&str]) {
    run(content, &[], statement).iter().for_each(|done| done.fails(code, needles));
}

#[test]
fn the_input_is_named_once() {
    let folder = Folder::new();
    folder.write("a/1.csv", "k\nx\n");
    folder.write("a/2.csv", "k\nx\ny\n");
    let statement = "SELECT k, count(*) AS n FROM 'a/*.csv' GROUP BY k";
    assert_eq!(folder.coord(&["sql", statement]).ok(), "k,n\nx,2\ny,1\n");
    folder.coord(&["sql", statement, "a"]).fails(2, &["both"]);
    folder.coord(&["sql", "SELECT count(*) FROM t"]).fails(2, &["no input"]);
}

#[test]
fn a_name_that_comes_again_gets_a_number() {
    let statement = "SELECT count(*) AS n, count(item) AS n, count(shop) AS n_1";
    answers(SALES, statement, "n,n_2,n_1\n4,4,3");
}

#[test]
fn sums_and_products_never_round() {
    let want = "s\n1000000000000000000000000000000.8";
    answers(SALES, "SELECT sum(qty * price) AS s", want);
    answers(
        "v\n1\n",
        "SELECT sum(v / 3) AS a, sum(v) / 3 AS b, max(v / 0) AS c",
        "a,b,c\n0.333333333333333333,0.333333333333333,",
    );
    let big = "v\n9223372036854775807\n";
    answers(
        big,
        "SELECT sum(v * v * v) AS c",
        "c\n784637716923335095224261902710254454442933591094742482943",
    );
}

#[test]
fn use_gives_a_column_its_type() {
    answers(SALES, "SELECT item, count(*) AS n GROUP BY 1", "item,n\n007,2\n7,2");
    answers(SALES, "SELECT item + 0 AS i, count(*) AS n GROUP BY 1", "i,n\n7,4");
    answers("v\n9\n10\n", "SELECT max(v) AS m", "m\n10");
    answers("v\n09\n10\n8\n", "SELECT max(v) AS m", "m\n10");
    answers(
        SALES,
        "SELECT count(qty + 0) AS a, count(qty::TEXT) AS b, count(shop) AS c",
        "a,b,c\n3,3,3",
    );
    refuses("k,v\na,1\nb,x\n", "SELECT sum(v)", 1, &["in.txt:3:", "\"x\""]);
}

#[test]
fn a_branch_that_is_not_taken_reads_nothing() {
    let content = "k,v\na,1\nb,x\n";
    answers(content, "SELECT sum(v) AS s WHERE k = 'a'", "s\n1");
    answers(content, "SELECT sum(CASE WHEN k = 'a' THEN v + 1 END) AS s", "s\n2");
    answers(
        content,
        "SELECT sum(v) FILTER (WHERE k = 'a') AS s, sum(TRY_CAST(v AS INT)) AS t",
        "s,t\n1,1",
    );
}

#[test]
fn ties_go_to_the_earlier_row() {
    let content = "k,v\nz,1\na,1\na,0\nz,0\n,0.5\n";
    let statement =
        "SELECT arg_max(k, v) AS a, arg_min(k, v) AS b, mode(k) AS c, mode(v) AS d, last(k) AS e";
    answers(content, statement, "a,b,c,d,e\nz,a,z,1,");
}

#[test]
fn times_are_on_the_clocks_of_the_zone() {
    let statement = "SELECT at::DATE AS day, count(*) AS n GROUP BY 1";
    answers(SALES, statement, "day,n\n2026-03-01,1\n2026-03-02,1\n2026-03-09,1\n,1");
    for done in run(SALES, &["--tz", "America/New_York"], statement) {
        assert_eq!(done.ok(), "day,n\n2026-03-01,2\n2026-03-08,1\n,1\n");
    }
}

#[test]
fn an_hour_that_the_clocks_repeat_keeps_its_instants() {
    let content = "t,v\n2026-10-25T00:50:00Z,1\n2026-10-25T01:10:00Z,2\n";
    let statement = "SELECT arg_max(v, t) AS v, max(t) - min(t) AS span, max(t) AS last, \
        max(t + INTERVAL 1 DAY) AS next, max(t)::DATE + 1 - DATE '2026-10-24' AS days";
    for done in run(content, &["--tz", "Europe/Berlin"], statement) {
        assert_eq!(
            done.ok(),
            "v,span,last,next,days\n2,00:20:00,2026-10-25 02:10:00,2026-10-26 02:50:00,2\n"
        );
    }
}

#[test]
fn a_day_whose_midnight_is_skipped_is_a_date_like_any_other() {
    let statement = "SELECT t::DATE AS day, t::DATE + 1 = DATE '2026-09-07' AS is_next";
    for done in run("t\n2026-09-06T15:00:00Z\n", &["--tz", "America/Santiago"], statement) {
        assert_eq!(done.ok(), "day,is_next\n2026-09-06,true\n");
    }
}

#[test]
fn keys_are_ordered_as_the_sample_reads_them() {
    let statement = "SELECT v GROUP BY 1 ORDER BY v DESC";
    answers("v\n9\nNA\n100\n", statement, "v\n100\n9\nNA");
    answers("k;v\na;9,75\nb;10,25\n", statement, "v\n\"10,25\"\n\"9,75\"");
    answers("v\n31/01/2026\n01/02/2026\n", statement, "v\n01/02/2026\n31/01/2026");
    answers("v,w\n007,0\n42,1\n7,1\n", "SELECT v WHERE w = 1 GROUP BY 1 ORDER BY 1", "v\n7\n42");
    answers("v\n9\n-\n100\n", "SELECT max(nullif(v, '-')) AS m", "m\n100");
}

#[test]
fn what_is_typed_loosely_means_what_it_does_in_duckdb() {
    answers("v,w\n3,4\n", "SELECT v + 1 || w AS s GROUP BY ALL HAVING s || 'x' = '44x'", "s\n44");
    answers("k,v\na,3\n", "SELECT count('5' + NULL) AS n, min(NULL)::TEXT AS m", "n,m\n0,");
    answers("k,v\na,3\n", "SELECT K, sum(V) AS s GROUP BY k", "k,s\na,3");
    answers("{\"a\":1,\"A\":9}\n", "SELECT sum(a) AS x, sum(A) AS y", "x,y\n1,9");
    answers(
        "b\ntrue\n",
        "SELECT b::BOOL AS x, TRY_CAST(b AS BOOL) AS y GROUP BY 1",
        "x,y\ntrue,true",
    );
    answers("b\ntrue\nfalse\ntrue\n", "SELECT sum(b::INT) AS s", "s\n2");
    answers("k\n\u{e9}l\n", "SELECT max(regexp_replace(k, 'l*', '.', 'g')) AS s", "s\n.\u{e9}.");
}

#[test]
fn logs_have_paths_and_addresses() {
    let content = "{\"ip\":\"10.1.2.3\",\"a\":{\"b\":[4,5]}}\n{\"ip\":\"::1\",\"a\":{\"b\":[6]}}\n";
    let statement = "SELECT in_subnet(ip, '10.0.0.0/8') AS own, sum(a.b[1]) AS s GROUP BY 1";
    answers(content, statement, "own,s\nfalse,6\ntrue,4");
}

#[test]
fn no_rows_give_one_row_only_without_keys() {
    answers(SALES, "SELECT count(*) AS n, sum(qty) AS s WHERE false", "n,s\n0,");
    answers(SALES, "SELECT shop, count(*) AS n WHERE false GROUP BY 1", "shop,n");
}

#[test]
fn an_estimate_is_close_and_the_same_for_any_split() {
    let folder = Folder::new();
    let rows: String = (0..50_000).map(|row| format!("u{row}\n")).collect();
    folder.write("in.txt", format!("k\n{rows}"));
    let estimate = |size| {
        let statement = "SELECT approx_count_distinct(k) AS n FROM 'in.txt'";
        let done = folder.coord(&["sql", "--range-size", size, statement]);
        done.ok()["n\n".len()..].trim().parse::<u32>().unwrap()
    };
    assert!(estimate("1M").abs_diff(50_000) < 500);
    assert_eq!(estimate("1M"), estimate("9k"));
}

#[test]
fn what_is_refused_is_named() {
    let deep = format!("SELECT sum({}qty{})", "(".repeat(5000), ")".repeat(5000));
    for (statement, needle) in [
        ("SELECT count(*) FROM t a JOIN t b ON a.qty < b.qty", "without an equality"),
        ("SELECT (SELECT max(qty) FROM t b WHERE b.shop = a.shop) FROM t a", "correlated"),
        ("WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) FROM r", "recursi"),
        ("SELECT avg(unnest([qty]))", "subquery"),
        ("PIVOT t ON shop USING sum(qty)", "PIVOT"),
        ("DELETE FROM t", "SELECT"),
        ("SELECT shop, count(*) GROUP BY item", "GROUP BY"),
        ("SELECT count(lowr(shop))", "lower"),
        ("SELECT sum(prize)", "price"),
        ("SELECT count(*) WHERE regexp_matches(shop, '(')", "regexp_matches"),
        (&deep, "100"),
    ] {
        refuses(SALES, statement, 2, &[needle]);
    }
}

#[test]
fn the_last_digit_of_a_quotient_does_not_decide_a_rounding() {
    let statement =
        "SELECT floor(m / 60 * 60) AS a, ceil(60 * (m / 60)) AS b, m / 60 * 60 = m AS c FROM t";
    answers("m\n80\n100\n", statement, "a,b,c\n80,80,true\n100,100,true");
}
