//! Random templates, and lines that fit them.

use brc_common::Layout;
use brc_common::grammar::{Escapes, Field, Grammar, Shape, Template, presets};
use rand::RngExt;
use rand::rngs::SmallRng;

use super::pick;

const OWN: [&str; 9] = [
    r#"$remote_addr [$time_iso8601] "$request" rt=$request_time "$http_user_agent""#,
    r#"{"time":"$time_local","a long name":"$a", "request":"$request","status":$status}"#,
    "$time_local $request $status→$list $rest",
    r"%h\t%t\t%{%F %T}t %b",
    "%h %l %u %{%d/%b/%Y %T}t.%{msec_frac}t %{%z}t %m %U %>s %b",
    "$status $upstream_status $upstream_response_time $pipe $upstream_connect_time",
    "$remote_addr:$remote_port [$remote_user] $time_iso8601|$remote_addr",
    r#"log_format a escape=none '$status "$http_referer" "$request_time" $time_local';"#,
    "$month $day $host $program[$pid]: $target_processing_time $remote_user",
];

/// With the names of its columns.
pub fn grammar(random: &mut SmallRng) -> (Grammar, Vec<String>) {
    let grammar = match random.random_range(0..10) {
        0 | 1 => Grammar::Lines(presets::access().concat().into_iter().rev().collect()),
        2 => Grammar::Lines(presets::alb().into_iter().rev().step_by(2).collect()),
        3 => {
            let names = ["date", "time", "cs(Host)", "sc-bytes", "x"].map(String::from);
            Grammar::W3c(presets::w3c(&names, pick(random, b" \t"), random.random()))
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

pub fn line(random: &mut SmallRng, layout: &Layout, is_odd: bool) -> String {
    let template = pick(random, &Vec::from_iter(templates(&layout.grammar)));
    let mut line = template.opening.clone();
    for field in &template.fields {
        let is_odd = is_odd && random.random_ratio(1, 2 * template.fields.len() as u32);
        let cell = pick(random, if is_odd { &ODD_CELLS } else { usual_cells(field) });
        line.extend([cell.as_bytes(), &field.closing].concat());
    }
    let is_stretchy = |field: &Field| field.may_hold_closing && field.shape != Shape::Quoted;
    // A user at the end of a line takes all the rest of it.
    let ends_with_user = template.fields.last().is_some_and(|field| field.shape == Shape::User);
    let is_more_in_doubt = ends_with_user || template.fields.iter().any(is_stretchy);
    if template.allows_more && (is_odd || !is_more_in_doubt) {
        line.extend(pick(random, &["", "", " ", r#" "10.0.0.1, a \" b" 0.5"#]).bytes());
    }
    String::from_utf8(line).unwrap()
}

/// Some fields may hold these, and most may not.
const ODD_CELLS: [&str; 16] = [
    "",
    "-",
    "0",
    "20",
    "2000",
    "- -",
    "/a b",
    "/a 404",
    "tab 10\" x",
    "\"a\"\"b\"",
    "nginx[1]:",
    "a.log:192.0.2.1",
    "2001:db8::1",
    "Jul  1 10:00",
    "1, 2",
    "é",
];

fn usual_cells(field: &Field) -> &'static [&'static str] {
    const LONG: &str =
        "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/120.0";
    let has_own_quotes = field.escapes == Escapes::OwnQuotes;
    match (field.shape, field.name.as_str(), field.blanks) {
        (Shape::Quoted, "request", _) => &[
            "GET /a HTTP/1.1",
            "GET /a?b=1?c HTTP/2.0",
            "-",
            "GET /",
            r#"GET /a b\"?c HTTP/3"#,
            "- - - ",
            r"\x16\x03",
        ],
        (Shape::Quoted, ..) if field.escapes == Escapes::None => &["-", "", LONG, r"C:\new\"],
        (Shape::Quoted, ..) => &["-", "", LONG, r#"a \"b\" \\"#, r"\xC3\xA9 \x01"],
        (Shape::Time, _, 2) => &["01/Jul/2026 09:19:47.568 +0000"],
        (Shape::Time, _, 1) => &["04/Mar/2021:23:06:07 -0100", "2021-03-04  3:06:07"],
        (Shape::Time, ..) if field.closing.starts_with(b"]") => &["04/Mar/2021:23:06:07 -0100"],
        (Shape::Time, ..) if has_own_quotes => &["2021-03-04", "05:06:07", "\"05:06:07\"", "-"],
        (Shape::Time, ..) => &["2021-03-04T23:06:07Z", "1772532000.5"],
        (_, _, 2) => &["GET /a?b HTTP/1.1", "PUT / HTTP/1.0", "-"],
        (Shape::Status, ..) => &["200", "404", "009", "-", "0"],
        (Shape::Count, ..) => &["200", "-", "12345678901"],
        (Shape::Decimal, ..) => &["0.250", "-", "-1"],
        (Shape::Decimals, ..) => &["0.250", "-", "0.004, 0.015", "502, - : 200"],
        (Shape::Host, ..) => &["-", "root", "shop.example:443", "[::1]:80"],
        (Shape::User, ..) if field.closing.len() > 1 => &["-", "some one", "\"\"", r"b\xC3\xBC"],
        (Shape::User, ..) => &["-", "\"\"", r"b\xC3\xBC"],
        (Shape::Word, ..) if has_own_quotes => &["-", "a\"b", "\"a b\"", "\"a \"\"b\"\"\"", "é"],
        (Shape::Word, ..) => &["-", "a,", "192.0.2.1:80", "2001:db8::1:80", r"a\x41", "é"],
        (Shape::Hosts, ..) if field.closing == b":" => &["192.0.2.1", "-"],
        (Shape::Text | Shape::Hosts | Shape::Address, ..) => {
            &["192.0.2.1", "192.0.2.1:80", "2001:db8::1", "10.0.0.1, 10.0.0.2", "::1 : ::2"]
        }
    }
}
