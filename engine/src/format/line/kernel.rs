//! The kernel of templates. It lists the line ends, and then takes one field at a time, for all rows:
//!
//! ```text
//! template   $client [$time] "$request"
//! row 0      10.0.0.1▸[04/Mar/2021:…▸ "GET / HTTP/1.1▸
//! row 1      ::1▸[04/Mar/2021:…▸ "-▸
//! ```
//!
//! No row waits for another, so the CPU works on several at once. Where a field's [probe](super::probe) proves nothing,
//! the reference finds the end of that one field.

use brc_common::grammar::{Part, Source};

use super::probe::{Ends, Verdicts, bytes_at};
use super::reference::{field_end, may_follow};
use super::{Form, cells};
use crate::batch::{ROWS, Records, RowSet, Spans};
use crate::format::named::{Marked, Marker, Marks, Surroundings, put_in_arena};
use crate::simd::{FewBytes, Simd};

const IN_REQUEST: FewBytes = FewBytes::of(b" ?").unwrap();
/// The length of a request's protocol with the blank before it, as in ` HTTP/1.1`.
const PROTOCOL_BYTES: usize = 9;

pub struct LineEnds;

impl Marker for LineEnds {
    const HAS_MARKS: bool = false;

    #[inline(always)]
    fn mark<S: Simd>(&mut self, _: S, _: Surroundings, _: u64) -> Marks {
        Marks { marked: 0, doubts: 0 }
    }
}

/// Where one field starts and ends in each row.
#[derive(Clone)]
pub struct Bounds {
    starts: [u32; ROWS],
    ends: Ends,
    /// The rows that fit the template up to the field.
    reached: RowSet,
    /// Those in which its probe found its end.
    proved: RowSet,
}

impl Bounds {
    pub const EMPTY: Self =
        Self { starts: [0; _], ends: Ends::EMPTY, reached: RowSet::EMPTY, proved: RowSet::EMPTY };

    #[inline(always)]
    fn of(&self, row: usize) -> (usize, usize) {
        (self.starts[row] as usize, self.ends.at[row] as usize)
    }

    /// Starts the field in each of `rows` at `distance` bytes after that row's entry in `positions`.
    #[inline(always)]
    fn start_after(&mut self, positions: &[u32], distance: u32, rows: RowSet) {
        for (start, position) in self.starts[..rows.end()].iter_mut().zip(positions) {
            *start = position.wrapping_add(distance);
        }
        self.reached = rows;
    }
}

/// Returns those of `rows` that fit the template, with the bounds of their fields.
///
/// On entry, `bounds` holds the previous template's fields. That template was tried on at least these rows.
#[inline(always)]
pub fn split<S: Simd>(
    simd: S,
    Form { template, steps, shared, doubts_more, .. }: &Form,
    lines: Marked,
    mut rows: RowSet,
    row_starts: &[u32; ROWS + 1],
    bounds: &mut [Bounds],
) -> RowSet {
    let (Marked { text, line_ends, .. }, opening) = (lines, &template.opening);
    if *shared > 0 {
        rows = rows.and(bounds[*shared].reached);
    } else {
        if !opening.is_empty() {
            rows = rows.filter(|row| text[row_starts[row] as usize..].starts_with(opening));
        }
        bounds[0].start_after(row_starts, opening.len() as u32, rows);
    }
    for (index, (field, step)) in template.fields.iter().zip(steps).enumerate().skip(*shared) {
        let [own, next, ..] = &mut bounds[index..] else { unreachable!("each has a next one") };
        let Verdicts { proved, misfits } =
            step.find_ends(simd, lines, rows, &own.starts, &mut own.ends);
        (own.proved, rows) = (proved, rows.without(misfits));
        for row in rows.without(proved) {
            let line = &text[..line_ends[row] as usize];
            match field_end(field, template.separator, line, own.starts[row] as usize) {
                Some(end) => own.ends.at[row] = end as u32,
                None => rows.remove(row),
            }
        }
        next.start_after(&own.ends.at, step.closing_length, rows);
    }
    let (rests, mut has_rest) = (&bounds[steps.len()].starts, [0; ROWS]);
    for row in 0..rows.end() {
        has_rest[row] = u8::from(rests[row] != line_ends[row]);
    }
    for row in RowSet::matching(simd, &has_rest, 1).and(rows) {
        let is_allowed = |rest: &[u8]| match doubts_more {
            true => rest.trim_ascii().is_empty(),
            false => may_follow(template, rest),
        };
        if !text.get(rests[row] as usize..line_ends[row] as usize).is_some_and(is_allowed) {
            rows.remove(row);
        }
    }
    rows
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
            let in_place = match source {
                Source::Field(field) => self.take_field(simd, field, spans),
                Source::Request(field, part) => self.take_part(simd, field, part, spans),
                Source::Joined(..) => RowSet::EMPTY,
            };
            for row in self.rows.without(in_place) {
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

    /// The rows in which a field's text is its cell.
    #[inline(always)]
    fn plain_rows<S: Simd>(&self, simd: S, field: usize) -> RowSet {
        let (text, step, bounds) = (self.text, &self.form.steps[field], &self.bounds[field]);
        let Some(telling) = &step.telling else { return self.rows };
        let known = if step.proves_cell { self.rows.and(bounds.proved) } else { RowSet::EMPTY };
        known.or(self.rows.without(known).filter(
            #[inline(always)]
            |row| {
                let (start, end) = bounds.of(row);
                let mut first = simd.find(text, start, telling);
                if step.has_port && first < end && text[first] == b':' {
                    first = simd.find(text, first + 1, telling);
                }
                first >= end
            },
        ))
    }

    /// Gives spans to the rows whose cells are in the line as they stand, and returns those.
    #[inline(always)]
    fn take_field<S: Simd>(&self, simd: S, field: usize, spans: &mut Spans) -> RowSet {
        let Bounds { starts, ends, .. } = &self.bounds[field];
        self.rows.each(
            #[inline(always)]
            |row| spans.set(row, starts[row], ends.at[row].wrapping_sub(starts[row])),
        );
        self.plain_rows(simd, field)
    }

    /// The same for a part of a request.
    #[inline(always)]
    fn take_part<S: Simd>(&self, simd: S, field: usize, part: Part, spans: &mut Spans) -> RowSet {
        let (plain, bounds, mut odd) =
            (self.plain_rows(simd, field), &self.bounds[field], RowSet::EMPTY);
        let mut landmarks = [[0; ROWS]; 2];
        plain.each(
            #[inline(always)]
            |row| match request_landmarks(simd, self.text, bounds.of(row)) {
                Some([first, query]) => (landmarks[0][row], landmarks[1][row]) = (first, query),
                None => odd.insert(row),
            },
        );
        let usual = plain.without(odd);
        usual.each(
            #[inline(always)]
            |row| {
                let (start, end) = (bounds.starts[row], bounds.ends.at[row]);
                let at =
                    [start, landmarks[0][row], landmarks[1][row], end - PROTOCOL_BYTES as u32, end];
                let within = cells::part_between(part, at);
                spans.set(row, within.start, within.end - within.start);
            },
        );
        usual
    }
}

/// Of a request such as `GET /a?b HTTP/1.1`: its first blank, and its `?` or else its last blank.
#[inline(always)]
fn request_landmarks<S: Simd>(
    simd: S,
    text: &[u8],
    (start, end): (usize, usize),
) -> Option<[u32; 2]> {
    let last = (end as u32).checked_sub(PROTOCOL_BYTES as u32)? as usize;
    let [b' ', protocol @ ..] = bytes_at::<PROTOCOL_BYTES>(text, last)? else { return None };
    // For the version's two digits, only bit 0x10 is checked. That is enough to tell a digit from a blank.
    const KNOWN: u64 = u64::from_le_bytes(*b"\xff\xff\xff\xff\xff\x10\xff\x10");
    let has_protocol =
        (u64::from_le_bytes(*protocol) ^ u64::from_le_bytes(*b"HTTP/1.1")) & KNOWN == 0;
    let stops = IN_REQUEST.among(simd, bytes_at(text, start)?);
    let first = start + stops.trailing_zeros() as usize;
    let query = match stops & stops.wrapping_sub(1) {
        0 => IN_REQUEST.find(simd, text, first + 1)?,
        others => start + others.trailing_zeros() as usize,
    };
    let is_usual = has_protocol
        && *text.get(first)? == b' '
        && (query == last || (query < last && text[query] == b'?'));
    is_usual.then_some([first as u32, query as u32])
}
