//! Finds the columns of a log that may not be what their names say.
//!
//! Each line is checked for the kinds of its fields, but two neighbours may be of one kind: in `512 200 100`, the
//! first number may be the status, or the time that the request took. The first lines together show such a format.

use brc_common::Problem;
use brc_common::grammar::Template;
use brc_common::grammar::presets::NAMES_OF_LAYERS;
use bstr::ByteSlice;

use crate::format::line::{self, is_ip_address, is_request};

/// Columns that cannot be read without a flag.
pub struct Doubt {
    /// The columns in doubt. `None` means all of them.
    columns: Option<&'static [&'static str]>,
    /// A line that shows the problem.
    line: Vec<u8>,
}

/// A line that fits, with its template.
struct Sample<'a> {
    template: &'a Template,
    fit: line::Fit<'a>,
    line: &'a [u8],
}

/// How many of the first lines must show a sign.
enum Share {
    Any,
    Most,
}

type Sign = (Share, fn(&Sample) -> bool, &'static [&'static str]);

const SIGNS: [Sign; 6] = [
    // `192.0.2.1 198.51.100.7 - -` has a proxy's address or a host, and nothing says which is the client's.
    (
        Share::Most,
        |own| matches!(own.field("vhost"), Some(vhost) if vhost == b"-" || is_ip_address(vhost)),
        &["vhost", "client"],
    ),
    (Share::Most, |own| own.field("ident").is_some_and(is_ip_address), &["client", "ident"]),
    (Share::Any, |own| own.has_inserted_field(), &["bytes", "referer", "agent"]),
    (Share::Any, |own| own.has_inserted_field() && own.is_usual_status("bytes"), &["status"]),
    (
        Share::Most,
        |own| !own.field("request").is_some_and(is_request) && own.later_texts().any(is_request),
        &["request", "method", "path", "query", "protocol", "referer", "agent"],
    ),
    (
        Share::Most,
        |own| {
            let is_elsewhere =
                !own.field("agent").is_some_and(is_agent) && own.later_texts().any(is_agent);
            is_elsewhere || own.field("referer").is_some_and(is_ip_address)
        },
        &["referer", "agent"],
    ),
];

impl Doubt {
    /// For a web server's log that has none of the known formats.
    pub fn about_all(line: &[u8]) -> Self {
        Self { columns: None, line: line.into() }
    }

    /// Linux's firewall gives each layer of a packet its own `LEN` and `ID`, so the last is not the one that is meant.
    pub fn of_firewall_log(lines: &[&[u8]]) -> Option<Self> {
        let line =
            lines.iter().find(|line| line.contains_str("SRC=") && line.contains_str(" PROTO="))?;
        Some(Self { columns: Some(NAMES_OF_LAYERS), line: line.to_vec() })
    }

    pub fn of_access_log(templates: &[Template], lines: &[&[u8]]) -> Vec<Self> {
        let sample = |&line| {
            let fit = line::fit(templates.iter(), line).ok()?;
            Some(Sample { template: &templates[fit.template], fit, line })
        };
        let samples: Vec<Sample> = lines.iter().filter_map(sample).collect();
        let doubt =
            |columns, sample: &Sample| Self { columns: Some(columns), line: sample.line.into() };
        let mut doubts = Vec::new();
        for (share, is_shown, columns) in SIGNS {
            let least = match share {
                Share::Any => 0,
                Share::Most => samples.len() / 2,
            };
            let shown = samples.iter().filter(|sample| is_shown(sample)).nth(least);
            doubts.extend(shown.map(|sample| doubt(columns, sample)));
        }
        // If every size is also a usual status code, the size field may really hold the status.
        if samples.iter().all(|sample| sample.is_usual_status("bytes")) {
            let odd_status = samples.iter().find(|sample| !sample.is_usual_status("status"));
            doubts.extend(odd_status.map(|sample| doubt(&["status", "bytes"], sample)));
            let has_number =
                |sample: &&Sample| sample.fit.more.first().is_some_and(u8::is_ascii_digit);
            let common = samples.iter().filter(|sample| sample.field("agent").is_none());
            doubts
                .extend(common.filter(has_number).take(1).map(|sample| doubt(&["bytes"], sample)));
        }
        doubts
    }

    pub fn is_about_all(&self) -> bool {
        self.columns.is_none()
    }

    /// Why the column of this name cannot be read, if it cannot.
    pub fn refusal_of(&self, name: &str) -> Option<Problem> {
        let is_doubted = self.columns.is_none_or(|columns| columns.contains(&name));
        let column = self.columns.map(|_| name.into());
        is_doubted.then(|| match self.columns {
            Some(NAMES_OF_LAYERS) => Problem::NameOfLayers(name.into()),
            _ => Problem::NearlyStandard { column, line: self.line.clone() },
        })
    }
}

impl<'a> Sample<'a> {
    fn field(&self, name: &str) -> Option<&'a [u8]> {
        let index = self.template.fields.iter().position(|field| field.name == name)?;
        Some(self.fit.fields[index])
    }

    /// What stands in quotes after the request.
    fn later_texts(&self) -> impl Iterator<Item = &'a [u8]> {
        let named = ["referer", "agent"].map(|name| self.field(name)).into_iter().flatten();
        named.chain(self.fit.more.split(|&byte| byte == b'"').skip(1).step_by(2))
    }

    /// As `200 15 100 "-" "curl/8"` has, which is the combined format with a field too many before the referer.
    fn has_inserted_field(&self) -> bool {
        self.field("agent").is_none() && self.fit.more.contains_str("\" \"")
    }

    /// Whether the field has a status that servers really send.
    fn is_usual_status(&self, name: &str) -> bool {
        let number = self.field(name).and_then(|text| text.to_str().ok()?.parse().ok());
        matches!(
            number,
            Some(
                101u16
                | 200..=208
                | 300..=308
                | 400..=431
                | 444
                | 451
                | 460..=464
                | 494..=511
                | 520..=530,
            )
        )
    }
}

/// It starts as `curl/8` and `Mozilla/5.0` do.
fn is_agent(text: &[u8]) -> bool {
    let product =
        text.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'-').count();
    product > 1 && matches!(text[product..], [b'/', b'0'..=b'9', ..]) && !text.starts_with(b"HTTP/")
}
