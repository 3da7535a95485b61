//! Tells the kind of a log from its first lines.

use std::sync::LazyLock;

use brc_common::grammar::presets::{self, Versions};
use brc_common::grammar::{Grammar, InputFormat, Template};
use brc_common::{Hints, Problem};
use bstr::ByteSlice;

use super::versions;
use crate::format::envelope::ltsv;
use crate::format::{json, line, logfmt};

static ACCESS: LazyLock<[Versions; 2]> = LazyLock::new(presets::access);
static ALB: LazyLock<[Versions; 1]> = LazyLock::new(|| [presets::alb()]);
static HAPROXY: LazyLock<[Versions; 3]> = LazyLock::new(presets::haproxy);
static ENVOY: LazyLock<[Versions; 2]> = LazyLock::new(presets::envoy);
static S3: LazyLock<[Versions; 1]> = LazyLock::new(|| [presets::s3()]);
static ELB: LazyLock<[Versions; 1]> = LazyLock::new(|| [presets::elb()]);
static NLB: LazyLock<[Versions; 1]> = LazyLock::new(|| [presets::nlb()]);

/// A format, and whether some first lines have it.
type Detector = (InputFormat, fn(&Lines) -> bool);

/// The first that holds wins.
const DETECTORS: [Detector; 11] = [
    (InputFormat::W3c, |lines| lines.w3c_names().is_some()),
    (InputFormat::Json, |lines| lines.start_as_json() || lines.most(|line| is_object(line, false))),
    (InputFormat::Access, |lines| lines.most(is_access)),
    (InputFormat::Alb, |lines| lines.most(is_alb)),
    (InputFormat::Haproxy, |lines| {
        lines.most(|line| line.ends_with(b"\"") && fits(&*HAPROXY, line))
    }),
    (InputFormat::Envoy, |lines| lines.most(|line| line.starts_with(b"[") && fits(&*ENVOY, line))),
    (InputFormat::S3, |lines| lines.most(|line| line.contains_str("] ") && fits(&*S3, line))),
    (InputFormat::Elb, |lines| lines.most(|line| line.contains_str(" \"") && fits(&*ELB, line))),
    (InputFormat::Nlb, |lines| lines.most(|line| line.starts_with(b"tls ") && fits(&*NLB, line))),
    (InputFormat::Ltsv, |lines| {
        lines.0.first().is_some_and(|line| is_ltsv(line)) && lines.most(is_ltsv)
    }),
    (InputFormat::Logfmt, |lines| lines.most(logfmt::is_mostly_pairs)),
];

/// The first lines that are not blank, without their ends.
pub struct Lines<'a>(pub Vec<&'a [u8]>);

impl<'a> Lines<'a> {
    /// The format that most of them have.
    pub fn format(&self) -> Option<InputFormat> {
        DETECTORS.into_iter().find(|(_, detects)| detects(self)).map(|(format, _)| format)
    }

    /// How they are read in a format.
    pub fn grammar(&self, format: InputFormat, hints: &Hints) -> Result<Grammar, Problem> {
        Ok(match format {
            InputFormat::Csv => Grammar::Table,
            InputFormat::Json => Grammar::Json { is_array: self.is_array() },
            InputFormat::Logfmt => Grammar::Logfmt(hints.value_end),
            InputFormat::Access => Grammar::Lines(versions::choose(&*ACCESS, &self.0)),
            InputFormat::Alb => Grammar::Lines(versions::choose(&*ALB, &self.0)),
            InputFormat::Haproxy => Grammar::Lines(versions::choose(&*HAPROXY, &self.0)),
            InputFormat::Envoy => Grammar::Lines(versions::choose(&*ENVOY, &self.0)),
            InputFormat::S3 => Grammar::Lines(versions::choose(&*S3, &self.0)),
            InputFormat::Elb => Grammar::Lines(versions::choose(&*ELB, &self.0)),
            InputFormat::Nlb => Grammar::Lines(versions::choose(&*NLB, &self.0)),
            InputFormat::Ltsv => Grammar::Ltsv,
            InputFormat::Lines => Grammar::Lines(vec![presets::line()]),
            InputFormat::W3c => Grammar::W3c(self.w3c().ok_or(Problem::NoFieldsLine)?),
        })
    }

    /// One of the lines, if most are a web server's, in whatever format and behind whatever prefix.
    pub fn line_of_server(&self) -> Option<&'a [u8]> {
        let first = self.0.iter().copied().find(|line| line::is_of_server(line));
        first.filter(|_| self.most(line::is_of_server))
    }

    /// Whether they are the one line by which AWS tests that a load balancer may write among its logs.
    pub fn are_a_test_file(&self) -> bool {
        let starts = ["Enable AccessLog for ELB: ", "Enable ConnectionLog for ELB: "];
        matches!(self.0[..], [only] if starts.iter().any(|start| only.starts_with_str(start)))
    }

    pub fn most(&self, fits: impl Fn(&[u8]) -> bool) -> bool {
        2 * self.count(&fits) > self.0.len()
    }

    fn w3c(&self) -> Option<Template> {
        let (names, has) =
            (self.w3c_names()?, |start| self.0.iter().any(|line| line.starts_with_str(start)));
        if has("#fields\t") {
            return Some(presets::zeek(&names));
        }
        let first_row = self.0.iter().find(|line| !line.starts_with(b"#"));
        let separator =
            if first_row.is_some_and(|row| row.contains(&b'\t')) { b'\t' } else { b' ' };
        // Windows' firewall departs from the standard, and says so.
        Some(presets::w3c(&names, separator, !has("#Time Format: Local")))
    }

    pub fn count(&self, fits: &dyn Fn(&[u8]) -> bool) -> usize {
        self.0.iter().filter(|line| fits(line)).count()
    }

    /// The names in a `#Fields:` comment. If `,`, `;` or `|` separates them, the file is a table and not a W3C log.
    fn w3c_names(&self) -> Option<Vec<String>> {
        let comments = self.0.iter().take_while(|line| line.starts_with(b"#"));
        let names = comments.filter_map(|line| presets::w3c_names(line)).next()?;
        (!names.is_empty() && !names.concat().contains([',', ';', '|'])).then_some(names)
    }

    fn solid_bytes(&self) -> impl Iterator<Item = u8> {
        self.0
            .iter()
            .flat_map(|line| line.iter().copied())
            .filter(|byte| !byte.is_ascii_whitespace())
    }

    fn start_as_json(&self) -> bool {
        let start: Vec<u8> = self.solid_bytes().take(3).collect();
        matches!(
            start[..],
            [b'{', b'"' | b'}', ..] | [b'[', b'{', b'"' | b'}'] | [b'[', b']'] | [b'{']
        )
    }

    fn is_array(&self) -> bool {
        self.start_as_json() && self.solid_bytes().next() == Some(b'[')
    }

    /// Whether their JSON has one object on each line.
    pub fn have_an_object_each(&self) -> bool {
        let is_array = self.is_array();
        let is_filled = |line: &&&[u8]| json::object_in(line, is_array) != Ok(&[]);
        let first = self.0.iter().find(is_filled);
        let objects = self.count(&|line| is_object(line, is_array));
        // A first line that was cut is one bad row, but an object on several lines is another layout.
        first.is_none_or(|line| is_object(line, is_array))
            || 2 * objects >= self.0.len()
            || (!self.start_as_json() && objects > 0)
    }
}

fn is_object(line: &[u8], is_array: bool) -> bool {
    json::object_in(line, is_array).is_ok_and(|object| !object.is_empty())
}

/// A clock such as `10:00` is no pair, nor is an address of the web.
fn is_ltsv(line: &[u8]) -> bool {
    let is_named = |pair: Option<(&[u8], &[u8])>| {
        pair.is_some_and(|(name, value)| !name[0].is_ascii_digit() && !value.starts_with(b"//"))
    };
    ltsv::pairs(line).nth(1).is_some() && ltsv::pairs(line).all(is_named)
}

fn is_access(line: &[u8]) -> bool {
    line.contains_str("] \"") && fits(&*ACCESS, line)
}

fn is_alb(line: &[u8]) -> bool {
    let kinds = ["http ", "https ", "h2 ", "grpcs ", "ws ", "wss "];
    kinds.iter().any(|kind| line.starts_with_str(kind)) && fits(&*ALB, line)
}

fn fits(variants: &[Versions], line: &[u8]) -> bool {
    line::fit(variants.iter().flatten(), line).is_ok()
}

/// Whether a first line may name the columns of a table, one of which holds the lines of a web server's log.
pub fn may_be_header(line: &[u8]) -> bool {
    !line::is_of_server(line) && line.find_byteset(b",;|\t").is_some() && !line.contains_str(" | ")
}
