//! The kernel of templates. It lists the line ends, and then takes one field at a time, for all rows:
//!
//! ```text
//! template   $client [$time] "$request"
//! row 0      10.0.0.1▸[04/Mar/2021:…▸ "GET / HTTP/1.1▸
//! row 1      ::1▸[04/Mar/2021:…▸ "-▸
//! ```
//!
//! One vector finds the first byte that can end the field, or that the field cannot hold. No row waits for another,
//! so the CPU works on several at once. Where the closing text is not at that byte, the reference finds the end.

use brc_common::grammar::{Field, Shape, Source};

use super::Form;
use super::reference::{self, field_end, forbids, least_length, may_be_list, may_follow};
use crate::batch::{ROWS, Records, RowSet};
use crate::format::index::{Marker, Marks};
use crate::format::named::{Marked, put_in_arena};
use crate::simd::{ByteSet, CHUNK, Simd};

const BACKSLASH: ByteSet = ByteSet::of(b"\\\n");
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

/// How the end of a field is found.
#[derive(Clone, Copy)]
pub struct Step {
    stops: ByteSet,
    /// The byte before the closing text and the first seven of that as a word, and which bits of it count.
    closing: u64,
    mask: u64,
    may_be_list: bool,
    /// The first stop is no guide to its end.
    is_odd: bool,
}

impl Step {
    pub fn new(field: &Field, separator: u8) -> Self {
        let others: Vec<u8> =
            (0..0x80).filter(|&byte| !forbids(field.shape, separator, byte)).collect();
        let (first, known) =
            (&field.closing[..field.closing.len().min(1)], field.closing.len().min(7));
        let mut closing = [0; 8];
        closing[1..=known].copy_from_slice(&field.closing[..known]);
        let escape: &[u8] = if field.shape == Shape::Quoted { b"\\" } else { b"" };
        Self {
            stops: ByteSet::of(&others).complement().with(first).with(escape).with(b"\n"),
            closing: u64::from_le_bytes(closing),
            mask: !u64::MAX.unbounded_shl(8 * known as u32) << 8,
            may_be_list: may_be_list(field),
            is_odd: field.blanks > 0 || !first.is_ascii() || !separator.is_ascii(),
        }
    }
}

/// Returns those of `rows` that fit the template, with the bounds of their fields.
#[inline(always)]
pub fn split<S: Simd>(
    simd: S,
    Form { template, steps, .. }: &Form,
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
    for ((field, &step), bounds) in template.fields.iter().zip(steps).zip(bounds) {
        bounds.starts = next;
        let mut odd = if step.is_odd { rows } else { RowSet::EMPTY };
        let (least, closing) = (least_length(field.shape), field.closing.len());
        rows.without(odd).each(
            #[inline(always)]
            |row| {
                let (start, line_end) = (next[row] as usize, line_ends[row] as usize);
                let end = simd.find(text, start, &step.stops).min(line_end);
                let around = text.get(end.wrapping_sub(1)..).and_then(<[u8]>::first_chunk);
                let is_closed = around.is_some_and(|around| {
                    (u64::from_le_bytes(*around) & step.mask == step.closing)
                        & !(step.may_be_list & ((around[0] == b',') | (around[2] == b':')))
                });
                if !(is_closed & (end >= start + least) & (end + closing <= line_end)) {
                    odd.insert(row);
                }
                bounds.ends[row] = end as u32;
            },
        );
        if closing > 7 {
            odd = odd
                .or(rows
                    .filter(|row| !text[bounds.ends[row] as usize..].starts_with(&field.closing)));
        }
        for row in odd {
            match field_end(
                field,
                template.separator,
                &text[..line_ends[row] as usize],
                next[row] as usize,
            ) {
                Some(end) => bounds.ends[row] = end as u32,
                None => rows.remove(row),
            }
        }
        for (next, end) in next.iter_mut().zip(&bounds.ends) {
            *next = end.wrapping_add(closing as u32);
        }
    }
    rows.filter(
        #[inline(always)]
        |row| {
            let rest = text.get(next[row] as usize..line_ends[row] as usize);
            rest.is_some_and(|rest| rest.is_empty() || may_follow(template, rest))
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
                let field = |field: usize| {
                    let (start, end) = self.bounds[field].of(row);
                    (&self.text[start..end], self.form.has_escapes(field))
                };
                cell.clear();
                reference::write(source, field, cell);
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
                (!self.form.has_escapes(field) || simd.find(text, start, &BACKSLASH) >= end)
                    .then_some((start, end))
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
                    reference::part_between(part, [first, query, last, end].map(|at| at - start));
                is_usual.then_some((start + within.start, start + within.end))
            }
            Source::Joined(first, second) => {
                let ((start, gap), (after, end)) =
                    (self.bounds[first].of(row), self.bounds[second].of(row));
                let is_plain = !self.form.has_escapes(first) && !self.form.has_escapes(second);
                (is_plain && after == gap + 1 && text[gap] == b' ').then_some((start, end))
            }
        }
    }
}
