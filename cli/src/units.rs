//! Counts and sizes as people type and read them.

use brc_common::{Decimal, NumberFormat};

/// Parses `1000`, `1_000`, `1e9`, `200M` or `1B` (a billion).
pub fn parse_count(text: &str) -> Result<u64, String> {
    let suffixes = [
        ("k", 1e3 as u64),
        ("m", 1e6 as u64),
        ("b", 1e9 as u64),
        ("g", 1e9 as u64),
        ("t", 1e12 as u64),
    ];
    parse_scaled(text, &suffixes)
        .ok_or_else(|| "expected a whole number such as 500, 10k, 200M, 1B or 1e9".into())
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

/// Parses a positive number of seconds, such as `10` or `0.5`.
pub fn parse_seconds(text: &str) -> Result<std::time::Duration, String> {
    const YEAR: f64 = 365.0 * 86_400.0;
    match text.trim_end_matches('s').parse::<f64>() {
        Ok(seconds) if seconds > 0.0 && seconds <= YEAR => {
            Ok(std::time::Duration::from_secs_f64(seconds))
        }
        _ => Err("expected a positive number of seconds, such as 10 or 0.5".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_take_suffixes_and_exponents() {
        for text in ["1B", "1e9", "1000M", "1_000_000_000", "0.001t"] {
            assert_eq!(parse_count(text), Ok(1_000_000_000), "{text}");
        }
        for text in ["", "1.5", "-1", "1e30", "lots", "NA"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes_tell_binary_from_decimal() {
        assert_eq!(parse_size("64MiB"), Ok(64 << 20));
        assert_eq!(parse_size("1.5GB"), Ok(1_500_000_000));
        assert_eq!(parse_size("7"), Ok(7));
        assert!(parse_size("0").is_err());
    }
}
