//! The columns that the first records of a log show.

use std::collections::BTreeSet;

use brc_common::Layout;
use brc_common::grammar::{Envelope, Grammar, Template, regex_of};

use crate::format::envelope::{Inner, Kinds, application, ltsv, prefixes, without_colours};
use crate::format::{json, line, logfmt};

/// Each list has a name once.
#[derive(Default)]
pub struct Names {
    /// Those of its envelope, its templates or its pattern.
    pub fixed: Vec<String>,
    /// The fixed names that the first records use, and the names in those records themselves, such as JSON keys.
    pub seen: Vec<String>,
    /// Other names for some of the fixed ones.
    pub common: Vec<String>,
}

fn distinct(all: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut seen = BTreeSet::new();
    all.into_iter()
        .filter(|name| !name.is_empty() && seen.insert(name.clone()))
        .take(Layout::MAX_COLUMNS)
        .collect()
}

fn of_template(template: &Template) -> Vec<String> {
    template.columns().into_iter().map(|(name, _)| name.into()).collect()
}

/// A line of `docker logs` or of Compose may have a service's name, a time, or both.
fn of_envelope(envelope: &Envelope, lines: &[&[u8]]) -> Vec<String> {
    let mut names = envelope.names().to_vec();
    if *envelope == Envelope::Service {
        let plain: Vec<Vec<u8>> =
            lines.iter().map(|line| without_colours(line, &mut Vec::new()).into()).collect();
        let parts = |line| prefixes::service(line).unwrap_or(prefixes::Parts::of_message(line));
        let all =
            Vec::from_iter(plain.iter().map(|line| prefixes::with_timestamp(parts(&line[..]))));
        if all.iter().any(|parts| parts.time.is_some()) {
            names.retain(|&name| name != "service" || all.iter().any(|own| own.service.is_some()));
            names.insert(0, "time");
        }
    }
    names.into_iter().map(Into::into).collect()
}

impl Names {
    /// `lines` are the first lines as they stand, and `messages` the first records out of their envelopes.
    pub fn of(layout: &Layout, lines: &[&[u8]], messages: &[&[u8]]) -> Self {
        let templates = match &layout.grammar {
            Grammar::Lines(templates) => &templates[..],
            Grammar::W3c(template) => std::slice::from_ref(template),
            _ => &[],
        };
        let mut own: Vec<String> = match &layout.grammar {
            Grammar::Pattern(pattern) => regex_of(pattern)
                .iter()
                .flat_map(|own| own.capture_names().flatten())
                .map(Into::into)
                .collect(),
            _ => of_envelope(&layout.envelope, lines),
        };
        if layout.has_messages()
            && messages
                .iter()
                .any(|text| application::parts(text).is_some_and(|own| own.level.is_some()))
        {
            own.extend(["time".into(), "level".into()]);
        }
        let has_klog = messages.iter().any(|text| application::level_of_klog(text).is_some());
        own.extend((layout.has_messages() && has_klog).then(|| "level".into()));
        // List only the variants that the sample uses: few access logs have a `vhost`, for example.
        let fitting = messages
            .iter()
            .filter(|_| templates.len() > 1)
            .filter_map(|text| line::fit(templates.iter(), text).ok());
        let used: BTreeSet<usize> = fitting.map(|fit| fit.template).collect();
        let used = templates
            .iter()
            .enumerate()
            .filter(|(index, _)| used.is_empty() || used.contains(index));
        let named = messages.iter().flat_map(|text| named_in(layout, text));
        Self {
            fixed: distinct(own.iter().cloned().chain(templates.iter().flat_map(of_template))),
            seen: distinct(
                own.into_iter().chain(used.flat_map(|(_, own)| of_template(own))).chain(named),
            ),
            common: distinct(templates.iter().flat_map(Template::common_names).map(Into::into)),
        }
    }

    pub fn all(&self) -> Vec<String> {
        distinct(self.fixed.iter().chain(&self.seen).chain(&self.common).cloned())
    }
}

fn named_in(layout: &Layout, message: &[u8]) -> Vec<String> {
    let text = |name: &[u8]| String::from_utf8_lossy(name).into_owned();
    match (Kinds::of(layout).inner_of(message, true), &layout.grammar) {
        (Some(Inner::Json), grammar) => {
            json::object_in(message, *grammar == Grammar::Json { is_array: true })
                .map(json::paths_in)
                .unwrap_or_default()
        }
        (Some(Inner::Logfmt | Inner::Prose), grammar) => {
            let value_end = if let &Grammar::Logfmt(own) = grammar { own } else { None };
            let Ok(line) = logfmt::Line::read(message, value_end) else { return Vec::new() };
            line.pairs
                .iter()
                .flat_map(|pair| pair.names())
                .chain(line.odd_names.iter().map(|name| text(name)))
                .collect()
        }
        (None, Grammar::Ltsv) => {
            ltsv::pairs(message).flatten().map(|(name, _)| text(name)).collect()
        }
        (Some(Inner::Template) | None, _) => Vec::new(),
    }
}
