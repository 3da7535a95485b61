//! Lines that follow a template: the logs of web servers and load balancers.

mod cells;
mod kernel;
mod probe;
mod reference;
mod shapes;

use brc_common::Layout;
use brc_common::grammar::{Grammar, Source, Template, presets};
use kernel::{Bounds, LineEnds};
use probe::FieldProbe;
pub(super) use reference::{Fit, fit};
pub(super) use shapes::{is_ip_address, is_of_server, is_request};

use super::named::{LineSyntax, Marked};
use super::record::{Kind, Record};
use crate::batch::{Flaw, Records, RowSet};
use crate::simd::Simd;

pub(super) struct Lines {
    forms: Vec<Form>,
    /// The names that each `#Fields:` line must have.
    heading: Option<Vec<String>>,
    /// For each field of the template that was tried last, and for what follows its last one.
    bounds: Vec<Bounds>,
    cell: Vec<u8>,
}

/// A template, made ready for one layout.
struct Form {
    template: Template,
    steps: Vec<FieldProbe>,
    /// How many leading fields it shares with the previous template. Those need not be found again.
    shared: usize,
    /// Where each wanted field's cell comes from. `None` if the template lacks the field.
    sources: Vec<Option<Source>>,
    /// Extra fields at the end of a line may mean that an earlier field holds a blank, so only the
    /// reference accepts them.
    doubts_more: bool,
}

impl Lines {
    pub fn new(layout: &Layout, templates: &[Template]) -> Self {
        let form = |(index, template): (usize, &Template)| Form {
            shared: templates[..index].last().map_or(0, |last| shared_fields(last, template)),
            steps: template
                .fields
                .iter()
                .map(|field| FieldProbe::new(field, template.separator))
                .collect(),
            sources: layout
                .fields()
                .into_iter()
                .map(|place| template.source_of(&layout.places[place].name))
                .collect(),
            doubts_more: reference::doubts_more(template),
            template: template.clone(),
        };
        let heading = match &layout.grammar {
            Grammar::W3c(template) => {
                Some(template.fields.iter().map(|field| field.name.clone()).collect())
            }
            _ => None,
        };
        let widest = templates.iter().map(|template| template.fields.len()).max().unwrap_or(0);
        let forms = templates.iter().enumerate().map(form).collect();
        Self { forms, heading, bounds: vec![Bounds::EMPTY; widest + 1], cell: Vec::new() }
    }
}

fn shared_fields(a: &Template, b: &Template) -> usize {
    let starts_alike = (&a.opening, a.separator) == (&b.opening, b.separator);
    a.fields.iter().zip(&b.fields).take_while(|(a, b)| starts_alike && a == b).count()
}

impl LineSyntax for Lines {
    type Marker = LineEnds;

    fn read(&mut self, line: &[u8], record: &mut Record) -> Kind {
        if line.trim_ascii().is_empty() {
            return Kind::Nothing;
        }
        let (form, fields) = match fit(self.forms.iter().map(|form| &form.template), line) {
            Ok(Fit { template, fields, .. }) => (&self.forms[template], fields),
            Err(field) => return Kind::Flawed(Flaw::OffTemplate(field)),
        };
        for source in &form.sources {
            match *source {
                Some(source) => {
                    cells::write(&form.template, source, |field| fields[field], &mut record.text);
                    record.end_field();
                }
                None => record.lack_field(),
            }
        }
        Kind::Fields
    }

    fn read_comment(&self, line: &[u8]) -> Kind {
        match self.heading.as_ref().zip(presets::w3c_names(line)) {
            Some((first, names)) if *first != names => Kind::Flawed(Flaw::OtherFields),
            _ => Kind::Nothing,
        }
    }

    fn marker(&self) -> LineEnds {
        LineEnds
    }

    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        marked: Marked,
        rows: RowSet,
        records: &mut Records,
    ) -> RowSet {
        let mut left = rows;
        for form in &self.forms {
            if left.is_empty() {
                break;
            }
            let fitting =
                kernel::split(simd, form, marked, left, &records.starts, &mut self.bounds);
            let cells =
                kernel::Cells { form, text: marked.text, bounds: &self.bounds, rows: fitting };
            cells.fill(simd, &mut self.cell, records);
            left = left.without(fitting);
        }
        rows.without(left)
    }
}
