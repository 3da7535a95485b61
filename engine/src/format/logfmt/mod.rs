//! logfmt: `name=value` pairs in any order, between blanks.

mod kernel;
mod reference;
mod words;

use brc_common::Layout;
use brc_common::grammar::ValueEnd;
use kernel::LogfmtMarker;
pub(super) use reference::Line;
pub(super) use words::is_name;

use super::named::{EndingFilter, LineSyntax, Marked, Members, NameLists};
use super::record::{Kind, Record};
use crate::batch::{Flaw, ROWS, Records, RowSet, Syntax};
use crate::simd::Simd;

pub(super) struct Logfmt {
    /// The names of the wanted fields.
    names: Vec<Vec<u8>>,
    value_end: Option<ValueEnd>,
    /// The wanted names that are valid in logfmt, each with the index of its field.
    endings: NameLists,
    filter: EndingFilter,
    /// For each field and row, where its value starts. 0 means that the row lacks the field.
    values: Vec<[u32; ROWS]>,
    unescaped: Vec<u8>,
}

impl Logfmt {
    pub fn new(layout: &Layout, value_end: Option<ValueEnd>) -> Self {
        let names: Vec<Vec<u8>> = layout
            .fields()
            .into_iter()
            .map(|place| layout.places[place].name.clone().into())
            .collect();
        let (mut endings, mut filter) = (NameLists::EMPTY, EndingFilter::default());
        let before = Vec::from_iter((0..0x80).filter(|&byte| reference::may_precede_name(byte)));
        for (field, name) in names.iter().enumerate().filter(|(_, name)| is_name(name)) {
            filter.add(name, &before);
            endings.add(name, field);
        }
        Self {
            values: vec![[0; _]; names.len()],
            names,
            value_end,
            endings,
            filter,
            unescaped: Vec::new(),
        }
    }
}

impl LineSyntax for Logfmt {
    type Marker = LogfmtMarker;

    fn read(&mut self, line: &[u8], record: &mut Record) -> Kind {
        if line.iter().all(|&byte| words::is_space(byte)) {
            return Kind::Nothing;
        }
        let line = match Line::read(line, self.value_end) {
            Ok(line) => line,
            Err(syntax) => return Kind::Flawed(Flaw::Syntax(syntax)),
        };
        for (field, name) in self.names.iter().enumerate() {
            match line.find(name) {
                Some(Some(value)) => {
                    value.write(&mut record.text);
                    record.end_field();
                }
                Some(None) => return Kind::Flawed(Flaw::UnclearValue(field)),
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
        let mut rows = self.find_values(marked, rows, &records.starts);
        for field in 0..self.names.len() {
            rows = self.take_values(simd, marked, rows, field, records);
        }
        rows
    }
}

/// Lists every pair. An unclear value is a flaw, unless the line `is_message`: many messages are prose, so there such a
/// value runs to the next pair, and shows as a text in the description of its column.
pub(super) fn list(
    line: &[u8],
    value_end: Option<ValueEnd>,
    is_message: bool,
    members: &mut Members,
) -> Result<(), Flaw> {
    let read = |value_end| Line::read(line, value_end).map(|own| own.pairs).map_err(Flaw::Syntax);
    let mut pairs = read(value_end)?;
    if is_message && pairs.iter().any(|pair| pair.value.is_none()) {
        for (pair, long) in pairs.iter_mut().zip(read(Some(ValueEnd::NextPair))?) {
            pair.value = pair.value.or(long.value);
        }
    }
    for pair in pairs {
        let id = members.open(pair.name)?;
        pair.value.ok_or(Flaw::Syntax(Syntax::UnclearValue))?.write(&mut members.cells);
        members.close(id);
    }
    Ok(())
}

/// At least half of its words are pairs with plain names.
pub(super) fn is_mostly_pairs(line: &[u8]) -> bool {
    let is_letter =
        |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_.-@#/:[]".contains(byte);
    line.contains(&b'=')
        && Line::read(line, None).is_ok_and(|Line { pairs, bare_words, .. }| {
            let plain = pairs.iter().filter(|pair| pair.name.iter().all(is_letter)).count();
            2 * plain >= pairs.len() + bare_words
        })
}

pub(super) fn starts_with_pair(line: &[u8]) -> bool {
    line.iter().position(|&byte| byte == b'=').is_some_and(|end| is_name(&line[..end]))
}
