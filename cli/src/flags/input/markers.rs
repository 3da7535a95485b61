//! The value of `--na`: spellings of a missing value, with commas between them.

use std::convert::Infallible;

#[derive(Clone)]
pub struct Markers(pub Vec<String>);

impl Markers {
    /// `\,` is a comma within a marker.
    pub fn parse(list: &str) -> Result<Self, Infallible> {
        let mut markers = Vec::<String>::new();
        for part in list.split(',') {
            match markers.last_mut().filter(|last| last.ends_with('\\')) {
                Some(last) => *last = format!("{},{part}", &last[..last.len() - 1]),
                None => markers.push(part.into()),
            }
        }
        Ok(Self(markers))
    }

    /// The list as it is typed.
    pub fn text(&self) -> String {
        Vec::from_iter(self.0.iter().map(|marker| marker.replace(',', r"\,"))).join(",")
    }

    /// Two neighbours that may have been meant as one number with a decimal comma, as in `-999,9`.
    pub fn split_number(&self) -> Option<[String; 2]> {
        let is_digits =
            |text: &str| !text.is_empty() && text.bytes().all(|own| own.is_ascii_digit());
        let is_number = |[whole, decimals]: &&[String; 2]| {
            is_digits(whole.strip_prefix('-').unwrap_or(whole)) && is_digits(decimals)
        };
        self.0.array_windows().find(is_number).cloned()
    }
}
