//! What JSON has that a table lacks: empty texts, lists, and members.

use super::{ask, gives, many, selects};

#[test]
fn an_empty_string_is_a_text_and_a_missing_number() {
    let texts = "{\"e\":\"\"}\n{\"e\":\"a\"}\n{\"e\":\"b\"}\n{\"e\":null}\n{}\n";
    for kernel in ["auto", "scalar"] {
        let statement = "SELECT count_if(e = ''), count_if(e <> 'a'), count(e), count(DISTINCT e), sum(length(e))";
        gives(texts, &["sql", "--kernel", kernel, statement], "1,2,3,3,2");
    }
    selects(texts, "SELECT e IS NULL, count(*) GROUP BY e", "false,1\nfalse,1\nfalse,1\ntrue,2");
    gives(texts, &["run", "-f", "e", "-a", "count,distinct"], "3,3");

    let numbers = "{\"v\":\"\"}\n{\"v\":\"5\"}\n";
    selects(numbers, "SELECT sum(v), count(v), count(DISTINCT v), min(length(v))", "5,1,1,0");
    gives(numbers, &["run", "-f", "v", "-a", "count,distinct"], "1,1");
}

#[test]
fn an_array_is_a_list_and_a_string_is_none() {
    let content = "{\"t\":[\"canary\"]}\n{\"t\":[\"a\", 7]}\n{\"t\":[]}\n{\"t\":null}\n";
    selects(
        content,
        "SELECT sum(len(t)), count_if(contains(t, 'a')), count_if(contains(t, 7.0))",
        "3,1,1",
    );
    selects(content, "SELECT len(t), count(*) GROUP BY t ORDER BY 1", "0,1\n1,1\n2,1\n,1");
    selects("{\"t\":\"[1, 2]\"}\n", "SELECT max(len(t))", "6");
    selects(&(many("{\"t\":\"ab\"}\n") + "{\"t\":[100]}\n"), "SELECT min(len(t))", "1");
    assert_eq!(
        ask(content, &["sql", "--format", "jsonl", "SELECT first(t) AS t"]).ok(),
        "{\"t\":[\"canary\"]}\n"
    );
    ask(content, &["sql", "SELECT max(t)"]).fails(2, &["len()"]);
}

#[test]
fn a_member_without_its_colon_is_a_bad_row() {
    let good = "{\"k\":\"a\", \"t\" : [\"x\", 1, {\"y\":\"\\\"\"}], \"v\":1}\n";
    for bad in [
        r#"{"k":"a","v" 2}"#,
        r#"{"oops","no"}"#,
        r#"{"v":1, 5}"#,
        r#"{"v":1,["x"]}"#,
        r#"{"t":[{"a"}],"v":1}"#,
    ] {
        let content = good.repeat(9) + bad + "\n" + &good.repeat(9);
        ask(&content, &["run", "-f", "v", "-a", "sum"]).fails(1, &["in.txt:10:", "colon"]);
    }
}

#[test]
fn a_string_that_holds_a_number_is_handed_on_as_it_is() {
    let content = "{\"v\":\"1.10\"}\n{\"v\":\"1.9\"}\n";
    gives(content, &["run", "-f", "v", "-a", "first,max"], "1.10,1.9");
    selects(content, "SELECT first(v), count_if(v = '1.1')", "1.10,0");
}

#[test]
fn a_value_is_the_same_in_a_key_and_beside_a_constant() {
    let numbers = "{\"v\":1}\n{\"v\":\"\"}\n{\"v\":null}\n";
    selects(numbers, "SELECT count(*) WHERE v = '' GROUP BY v", "1");
    selects(numbers, "SELECT count(*) GROUP BY v HAVING v = ''", "1");
    selects("{\"l\":[\"ab\"]}\n{}\n", "SELECT sum(len(coalesce(l, '[]')))", "1");
    let declared = "SELECT max(v::DECIMAL(9, 2) || ''), (sum(v::DECIMAL(9, 2)) * 2)::TEXT";
    selects("{\"v\":2.5}\n", declared, "2.50,5.00");
}

#[test]
fn an_empty_string_among_numbers_is_missing_for_a_choice() {
    selects("{\"v\":\"\"}\n{\"v\":10}\n", "SELECT coalesce(v, 'none') FROM t", "none\n10");
}
