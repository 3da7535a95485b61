//! The count, the sum and the extremes of numbers, which are kept together as nearly every question has them.

use brc_common::plan::Function;
use brc_common::{Decimal, POWERS_OF_TEN, Scaled, Value};
use prefetch_index::prefetch_index;

use super::Integers;
use super::columns::Columns;
use super::contract::{Accumulator, Sibling, Sparse, Update};
use super::wide::Wide;
use crate::batch::{Numbers, ROWS, RowSet, Vector};

/// Once the groups have this many values on average, a new minimum or maximum is rare.
const SETTLED_VALUES: usize = 32;

/// Statistics in machine words, as mantissas at one scale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C, align(32))]
pub struct Narrow {
    /// The count of all values, including those in the group's wide part.
    pub count: u64,
    pub sum: i64,
    pub min: i64,
    pub max: i64,
}

impl Narrow {
    const EMPTY: Self = Self { count: 0, sum: 0, min: i64::MAX, max: i64::MIN };

    #[inline(always)]
    fn has_values(&self) -> bool {
        self.min <= self.max
    }

    /// Computes a statistic from these fields alone, so the group must have no wide part. `None` if it has no values.
    #[inline(always)]
    pub fn finish(&self, function: Function, scale: u8) -> Option<Value> {
        let exact = |mantissa: i64| Decimal::new(mantissa.into(), scale.into());
        Some(match function {
            _ if !self.has_values() => return None,
            Function::Count => Value::Count(self.count),
            Function::Sum => Value::Exact(exact(self.sum)),
            Function::Min => Value::Exact(exact(self.min)),
            Function::Max => Value::Exact(exact(self.max)),
            Function::Mean => Value::Ratio(exact(self.sum), self.count.into()),
            _ => return None,
        })
    }

    /// The same statistics with `decimals` more decimal places, or `None` on overflow.
    #[inline(always)]
    fn refined(self, decimals: u8) -> Option<Self> {
        let refine = |mantissa: i64| mantissa.checked_mul(power_of_ten(decimals));
        Some(Self {
            sum: refine(self.sum)?,
            min: refine(self.min)?,
            max: refine(self.max)?,
            ..self
        })
    }
}

#[inline(always)]
fn power_of_ten(exponent: u8) -> i64 {
    POWERS_OF_TEN[usize::from(exponent)] as i64
}

/// Counts each row, and adds its mantissa times `factor`. Returns the rows for which that does not fit.
///
/// Where a new extreme is rare, a branch around its store is cheaper than always storing.
#[inline(never)]
fn add_rows<const IS_SETTLED: bool>(
    narrow: &mut [Narrow],
    rows: RowSet,
    groups: &[u32; ROWS],
    mantissas: &[i64; ROWS],
    factor: i64,
) -> RowSet {
    let (factor, mut misfits) = (if IS_SETTLED { 1 } else { factor }, RowSet::EMPTY);
    rows.each(
        #[inline(always)]
        |row| {
            let ours = &mut narrow[groups[row] as usize];
            ours.count += 1;
            let value = mantissas[row].checked_mul(factor);
            let Some((value, sum)) =
                value.and_then(|value| Some((value, ours.sum.checked_add(value)?)))
            else {
                return misfits.insert(row);
            };
            ours.sum = sum;
            if !IS_SETTLED || value < ours.min || value > ours.max {
                (ours.min, ours.max) = (ours.min.min(value), ours.max.max(value));
            }
        },
    );
    misfits
}

/// Only the count and the sum, which is all that most questions need. At half the size of a `Narrow`, twice as many
/// groups fit in the cache.
#[derive(Clone, Copy, Default)]
#[repr(C, align(16))]
struct Subtotal {
    count: u64,
    sum: i64,
}

/// Counts each row, and adds its mantissa. Returns the rows for which that does not fit, and leaves those out.
#[inline(never)]
fn add_to_subtotals(
    subtotals: &mut [Subtotal],
    rows: RowSet,
    groups: &[u32; ROWS],
    mantissas: &[i64; ROWS],
) -> RowSet {
    let mut misfits = RowSet::EMPTY;
    rows.each(
        #[inline(always)]
        |row| {
            let ours = &mut subtotals[groups[row] as usize];
            match ours.sum.checked_add(mantissas[row]) {
                Some(sum) => *ours = Subtotal { count: ours.count + 1, sum },
                None => misfits.insert(row),
            }
        },
    );
    misfits
}

/// Each group has a narrow part for values that fit in machine words, and may have a wide part for the rest.
#[derive(Default)]
pub struct Summaries {
    narrow: Vec<Narrow>,
    /// The decimal scale that all narrow parts share. It only grows.
    scale: u8,
    wide: Sparse<Wide>,
    bin_bytes: usize,
    /// The values that batches have brought since a group was last moved out.
    added: usize,
    /// If no extremes are wanted, rows go here until the table is drained. They have the scale of the narrow parts.
    subtotals: Option<Vec<Subtotal>>,
}

impl Summaries {
    /// A faster variant for plans that need no minimum or maximum. The extremes that it reports are meaningless.
    pub fn without_extremes() -> Self {
        Self { subtotals: Some(Vec::new()), ..Self::default() }
    }

    /// Adds several values at once.
    #[inline(always)]
    pub(crate) fn add(&mut self, group: u32, theirs: Narrow, scale: u8) {
        self.narrow[group as usize].count += theirs.count;
        if !theirs.has_values() {
            return;
        }
        if scale > self.scale {
            self.refine(scale);
        }
        let ours = &mut self.narrow[group as usize];
        match theirs
            .refined(self.scale - scale)
            .and_then(|theirs| Some((theirs, ours.sum.checked_add(theirs.sum)?)))
        {
            Some((theirs, sum)) => {
                *ours = Narrow {
                    sum,
                    min: ours.min.min(theirs.min),
                    max: ours.max.max(theirs.max),
                    ..*ours
                }
            }
            None => self.widen(group, theirs, scale),
        }
    }

    /// Adds values that overflow a group's narrow part to its wide part. The caller has already counted them.
    #[cold]
    fn widen(&mut self, group: u32, values: Narrow, scale: u8) {
        let wide = self.wide.make(group);
        wide.sum.add(values.sum.into(), scale.into(), &mut self.bin_bytes);
        // Move the narrow sum over too, so that later values fit in the narrow part again.
        wide.sum.add(
            std::mem::take(&mut self.narrow[group as usize].sum).into(),
            self.scale.into(),
            &mut self.bin_bytes,
        );
        for mantissa in [values.min, values.max] {
            wide.compare(Scaled { mantissa: mantissa.into(), scale: scale.into() });
        }
    }

    #[cold]
    fn refine(&mut self, scale: u8) {
        self.settle();
        for group in 0..self.narrow.len() {
            let old = self.narrow[group];
            if old.has_values() {
                let refined = old.refined(scale - self.scale);
                self.narrow[group] =
                    refined.unwrap_or(Narrow { count: old.count, ..Narrow::EMPTY });
                if refined.is_none() {
                    self.widen(group as u32, old, self.scale);
                }
            }
        }
        self.scale = scale;
    }

    fn add_aligned(&mut self, update: &Update, numbers: &Numbers, scale: u8) {
        if scale > self.scale {
            self.refine(scale);
        }
        let (mut rows, factor) = (update.rows.and(numbers.short), power_of_ten(self.scale - scale));
        if let Some(subtotals) = self.subtotals.as_mut().filter(|_| factor == 1) {
            subtotals.resize(self.narrow.len(), Subtotal::default());
            rows = add_to_subtotals(subtotals, rows, update.groups, &numbers.mantissas);
        }
        let is_settled = factor == 1 && self.added >= SETTLED_VALUES * self.narrow.len();
        let add = if is_settled { add_rows::<true> } else { add_rows::<false> };
        let misfits = add(&mut self.narrow, rows, update.groups, &numbers.mantissas, factor);
        self.added += rows.size();
        for row in misfits {
            let value = numbers.mantissas[row];
            self.widen(
                update.groups[row],
                Narrow { count: 0, sum: value, min: value, max: value },
                scale,
            );
        }
    }

    /// The wide part of a group, which is about to get one more value.
    #[inline(always)]
    fn counted(&mut self, group: u32) -> (&mut Wide, &mut usize) {
        self.narrow[group as usize].count += 1;
        (self.wide.make(group), &mut self.bin_bytes)
    }

    /// How many values each group has.
    pub fn counts(&self) -> impl Iterator<Item = u64> {
        self.narrow.iter().map(|narrow| narrow.count)
    }

    /// How many values all groups have together.
    pub fn values(&self) -> u64 {
        self.counts().sum()
    }

    /// A quick check that no value has more than `places` decimals. It looks at no group, so false
    /// only means "unknown".
    pub fn is_within(&self, places: u32) -> bool {
        self.wide.is_empty() && u32::from(self.scale) <= places
    }

    /// The narrow part of each group, with their scale, if no group has a wide part too.
    pub fn only_narrow_parts(&self) -> Option<(&[Narrow], u8)> {
        self.wide.is_empty().then_some((&self.narrow, self.scale))
    }

    #[inline(always)]
    fn entry(columns: &Columns, index: usize) -> (Narrow, i64) {
        let [count, sum, min, max, scale] = &columns.integers[..] else {
            unreachable!("its shape was checked")
        };
        let (count, sum) = (count.get(index) as u64, sum.get(index));
        (Narrow { count, sum, min: min.get(index), max: max.get(index) }, scale.get(index))
    }
}

impl Accumulator for Summaries {
    fn grow(&mut self, groups: usize) {
        self.narrow.resize(groups, Narrow::EMPTY);
    }

    fn settle(&mut self) {
        let Some(mut subtotals) = self.subtotals.take() else { return };
        for (group, Subtotal { count, sum }) in (0..).zip(subtotals.drain(..)) {
            if count > 0 {
                self.add(group, Narrow { count, sum, min: 0, max: 0 }, self.scale);
            }
        }
        self.subtotals = Some(subtotals);
    }

    fn clear(&mut self) {
        self.subtotals.iter_mut().for_each(Vec::clear);
        self.narrow.clear();
        (self.scale, self.wide, self.bin_bytes, self.added) = Default::default();
    }

    fn update(&mut self, update: &Update, values: Vector) {
        let Vector::Numbers(numbers) = values else { return };
        match numbers.common_scale {
            Some(scale) => self.add_aligned(update, numbers, scale),
            None => update.rows.and(numbers.short).each(
                #[inline(always)]
                |row| {
                    let (wide, bytes) = self.counted(update.groups[row]);
                    wide.add_short(numbers.mantissas[row], numbers.scales[row], bytes);
                },
            ),
        }
        for (row, number) in numbers.long_among(update.rows) {
            let (wide, bytes) = self.counted(update.groups[row]);
            wide.add_long(number, bytes);
        }
        for (row, number) in numbers.huge_among(update.rows) {
            let (wide, bytes) = self.counted(update.groups[row]);
            wide.add_huge(number, bytes);
        }
    }

    fn integers(&self) -> usize {
        5
    }

    fn export(&mut self, group: u32, out: &mut Columns, _room: usize) -> bool {
        let Narrow { count, sum, min, max } =
            std::mem::replace(&mut self.narrow[group as usize], Narrow::EMPTY);
        self.added = 0;
        // Five separate calls and no loop, so that the CPU predicts the branch on each column's width separately.
        let [counts, sums, mins, maxes, scales] = &mut out.integers[..] else {
            unreachable!("it was made for this")
        };
        counts.push(count as i64);
        sums.push(sum);
        mins.push(min);
        maxes.push(max);
        scales.push(self.scale.into());
        if let Some(wide) = self.wide.take(group) {
            self.bin_bytes -= wide.sum.bytes();
            wide.write(out);
        }
        false
    }

    fn export_run(&self, groups: std::ops::Range<usize>) -> Option<Columns> {
        let all = self.only_narrow_parts()?.0[groups].iter();
        let integers = vec![
            Integers::of(all.clone().map(|own| own.count as i64)),
            Integers::of(all.clone().map(|own| own.sum)),
            Integers::of(all.clone().map(|own| own.min)),
            Integers::of(all.clone().map(|own| own.max)),
            Integers::of(all.clone().map(|_| self.scale.into())),
        ];
        Some(Columns { integers, ends: Integers::of(all.map(|_| 0)), blobs: Vec::new() })
    }

    #[inline(always)]
    fn accepts(&self, columns: &Columns, index: usize, rows: u64) -> bool {
        let ((narrow, scale), blob) = (Self::entry(columns, index), columns.blob(index));
        narrow.count <= rows
            && (0..=Numbers::MAX_COMMON_SCALE.into()).contains(&scale)
            && (narrow.count > 0) == (narrow.has_values() || !blob.is_empty())
            && (blob.is_empty() || Wide::read(blob).is_some())
    }

    fn merge(&mut self, columns: &Columns, first: usize, groups: &[u32]) {
        let mut batch = [[0; ROWS]; 5];
        columns
            .integers
            .iter()
            .zip(&mut batch)
            .for_each(|(column, out)| column.read(first, &mut out[..groups.len()]));
        for (row, &group) in groups.iter().enumerate() {
            let ([count, sum, min, max, scale], blob) =
                (batch.each_ref().map(|own| own[row]), columns.blob(first + row));
            self.add(group, Narrow { count: count as u64, sum, min, max }, scale as u8);
            if !blob.is_empty()
                && let Some(wide) = Wide::read(blob)
            {
                self.wide.make(group).merge(&wide, &mut self.bin_bytes);
            }
        }
    }

    fn finish(&self, function: Function, group: u32, sibling: Sibling) -> Option<Value> {
        let (narrow, wide) = (&self.narrow[group as usize], self.wide.get(group));
        let exact = |function| narrow.finish(function, self.scale).and_then(Value::exact);
        let sum = |wide: &Wide| &wide.sum.total() + &exact(Function::Sum).unwrap_or(0.into());
        Some(match (function, wide) {
            (Function::Count, _) => Value::Count(narrow.count),
            (Function::Missing, _) => {
                Value::Count(sibling(Function::Rows)?.count()? - narrow.count)
            }
            (_, None) => return narrow.finish(function, self.scale),
            (Function::Sum, Some(wide)) => Value::Exact(sum(wide)),
            (Function::Mean, Some(wide)) => Value::Ratio(sum(wide), narrow.count.into()),
            (Function::Min, Some(wide)) => {
                Value::Exact(wide.extremes(0).chain(exact(function)).min()?)
            }
            (Function::Max, Some(wide)) => {
                Value::Exact(wide.extremes(1).chain(exact(function)).max()?)
            }
            _ => return None,
        })
    }

    fn prefetch_all(&self, rows: RowSet, groups: &[u32; ROWS]) {
        match self.subtotals.as_deref() {
            Some(subtotals @ [_, ..]) => {
                rows.each(|row| prefetch_index(subtotals, groups[row] as usize))
            }
            _ => rows.each(|row| prefetch_index(&self.narrow, groups[row] as usize)),
        }
    }

    fn bytes(&self) -> usize {
        let subtotals = self.subtotals.as_deref().map_or(0, size_of_val);
        size_of_val(&self.narrow[..]) + subtotals + self.wide.bytes() + self.bin_bytes
    }
}
