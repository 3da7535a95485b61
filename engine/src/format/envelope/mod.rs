//! Logs whose records do not lie bare on their lines: behind a prefix, over several lines, or in a document of JSON.
//!
//! One mechanism serves all. It finds a record, takes off its envelope, and copies the message to a line of its own.
//! The kernel of the message's format then reads a batch of those lines, and its cells replace the envelope's:
//!
//! ```text
//! 2026-03-03T10:00:00Z stdout F {"level":"info","time":7}
//! time                 stream   level          time, which wins
//! ```

pub mod application;
pub mod documents;
mod framing;
mod kinds;
pub mod ltsv;
mod own;
pub mod prefixes;

use std::ops::Range;

use brc_common::grammar::{Envelope, Grammar};
use brc_common::{Dialect, Layout};
pub use framing::{ESCAPE, Framer, Scratch, without_colours};
pub use kinds::{Inner, Kinds, is_object};
use own::OwnCells;

use super::contract::Format;
use super::named::put_in_arena;
use super::reader::Reader;
use super::record::{Kind, Next, Record};
use crate::batch::{Fault, Findings, Flaw, MARGIN, Records, RowSet};
use crate::simd::Kernel;

pub struct Enveloped {
    framer: Framer,
    dialect: Dialect,
    kinds: Kinds,
    own: OwnCells,
    /// In the order of [`Inner`].
    inner: [Option<Messages>; Inner::ALL.len()],
    /// The name of each wanted field, if the envelope has it.
    own_names: Vec<Option<&'static str>>,
    /// The times of the envelope say which zone they are in.
    has_offsets: bool,
    scratch: Scratch,
    record: Record,
}

/// The messages of one format in a batch.
struct Messages {
    reader: Reader,
    /// A margin, followed by the messages, one on each line.
    lines: Vec<u8>,
    /// The row of the outer batch that each message came from.
    rows: Vec<usize>,
    /// A message may have several lines.
    has_line_ends: bool,
}

/// Tells which records contain a rare byte. One search covers all records up to the next that has it.
struct RareByte {
    byte: u8,
    /// The byte does not occur between the start of the last search and this position.
    next: usize,
}

impl RareByte {
    const BYTES_AHEAD: usize = 4 << 10;

    fn new(byte: u8) -> Self {
        Self { byte, next: 0 }
    }

    /// Whether the byte occurs in `span`. Spans must be asked for in the order of the text.
    #[inline(always)]
    fn is_in(&mut self, text: &[u8], span: Range<usize>) -> bool {
        if self.next < span.end {
            let ahead = &text[span.start..text.len().min(span.end + Self::BYTES_AHEAD)];
            self.next = span.start + memchr::memchr(self.byte, ahead).unwrap_or(ahead.len());
        }
        self.next < span.end
    }
}

impl Messages {
    fn clear(&mut self) {
        self.lines.truncate(MARGIN);
        self.rows.clear();
    }

    #[inline(always)]
    fn push(&mut self, row: usize, message: &[u8]) {
        if self.has_line_ends {
            self.lines.extend(message.iter().map(|&byte| if byte == b'\n' { b' ' } else { byte }));
        } else {
            self.lines.extend_from_slice(message);
        }
        self.lines.push(b'\n');
        self.rows.push(row);
    }
}

impl Enveloped {
    /// `bare` gives the format of a layout that has no envelope.
    pub fn new(layout: &Layout, bare: fn(&Layout) -> Box<dyn Format>) -> Self {
        let kinds = Kinds::of(layout);
        let has_line_ends = layout.envelope.has_open_ends()
            || layout.dialect.line_end != b'\n'
            || matches!(layout.envelope, Envelope::Documents(_));
        let messages = |inner| {
            let grammar = match (inner, &layout.grammar) {
                (Inner::Json, _) => Grammar::Json { is_array: false },
                (Inner::Logfmt | Inner::Prose, Grammar::Logfmt(_)) | (Inner::Template, _) => {
                    layout.grammar.clone()
                }
                (Inner::Logfmt | Inner::Prose, _) => Grammar::Logfmt(None),
            };
            let dialect = Dialect {
                line_end: b'\n',
                comment: None,
                max_record_size: Dialect::RECORD_SIZE_LIMIT,
                ..layout.dialect.clone()
            };
            let places =
                layout.fields().into_iter().map(|place| layout.places[place].clone()).collect();
            let layout =
                Layout { grammar, dialect, places, columns: layout.columns, ..Layout::default() };
            Messages {
                reader: Reader::new(&layout, bare(&layout)),
                lines: vec![0; MARGIN],
                rows: Vec::new(),
                has_line_ends,
            }
        };
        Self {
            framer: Framer::new(layout),
            dialect: layout.dialect.clone(),
            kinds,
            own: OwnCells::new(layout),
            inner: Inner::ALL.map(|own| kinds.may_be(own).then(|| messages(own))),
            own_names: layout
                .field_names()
                .map(|name| layout.envelope.names().iter().copied().find(|&own| own == name))
                .collect(),
            has_offsets: layout.envelope.has_offsets(),
            scratch: Scratch::default(),
            record: Record::default(),
        }
    }

    /// Appends records with the cells of their envelopes, up to one that the reference must read. Returns the rows.
    #[inline(always)]
    fn open_all(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet {
        let (mut rows, mut escapes, mut equals) =
            (RowSet::EMPTY, RareByte::new(ESCAPE), RareByte::new(b'='));
        let is_in_array = matches!(self.framer.envelope, Envelope::Documents(Some(_)));
        while !records.is_full() && records.length() < text.len() {
            let (row, start) = (records.count, records.length());
            let rest = &text[start..text.len().min(start + self.dialect.max_record_size)];
            let Some((length, Ok(may_be_row))) = self.framer.frame(kernel, rest, false) else {
                break;
            };
            // Only the reference knows whether the input ends here, which leaves the array open.
            if is_in_array && start + length == text.len() {
                break;
            }
            let (record, span) = (&rest[..length], start..start + length);
            let has_colours = escapes.is_in(text, span.clone());
            match if may_be_row {
                self.framer.open(record, has_colours, &mut self.scratch)
            } else {
                Ok(None)
            } {
                Err(_) => break,
                Ok(None) => records.put_nothing(row),
                Ok(Some(parts)) => {
                    let put = |field: usize, cell: Option<&[u8]>| {
                        let (spans, lacking) =
                            (&mut records.fields[field].1, &mut records.lacking[field]);
                        if cell.is_some() {
                            lacking.remove(row)
                        } else {
                            lacking.insert(row)
                        }
                        let cell = cell.unwrap_or_default();
                        match cell.first().and_then(|first| record.element_offset(first)) {
                            Some(at) => spans.set(row, (start + at) as u32, cell.len() as u32),
                            None => put_in_arena(&mut records.arena, spans, row, cell),
                        }
                    };
                    if self.own.cut(parts, put).is_err() {
                        break;
                    }
                    let inner = self
                        .kinds
                        .inner_of(parts.message, equals.is_in(text, span))
                        .and_then(|own| self.inner[own as usize].as_mut());
                    inner.into_iter().for_each(|messages| messages.push(row, parts.message));
                    rows.insert(row);
                }
            }
            (records.starts[row + 1], records.count) = ((start + length) as u32, row + 1);
        }
        rows
    }

    /// Gives rows the cells of their messages. At a bad message, it drops that record and all later
    /// ones from the batch.
    fn read_messages(&mut self, kernel: Kernel, inner: Inner, records: &mut Records) {
        let Some(Messages { reader, lines, rows, .. }) = &mut self.inner[inner as usize] else {
            return;
        };
        let (end, mut start, mut rows) = (lines.len(), MARGIN, &rows[..]);
        lines.resize(end + MARGIN, 0);
        while start < end {
            let mut findings = Findings::default();
            let batch = reader.read(kernel, lines, start, false, &mut findings);
            for (index, fault) in findings.faults {
                let is_other_text = |flaw| {
                    self.kinds.is_other_text(
                        inner,
                        flaw,
                        batch.input(index, index + 1).trim_ascii_end(),
                    )
                };
                if !matches!(fault, Fault::Record(flaw) if is_other_text(flaw)) {
                    records.count = records.count.min(rows.get(index).copied().unwrap_or(rows[0]));
                }
            }
            for field in 0..records.fields.len() {
                let (cells, shapes) = (batch.column(field), batch.shapes(field));
                for index in batch.having(field).filter(|index| rows[index] < records.count) {
                    if !inner.replaces(self.own_names[field], cells.get(index), self.has_offsets) {
                        continue;
                    }
                    put_in_arena(
                        &mut records.arena,
                        &mut records.fields[field].1,
                        rows[index],
                        cells.get(index),
                    );
                    records.lacking[field].remove(rows[index]);
                }
                shapes
                    .empty_texts
                    .each(|index| records.shapes[field].empty_texts.insert(rows[index]));
                shapes.lists.each(|index| records.shapes[field].lists.insert(rows[index]));
            }
            let count = batch.starts().len() - 1;
            (start, rows) =
                (if count == 0 { end } else { start + batch.whole_input().len() }, &rows[count..]);
        }
    }
}

impl Format for Enveloped {
    fn read(&mut self, data: &[u8], at_end: bool) -> Next {
        let Self { framer, dialect, kinds, own, inner, scratch, record, own_names, has_offsets } =
            self;
        let mut fill = |record: &mut Record, text: &[u8]| {
            let Some(parts) = framer.open(text, true, scratch)? else { return Ok(Kind::Nothing) };
            let mut found = None;
            if let Some(kind) = kinds.inner_of(parts.message, true)
                && let Some(messages) = &mut inner[kind as usize]
            {
                messages.clear();
                messages.push(0, parts.message);
                match messages.reader.format.read(&messages.lines[MARGIN..], true) {
                    Next::Record { kind: Kind::Fields, .. } => {
                        found = Some((kind, messages.reader.format.record()))
                    }
                    Next::Record { kind: Kind::Flawed(flaw), .. }
                        if !kinds.is_other_text(kind, flaw, parts.message.trim_ascii_end()) =>
                    {
                        return Err(flaw);
                    }
                    Next::Record { .. } | Next::Incomplete | Next::TooLong => {}
                }
            }
            record.shapes.extend(found.iter().flat_map(|(_, own)| &own.shapes));
            own.cut(parts, |field, cell| {
                let of_message = found.and_then(|(kind, own)| {
                    own.own_field(field)
                        .filter(|cell| kind.replaces(own_names[field], cell, *has_offsets))
                });
                match of_message.or(cell) {
                    Some(cell) => {
                        record.text.extend_from_slice(cell);
                        record.end_field();
                    }
                    None => record.lack_field(),
                }
            })?;
            Ok::<_, Flaw>(Kind::Fields)
        };
        record.read_any(dialect, data, at_end, |record, data, at_end| {
            let (length, may_be_row) = framer.frame(Kernel::Scalar, data, at_end)?;
            let kind = may_be_row.and_then(|may| {
                if may { fill(record, &data[..length]) } else { Ok(Kind::Nothing) }
            });
            Some((length, kind.unwrap_or_else(Kind::Flawed)))
        })
    }

    fn record(&self) -> &Record {
        &self.record
    }

    fn keep_whole_records(&mut self) {
        self.framer.reads_only_prefix = false;
    }

    fn scan(&mut self, kernel: Kernel, text: &[u8], records: &mut Records) -> RowSet {
        if matches!(kernel, Kernel::Scalar) {
            return RowSet::EMPTY;
        }
        self.inner.iter_mut().flatten().for_each(Messages::clear);
        let rows = self.open_all(kernel, text, records);
        for inner in Inner::ALL {
            self.read_messages(kernel, inner, records);
        }
        let kept = RowSet::before(records.count);
        for shapes in &mut records.shapes {
            (shapes.empty_texts, shapes.lists) =
                (shapes.empty_texts.and(kept), shapes.lists.and(kept));
        }
        records.rows = records.rows.or(rows.and(kept));
        RowSet::EMPTY
    }

    fn may_start(&mut self, text: &[u8]) -> bool {
        self.framer.starts_record(text, false) == Some(true)
    }
}
