//! Random templates, and lines that fit them.

use brc_common::Layout;
use brc_common::grammar::{Field, Grammar, Shape, Template, presets};
use rand::RngExt;
use rand::rngs::SmallRng;

use super::pick;

const OWN: [&str; 4] = [
    r#"$remote_addr [$time_iso8601] "$request" rt=$request_time "$http_user_agent""#,
    r#"{"time":"$time_local","a long name":"$a", "request":"$request","status":$status}"#,
    "$time_local $request $status→$list $rest",
    r"%h\t%t\t%{%F %T}t %b",
];

/// With the names of its columns.
pub fn grammar(random: &mut SmallRng) -> (Grammar, Vec<String>) {
    let grammar = match random.random_range(0..6) {
        0 | 1 => Grammar::Lines(presets::access().concat().into_iter().rev().collect()),
        2 => Grammar::Lines(presets::alb().into_iter().rev().step_by(3).collect()),
        3 => {
            let names = ["date", "time", "cs(Host)", "sc-bytes"].map(String::from).into();
            Grammar::W3c(presets::w3c(names, pick(random, b" \t")))
        }
        _ => Grammar::Lines(vec![pick(random, &OWN).parse().unwrap()]),
    };
    let names = templates(&grammar)[0].columns().into_iter().map(|(name, _)| name.into()).collect();
    (grammar, names)
}

fn templates(grammar: &Grammar) -> &[Template] {
    match grammar {
        Grammar::Lines(templates) => templates,
        Grammar::W3c(template) => std::slice::from_ref(template),
        _ => &[],
    }
}

pub fn line(random: &mut SmallRng, layout: &Layout) -> String {
    let template = pick(random, &Vec::from_iter(templates(&layout.grammar)));
    let mut line = template.opening.clone();
    for field in &template.fields {
        line.extend([cell(random, field).as_bytes(), &field.closing].concat());
    }
    if template.allows_more {
        line.extend(pick(random, &["", "", " ", r#" "10.0.0.1, a \" b" 0.5"#]).bytes());
    }
    String::from_utf8(line).unwrap()
}

fn cell(random: &mut SmallRng, Field { name, shape, blanks, .. }: &Field) -> &'static str {
    let long =
        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0";
    let choices: &[&str] = match (shape, name.as_str(), blanks) {
        (Shape::Quoted, "request", _) => &[
            "GET /a HTTP/1.1",
            "GET /a?b=1?c HTTP/2.0",
            "-",
            "GET /",
            r#"GET /a b\"?c HTTP/3"#,
            "- - - ",
            r"\x16\x03",
        ],
        (Shape::Quoted, ..) => &["-", "", long, r#"a \"b\" \\"#, r"\xC3\xA9 \x01"],
        (_, _, 1) | (Shape::Time, ..) => &["04/Mar/2021:23:06:07 -0100"],
        (_, _, 2) => &["GET /a?b HTTP/1.1", "PUT / HTTP/1.0"],
        (Shape::Count, ..) => &["200", "-", "12345678901"],
        (Shape::Name, ..) => &["-", "root"],
        (Shape::Word, ..) => &["-", "a,", "2021-03-04", "a\"b", "é"],
        (_, "user", _) => &["-", "some one", "\"\""],
        _ => &["192.0.2.1", "2001:db8::1", "10.0.0.1, 10.0.0.2", "::1 : ::2"],
    };
    pick(random, choices)
}
