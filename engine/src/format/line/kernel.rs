//! The kernel of templates. It lists the line ends, and then takes one field at a time, for all rows:
//!
//! ```text
//! template   $client [$time] "$request"
//! row 0      10.0.0.1▸[04/Mar/2021:…▸ "GET / HTTP/1.1▸
//! row 1      ::1▸[04/Mar/2021:…▸ "-▸
//! ```
//!
//! A probe finds the end of a field that is spelled in the usual way for its kind, mostly with one vector. No row
//! waits for another, so the CPU works on several at once. Where the probe fails, or the closing text is not at the
//! end that it found, the reference finds the end of that one field.

use brc_common::grammar::{Escapes, Field, Meaning, Shape, Source};

use super::reference::{field_end, may_follow};
use super::shapes::{holds, is_in_name, least_length, may_be_list};
use super::{Form, cells};
use crate::batch::{ROWS, Records, RowSet};
use crate::format::index::{Marker, Marks};
use crate::format::named::{Marked, put_in_arena};
use crate::simd::{ByteSet, CHUNK, Simd};

const DIGITS: ByteSet = ByteSet::of(b"0123456789");
const IN_REQUEST: ByteSet = ByteSet::of(b" ?\\\n");
const IN_QUERY: ByteSet = ByteSet::of(b" \\\n");

pub struct LineEnds;

impl Marker for LineEnds {
    #[inline(always)]
    fn mark<S: Simd>(&mut self, simd: S, chunk: &[u8; CHUNK]) -> Option<Marks> {
        let row_ends = simd.matches(chunk, b'\n');
        Some(Marks { all: row_ends, row_ends, doubts: 0 })
    }
}

/// Where one field starts and ends in each row.
#[derive(Clone)]
pub struct Bounds {
    starts: [u32; ROWS],
    ends: [u32; ROWS],
}

impl Bounds {
    pub const EMPTY: Self = Self { starts: [0; _], ends: [0; _] };

    #[inline(always)]
    fn of(&self, row: usize) -> (usize, usize) {
        (self.starts[row] as usize, self.ends[row] as usize)
    }
}

/// How the end of a field is found, and its kind proved.
#[derive(Clone, Copy)]
enum Probe {
    /// Any text up to the first stop.
    Stop,
    /// The same, where most lines have just `-`, which takes no vector.
    DashOrStop,
    /// A name up to the first stop, and then any port.
    Host,
    /// Up to the first stop, with a mark where `04/Mar`, `10:00` or `2021-03` has it.
    Time,
    /// Only the bytes in the set. Unlike a stop, the first byte outside it need not be ASCII.
    Number,
    ThreeDigits,
    /// It is left to the reference.
    None,
}

/// A field, made ready for the kernel.
#[derive(Clone, Copy)]
pub struct Step {
    probe: Probe,
    /// The stops, or the bytes of a number.
    bytes: ByteSet,
    /// The byte before the closing text and the first seven of that as a word, and which bits of it count.
    closing: u64,
    mask: u64,
    closing_length: usize,
    least_length: usize,
    may_be_list: bool,
    /// A text with none of these is its own cell. `None` if every text is.
    telling: Option<ByteSet>,
    /// One colon, that before a port, tells nothing.
    has_port: bool,
}

impl Step {
    pub fn new(field: &Field, separator: u8) -> Self {
        let (first, known) =
            (&field.closing[..field.closing.len().min(1)], field.closing.len().min(7));
        let is_usual = |byte: u8| {
            let is_plain = match field.shape {
                Shape::Host | Shape::Hosts | Shape::Address => is_in_name(byte),
                Shape::Decimals => !matches!(byte, b',' | b':'),
                Shape::User => byte != b' ',
                Shape::Quoted => byte != b'\\',
                Shape::Text | Shape::Word | Shape::Time => true,
                Shape::Count | Shape::Status | Shape::Decimal => true,
            };
            let may_open_quotes = field.escapes == Escapes::OwnQuotes && byte == b'"';
            let ends = byte == b'\n' || first == [byte];
            is_plain && !may_open_quotes && !ends && holds(field, separator, byte)
        };
        let usual = ByteSet::of(&Vec::from_iter((0..0x80).filter(|&byte| is_usual(byte))));
        let is_mostly_dash = matches!(field.name.as_str(), "ident" | "user" | "remote_user");
        let probe = match field.shape {
            _ if field.blanks > 0 || !first.is_ascii() || !separator.is_ascii() => Probe::None,
            // Its blanks would pass for the start of further fields.
            Shape::User if first.is_empty() => Probe::None,
            Shape::User | Shape::Host if is_mostly_dash && !first.is_empty() => Probe::DashOrStop,
            Shape::User => Probe::Stop,
            Shape::Host | Shape::Hosts | Shape::Address if first != b":" => Probe::Host,
            Shape::Host | Shape::Hosts | Shape::Address => Probe::Stop,
            Shape::Text | Shape::Quoted | Shape::Word => Probe::Stop,
            Shape::Time => Probe::Time,
            Shape::Status if !first.iter().any(u8::is_ascii_digit) => Probe::ThreeDigits,
            Shape::Status => Probe::None,
            Shape::Count | Shape::Decimal | Shape::Decimals => Probe::Number,
        };
        let mut closing = [0; 8];
        closing[1..=known].copy_from_slice(&field.closing[..known]);
        let telling = cells::telling_bytes(field);
        Self {
            probe,
            bytes: if matches!(probe, Probe::Number) { usual } else { usual.complement() },
            closing: u64::from_le_bytes(closing),
            mask: !u64::MAX.unbounded_shl(8 * known as u32) << 8,
            closing_length: field.closing.len(),
            least_length: least_length(field),
            may_be_list: may_be_list(field),
            has_port: field.meaning == Meaning::Socket,
            telling: (!telling.is_empty()).then(|| ByteSet::of(&telling).with(b"\n")),
        }
    }

    /// Finds the ends of the field in `rows`, and returns the rows in which that failed.
    #[inline(always)]
    fn find_ends<S: Simd>(
        &self,
        simd: S,
        lines: Lines,
        rows: RowSet,
        bounds: &mut Bounds,
    ) -> RowSet {
        let (text, bytes) = (lines.text, &self.bytes);
        match self.probe {
            Probe::None => rows,
            Probe::Stop => self.ends_by(
                lines,
                rows,
                bounds,
                #[inline(always)]
                |start| Some(simd.find(text, start, bytes)),
            ),
            Probe::DashOrStop => {
                let dash = [b'-', (self.closing >> 8) as u8];
                self.ends_by(
                    lines,
                    rows,
                    bounds,
                    #[inline(always)]
                    |start| {
                        let is_dash = *text.get(start..)?.first_chunk()? == dash;
                        Some(if is_dash { start + 1 } else { simd.find(text, start, bytes) })
                    },
                )
            }
            Probe::Host => self.ends_by(
                lines,
                rows,
                bounds,
                #[inline(always)]
                |start| {
                    let end = simd.find(text, start, bytes);
                    if *text.get(end)? != b':' {
                        return Some(end);
                    }
                    let port_end = end_of_run(simd, text, end + 1, &DIGITS)?;
                    (end > start && port_end > end + 1).then_some(port_end)
                },
            ),
            Probe::Time => self.ends_by(
                lines,
                rows,
                bounds,
                #[inline(always)]
                |start| {
                    let &[_, _, third, _, fifth] = text.get(start..)?.first_chunk()?;
                    ((third == b'/') | (third == b':') | (fifth == b'-'))
                        .then_some(simd.find(text, start, bytes))
                },
            ),
            Probe::Number => self.ends_by(
                lines,
                rows,
                bounds,
                #[inline(always)]
                |start| end_of_run(simd, text, start, bytes),
            ),
            Probe::ThreeDigits => self.ends_by(
                lines,
                rows,
                bounds,
                #[inline(always)]
                |start| {
                    // Each digit becomes its value. Adding 6 to a value above 9 reaches the high half of its byte.
                    let values = u32::from_le_bytes(*text.get(start..)?.first_chunk()?) ^ 0x30_3030;
                    ((values | values.wrapping_add(0x06_0606)) & 0xf0_f0f0 == 0)
                        .then_some(start + 3)
                },
            ),
        }
    }

    /// The same, where `probe` gives the end of a usual field from its start.
    #[inline(always)]
    fn ends_by(
        &self,
        Lines { text, ends: line_ends }: Lines,
        rows: RowSet,
        bounds: &mut Bounds,
        probe: impl Fn(usize) -> Option<usize>,
    ) -> RowSet {
        let mut failed = RowSet::EMPTY;
        rows.each(
            #[inline(always)]
            |row| {
                let (start, line_end) = (bounds.starts[row] as usize, line_ends[row] as usize);
                let Some(end) = probe(start) else { return failed.insert(row) };
                // A CR before the line end is no stop.
                let end = end.min(line_end);
                let around = text.get(end.wrapping_sub(1)..).and_then(<[u8]>::first_chunk);
                let is_closed = around.is_some_and(|around| {
                    (u64::from_le_bytes(*around) & self.mask == self.closing)
                        & !(self.may_be_list && (around[0] == b',') | (around[2] == b':'))
                });
                let has_room =
                    (end >= start + self.least_length) & (end + self.closing_length <= line_end);
                if !(is_closed & has_room) {
                    failed.insert(row);
                }
                bounds.ends[row] = end as u32;
            },
        );
        failed
    }
}

/// Where the first byte outside `set` is, if that is within a chunk of `start`.
#[inline(always)]
fn end_of_run<S: Simd>(simd: S, text: &[u8], start: usize, set: &ByteSet) -> Option<usize> {
    let outside = !simd.members(text.get(start..)?.first_chunk()?, set);
    (outside != 0).then_some(start + outside.trailing_zeros() as usize)
}

/// The text of a batch, and where each row's line ends in it.
#[derive(Clone, Copy)]
struct Lines<'a> {
    text: &'a [u8],
    ends: &'a [u32; ROWS],
}

/// Returns those of `rows` that fit the template, with the bounds of their fields.
#[inline(always)]
pub fn split<S: Simd>(
    simd: S,
    Form { template, steps, doubts_more, .. }: &Form,
    Marked { text, index }: Marked,
    mut rows: RowSet,
    row_starts: &[u32; ROWS + 1],
    bounds: &mut [Bounds],
) -> RowSet {
    let (mut next, mut line_ends) = ([0; ROWS], [0; ROWS]);
    rows.each(
        #[inline(always)]
        |row| {
            (next[row], line_ends[row]) =
                (row_starts[row] + template.opening.len() as u32, index.marks_of(row).1 as u32)
        },
    );
    if !template.opening.is_empty() {
        rows = rows.filter(|row| text[row_starts[row] as usize..].starts_with(&template.opening));
    }
    for ((field, step), bounds) in template.fields.iter().zip(steps).zip(bounds) {
        bounds.starts = next;
        let mut failed = step.find_ends(simd, Lines { text, ends: &line_ends }, rows, bounds);
        let (found, ends) = (rows.without(failed), &bounds.ends);
        // The word that was compared holds neither all of a long closing text, nor what ends a field that has none.
        failed = failed.or(match field.closing.len() {
            0 => found.filter(|row| {
                ends[row] != line_ends[row] && text[ends[row] as usize] != template.separator
            }),
            1..=7 => RowSet::EMPTY,
            _ => found.filter(|row| !text[ends[row] as usize..].starts_with(&field.closing)),
        });
        for row in failed {
            let line = &text[..line_ends[row] as usize];
            match field_end(field, template.separator, line, next[row] as usize) {
                Some(end) => bounds.ends[row] = end as u32,
                None => rows.remove(row),
            }
        }
        for (next, end) in next.iter_mut().zip(&bounds.ends) {
            *next = end.wrapping_add(field.closing.len() as u32);
        }
    }
    rows.filter(
        #[inline(always)]
        |row| match text.get(next[row] as usize..line_ends[row] as usize) {
            None => false,
            Some([]) => true,
            Some(rest) if *doubts_more => rest.trim_ascii().is_empty(),
            Some(rest) => may_follow(template, rest),
        },
    )
}

/// Rows that fit a template.
pub struct Cells<'a> {
    pub form: &'a Form,
    pub text: &'a [u8],
    pub bounds: &'a [Bounds],
    pub rows: RowSet,
}

impl Cells<'_> {
    /// Gives the rows their wanted cells. `cell` is room for one.
    #[inline(always)]
    pub fn fill<S: Simd>(&self, simd: S, cell: &mut Vec<u8>, records: &mut Records) {
        let Records { fields, lacking, arena, .. } = records;
        for ((source, (_, spans)), lacking) in self.form.sources.iter().zip(fields).zip(lacking) {
            let Some(source) = *source else {
                *lacking = lacking.or(self.rows);
                self.rows.each(|row| spans.set(row, 0, 0));
                continue;
            };
            let mut odd = RowSet::EMPTY;
            self.rows.each(
                #[inline(always)]
                |row| match self.in_place(simd, source, row) {
                    Some((start, end)) => spans.set(row, start as u32, (end - start) as u32),
                    None => odd.insert(row),
                },
            );
            for row in odd {
                let text_of = |field: usize| {
                    let (start, end) = self.bounds[field].of(row);
                    &self.text[start..end]
                };
                cell.clear();
                cells::write(&self.form.template, source, text_of, cell);
                put_in_arena(arena, spans, row, cell);
            }
        }
    }

    /// The bounds of a cell that is of the usual kind, and in the line as it stands.
    #[inline(always)]
    fn in_place<S: Simd>(&self, simd: S, source: Source, row: usize) -> Option<(usize, usize)> {
        let text = self.text;
        match source {
            Source::Field(field) => {
                let (start, end) = self.bounds[field].of(row);
                let step = &self.form.steps[field];
                let Some(telling) = &step.telling else { return Some((start, end)) };
                let mut first = simd.find(text, start, telling);
                if step.has_port && first < end && text[first] == b':' {
                    first = simd.find(text, first + 1, telling);
                }
                (first >= end).then_some((start, end))
            }
            Source::Request(field, part) => {
                let (start, end) = self.bounds[field].of(row);
                let first = simd.find(text, start, &IN_REQUEST);
                let query = simd.find(text, first + 1, &IN_REQUEST);
                let last = if text.get(query) == Some(&b'?') {
                    simd.find(text, query, &IN_QUERY)
                } else {
                    query
                };
                let ending = text.get(last..end)?;
                let is_usual = text[first] == b' '
                    && matches!(
                        ending,
                        [b' ', b'H', b'T', b'T', b'P', b'/', b'0'..=b'9', b'.', b'0'..=b'9']
                    );
                let within =
                    cells::part_between(part, [first, query, last, end].map(|at| at - start));
                is_usual.then_some((start + within.start, start + within.end))
            }
            Source::Joined(..) => None,
        }
    }
}
