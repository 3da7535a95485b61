//! Every value of each group, from which percentiles are made.

use std::collections::BTreeMap;

use brc_common::plan::{Function, Precision};
use brc_common::{Decimal, Scaled, Value};
use prefetch_index::prefetch_index;

use super::columns::{Blob, Columns};
use super::contract::{Accumulator, Sibling, Update};
use super::values::{Entry, MAX_COUNT, Values};
use crate::batch::{RowSet, Vector};

pub struct Frequencies {
    precision: Precision,
    groups: Vec<Values>,
    value_bytes: usize,
    /// What is left of the group that is being exported.
    leaving: (Vec<i64>, i16, Vec<Entry>, BTreeMap<Decimal, u64>),
}

/// One item of an exported group. Its encoding starts with a count: 0 marks a list, and a negative count a long value.
pub enum Item<'a> {
    /// Little-endian mantissas of one scale, each of so many bytes: 4 or 8.
    List {
        scale: i16,
        width: usize,
        bytes: &'a [u8],
    },
    Short(Entry),
    Long(Decimal, u64),
}

impl<'a> Item<'a> {
    #[inline(always)]
    pub fn read(blob: &mut Blob<'a>) -> Option<Self> {
        match blob.integer::<i64>().filter(|count| count.unsigned_abs() <= MAX_COUNT)? {
            0 => {
                let scale = Scaled::new(1, blob.integer::<i16>()?.into())?.scale;
                let (width, bytes) = (if blob.flag()? { 8 } else { 4 }, blob.bytes()?);
                (bytes.len() % width == 0).then_some(Self::List { scale, width, bytes })
            }
            count @ ..0 => Some(Self::Long(blob.decimal()?, count.unsigned_abs())),
            count => {
                let Scaled { mantissa, scale } = blob.scaled()?;
                Some(Self::Short(Entry::new(mantissa.try_into().ok()?, scale, count as u64)))
            }
        }
    }

    #[inline]
    pub fn write(&self, out: &mut Columns) {
        match self {
            Self::Short(entry) => {
                out.put(entry.count());
                out.put_scaled(entry.value());
            }
            Self::Long(value, count) => {
                out.put(-i128::from(*count));
                out.put_decimal(value);
            }
            Self::List { scale, width, bytes } => {
                out.put(0);
                out.put(*scale);
                out.put(*width == 8);
                out.put_bytes(bytes);
            }
        }
    }

    /// Calls `visit` with each value of a list as an item of its own. Any other item is passed on unchanged.
    pub fn for_each<E>(self, mut visit: impl FnMut(Self) -> Result<(), E>) -> Result<(), E> {
        let Self::List { scale, width, bytes } = self else { return visit(self) };
        mantissas(width, bytes)
            .try_for_each(|mantissa| visit(Self::Short(Entry::new(mantissa, scale, 1))))
    }

    /// The value and its count, or `None` for a list.
    pub fn into_value(self) -> Option<(Decimal, u64)> {
        match self {
            Self::Short(entry) => Some((entry.value().into(), entry.count())),
            Self::Long(value, count) => Some((value, count)),
            Self::List { .. } => None,
        }
    }
}

#[inline(always)]
fn mantissas(width: usize, bytes: &[u8]) -> impl ExactSizeIterator<Item = i64> {
    let (narrow, wide) = (bytes.as_chunks().0, bytes.as_chunks().0);
    (0..bytes.len() / width).map(move |index| match width {
        4 => i32::from_le_bytes(narrow[index]).into(),
        _ => i64::from_le_bytes(wide[index]),
    })
}

fn write_list(mantissas: &[i64], scale: i16, out: &mut Columns) {
    let is_narrow =
        mantissas.iter().fold(true, |all, &mantissa| all & i32::try_from(mantissa).is_ok());
    let (width, bytes): (_, Vec<u8>) = match is_narrow {
        true => {
            (4, mantissas.iter().flat_map(|&mantissa| (mantissa as i32).to_le_bytes()).collect())
        }
        false => (8, mantissas.iter().flat_map(|mantissa| mantissa.to_le_bytes()).collect()),
    };
    Item::List { scale, width, bytes: &bytes }.write(out);
}

pub fn interpolate([below, above]: &[Decimal; 2], share: &Decimal) -> Value {
    Value::Exact(below + &(&(above - below) * share))
}

impl Frequencies {
    pub fn new(precision: Precision) -> Self {
        Self { precision, groups: Vec::new(), value_bytes: 0, leaving: Default::default() }
    }

    #[inline(always)]
    fn change<T>(&mut self, group: u32, change: impl FnOnce(&mut Values) -> T) -> T {
        let values = &mut self.groups[group as usize];
        self.value_bytes -= values.bytes();
        let result = change(values);
        self.value_bytes += values.bytes();
        result
    }

    #[inline(never)]
    fn add(&mut self, group: u32, value: Scaled) {
        let value = if self.precision == Precision::Exact { value } else { value.shortened() };
        match value.mantissa.try_into() {
            Ok(mantissa) if self.groups[group as usize].add_in_place(mantissa, value.scale) => {}
            Ok(mantissa) => {
                self.change(group, |values| values.add(Entry::new(mantissa, value.scale, 1)))
            }
            Err(_) => self.change(group, |values| values.add_long(value.into(), 1)),
        }
    }
}

impl Accumulator for Frequencies {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, Values::default);
    }

    fn clear(&mut self) {
        self.groups.clear();
        self.value_bytes = 0;
    }

    fn update(&mut self, update: &Update, values: Vector) {
        let Vector::Numbers(numbers) = values else { return };
        let mut left = update.rows.and(numbers.short);
        if self.precision == Precision::Exact {
            let groups = self.groups.as_mut_slice();
            std::mem::replace(&mut left, RowSet::EMPTY).each(
                #[inline(always)]
                |row| {
                    if !groups[update.groups[row] as usize]
                        .add_in_place(numbers.mantissas[row], numbers.scales[row])
                    {
                        left.insert(row);
                    }
                },
            );
        }
        for (row, number) in left
            .into_iter()
            .map(|row| (row, numbers.get(row)))
            .chain(numbers.long_among(update.rows))
        {
            self.add(update.groups[row], number);
        }
        for (row, number) in numbers.huge_among(update.rows) {
            let value = if self.precision == Precision::Exact {
                number.clone()
            } else {
                number.divide_to_digits(1, 3)
            };
            self.change(update.groups[row], |values| values.add_long(value, 1));
        }
    }

    fn export(&mut self, group: u32, out: &mut Columns, room: usize) -> bool {
        if self.groups[group as usize].bytes() > 0 {
            self.leaving = self.change(group, std::mem::take).into_parts();
        }
        let ((listed, scale, short, long), end) = (&mut self.leaving, out.blobs.len() + room);
        if !listed.is_empty() {
            let kept = listed.len().saturating_sub(room / size_of::<i64>());
            write_list(&listed[kept..], *scale, out);
            listed.truncate(kept);
        }
        while out.blobs.len() < end
            && let Some(item) = short
                .pop()
                .map(Item::Short)
                .or_else(|| long.pop_first().map(|(value, count)| Item::Long(value, count)))
        {
            item.write(out);
        }
        let has_more = !listed.is_empty() || !short.is_empty() || !long.is_empty();
        if !has_more {
            self.leaving = Default::default();
        }
        has_more
    }

    fn accepts(&self, columns: &Columns, index: usize, _rows: u64) -> bool {
        columns.blob(index).holds_only(Item::read)
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        for (index, &group) in (first..).zip(groups) {
            let mut blob = columns.blob(index);
            while let Some(item) = Item::read(&mut blob) {
                self.change(group, |values| match item {
                    Item::List { scale, width: 4, bytes } => {
                        values.add_all(mantissas(4, bytes), scale)
                    }
                    Item::List { scale, bytes, .. } => values.add_all(mantissas(8, bytes), scale),
                    Item::Short(entry) => values.add(entry),
                    Item::Long(value, count) => values.add_long(value, count),
                });
            }
        }
    }

    fn finish(&self, function: Function, group: u32, sibling: Sibling) -> Option<Value> {
        let (rank, share) = function.place_among(sibling(Function::Count)?.count()?)?;
        Some(interpolate(&self.groups[group as usize].at_and_after(rank)?, &share))
    }

    fn is_whole(&self, group: u32, sibling: Sibling) -> bool {
        sibling(Function::Count) == Some(Value::Count(self.groups[group as usize].count()))
    }

    fn prefetch(&self, group: u32) {
        prefetch_index(&self.groups, group as usize);
    }

    fn bytes(&self) -> usize {
        size_of_val(&self.groups[..]) + self.value_bytes
    }
}
