//! logfmt: `name=value` pairs in any order, between blanks.

mod kernel;
mod reference;

use brc_common::Layout;
use kernel::LogfmtMarker;
pub(super) use reference::words;

use super::named::{Ending, EndingFilter, LineSyntax, Marked, Members};
use super::record::{Kind, Record};
use crate::batch::{Flaw, ROWS, Records, RowSet};
use crate::simd::Simd;

pub(super) struct Logfmt {
    /// Of the wanted fields.
    names: Vec<Vec<u8>>,
    /// Those that a line can have, each with its field.
    endings: Vec<(Ending, usize)>,
    filter: EndingFilter,
    /// For each field and row, where its value starts. No value starts at 0.
    values: Vec<[u32; ROWS]>,
    unescaped: Vec<u8>,
}

impl Logfmt {
    pub fn new(layout: &Layout) -> Self {
        let names: Vec<Vec<u8>> = layout
            .fields()
            .into_iter()
            .map(|place| layout.places[place].name.clone().into())
            .collect();
        let (mut endings, mut filter) = (Vec::new(), EndingFilter::default());
        for (field, name) in names.iter().enumerate().filter(|(_, name)| reference::is_name(name)) {
            filter.add(name, b" \t\r\n");
            endings.push((Ending::new(name.clone()), field));
        }
        Self { values: vec![[0; _]; names.len()], names, endings, filter, unescaped: Vec::new() }
    }
}

impl LineSyntax for Logfmt {
    type Marker = LogfmtMarker;

    fn read(&mut self, line: &[u8], record: &mut Record) -> Kind {
        let pairs = match reference::pairs(line) {
            Ok(pairs) if pairs.is_empty() => return Kind::Nothing,
            Ok(pairs) => pairs,
            Err(syntax) => return Kind::Flawed(Flaw::Syntax(syntax)),
        };
        for name in &self.names {
            match pairs.iter().rfind(|(own, _)| own == name && reference::is_name(own)) {
                Some((_, value)) => {
                    reference::write(value, &mut record.text);
                    record.end_field();
                }
                None => record.lack_field(),
            }
        }
        Kind::Fields
    }

    fn marker(&self) -> LogfmtMarker {
        LogfmtMarker::new(self.filter)
    }

    #[inline(always)]
    fn fill<S: Simd>(
        &mut self,
        simd: S,
        marked: Marked,
        rows: RowSet,
        records: &mut Records,
    ) -> RowSet {
        let rows = self.find_values(marked, rows);
        for field in 0..self.names.len() {
            self.take_values(simd, marked, rows, field, records);
        }
        rows
    }
}

pub(super) fn list(line: &[u8], members: &mut Members) -> Result<(), Flaw> {
    let pairs = reference::pairs(line).map_err(Flaw::Syntax)?;
    for (name, value) in pairs.into_iter().filter(|(name, _)| reference::is_name(name)) {
        let id = members.open(name)?;
        reference::write(value, &mut members.cells);
        members.close(id);
    }
    Ok(())
}
