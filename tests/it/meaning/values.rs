//! Missing values, distinct counts, and types that only the sample gave.

use super::{ask, gives, many, selects};

#[test]
fn markers_are_null_among_numbers_and_times_in_every_use() {
    let uses = "SELECT count(v), count(DISTINCT v), count(length(v)), count(v::TEXT), count_if(v IS NULL), count(*) FILTER (WHERE v = 'NA')";
    selects("k,v\na,1\na,NA\na,2\na,\n", uses, "2,2,2,2,2,0");
    selects("k,v\na,2026-01-01\na,NA\na,2026-01-02\na,\n", uses, "2,2,2,2,2,0");
    selects("k,v\na,01\na,NA\na,02\na,\n", uses, "2,2,2,2,2,0");
    selects("k,v\na,TRUE\na,NA\na,FALSE\na,\n", uses, "2,2,2,2,2,0");
}

#[test]
fn markers_are_text_among_texts() {
    let content = "k,v\na,NA\na,EU\na,None\na,\n";
    selects(
        content,
        "SELECT count(v), count(DISTINCT v), first(v), count_if(v = 'NA')",
        "3,3,NA,1",
    );
    gives(content, &["run", "-f", "v", "-a", "count,missing,distinct,first,last"], "3,1,3,NA,None");
    selects("k,v\na,NA\nb,NA\n", "SELECT count(*) WHERE v = 'NA'", "2");
}

#[test]
fn a_key_prints_its_marker_and_is_null_all_the_same() {
    let statement = "SELECT v, v IS NULL, length(v), count(*) GROUP BY v ORDER BY v";
    selects("k,v\na,10\na,NA\na,9\n", statement, "9,false,1,1\n10,false,2,1\nNA,true,,1");
}

#[test]
fn a_distinct_count_is_that_of_the_groups() {
    let content = "k,v\na,2.5\na,2.50\na,2.5\na,NA\n";
    selects(
        content,
        "SELECT count(DISTINCT v), count(DISTINCT v + 0), approx_count_distinct(v)",
        "2,1,2",
    );
    gives(content, &["run", "-f", "v", "-a", "distinct,sum", "--round", "1"], "2,7.5");
    gives("k,v\na,x\na, x\na, \n", &["run", "-f", "v", "-a", "distinct,count"], "1,2");
}

#[test]
fn a_late_cell_that_does_not_fit_its_sample_is_a_bad_row_with_a_cure() {
    let codes = format!("zip,n\n{}01234,1\n1234,1\n", many("55555,1\n"));
    ask(&codes, &["sql", "SELECT count(*) WHERE zip = '1234'"])
        .fails(1, &["in.txt:5002:", "::TEXT"]);
    ask(&codes, &["sql", "SELECT DISTINCT nullif(zip, '-')"]).fails(1, &["in.txt:5002:"]);
    selects(&codes, "SELECT count(*) WHERE zip::TEXT = '1234'", "1");
    selects(&codes, "SELECT count(zip), count(DISTINCT zip), count_if(zip = 1234)", "5002,3,2");

    let regions = format!("region,n\n{}EU,1\n", many("NA,1\n"));
    ask(&regions, &["sql", "SELECT count(DISTINCT region)"]).fails(1, &["\"region\"::TEXT"]);
    selects(&regions, "SELECT count(DISTINCT region::TEXT)", "2");

    let late = |cells: &str| format!("v,n\n{}{cells}", many("1,1\n"));
    let distinct = ["run", "-f", "v", "-a", "distinct"];
    gives(&late("NA,1\n"), &distinct, "1");
    gives(&late("EU,1\n"), &distinct, "2");
    ask(&late("NA,1\nEU,1\n"), &distinct).fails(1, &["--na", "::TEXT"]);
    gives(&late("NA,1\nEU,1\n"), &[&distinct[..], &["--na", "EU"]].concat(), "1");
}

#[test]
fn a_column_that_the_sample_lacks_is_ordered_by_what_it_holds() {
    let late = |values: &[&str]| {
        let rows: String =
            values.iter().map(|value| format!("{{\"n\":2,\"v\":{value}}}\n")).collect();
        many("{\"n\":1}\n") + &rows
    };
    selects(&late(&["\"boom\"", "\"argh\""]), "SELECT min(v), max(v)", "argh,boom");
    selects(
        &late(&["9", "10", "-2.5"]),
        "SELECT min(v), max(v), max(v) * 2, arg_max(v, v)",
        "-2.5,10,20,10",
    );
    selects(&late(&["9", "10"]), "SELECT v WHERE n = 2 GROUP BY v", "9\n10");
    selects(&late(&["9", "10"]), "SELECT v WHERE n = 2 GROUP BY v ORDER BY v DESC", "10\n9");
    let compared =
        "SELECT max(v) > min(v), greatest(max(v), min(v)), max(v) > '50', count_if(v = v)";
    selects(&late(&["100", "9"]), compared, "true,100,true,2");
    selects(
        &late(&["\"2024-01-02T23:00:00-05:00\"", "\"2024-01-03T01:00:00Z\""]),
        "SELECT max(v)",
        "2024-01-02T23:00:00-05:00",
    );
    selects(
        &format!("k,v\n{}b,9\nb,NA\n", many("a,\n")),
        "SELECT count(v), count(DISTINCT v), last(v)",
        "1,1,",
    );
    ask(&late(&["\"9ms\""]), &["sql", "SELECT max(v)"]).fails(1, &["in.txt:5001:", "::TEXT"]);
}

#[test]
fn a_branch_that_is_not_taken_reads_no_key() {
    let content = "k,n\nx,0\n5,0\n5,0\n";
    selects(content, "SELECT k, CASE WHEN k = 'x' THEN 0 ELSE k::INT END GROUP BY k", "5,5\nx,0");
    selects(content, "SELECT CASE WHEN count(*) > 1 THEN k + 1 END, k GROUP BY k", "6,5\n,x");
    selects(content, "SELECT k::INT * 2 GROUP BY k HAVING k <> 'x'", "10");
    ask(content, &["sql", "SELECT CASE WHEN count(*) > 0 THEN k::INT END GROUP BY k"])
        .fails(1, &["\"x\""]);
}

#[test]
fn a_grouped_column_comes_before_an_alias() {
    let content = "status,n\n200,1\n404,1\n503,1\n";
    selects(content, "SELECT status // 100 AS status GROUP BY status HAVING status >= 400", "4\n5");
    selects(content, "SELECT status // 100 AS status GROUP BY 1 HAVING status >= 5", "5");
    selects(
        content,
        "SELECT -status AS status GROUP BY status ORDER BY status + 0",
        "-200\n-404\n-503",
    );
    selects(
        content,
        "SELECT -status AS status GROUP BY status ORDER BY status",
        "-503\n-404\n-200",
    );
}

#[test]
fn declared_types_show() {
    let content = "h,v\n9,152839.5\n9,0.5\n";
    let statement =
        "SELECT h::BIGINT AS h, sum(v)::DECIMAL(18, 2) AS a, max(v::DECIMAL(9, 3)) AS b GROUP BY 1";
    assert_eq!(
        ask(content, &["sql", "--format", "jsonl", statement]).ok(),
        "{\"h\":9,\"a\":152840.00,\"b\":152839.500}\n"
    );
}

#[test]
fn a_filter_and_a_distinct_count_join_what_keys_join() {
    let content = "k,v\n\"a\r\",1\na,2\n a ,4\nb,8\n";
    gives(content, &["run", "-f", "v", "-a", "sum", "--where", "k = a"], "7");
    gives(content, &["run", "-f", "k", "-a", "distinct"], "2");
}

#[test]
fn a_time_that_the_clocks_skip_has_one_hour() {
    let content = "t,v\n2024-03-31 02:30:00,1\n";
    let statement = "SELECT hour(t), strftime(t, '%Y-%m-%dT%H') GROUP BY ALL";
    gives(content, &["sql", "--tz", "Europe/Berlin", statement], "3,2024-03-31T03");
    gives(content, &["run", "--tz", "Europe/Berlin", "-g", "t:hour"], "2024-03-31T03,1");
}

#[test]
fn a_constant_may_be_spelled_as_its_column_is() {
    selects(
        "k;v\na;1,50\nb;2,25\n",
        "SELECT count_if(v = '1,5'), count_if(v = '1.5'), count_if(v IN ('2,250', '7'))",
        "1,1,1",
    );
    selects("k,w\na,$5\nb,$20\n", "SELECT count_if(w = '$5.00'), count_if(w > '$6')", "1,1");
}

#[test]
fn truths_that_come_after_the_sample_are_truths() {
    let content = format!("k,v\n{}b,True\nb,False\nb,True\n", many("a,\n"));
    gives(&content, &["run", "-g", "k", "--where", "v=true"], "b,2");
}

#[test]
fn the_last_value_is_never_a_missing_one() {
    gives(
        "{\"v\":\"5\"}\n{\"v\":\"10\"}\n{\"v\":\"\"}\n",
        &["run", "-f", "v", "-a", "missing,last"],
        "1,10",
    );
}

#[test]
fn a_folder_of_truths_is_not_passed_over_for_its_case() {
    let folder = crate::support::Folder::new();
    folder.write("in/ok=False/a.csv", "k,v\na,1\n");
    folder.write("in/ok=True/a.csv", "k,v\nb,2\n");
    assert_eq!(
        folder.coord(&["run", "-g", "k", "--where", "ok=true", "in"]).ok(),
        "k,count\nb,1\n"
    );
}

#[test]
fn a_folder_that_a_filter_fails_still_makes_its_column_text() {
    let folder = crate::support::Folder::new();
    for (region, value) in [("1", 1), ("EU", 2), ("NA", 4)] {
        folder.write(&format!("in/r={region}/a.csv"), format!("k,v\na,{value}\n"));
    }
    for (filter, want) in [("r = 'NA'", "n\n4\n"), ("r != 'EU'", "n\n5\n")] {
        let statement = format!("SELECT sum(v) AS n WHERE {filter}");
        assert_eq!(folder.coord(&["sql", &statement, "in"]).ok(), want);
    }
}

#[test]
fn a_marker_in_a_column_that_the_sample_left_empty_has_one_meaning() {
    let content = format!("k,c\n{}b,NA\nb,5\n", many("a long key of a row,\n"));
    selects(&content, "SELECT count_if(c = 'NA'), count(c) WHERE k = 'b'", "0,1");
}

#[test]
fn each_item_of_a_list_is_compared_as_it_would_be_alone() {
    let content = "k,v\na,1\nb,2.50\nc,NA\n";
    selects(content, "SELECT count_if(v IN ('NA', '2.5')), count_if(v NOT IN ('', '2.5'))", "1,1");
}

#[test]
fn a_member_that_the_sample_lacks_is_no_text_if_later_rows_say_so() {
    let late = |rows: &str| many("{\"a long name\":1}\n") + rows;
    let numbers = late("{\"v\":5}\n{\"v\":10}\n{\"v\":\"\"}\n");
    for statement in ["SELECT max(v)", "SELECT count(v), sum(v)", "SELECT count(DISTINCT v)"] {
        super::ask(&numbers, &["sql", statement]).fails(1, &["::DOUBLE"]);
    }
    selects(&numbers, "SELECT max(v::DOUBLE), count(v::DOUBLE), count(v::TEXT)", "10,2,3");
    selects(&late("{\"v\":5}\n{\"v\":\"x\"}\n{\"v\":\"\"}\n"), "SELECT count(v)", "3");
    let lists = late("{\"v\":[9]}\n");
    super::ask(&lists, &["sql", "SELECT len(last(v))"]).fails(1, &["a list"]);
    selects(&lists, "SELECT count(v), sum(len(v))", "1,1");
}

#[test]
fn a_filter_on_a_folder_changes_the_type_of_no_column() {
    let folder = crate::support::Folder::new();
    folder.write("u/y=1/a.csv", "n,v,w\n1,9,1.200\n2,10,3.400\n3,NA,5.600\n");
    folder.write("u/y=2/a.csv", "n,v,w\n1,EU,\"3,5\"\n2,US,\"1,25\"\n");
    for filter in ["y = 1", "y + 0 = 1"] {
        let ask = |item: &str| {
            folder.coord(&["sql", &format!("SELECT {item} AS n FROM 'u' WHERE {filter}")])
        };
        assert_eq!(ask("count_if(v = 'NA')").ok(), "n\n1\n");
        ask("sum(w)").fails(1, &["--thousands ."]);
    }
}
