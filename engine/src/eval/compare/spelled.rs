//! Compares a column of text with one text, under the rules for keys.
//!
//! ASCII has one spelling, so its bytes are compared. Other cells are decoded and composed, once for each distinct one.
//! When compared with `Zürich`, the cell `Bern` is decided by its bytes. `Zu\u{308}rich` is
//! composed once, and its result is cached.

use std::cmp::Ordering;
use std::hash::{BuildHasher, RandomState};
use std::hint::select_unpredictable;

use brc_common::text::encoding::Undecoded;
use brc_common::text::is_blank;
use brc_common::text::spelling::Spelling;

use super::orders::{Orders, UNKNOWN};
use super::texts::{by_heads, padded};
use crate::batch::{Cells, ROWS, RowSet};
use crate::eval::context::Context;
use crate::simd::{CHUNK, Routine, Simd, at};
use crate::table::{KeyHasher, KeyTable};

/// The cells that were decided are forgotten when they take this much memory.
const MEMO_BYTES: usize = 4 << 20;

pub struct SpelledTest {
    column: usize,
    /// In its plain spelling.
    operand: String,
    spelling: Spelling,
    seen: KeyTable,
    /// For each cell that was seen.
    decided: Vec<Result<Ordering, Undecoded>>,
}

impl SpelledTest {
    pub fn new(column: usize, operand: &str, spelling: Spelling) -> Self {
        let hasher = KeyHasher::new(RandomState::new().hash_one(column));
        Self {
            column,
            operand: spelling.plain(operand).into(),
            spelling,
            seen: KeyTable::new(hasher),
            decided: Vec::new(),
        }
    }

    pub fn order(&mut self, context: &mut Context, mut rows: RowSet, Orders(orders): &mut Orders) {
        let (cells, spelling) = (context.batch.column(self.column), self.spelling);
        let ascii = OrderAscii { cells, rows, operand: self.operand.as_bytes(), spelling, orders };
        let others = context.parser.kernel.run(ascii).unwrap_or(rows);
        if others.is_empty() {
            return;
        }
        if self.seen.bytes() > MEMO_BYTES {
            self.seen.clear();
            self.decided.clear();
        }
        let mut ids = [0; ROWS];
        self.seen.look_up(context.parser.kernel, cells, others, &mut ids);
        for row in others {
            // New cells get their ids in the order of their rows.
            if ids[row] as usize == self.decided.len() {
                context.findings.by_reference.insert(row);
                let compare = |text: &str| spelling.compare(text, &self.operand);
                let encoding = context.encodings[self.column];
                self.decided.push(encoding.judge(self.seen.key(ids[row]), compare));
            }
            match self.decided[ids[row] as usize] {
                Ok(order) => orders[row] = order as u8,
                Err(why) => {
                    orders[row] = UNKNOWN;
                    context.findings.reject(&mut rows, row, self.column, why.into());
                }
            }
        }
    }
}

/// Orders the cells that are ASCII, and returns the others.
struct OrderAscii<'a> {
    cells: Cells<'a>,
    rows: RowSet,
    operand: &'a [u8],
    spelling: Spelling,
    orders: &'a mut [u8; ROWS],
}

impl Routine for OrderAscii<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self { cells, rows, operand, spelling, orders } = self;
        let padded = padded(operand);
        let is_bytewise = operand.len() < CHUNK && !spelling.ignores_case;
        for row in rows {
            let (text, length) = (cells.padded(row), cells.length(row));
            let head = at::<_, CHUNK>(text, 0);
            let is_ascii = simd.non_ascii(head).trailing_zeros() as usize >= length.min(CHUNK)
                && (length <= CHUNK || text[..length].is_ascii());
            let is_padded =
                !spelling.is_exact & (is_blank(head[0]) | (cells.tail::<1>(row, 0)[0] <= b' '));
            let order = if is_bytewise & !is_padded {
                by_heads(simd, (head, length), (&padded, operand.len()))
            } else {
                let cell = spelling.trim_ascii(&text[..length]);
                let fold = |byte: &u8| {
                    if spelling.ignores_case { byte.to_ascii_lowercase() } else { *byte }
                };
                cell.iter().map(fold).cmp(operand.iter().copied())
            };
            orders[row] = select_unpredictable(is_ascii, order as u8, UNKNOWN);
        }
        RowSet::matching(simd, orders, UNKNOWN).and(rows)
    }
}
