//! Changes the texts that exported groups keep, as loading a state of version 1 must.

use super::Kind;
use super::columns::Columns;
use super::kept::{Kept, read_place, write_place};

/// Puts each value that is kept as a cell, such as that of `first`, through `change`. The columns have passed their check.
pub fn rewrite_kept_texts(kind: Kind, columns: &mut Columns, change: impl Fn(&[u8]) -> Vec<u8>) {
    let has_place_and_rank = match kind {
        Kind::ByPlace(..) | Kind::ByRank(..) => true,
        Kind::Podium(..) => false,
        // Distinct texts are made plain, and so UTF-8, before they are kept. The others keep no text, or are newer.
        Kind::Distinct
        | Kind::Mode
        | Kind::Sketch
        | Kind::Gathered(..)
        | Kind::Summary
        | Kind::Squares
        | Kind::Frequencies => return,
    };
    let groups = columns.ends.count();
    let mut out = Columns::new(0, groups);
    for group in 0..groups {
        let mut blob = columns.blob(group);
        if has_place_and_rank
            && let Some((place, rank)) = read_place(&mut blob).zip(Kept::read(&mut blob))
        {
            write_place(place, &mut out);
            rank.write(&mut out);
        }
        while let Some(value) = Kept::read(&mut blob) {
            match value {
                Kept::Text(text) => Kept::Text(change(&text)).write(&mut out),
                Kept::Null | Kept::Number(_) | Kept::Huge(_) => value.write(&mut out),
            }
        }
        out.end_group();
    }
    (columns.ends, columns.blobs) = (out.ends, out.blobs);
}
