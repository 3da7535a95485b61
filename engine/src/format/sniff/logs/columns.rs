//! Finds a question's columns in a log, and samples them.

use std::collections::BTreeSet;

use brc_common::grammar::{Grammar, InputFormat};
use brc_common::question::{Columns, Question, Selection, Wanted};
use brc_common::{Column, Error, Footer, Guess, Hints, Layout, NumberFormat, Problem, Result};

use super::detect::Lines;
use super::{Log, unknown_format};
use crate::format::list::format_of;
use crate::format::record::{Kind, Next, Record};
use crate::format::sniff::evidence::Evidence;
use crate::format::sniff::head::{Head, Reading, Sniffed};
use crate::format::sniff::outside;

impl Log {
    pub fn describe(self, head: &Head, question: &Question, hints: &Hints) -> Result<Sniffed> {
        if self.is_notice {
            return Ok(Sniffed::default());
        }
        let is_open = self.layout.as_ref().is_ok_and(Layout::is_open);
        let is_numbered = |name: &str| name.starts_with('#') && question.asks_by_position();
        if question.is_pair() || (is_open && question.names().any(is_numbered)) {
            return Err(self.needs_names(head));
        }
        let Self { layout, text, skipped_bytes, skipped_lines, names, mut guesses, doubts, .. } =
            self;
        let fail = |problem| Error::at(head.name, skipped_lines + 1, problem);
        let mut layout = layout.map_err(fail)?;
        let dialect = &mut layout.dialect;
        match layout.grammar {
            Grammar::Json { .. } => dialect.numbers.is_strict = true,
            Grammar::Lines(_) | Grammar::W3c(_) | Grammar::Ltsv => {
                dialect.numbers.missing.push(b"-".into())
            }
            _ => {}
        }
        if matches!(layout.grammar, Grammar::W3c(_)) {
            dialect.comment = Some(b'#');
        }

        // In a log of unknown format, an optional column cannot be assumed absent: the lines may well have it.
        if let Some(problem) = unknown_format(&doubts).filter(|_| !question.optional.is_empty()) {
            return Err(fail(problem));
        }
        let from_path = outside::wanted(head.name, question);
        let (mut header, known) = (names.all(), names.all());
        let mut question = question.clone();
        if question.wants_all && !names.fixed.is_empty() {
            let open = |name: &String| Wanted { name: name.clone(), ..Wanted::default() };
            question.wanted = names.fixed.iter().map(open).collect();
        }
        if is_open {
            // Any later record may bring a new name, so names that the sample lacks are accepted too.
            let unseen: BTreeSet<&str> = question.names().map(str::trim).collect();
            header
                .extend(unseen.into_iter().map(String::from).filter(|name| !known.contains(name)));
        } else {
            question.outside = from_path.iter().map(|(name, _)| name.clone()).collect();
        }
        let selection = question.select(&Columns::named(header));
        let selection = selection
            .map_err(|miss| Problem::UnknownColumn { miss, header: known })
            .map_err(|unknown| fail(unknown_format(&doubts).unwrap_or(unknown)))?;
        let is_of_envelope = |column: &Column| layout.envelope.names().contains(&&*column.name);
        for column in
            selection.columns().filter(|column| !column.is_outside() && !is_of_envelope(column))
        {
            if let Some(problem) = doubts.iter().find_map(|doubt| doubt.refusal_of(&column.name)) {
                return Err(Error::in_file(head.name, problem));
            }
        }

        // A web server's lines may come only later among the messages.
        let of_server = Lines(Vec::new()).grammar(InputFormat::Access, hints).map_err(fail)?;
        if let Grammar::Lines(templates) = &of_server
            && layout.has_messages()
            && hints.format.is_none()
            && matches!(layout.grammar, Grammar::Plain | Grammar::Json { .. })
            && selection.columns().any(|column| {
                !is_of_envelope(column)
                    && templates.iter().any(|own| own.source_of(&column.name).is_some())
            })
        {
            layout.grammar = of_server;
        }
        layout.footer = Footer::Lines(hints.skip_footer.unwrap_or(0));
        number_fields(&mut layout, &selection);
        let takes: fn(&Column) -> bool = if is_open { |_| true } else { Column::is_outside };
        layout.constants = outside::constants(&layout.places, &from_path, takes);
        layout.check().map_err(|problem| Error::in_file(head.name, Problem::BadHints(problem)))?;

        layout.formats = duration_formats(&layout, &text, head.depth());
        guesses.retain(|own| {
            !matches!(own, Guess::Year(_)) || layout.places.iter().any(|own| own.name == "time")
        });
        guesses.extend(
            layout
                .formats
                .iter()
                .map(|(place, _)| Guess::Durations(layout.places[*place].name.clone())),
        );
        let rows = |visit: &mut dyn FnMut(&Record) -> bool| {
            visit_rows(&layout, &text, head.depth(), visit)
        };
        let origins = outside::origins(&rows, &layout, head.name);
        let evidence = Evidence::gather(&rows, &layout, question.time_format.as_ref());

        let header = selection.columns().map(|column| column.name.clone()).collect();
        let reading =
            Reading { layout: Some(layout), skipped_bytes: skipped_bytes as u64, skipped_lines };
        Ok(Sniffed {
            reading,
            header,
            selection,
            evidence,
            names: Some(names.seen),
            guesses,
            origins,
            ..Sniffed::default()
        })
    }
}

/// Formats that read durations, for the columns whose first values all are durations. Some value must have an `s` or an
/// `h`, as `500m` may as well be metres, or half a CPU.
fn duration_formats(layout: &Layout, text: &[u8], depth: usize) -> Vec<(usize, NumberFormat)> {
    let format = NumberFormat { reads_durations: true, ..layout.dialect.numbers.clone() };
    // Each column that may still hold durations, and whether some value has proved that it does.
    let mut open: Vec<_> = (0..layout.places.len())
        .filter(|_| format.strip.is_empty())
        .map(|place| (place, false))
        .collect();
    visit_rows(layout, text, depth, &mut |record| {
        open.retain_mut(|(place, is_sure)| {
            let cell = record.cell(layout, *place);
            *is_sure |= !format.is_missing(cell) && cell.iter().any(|byte| b"sh".contains(byte));
            format.parse(cell).is_ok()
        });
        !open.is_empty()
    });
    open.into_iter()
        .filter(|&(_, is_sure)| is_sure)
        .map(|(place, _)| (place, format.clone()))
        .collect()
}

/// Gives the layout its places. A column that is asked for twice is one field.
fn number_fields(layout: &mut Layout, selection: &Selection) {
    let mut fields = Vec::new();
    for column in selection.columns() {
        let field = column.index;
        let known = fields.iter().position(|known| *known == field);
        let index = if column.is_outside() { column.index } else { known.unwrap_or(fields.len()) };
        fields.extend((index == fields.len()).then_some(field));
        layout.places.push(Column { index, name: column.name.clone() });
    }
    layout.columns = fields.len();
}

fn visit_rows(
    layout: &Layout,
    mut text: &[u8],
    depth: usize,
    visit: &mut dyn FnMut(&Record) -> bool,
) {
    let mut format = format_of(layout);
    for _ in 0..depth {
        let Next::Record { length, kind } = format.read(text, true) else { return };
        text = &text[length..];
        if kind == Kind::Fields && !visit(format.record()) {
            return;
        }
    }
}
