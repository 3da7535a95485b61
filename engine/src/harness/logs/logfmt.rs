//! Random logfmt.

use rand::RngExt;
use rand::rngs::SmallRng;

use super::pick;

const NAMES: [&str; 8] =
    ["k", "kk", "v", "ms", "items", "é", "a-name-of-12", "a.name.of.more.than.16.bytes"];

pub fn names() -> Vec<String> {
    NAMES.iter().chain(&["a b", "k=v"]).map(|&name| name.into()).collect()
}

const USUAL_VALUES: [&str; 15] = [
    "",
    "1",
    "-2.5",
    "/x?a=1&b=2",
    "1,2",
    "[1,2]",
    "main.(*T).Run",
    "it's",
    "YQ==",
    r"C:\dir\",
    r#""""#,
    r#""k=no (v=no 'x""#,
    r#""a \"b\" \\""#,
    r#""\u00e9\x41\x01\q""#,
    "a-value-that-is-longer-than-any-one-chunk-of-sixty-four-bytes-can-be",
];

const ODD_VALUES: [&str; 17] = [
    "disk full",
    "2026-03-03 14:00:00 +0000",
    "'a k=b'",
    "`a`",
    "'tis",
    "{k=1 v={ms=2} x=3}",
    "User(k=1, v=2)",
    "(k=1)",
    ":(",
    "1,",
    "a,k=1",
    "a;v=1",
    "/x?v=1&k=2",
    "cn=a,k=b",
    r#"x="y k=z""#,
    r#"{"k": "a b"}"#,
    r#""a","#,
];

const BARE_WORDS: [&str; 9] =
    ["k", "bare", r#""k=quoted words""#, "", "-", "|", "(v=1)", "[a ms=1]", "http://a/?v=1"];

pub fn line(random: &mut SmallRng, is_odd: bool) -> String {
    let is_odd = is_odd && random.random();
    let word = |index| match random.random_range(0..12) {
        0 if is_odd && index > 0 => pick(random, &BARE_WORDS).into(),
        1 | 2 if is_odd => format!("{}={}", pick(random, &NAMES), pick(random, &ODD_VALUES)),
        _ => format!("{}={}", pick(random, &NAMES), pick(random, &USUAL_VALUES)),
    };
    let words: Vec<String> = (0..7).map(word).collect();
    let gaps = [" ", " ", "\t", "  ", " ", ", ", ",", "; ", " | "];
    let gap = pick(random, &gaps[..if is_odd { gaps.len() } else { 4 }]);
    let prefixes = ["", "", "", "INFO ", "10:00Z stdout F ", "10:00Z stdout P "];
    let prefix = pick(random, &prefixes[..prefixes.len() - usize::from(!is_odd)]);
    prefix.to_owned() + &words[..random.random_range(1..7)].join(gap)
}
