//! JSON in any layout.

use serde_json::{Value, json};

use super::{SUM, WANT};
use crate::support::{Folder, prints, refuses};

/// Their strings and inner arrays look like the starts of records.
fn records() -> Value {
    json!([
        {"k": "a", "v": 1, "s": "},{\"k\":\"no\",\"v\":9},{\\"},
        {"k": "b", "v": 2, "inner": [{"k": "no", "v": 9}, {"k": "no", "v": 9}, {"k": "no", "v": 9}]},
        {"k": "a", "v": 3}
    ])
}

#[test]
fn each_layout_gives_the_same_rows() {
    let each =
        |form: fn(&Value) -> String| records().as_array().unwrap().iter().map(form).collect();
    let trail = json!({"Records": records()});
    for content in [
        records().to_string(),
        format!("{:#}\n", records()),
        format!("{:#}", records()).replace('\n', "\r\n"),
        each(|own| format!("{own:#}\n")),
        each(Value::to_string),
        each(|own| format!("\x1e{own}\n")),
        trail.to_string(),
        format!("{trail:#}"),
    ] {
        prints(content, SUM, WANT);
    }
    prints(format!("{trail}{trail}"), SUM, "k,v_sum\na,8\nb,4");
    let page =
        json!({"about": [{"k": "no"}], "data": {"items": records(), "more": [1]}, "next": null});
    prints(page.to_string(), &[SUM, &["--records", "data.items"]].concat(), WANT);
    refuses(page.to_string(), &[SUM, &["--records", "items"]].concat(), 2, &["items"]);
}

#[test]
fn a_question_that_names_the_only_member_reads_the_document() {
    prints(
        json!({"Records": records()}).to_string(),
        &["-g", "Records[1].k"],
        "Records[1].k,count\nb,1",
    );
}

#[test]
fn an_array_that_is_cut_anywhere_is_refused() {
    let folder = Folder::new();
    let text = json!({"Records": records()}).to_string();
    for end in (20..text.len()).step_by(7).chain([text.len() - 2, text.len() - 1]) {
        folder.write("in.json", &text[..end]);
        let done = folder.coord(&[&["run"], SUM, &["in.json"]].concat());
        assert_ne!(done.code, Some(0), "{}", &text[..end]);
    }
}

#[test]
fn the_limit_on_a_record_is_that_of_an_element() {
    let all = Value::Array(
        std::iter::repeat_n(records().as_array().unwrap().clone(), 9000).flatten().collect(),
    );
    let folder = Folder::new();
    folder.write("in.json", all.to_string());
    let split = ["--local", "2", "--range-size", "100003", "in.json"];
    assert_eq!(folder.coord(&[&["run"], SUM, &split].concat()).ok(), "k,v_sum\na,36000\nb,18000\n");
}

#[test]
fn a_path_goes_on_into_a_string_that_holds_json() {
    let line =
        |own: &Value| format!("{}\n", json!({"log": format!("{own}\n"), "stream": "stdout"}));
    let content: String = records().as_array().unwrap().iter().map(line).collect();
    let content = content + "{\"log\":\"plain words\\n\"}\n";
    prints(content, &["-g", "log.k", "-f", "log.v", "-a", "sum"], "log.k,log.v_sum\n,\na,4\nb,2");
}
