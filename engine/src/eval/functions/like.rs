//! `LIKE`, and the tests that are simple cases of it, such as `starts_with`.
//!
//! A pattern is cut at each `%`. Its first piece must start the text and its last must end it. Each of the others is
//! taken where it first occurs after the one before, which leaves the most room for the rest:
//!
//! ```text
//! /api/%/users/%.json
//! /api/v2/users/17.json
//! ^^^^^  ^^^^^^^  ^^^^^
//! ```

use super::contract::{Arguments, Prepared, Setup, kernel, prepared};
use super::texts::flip_case;
use crate::batch::{RowSet, Texts};
use crate::eval::column::Column;
use crate::eval::search::{Needle, ascii_rows};
use crate::simd::Simd;

/// The bytes between two `%`, with `None` for each `_`.
type Piece = Vec<Option<u8>>;

pub fn pattern(ignores_case: bool, setup: &Setup) -> Prepared {
    // Ignoring case needs an ASCII pattern: some other letters fold to ASCII, as the Kelvin sign does to `k`.
    let pattern = setup.text(1).filter(|own| !ignores_case || own.is_ascii())?;
    let escape = if setup.has(2) { setup.text(2)?.chars().next() } else { None };
    let (mut pieces, mut letters) = (vec![Piece::new()], pattern.chars());
    let bytes = |letter: char| {
        let letter = if ignores_case { letter.to_ascii_lowercase() } else { letter };
        letter.to_string().into_bytes().into_iter().map(Some)
    };
    while let Some(letter) = letters.next() {
        match letter {
            _ if Some(letter) == escape => pieces.last_mut()?.extend(bytes(letters.next()?)),
            '%' => pieces.push(Piece::new()),
            '_' => pieces.last_mut()?.push(None),
            _ => pieces.last_mut()?.extend(bytes(letter)),
        }
    }
    of_pieces(&pieces, ignores_case)
}

/// The kernel of `contains`, `starts_with` and `ends_with`. With `may_follow`, the searched text may follow other text.
/// With `may_precede`, it may precede other text.
pub fn within(may_follow: bool, may_precede: bool, setup: &Setup) -> Prepared {
    let (piece, anything) = (setup.text(1)?.bytes().map(Some).collect(), Piece::new);
    let pieces = [may_follow.then(anything), Some(piece), may_precede.then(anything)];
    of_pieces(&pieces.into_iter().flatten().collect::<Vec<_>>(), false)
}

fn of_pieces(pieces: &[Piece], ignores_case: bool) -> Prepared {
    let mut needles: Vec<_> =
        pieces.iter().map(|piece| Needle::with_wildcards(piece)).collect::<Option<_>>()?;
    prepared(Like {
        prefix: needles.remove(0),
        suffix: needles.pop(),
        middle: needles,
        needs_ascii: ignores_case || pieces.iter().flatten().any(Option::is_none),
        lowercase: ignores_case.then(Box::default),
    })
}

struct Like {
    prefix: Needle,
    middle: Vec<Needle>,
    /// The piece after the last `%`. `None` for a pattern without `%`, which is all in `prefix`.
    suffix: Option<Needle>,
    /// Whether only ASCII cells can be handled. Only there does `_` match one byte, and case depend on one bit.
    needs_ascii: bool,
    /// Room for the cells in small letters, if case is ignored.
    lowercase: Option<Box<Texts>>,
}

kernel!(Like);

impl Like {
    #[inline(always)]
    fn compute<S: Simd>(&mut self, simd: S, arguments: Arguments, out: &mut Column) -> RowSet {
        let (mut cells, mut rows) = (arguments.cells(0), arguments.rows);
        if self.needs_ascii {
            rows = ascii_rows(simd, cells, rows);
        }
        if let Some(lowercase) = &mut self.lowercase {
            lowercase.clear();
            flip_case(cells, rows, b'A', lowercase);
        }
        if let Some(lowercase) = &self.lowercase {
            cells = lowercase.cells();
        }
        out.judge(
            rows,
            rows.filter(
                #[inline(always)]
                |row| self.matches(simd, cells.padded(row), cells.length(row)),
            ),
        )
    }

    #[inline(always)]
    fn matches<S: Simd>(&self, simd: S, text: &[u8], length: usize) -> bool {
        let (prefix, mut from) = (&self.prefix, self.prefix.length);
        let Some(suffix) = &self.suffix else {
            return (length == from) & prefix.is_at(simd, text, 0);
        };
        let to = length.saturating_sub(suffix.length);
        let has_ends = (length >= from + suffix.length)
            & (prefix.length == 0 || prefix.is_at(simd, text, 0))
            & (suffix.length == 0 || suffix.is_at(simd, text, to));
        for needle in &self.middle {
            match needle.find(simd, text, from, to) {
                Some(found) => from = found + needle.length,
                None => return false,
            }
        }
        has_ends
    }
}
