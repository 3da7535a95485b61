//! Lines that follow a template: the logs of web servers and load balancers.

mod kernel;
mod reference;

use brc_common::Layout;
use brc_common::grammar::{Grammar, Shape, Source, Template, presets};
use kernel::{Bounds, LineEnds, Step};
pub(super) use reference::split;

use super::named::{LineSyntax, Marked};
use super::record::{Kind, Record};
use crate::batch::{Flaw, Records, RowSet};
use crate::simd::Simd;

pub(super) struct Lines {
    forms: Vec<Form>,
    /// The names that each `#Fields:` line must have.
    heading: Option<Vec<String>>,
    /// For each field of the template that was tried last.
    bounds: Vec<Bounds>,
    cell: Vec<u8>,
}

/// A template, made ready for one layout.
struct Form {
    template: Template,
    steps: Vec<Step>,
    /// For each wanted field, unless the template lacks it.
    sources: Vec<Option<Source>>,
}

impl Lines {
    pub fn new(layout: &Layout, templates: &[Template]) -> Self {
        let form = |template: &Template| Form {
            steps: template
                .fields
                .iter()
                .map(|field| Step::new(field, template.separator))
                .collect(),
            sources: layout
                .fields()
                .into_iter()
                .map(|place| template.source_of(&layout.places[place].name))
                .collect(),
            template: template.clone(),
        };
        let heading = match &layout.grammar {
            Grammar::W3c(template) => {
                Some(template.fields.iter().map(|field| field.name.clone()).collect())
            }
            _ => None,
        };
        let widest = templates.iter().map(|template| template.fields.len()).max().unwrap_or(0);
        let (forms, bounds) = (templates.iter().map(form).collect(), vec![Bounds::EMPTY; widest]);
        Self { forms, heading, bounds, cell: Vec::new() }
    }
}

impl Form {
    fn has_escapes(&self, field: usize) -> bool {
        self.template.fields[field].shape == Shape::Quoted
    }
}

impl LineSyntax for Lines {
    type Marker = LineEnds;

    fn read(&mut self, line: &[u8], record: &mut Record) -> Kind {
        let mut first_misfit = None;
        for form in &self.forms {
            let fields = match split(&form.template, line) {
                Ok(fields) => fields,
                Err(field) => {
                    first_misfit.get_or_insert(field);
                    continue;
                }
            };
            for source in &form.sources {
                let Some(source) = *source else {
                    record.lack_field();
                    continue;
                };
                reference::write(
                    source,
                    |field| (fields[field], form.has_escapes(field)),
                    &mut record.text,
                );
                record.end_field();
            }
            return Kind::Fields;
        }
        match line.trim_ascii() {
            [] => Kind::Nothing,
            _ => Kind::Flawed(Flaw::OffTemplate(first_misfit.unwrap_or(0))),
        }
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
