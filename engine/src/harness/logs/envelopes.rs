//! Random records in envelopes, whose messages are of any format.

use brc_common::grammar::{Array, Envelope, Grammar, Years, presets};
use rand::RngExt;
use rand::rngs::SmallRng;

use super::{json, logfmt, pick};

const NAMES: [&str; 8] =
    ["time", "stream", "service", "host", "program", "pid", "level", "message"];
const ACCESS: &str =
    r#"192.0.2.1 - - [03/Mar/2026:10:00:00 +0000] "GET /a?b HTTP/1.1" 200 100 "-" "curl/8""#;
const SYSLOG_PREFIXES: [&str; 6] = [
    "Mar  3 10:00:01 web1 app[32]: ",
    "Dec 31 23:59:59 web2 kernel: ",
    "<14>Jan 12 00:00:00 app: ",
    "2026-03-03T10:00:01.5+01:00 web1 postfix/smtp[7]: ",
    "<14>1 2026-03-03T10:00:01Z web1 app 32 - - ",
    r#"<14>1 - - app - ID [a b="\]"][c d="e"] "#,
];
const APPLICATION_PREFIXES: [&str; 4] = [
    "2026-03-03 18:01:47,978 INFO [main] ",
    "[2026-03-03 18:01:47 +0000] [17] [ERROR] ",
    "2026-03-03 18:01:47,978 - shop.cart - WARNING - ",
    "\x1b[32mINFO\x1b[0m  2026-03-03 18:01:47 ",
];

/// With the names that may be asked for.
pub fn grammar(random: &mut SmallRng) -> (Envelope, Grammar, Vec<String>) {
    let array = |path: &[&str]| {
        Some(Array { path: path.iter().map(|&own| own.into()).collect(), is_guess: false })
    };
    let envelopes = [
        Envelope::Container,
        Envelope::Service,
        Envelope::Syslog(Years {
            year: 2026,
            last_day: Years::day(6, 1),
            first_day: Years::day(12, 1),
        }),
        Envelope::Application,
        Envelope::Records("^>".into()),
        Envelope::Documents(None),
        Envelope::Documents(array(&[])),
        Envelope::Documents(array(&["a", "b"])),
        Envelope::None,
    ];
    let envelope = envelopes[random.random_range(0..envelopes.len())].clone();
    let grammar = match (&envelope, random.random_range(0..4)) {
        (Envelope::None, 0 | 1) => Grammar::Ltsv,
        (Envelope::None, _) => Grammar::Pattern(r"^(?<k>\w+):(?<v>\d+)?".into()),
        (Envelope::Documents(_), _) | (_, 0) => Grammar::Json { is_array: false },
        (_, 1) => Grammar::Logfmt(None),
        (_, 2) => Grammar::Lines(presets::access()[0].clone()),
        _ => Grammar::Plain,
    };
    let names = match grammar {
        Grammar::Pattern(_) => vec!["k".into(), "v".into()],
        _ => NAMES
            .iter()
            .chain(&["k", "v", "path", "status", "a.b"])
            .map(|&name| name.into())
            .collect(),
    };
    (envelope, grammar, names)
}

/// It may have several lines.
pub fn record(random: &mut SmallRng, envelope: &Envelope, is_odd: bool) -> String {
    let mut message = match random.random_range(0..4) {
        0 => json::line(random, is_odd).replace(['\r', '\u{feff}'], ""),
        1 => r#"k="a" v="1" "#.to_owned() + &logfmt::line(random, is_odd),
        2 => ACCESS.into(),
        _ => "plain words, and no more".into(),
    };
    if envelope.has_open_ends() && !message.contains('=') && random.random_ratio(1, 4) {
        message = "failed\n\tat a.B.c(B.java:7)\n  ... 3 more".into();
    }
    match envelope {
        Envelope::Container if message.is_ascii() && random.random_ratio(1, 4) => {
            let (first, second) = message.split_at(random.random_range(0..message.len()));
            format!(
                "2026-03-03T10:00:00.1Z stderr P {first}\n2026-03-03T10:00:00.2Z stderr F {second}"
            )
        }
        Envelope::Container => format!("2026-03-03T10:00:00.123456789+01:00 stdout F {message}"),
        Envelope::Service => pick(random, &["web-1  | ", "[pod/web/app] "]).to_owned() + &message,
        Envelope::Syslog(_) => pick(random, &SYSLOG_PREFIXES).to_owned() + &message,
        Envelope::Application => pick(random, &APPLICATION_PREFIXES).to_owned() + &message,
        Envelope::Records(_) => format!("> {message}"),
        Envelope::Documents(array) => {
            let object = json::line(random, is_odd).replace('\u{feff}', "");
            let object = object.trim().replacen('{', pick(random, &["{", "{\n  "]), 1);
            let between = match array.as_ref().map(|own| own.path.len()) {
                Some(0) => "] [",
                Some(_) => r#"],"z":[{}]}}{"x":"]","a":{"b":["#,
                None => "\x1e",
            };
            object + pick(random, &[",", ",", ", ", if is_odd { between } else { "" }])
        }
        Envelope::None | Envelope::Colours => {
            pick(random, &["k:1\tv:a b", "a:22\treq:GET /a?b HTTP/1.1"]).into()
        }
    }
}
