use super::{SUM, WANT, is_one_bad_row};
use crate::support::{Folder, prints, refuses};

#[test]
fn objects_as_writers_lay_them_out() {
    let [a, b, c] =
        [r#"{"k":"a","v":1}"#, r#"{ "v" : 2 , "k" : "b" }"#, r#"{"v": "3", "k": "\u0061"}"#];
    for content in [
        format!("{a}\n{b}\n{c}"),
        format!("\u{feff}{a}\r\n\r\n\u{feff}{b}\r\n  {c}\r\n\0\0"),
        format!("[\n  {a},\n  {b},\n  {c}\n]\n"),
        format!("[{a}\n,{b}\n,{c}]"),
    ] {
        prints(content, SUM, WANT);
    }
    refuses(format!("a\",\"v\":1}}\n{a}\n{b}\n"), SUM, 1, &["in.txt:1:", "no JSON object"]);
    refuses(a, &[], 2, &["by name", "\"k\", \"v\""]);
}

#[test]
fn paths_lead_only_to_their_own_depth() {
    let content = concat!(
        r#"{"a":{"b":[5,{"c":"x"}]},"n":{"m":1},"s":"\",\"n.m\":9"}"#,
        "\n",
        r#"{"a":{"b":[6,{"c":"x"}]},"n.m":2,"z":{"n":{"m":9}}}"#,
        "\n",
        r#"{"a":{"b":[9,{"c":"no"}]},"a":"text","n":{"m":4}}"#,
        "\n",
    );
    prints(
        content,
        &["-g", "a.b[1].c", "-f", "n.m,a.b[0]", "-a", "sum"],
        "a.b[1].c,n.m_sum,a.b[0]_sum\n,4,\nx,3,11",
    );
}

#[test]
fn no_schema_is_guessed() {
    let content = "{\"k\":7,\"v\":1e1}\n{\"k\":\"7\",\"v\":NaN}\n{\"k\":7.0,\"v\":null}\n{\"k\":true}\n{\"k\":null,\"v\":2}\n{\"k\":\"\",\"v\":3}\n";
    prints("{\"200\":7}\n", &["-f", "200", "-a", "sum"], "200_sum\n7");
    prints(content, SUM, "k,v_sum\n,5\n7,10\n7.0,\ntrue,");
    prints(
        "{\"v\":\"\"}\n{\"v\":\"NA\"}\n{\"v\":1}\n",
        &["-f", "v", "-a", "sum", "--na", ",NA"],
        "v_sum\n1",
    );
    prints(
        "{\"t\":\"2021-03-04 05:06:07\"}\n{\"t\":\"2021-03-04T07:00:00+02:00\"}\n{}\n",
        &["-g", "t:hour", "--where", "t >= 2021-03-04T05:00"],
        "t,count\n2021-03-04T05,2",
    );
}

#[test]
fn a_bad_line_harms_no_other() {
    let deep = format!("{{\"x\":{}{}}}", "[".repeat(1000), "]".repeat(1000));
    for (bad, cause) in [
        (r#"{"k":"a","x":"cut"#, "never closed"),
        (r#"{"k":"a","x":[1}}"#, "brackets"),
        (r#"{"k":"a"}{"k":"a"}"#, "after an object"),
        (r#"{'k': 'a', 'v': 1}"#, "colon"),
        (r#"{"k":"\ud83d"}"#, "well-formed"),
        (r#"{"k":007}"#, "well-formed"),
        (r#"{"v":true}"#, "not a number"),
        (r#"{"v":"NA"}"#, "not a number"),
        (&deep, "1000 levels"),
    ] {
        is_one_bad_row(r#"{"k":"a","v":1}"#, bad, SUM, cause);
    }
}

#[test]
fn lines_may_be_longer_than_the_sample() {
    let folder = Folder::new();
    let line = format!(
        "{{\"x\":{}\"{}\"{},\"k\":\"a\",\"v\":2}}\n",
        "[".repeat(999),
        "x".repeat(2 << 20),
        "]".repeat(999)
    );
    folder.write("in.txt", line.repeat(2));
    assert_eq!(folder.coord(&[&["run"], SUM, &["in.txt"]].concat()).ok(), "k,v_sum\na,4\n");
}

#[test]
fn an_array_that_was_cut_at_the_end_of_a_line_is_refused() {
    let content = "[\n{\"k\":\"a\",\"v\":4},\n{\"k\":\"b\",\"v\":2},\n";
    refuses(content, SUM, 1, &["never closes", "--input-format json"]);
    prints(content, &[SUM, &["--input-format", "json"]].concat(), WANT);
}
