//! Random logfmt.

use rand::RngExt;
use rand::rngs::SmallRng;

use super::pick;

const NAMES: [&str; 8] =
    ["k", "kk", "v", "ms", "items", "é", "a-name-of-12", "a.name.of.more.than.16.bytes"];

pub fn names() -> Vec<String> {
    NAMES.iter().chain(&["a b", "k=v"]).map(|&name| name.into()).collect()
}

pub fn line(random: &mut SmallRng) -> String {
    let values = [
        "",
        "1",
        "-2.5",
        "/x?v=1&k=2",
        r"C:\dir\",
        r#""""#,
        r#""k=no v=no""#,
        r#""a \"b\" \\""#,
        r#"x="y k=z""#,
        r#""\u00e9\x41\x01\q""#,
        r#""a value that is longer than any one chunk of sixty-four bytes can be""#,
    ];
    let word = |index| match random.random_range(0..8) {
        0 if index > 0 => (pick(random, &["k", "bare", r#""k=quoted words""#, ""])).into(),
        _ => format!("{}={}", pick(random, &NAMES), pick(random, &values)),
    };
    let words: Vec<String> = (0..7).map(word).collect();
    words[..random.random_range(1..7)].join(pick(random, &[" ", " ", "\t"]))
}
