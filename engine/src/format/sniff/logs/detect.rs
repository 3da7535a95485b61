//! Tells the kind of a log from its first lines.

use std::sync::LazyLock;

use brc_common::Problem;
use brc_common::grammar::presets::{self, Versions};
use brc_common::grammar::{Grammar, InputFormat, Template};
use brc_common::question::Question;

use crate::format::{json, line, logfmt};

static ACCESS: LazyLock<[Versions; 2]> = LazyLock::new(presets::access);
static ALB: LazyLock<[Versions; 1]> = LazyLock::new(|| [presets::alb()]);

/// The first lines that are not blank, without their ends.
pub struct Lines<'a>(pub Vec<&'a [u8]>);

impl Lines<'_> {
    /// The format that most of them have.
    pub fn format(&self) -> Option<InputFormat> {
        let is_most = |fits: &dyn Fn(&[u8]) -> bool| 2 * self.count(fits) > self.0.len();
        let fits = |family: &[Versions], line: &[u8]| {
            family.iter().any(|versions| line::split(&versions[0], line).is_ok())
        };
        let is_balanced = |line: &[u8]| {
            let kinds = ["http ", "https ", "h2 ", "grpcs ", "ws ", "wss "];
            kinds.iter().any(|kind| line.starts_with(kind.as_bytes())) && fits(&*ALB, line)
        };
        let is_access =
            |line: &[u8]| memchr::memmem::find(line, b"] \"").is_some() && fits(&*ACCESS, line);
        Some(if self.w3c_names().is_some() {
            InputFormat::W3c
        } else if self.start_as_json() || is_most(&|line| is_object(line, false)) {
            InputFormat::Json
        } else if is_most(&is_access) {
            InputFormat::Access
        } else if is_most(&is_balanced) {
            InputFormat::Alb
        } else if is_most(&is_logfmt) {
            InputFormat::Logfmt
        } else {
            return None;
        })
    }

    /// How they are read in a format, for a question.
    pub fn grammar(&self, format: InputFormat, question: &Question) -> Result<Grammar, Problem> {
        Ok(match format {
            InputFormat::Csv => Grammar::Table,
            InputFormat::Json => self.json()?,
            InputFormat::Logfmt => Grammar::Logfmt,
            InputFormat::Access => Grammar::Lines(self.versions(&*ACCESS, question)),
            InputFormat::Alb => Grammar::Lines(self.versions(&*ALB, question)),
            InputFormat::Lines => Grammar::Lines(vec![presets::line()]),
            InputFormat::W3c => {
                let first_row = self.0.iter().find(|line| !line.starts_with(b"#"));
                let separator =
                    if first_row.is_some_and(|row| row.contains(&b'\t')) { b'\t' } else { b' ' };
                Grammar::W3c(presets::w3c(
                    self.w3c_names().ok_or(Problem::NoFieldsLine)?,
                    separator,
                ))
            }
        })
    }

    fn count(&self, fits: &dyn Fn(&[u8]) -> bool) -> usize {
        self.0.iter().filter(|line| fits(line)).count()
    }

    /// Names with commas between them head a table.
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

    fn json(&self) -> Result<Grammar, Problem> {
        let is_array = self.start_as_json() && self.solid_bytes().next() == Some(b'[');
        let is_filled = |line: &&&[u8]| json::object_in(line, is_array) != Ok(&[]);
        let first = self.0.iter().find(is_filled);
        let objects = self.count(&|line| is_object(line, is_array));
        // A first line that was cut is one bad row, but an object on several lines is another layout.
        let is_in_lines = first.is_none_or(|line| is_object(line, is_array))
            || 2 * objects >= self.0.len()
            || (!self.start_as_json() && objects > 0);
        if is_in_lines { Ok(Grammar::Json { is_array }) } else { Err(Problem::JsonLayout) }
    }

    /// The versions of a format that a line may have, in the order in which they are tried.
    ///
    /// Where nearly all lines have some fields, one that lacks them was cut, and its last number may be too.
    fn versions(&self, family: &[Versions], question: &Question) -> Vec<Template> {
        let fitting = |variants: &[Versions], version: usize| {
            self.count(&|line| {
                variants.iter().any(|versions| line::split(&versions[version], line).is_ok())
            })
        };
        let (all, known) = (fitting(family, 0), 0..family[0].len());
        let is_usual = |&version: &usize| 4 * fitting(family, version) > 3 * all;
        let shortest = known.clone().take_while(is_usual).last().unwrap_or(0);
        let first_with = |name: &str| {
            let has = |template: &Template| {
                template.columns().iter().any(|(own, _)| own.eq_ignore_ascii_case(name.trim()))
            };
            known.clone().find(|&version| has(&family[0][version]))
        };
        let longest = question.names().filter_map(first_with).fold(shortest, usize::max);
        let mut variants: Vec<&Versions> = family.iter().collect();
        // A tie goes to the later one, as a name with blanks can take its further field for a part of itself.
        variants.sort_by_key(|versions| fitting(std::slice::from_ref(versions), 0));
        let of =
            |version: usize| variants.iter().rev().map(move |versions| versions[version].clone());
        (shortest..=longest).rev().flat_map(of).collect()
    }
}

fn is_object(line: &[u8], is_array: bool) -> bool {
    json::object_in(line, is_array).is_ok_and(|object| !object.is_empty())
}

/// At least half of its words are pairs with plain names.
pub fn is_logfmt(line: &[u8]) -> bool {
    let is_plain = |name: &[u8]| {
        let is_letter = |byte: &u8| {
            byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.-@#/:[]".contains(byte)
        };
        !name.is_empty() && name.iter().all(is_letter)
    };
    line.contains(&b'=')
        && logfmt::words(line).is_ok_and(|words| {
            2 * words.iter().flatten().filter(|(name, _)| is_plain(name)).count() >= words.len()
        })
}
