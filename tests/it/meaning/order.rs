//! Numbers, amounts and dates are not ordered as text, and `--where` takes no operand for what it is not.

use super::{ask, gives, selects};

#[test]
fn quantities_are_ordered_as_text_only_on_request() {
    for (least, most) in
        [("9ms", "100ms"), ("Jan 5", "Apr 2"), ("9:05", "11:30"), ("950 KB", "2 MB")]
    {
        let content = format!("k,v\na,{least}\nb,{most}\n");
        for statement in [
            "SELECT max(v)",
            "SELECT arg_max(k, v)",
            "SELECT v GROUP BY v ORDER BY v",
            "SELECT k GROUP BY k ORDER BY first(v)",
            "SELECT count(*) WHERE v > 'B'",
            "SELECT max(coalesce(v, ''))",
        ] {
            ask(&content, &["sql", statement]).fails(2, &["ordered as text", "\"v\"::TEXT"]);
        }
        selects(&content, "SELECT max(\"v\"::TEXT), count(DISTINCT v)", &format!("{least},2"));
    }
    selects("k,d\na,Jan 5 2026\nb,Apr 2 2026\n", "SELECT arg_max(k, strptime(d, '%b %d %Y'))", "b");
    gives(
        "k,d\na,Jan 5 2026\nb,Apr 2 2026\n",
        &["sql", "--time-format", "%b %d %Y", "SELECT arg_max(k, d)"],
        "b",
    );
}

#[test]
fn a_word_among_numbers_does_not_make_them_text() {
    let content = "k,v\na,9\nb,10\nc,?\n";
    ask(content, &["sql", "SELECT max(v)"]).fails(2, &["\"?\"", "--na", "TRY_CAST"]);
    gives(content, &["sql", "--na", "?", "SELECT max(v)"], "10");
    selects(content, "SELECT max(TRY_CAST(v AS DOUBLE))", "10");
    selects(content, "SELECT v GROUP BY v ORDER BY v DESC", "10\n9\n?");
    selects("k,v\na,007\nb,10\nc,9\n", "SELECT min(v), max(v)", "007,10");
}

#[test]
fn a_date_is_compared_with_times_only() {
    let (digits, epochs) = ("d,v\n20260303,1\n20260404,1\n", "d,v\n1772532000,1\n1780000000,1\n");
    for question in [
        &["sql", "SELECT count(*) WHERE d >= '2026-04-01'"][..],
        &["run", "-a", "rows", "--where", "d >= 2026-04-01"],
    ] {
        gives(digits, question, "1");
        gives(epochs, question, "1");
        gives(epochs, &[question, &["--time-format", "epoch"]].concat(), "1");
        let unknown = "d,v\n2026-03-03,1\n2026-04-04,1\nunknown,1\n";
        ask(unknown, question).fails(1, &["in.txt:4:"]);
        gives(unknown, &[question, &["--na", "unknown"]].concat(), "1");
    }
}

#[test]
fn an_operand_that_may_mean_something_else_needs_its_quotes() {
    let content = "a,b,v,zip\nx,x,500,2134\nb,y,2000000,10001\nnull,y,504,10002\n";
    for (test, quoted, want) in [
        ("a = b", "a = 'b'", "1"),
        ("a != NULL", "a != 'NULL'", "3"),
        ("v > 1M", "v > '1M'", "3"),
        ("v = 500,504", "v = '500,504'", "0"),
        ("v = 5xx", "v = '5xx'", "0"),
        ("zip = 02134", "zip = '02134'", "0"),
    ] {
        ask(content, &["run", "-a", "rows", "--where", test]).fails(2, &["--where", "quotes"]);
        gives(content, &["run", "-a", "rows", "--where", quoted], want);
    }
    gives("zip,v\n02134,1\n2134,2\n", &["run", "-a", "rows", "--where", "zip = 02134"], "1");
    gives("hour,v\n09,1\n10,2\n08,1\n", &["run", "-a", "rows", "--where", "hour >= 09"], "2");
    gives("size,v\n1M,1\n2G,2\n", &["run", "-a", "rows", "--where", "size = 1M"], "1");
}

#[test]
fn a_key_that_is_sorted_by_goes_by_what_it_spells() {
    let greatest = ["run", "-g", "k", "--desc", "--limit", "1"];
    gives("k,v\n9,1\n10,1\nNA,1\n", &greatest, "10,1");
    gives("k;v\n9,5;1\n10,25;1\n", &greatest, "\"10,25\",1");
    gives("k,v\n31/01/2026,1\n01/02/2026,1\n", &greatest, "01/02/2026,1");
    ask("k,v\n9ms,1\n100ms,1\n", &greatest).fails(2, &["ordered as text"]);
    let late_word = format!("k,v\n{}10,1\nlate,1\n", super::many("9,1\n"));
    selects(&late_word, "SELECT k GROUP BY k ORDER BY k DESC", "10\n9\nlate");
}

#[test]
fn a_last_value_that_is_sorted_by_is_not_ordered_as_text() {
    let least = ["run", "-g", "k", "-f", "v", "-a", "last", "--sort", "v_last", "--limit", "1"];
    ask("k,v\na,9ms\nb,100ms\n", &least).fails(2, &["ordered as text"]);
    gives("k,v\na,01/02/2026\nb,31/01/2026\n", &least, "b,2026-01-31");
}

#[test]
fn a_truth_is_one_however_it_is_written() {
    let content = "k,b\na,true\na,TRUE\na,False\n";
    gives(content, &["run", "-a", "rows", "--where", "b = true"], "2");
    selects(content, "SELECT count_if(b = 't'), count_if(b = 'false')", "2,1");
}

#[test]
fn a_column_that_the_sample_lacks_goes_by_value_through_choices_and_equality() {
    let late = |rows: &str| format!("k,v,w\n{}{rows}", super::many("a,,\n"));
    let numbers = late("b,9,9.0\nb,10,3\nb,007,7\n");
    let choices =
        "SELECT max(CASE WHEN k = 'b' THEN v END), max(coalesce(v, w)), max(nullif(v, w))";
    selects(&numbers, choices, "10,10,10");
    let tests = "SELECT count_if(v = '9.0'), count_if(v IN ('10.0', 'x')), count_if(v = '7'), count(nullif(v, w))";
    selects(&numbers, tests, "1,1,0,2");
    ask(&late("b,12/31/2023,\n"), &["sql", "SELECT count_if(v = '2023-12-31')"])
        .fails(1, &["::DATE"]);
    let others = late("b,2026-03-01T10:00:00Z,TRUE\n");
    selects(&others, "SELECT count_if(v = '2026-03-01 10:00:00'), count_if(w = 'true')", "1,1");
}

#[test]
fn a_constant_is_read_as_its_column_writes_numbers() {
    selects(
        "k;p\na;1.000\na;999,5\na;2.500,75\n",
        "SELECT count_if(p = '1.000'), count_if(p IN ('1.000', '999,5'))",
        "1,2",
    );
}

#[test]
fn a_key_that_is_two_numbers_has_no_value() {
    let folder = crate::support::Folder::new();
    folder.write("a.csv", "k,v\na,\"1,200.5\"\na,\"1,500\"\n");
    folder.write("b.csv", "k;v\nb;2,25\nb;1,500\n");
    folder.coord(&["sql", "SELECT v + 0 GROUP BY v", "a.csv", "b.csv"]).fails(1, &["1,500"]);
}

#[test]
fn a_filter_that_meets_a_word_shows_that_markers_were_text() {
    let content = format!("k,v\n{}b,NA\nb,EU\n", super::many("a,\n"));
    ask(&content, &["run", "-f", "v", "-a", "count", "--where", "v != EU"]).fails(1, &["--na"]);
}

#[test]
fn a_key_that_is_missing_is_ordered_as_null() {
    let greatest = ["run", "--na=9999", "-g", "v", "--desc", "--limit", "1"];
    gives("k,v\na,5\nb,7\nb,9999\n", &greatest, "7,1");
    selects(
        "k,ok\na,True\nb,NA\nc,false\n",
        "SELECT ok GROUP BY ok ORDER BY ok",
        "false\nTrue\nNA",
    );
}

#[test]
fn numbers_in_strings_are_numbers_beside_numbers() {
    let content = "{\"n\":\"\",\"w\":5}\n{\"n\":\"\",\"w\":6}\n{\"n\":\"10.0\",\"w\":10}\n";
    let statement =
        "SELECT mode(n), any_value(n), count_if(n <> w), count_if(coalesce(n, '0') = '0')";
    selects(content, statement, "10.0,10.0,0,2");
}

#[test]
fn truths_are_equal_in_any_spelling() {
    let content = "n,answer,b\n1,yes,True\n0,no,True\n0,no,False\n";
    selects(
        content,
        "SELECT count_if(n = b), count_if(n = answer), count_if(answer = 'true'), sum(b)",
        "2,3,1,2",
    );
    for test in ["n = true", "answer = true"] {
        gives(content, &["run", "-a", "rows", "--where", test], "1");
    }
}

#[test]
fn a_constant_finds_its_value_in_any_spelling() {
    let content = "age,day\n22.0,01/31/2015\n,02/01/2015\n";
    selects(
        content,
        "SELECT count_if(coalesce(age, '') = '22'), count_if(day = '1/31/2015'), count_if(day > '1/31/2015')",
        "1,1,1",
    );
    gives(content, &["run", "-a", "rows", "--where", "day = 1/31/2015"], "1");
}
