//! Functions that measure text, or that write a new one.

use brc_common::scalar::letters;

use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use crate::batch::{Cells, RowSet, Texts};
use crate::eval::column::Column;
use crate::eval::search::{Needle, ascii_rows};
use crate::eval::words::accept;
use crate::simd::{Simd, at, at_mut};

/// A longer result is left to the reference, which knows how long one may be.
const LONGEST_RESULT: usize = 64 << 10;

pub fn length(_: &Setup) -> Prepared {
    prepared(Length)
}

struct Length;

kernel!(Length);

impl Length {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (cells, rows, out) = (arguments.cells(0), arguments.rows, out.numbers());
        for row in 0..rows.end() {
            out.mantissas[row] = cells.spans.lengths[row].into();
        }
        for row in rows.without(ascii_rows(simd, cells, rows)) {
            out.mantissas[row] = letters(cells.get(row));
        }
        accept(out, 0, rows);
        rows
    }
}

/// `first` is `A` to make capitals small, and `a` for the opposite.
pub fn change_case(first: u8) -> Prepared {
    prepared(ChangeCase { first })
}

struct ChangeCase {
    first: u8,
}

kernel!(ChangeCase);

impl ChangeCase {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (cells, out) = (arguments.cells(0), out.texts());
        out.present = ascii_rows(simd, cells, arguments.rows);
        flip_case(cells, out.present, self.first, &mut out.own);
        out.present
    }
}

/// Copies cells, and gives the other case to the 26 letters from `first` on.
#[inline(always)]
pub fn flip_case(cells: Cells, rows: RowSet, first: u8, out: &mut Texts) {
    const STEP: usize = 32;
    rows.each(
        #[inline(always)]
        |row| {
            let (text, length, mut start) = (cells.padded(row), cells.length(row), 0);
            let room = out.arena.room(length);
            while start < length {
                let mut bytes = *at::<_, STEP>(text, start);
                for byte in &mut bytes {
                    *byte ^= if byte.wrapping_sub(first) < 26 { b'a' - b'A' } else { 0 };
                }
                *at_mut(room, start) = bytes;
                start += STEP;
            }
            out.keep(row, length);
        },
    );
}

pub fn concat(_: &Setup) -> Prepared {
    prepared(Concat)
}

/// It skips the parts that are missing.
struct Concat;

kernel!(Concat);

impl Concat {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, _: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let parts: Vec<_> =
            arguments.vectors.iter().map(|part| (part.cells(), part.present())).collect();
        let out = out.texts();
        out.present = arguments.rows.filter(
            #[inline(always)]
            |row| {
                let mut length = 0;
                for (cells, _) in parts.iter().filter(|(_, present)| present.contains(row)) {
                    let end = length + cells.length(row);
                    if end > LONGEST_RESULT {
                        return false;
                    }
                    cells.copy_to(row, &mut out.own.arena.room(end)[length..]);
                    length = end;
                }
                out.own.keep(row, length);
                true
            },
        );
        out.present
    }
}

pub fn replace(setup: &Setup) -> Prepared {
    let old = Needle::of(setup.text(1)?.as_bytes()).filter(|old| old.length > 0)?;
    prepared(Replace { old, new: setup.text(2)?.into() })
}

struct Replace {
    old: Needle,
    new: Vec<u8>,
}

kernel!(Replace);

impl Replace {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (cells, out) = (arguments.cells(0), out.texts());
        let longest = LONGEST_RESULT / self.new.len().max(1);
        out.present = arguments.rows.filter_densely(|row| cells.length(row) <= longest);
        let Texts { arena, spans } = &mut out.own;
        for row in out.present {
            let (text, length, start, mut done) =
                (cells.padded(row), cells.length(row), arena.keep(0), 0);
            while let Some(found) = self.old.find(simd, text, done, length) {
                arena.push(&text[done..found]);
                arena.push(&self.new);
                done = found + self.old.length;
            }
            arena.push(&text[done..length]);
            spans.set(row, start, arena.keep(0) - start);
        }
        out.present
    }
}
