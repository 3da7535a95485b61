//! Finishes a group that has more values than memory holds, from one walk over them in order.

use brc_common::plan::{Call, Function};
use brc_common::{Decimal, Value};

use super::Kind;
use super::columns::{Blob, Columns};
use super::distinct::{Tally, read_text};
use super::frequencies::{Item, interpolate};

/// Calls `visit` with a sort key and a payload for each value in `columns`, whose kind [keeps its
/// values](Kind::keeps_values). Returns the total count of the numbers, or 0 for texts.
pub fn list_values<E>(
    kind: Kind,
    columns: &Columns,
    mut visit: impl FnMut(&[u8], &[u8]) -> Result<(), E>,
) -> Result<u64, E> {
    let (mut blob, mut total) = (Blob::new(&columns.blobs), 0u64);
    if kind != Kind::Frequencies {
        while let Some((text, tally)) = read_text(&mut blob, kind == Kind::Mode) {
            visit(text, tally)?;
        }
        return Ok(0);
    }
    let (mut order, mut written) = (Vec::new(), Columns::default());
    while let Some(item) = Item::read(&mut blob) {
        item.for_each(|item| {
            order.clear();
            written.blobs.clear();
            item.write(&mut written);
            if let Some((value, count)) = item.into_value() {
                value.write_order(&1.into(), &mut order);
                total = total.saturating_add(count);
            }
            visit(&order, &written.blobs)
        })?;
    }
    Ok(total)
}

/// Works out one call from the values that [`list_values`] showed, once those are sorted.
pub enum Walk {
    Percentile {
        rank: u64,
        share: Decimal,
        passed: u64,
        found: Vec<Decimal>,
    },
    Texts {
        function: Function,
        count: u64,
        last: Option<(Vec<u8>, Tally)>,
        best: Option<(Vec<u8>, Tally)>,
    },
}

impl Walk {
    /// `numbers` is the count of the group's numbers. Returns `None` if the call has no value for that count.
    pub fn new(Call { function, .. }: Call, numbers: u64) -> Option<Self> {
        Some(match function {
            Function::Distinct | Function::Mode => {
                Self::Texts { function, count: 0, last: None, best: None }
            }
            _ => {
                let (rank, share) = function.place_among(numbers)?;
                Self::Percentile { rank, share, passed: 0, found: Vec::new() }
            }
        })
    }

    #[inline]
    pub fn step(&mut self, order: &[u8], rest: &[u8]) {
        match self {
            Self::Percentile { rank, passed, found, .. } => {
                let Some((value, count)) =
                    Item::read(&mut Blob::new(rest)).and_then(Item::into_value)
                else {
                    return;
                };
                *passed = passed.saturating_add(count);
                while found.len() < 2 && *rank + (found.len() as u64) < *passed {
                    found.push(value.clone());
                }
            }
            Self::Texts { function, count, last, best } => {
                let tally = Tally::read(rest);
                let is_new = last.as_ref().is_none_or(|(text, _)| text != order);
                let (text, own) = last.get_or_insert_default();
                if is_new {
                    order.clone_into(text);
                    (*own, *count) = (tally, *count + 1);
                } else {
                    *own = own.joined(tally);
                }
                // A text's standing only improves as its tallies are joined.
                if *function == Function::Mode
                    && best.as_ref().is_none_or(|(_, best)| own.standing() < best.standing())
                {
                    best.clone_from(last);
                }
            }
        }
    }

    pub fn end(self) -> Option<Value> {
        match self {
            Self::Percentile { share, found, .. } => {
                Some(interpolate(&[found.first()?.clone(), found.last()?.clone()], &share))
            }
            Self::Texts { function: Function::Distinct, count, .. } => Some(Value::Count(count)),
            Self::Texts { best, .. } => Some(Value::Text(String::from_utf8_lossy(&best?.0).into())),
        }
    }
}
