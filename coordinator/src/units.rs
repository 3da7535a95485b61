//! Counts and sizes as people type and read them.

use brc_common::{Decimal, NumberFormat};

/// Parses `1000`, `1_000`, `1e9`, `200M` or `1B` (a billion).
pub fn parse_count(text: &str) -> Result<u64, String> {
    let suffixes = [("k", 1e3 as u64), ("m", 1e6 as u64), ("b", 1e9 as u64), ("g", 1e9 as u64), ("t", 1e12 as u64)];
    parse_scaled(text, &suffixes).ok_or_else(|| "expected a whole number such as 500, 10k, 200M, 1B or 1e9".into())
}

/// Parses `4096`, `64MiB` or `1.5GB`. A bare `K`, `M`, `G` or `T` is binary.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let mut suffixes = Vec::new();
    for (power, letter) in (1..).zip(["k", "m", "g", "t"]) {
        suffixes.push((format!("{letter}ib"), 1024u64.pow(power)));
        suffixes.push((format!("{letter}b"), 1000u64.pow(power)));
        suffixes.push((letter.to_owned(), 1024u64.pow(power)));
    }
    suffixes.push(("b".to_owned(), 1));
    parse_scaled(text, &suffixes)
        .filter(|&bytes| bytes > 0)
        .ok_or_else(|| "expected a size of at least one byte, such as 4096, 64MiB or 2GB".into())
}

fn parse_scaled(text: &str, suffixes: &[(impl AsRef<str>, u64)]) -> Option<u64> {
    let text = text.trim().to_ascii_lowercase().replace('_', "");
    let (number, unit) = suffixes
        .iter()
        .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix.as_ref())?, *unit)))
        .unwrap_or((&text, 1));
    let number = NumberFormat::default().parse(number.as_bytes()).ok()??;
    (&number * &Decimal::from(unit)).to_string().parse().ok()
}
