//! Where rows end up: in a group, or among the bad rows.

use brc_common::record::{Kind, Next, Record};
use brc_common::units::plural;
use brc_common::{
    BadRow, Column, Fixed, Groups, KeyHasher, Layout, NumberError, NumberFormat, OnError, Partial,
    Query, Separator, Tally, excerpt,
};

use super::queue::{Queue, Value};
use super::{Cell, Cells, Spilled};

/// The scan must end: its last bad row says why.
#[derive(Debug, PartialEq, Eq)]
pub struct Stop;

pub struct Sink {
    pub groups: Groups,
    /// Of the current part of a file. `lines` counts up to the row being read.
    pub tally: Tally,
    pub bad_rows: Vec<BadRow>,
    on_error: OnError,
    record: Record,
    queue: Queue,
}

/// Why a row's cells were not taken.
enum Refusal {
    Declined,
    /// The value column with this index in the query holds no number.
    Number(usize, NumberError),
}

impl Cells for Record {
    fn cell(&self, column: usize) -> Option<Cell<'_>> {
        Some(Cell::within(self.field(column), self.field(column).len()))
    }
}

impl Sink {
    pub fn new(query: &Query, hasher: KeyHasher, spill_bytes: usize) -> Self {
        Self {
            groups: Groups::new(hasher, query.fields),
            tally: Tally::default(),
            bad_rows: Vec::new(),
            on_error: query.on_error,
            record: Record::default(),
            queue: Queue::new(query.fields, spill_bytes),
        }
    }

    /// Reads one record by the reference rules. Returns its length, or zero if it is incomplete.
    pub fn read_record(
        &mut self,
        layout: &Layout,
        data: &[u8],
        at_end: bool,
    ) -> Result<usize, Stop> {
        let length = self.read_uncounted(layout, data, at_end, 0)?;
        self.tally.lines +=
            memchr::memchr_iter(layout.dialect.line_end, &data[..length]).count() as u64;
        Ok(length)
    }

    /// Reads a record of one line, `lines_ahead` past those counted so far. The caller counts it.
    #[cold]
    pub fn read_line(
        &mut self,
        layout: &Layout,
        line: &[u8],
        lines_ahead: u64,
    ) -> Result<(), Stop> {
        self.read_uncounted(layout, line, false, lines_ahead).map(drop)
    }

    /// Takes a row that a kernel has split, unless it needs the reference reader.
    #[inline(always)]
    pub fn take_cells(&mut self, layout: &Layout, row: &impl Cells) -> bool {
        self.add::<true>(layout, row).is_ok()
    }

    /// Takes a row that a kernel has read and will count.
    #[inline(always)]
    pub fn take_pair(&mut self, key: Cell, value: Fixed) {
        self.queue.push_key_cell(key, true);
        self.queue.push_value(Value::Fixed(value));
        self.queue.end_row(&mut self.groups);
    }

    /// Takes out the statistics of every row so far.
    pub fn drain(&mut self) -> (Vec<Partial>, Spilled) {
        self.queue.flush(&mut self.groups);
        (self.groups.drain(), self.queue.spill.take())
    }

    fn read_uncounted(
        &mut self,
        layout: &Layout,
        data: &[u8],
        at_end: bool,
        lines_ahead: u64,
    ) -> Result<usize, Stop> {
        let lines_before = self.tally.lines + lines_ahead;
        let (length, kind) = match self.record.read(&layout.dialect, data, at_end) {
            Next::Record { length, kind } => (length, kind),
            Next::Incomplete => return Ok(0),
            // It cannot be skipped, as its end is unknown.
            Next::TooLong => return Err(self.stop_at(lines_before, too_long(layout, data))),
        };
        let record = std::mem::take(&mut self.record);
        let problem = self.take_record(layout, &record, kind, &data[..length]);
        self.record = record;
        let Some(message) = problem else { return Ok(length) };
        let OnError::Skip { report } = self.on_error else {
            return Err(self.stop_at(lines_before, message));
        };
        // Skipping an open quote would silently swallow every row after it.
        if matches!(kind, Kind::OpenQuote(_))
            && data[..length - 1].contains(&layout.dialect.line_end)
        {
            return Err(self.stop_at(lines_before, message));
        }
        self.tally.bad_rows += 1;
        if (self.bad_rows.len() as u64) < report {
            self.bad_rows.push(BadRow {
                segment: 0,
                lines_before,
                message,
                text: data[..length].to_vec(),
            });
        }
        Ok(length)
    }

    fn stop_at(&mut self, lines_before: u64, message: String) -> Stop {
        self.tally.bad_rows += 1;
        self.bad_rows.push(BadRow { segment: 0, lines_before, message, text: Vec::new() });
        Stop
    }

    /// Returns what is wrong with the record, if anything.
    fn take_record(
        &mut self,
        layout: &Layout,
        record: &Record,
        kind: Kind,
        text: &[u8],
    ) -> Option<String> {
        let line = || excerpt(text.trim_ascii_end());
        let misquoted = |field: usize, problem| {
            Some(format!(
                "{problem}, in column {}: {}; --quote none reads quotes as text",
                field + 1,
                line()
            ))
        };
        match kind {
            Kind::Nothing => None,
            Kind::BareSeparators => {
                self.tally.bare_separator_rows += 1;
                None
            }
            Kind::TextAfterQuote(field) => misquoted(field, "text after a closing quote"),
            Kind::OpenQuote(field) => misquoted(field, "a quote that is never closed"),
            Kind::Fields if !layout.fits(record.len()) => {
                let least = if layout.dialect.separator == Separator::Whitespace {
                    "at least "
                } else {
                    ""
                };
                let expected = plural(layout.columns as u64, "field");
                Some(format!("expected {least}{expected}, found {}: {}", record.len(), line()))
            }
            Kind::Fields => match self.add::<false>(layout, record) {
                Err(Refusal::Number(field, error)) => {
                    let column = &layout.values[field];
                    Some(not_a_number(
                        error,
                        column,
                        record.field(column.index),
                        &layout.dialect.numbers,
                    ))
                }
                _ => None,
            },
        }
    }

    /// Adds a row to its group, whole or not at all. Only kernels take the `QUICK` way with numbers.
    #[inline(always)]
    fn add<const QUICK: bool>(&mut self, layout: &Layout, row: &impl Cells) -> Result<(), Refusal> {
        self.push::<QUICK>(layout, row).inspect_err(|_| self.queue.abandon_row())?;
        self.queue.end_row(&mut self.groups);
        self.tally.rows += 1;
        Ok(())
    }

    #[inline(always)]
    fn push<const QUICK: bool>(
        &mut self,
        layout: &Layout,
        row: &impl Cells,
    ) -> Result<(), Refusal> {
        let numbers = &layout.dialect.numbers;
        for (field, column) in layout.values.iter().enumerate() {
            let cell = row.cell(column.index).ok_or(Refusal::Declined)?;
            let is_quick = QUICK && !numbers.missing.iter().any(|marker| marker == cell.text());
            match cell.plain_number(numbers.decimal_mark()).filter(|_| is_quick) {
                Some(fixed) => self.queue.push_value(Value::Fixed(fixed)),
                None => self.queue.push_value(
                    read_value(numbers, cell.text())
                        .map_err(|error| Refusal::Number(field, error))?,
                ),
            }
        }
        for (index, column) in layout.keys.iter().enumerate() {
            self.queue.push_key_cell(
                row.cell(column.index).ok_or(Refusal::Declined)?,
                index + 1 == layout.keys.len(),
            );
        }
        Ok(())
    }
}

fn read_value(numbers: &NumberFormat, text: &[u8]) -> Result<Value, NumberError> {
    let Some(value) = numbers.parse(text)? else { return Ok(Value::Missing) };
    Ok(value.to_fixed().map_or_else(|| Value::Wide(Box::new(value)), Value::Fixed))
}

fn too_long(layout: &Layout, data: &[u8]) -> String {
    let limit = layout.dialect.max_record_size;
    let data = &data[..limit];
    format!(
        "a record of more than {limit} bytes: {}; look for an open quote, or raise --max-record-size",
        excerpt(data)
    )
}

/// Describes a bad value, with the flag that would accept it if there is one.
fn not_a_number(
    error: NumberError,
    column: &Column,
    text: &[u8],
    numbers: &NumberFormat,
) -> String {
    let accepts = |format: NumberFormat| format.parse(text).is_ok();
    let mut cures = Vec::new();
    for mark in [",", ".", "'", " ", "\u{a0}", "\u{202f}", "_"] {
        let thousands = mark.as_bytes().to_vec();
        if thousands != [numbers.decimal_mark()]
            && accepts(NumberFormat { thousands, ..numbers.clone() })
        {
            cures.push(format!("--thousands {}", excerpt(mark.as_bytes())));
        }
    }
    if accepts(NumberFormat { decimal_comma: true, thousands: Vec::new(), ..numbers.clone() }) {
        cures.push("--decimal-comma".into());
    } else if cures.is_empty()
        && accepts(NumberFormat { decimal_comma: true, thousands: b".".into(), ..numbers.clone() })
    {
        cures.push("--decimal-comma --thousands \".\"".into());
    }
    for mark in ["$", "€", "£", "¥", "%"] {
        let strip = numbers.strip.iter().cloned().chain([mark.into()]).collect();
        if accepts(NumberFormat { strip, ..numbers.clone() }) {
            cures.push(format!("--strip '{mark}'"));
        }
    }
    if cures.is_empty() && error == NumberError::Malformed && !text.iter().any(u8::is_ascii_digit) {
        cures.push(format!("--na={}", excerpt(text.trim_ascii())));
    }
    let cure = if cures.is_empty() {
        String::new()
    } else {
        format!("; {} would accept it", cures.join(" or "))
    };
    format!(
        "{error}, in column {} ({}): {}{cure}",
        column.index + 1,
        excerpt(column.name.as_bytes()),
        excerpt(text)
    )
}
