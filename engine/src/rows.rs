//! The sink of a stage that ends in rows. It keeps them in the order of the input, or sorts them into runs.
//!
//! Under a limit, it drops a row as soon as that cannot be among the first.

use brc_common::Decimal;
use brc_common::plan::{ColumnType, Plan};
use brc_common::scalar::order::Direction;
use brc_common::scalar::{Datum, Type};
use brc_common::table::records::{Entry, in_order, key_of, read_record, sort, write_record};
use brc_common::table::{Cell, write_exact};
use brc_common::text::append;

use crate::batch::{Place, RowSet, Vector};
use crate::finish::write_datum;
use crate::sink::{Evaluated, Sink};

const BLOCK_BYTES: usize = 128 << 10;
/// A larger sort would leave the cache for no gain.
pub const MOST_BYTES: usize = 8 << 20;
/// Under a limit, so many rows are gathered before the others are dropped.
const LEAST_TO_PRUNE: usize = 1 << 10;

/// Some [records](brc_common::table::records) in their order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RowBlock {
    pub records: Vec<u8>,
    /// How many more rows were dropped because they cannot be within the limit.
    pub dropped: u64,
    /// Whether the block starts a new sorted run, so that its records need not sort after those of the block before.
    pub starts_run: bool,
}

pub struct RowSink {
    columns: Vec<ColumnType>,
    criteria: Vec<Direction>,
    /// For a window, how many of the leading criteria identify a partition.
    per: Option<usize>,
    has_joins: bool,
    wanted: usize,
    records: Vec<u8>,
    /// The entries from `closed` on belong to the current batch. Until they are sorted, each one's
    /// rank is its row in that batch.
    entries: Vec<Entry>,
    closed: usize,
    round: u32,
    /// The rows kept since the start of the scan. It is counted only if the plan does not sort.
    taken: usize,
    dropped: u64,
    /// No row with a greater key is wanted.
    bound: Option<Vec<u8>>,
    /// The best value of the first criterion that is known to be beyond `bound`. It rules out rows
    /// before their keys are built.
    threshold: Option<Decimal>,
    key: Vec<u8>,
    row: Vec<u8>,
}

/// Two prefixes of a row's sort key: the one that its window partition shares, and the one that its peers share.
pub fn partition_and_peers<'a>(plan: &Plan, key: &'a [u8]) -> (&'a [u8], &'a [u8]) {
    let ties = size_of::<u32>() * (3 + usize::from(!plan.joins.is_empty()));
    let Some((key, &length)) = key.split_last_chunk() else { return (&[], &[]) };
    let criteria = &key[..key.len().saturating_sub(ties)];
    (criteria.get(..u32::from_le_bytes(length) as usize).unwrap_or_default(), criteria)
}

impl RowSink {
    pub fn new(plan: &Plan) -> Self {
        let direction = |own: &brc_common::plan::Criterion| Direction {
            is_descending: own.is_descending,
            has_nulls_first: own.has_nulls_first,
            may_be_number: own.of == Type::Name,
        };
        let (records, entries, key, row) = Default::default();
        Self {
            columns: plan.outputs.iter().map(|output| plan.column_type(output)).collect(),
            criteria: plan.order.by.iter().map(direction).collect(),
            per: plan.window.as_ref().map(|_| plan.order.per),
            has_joins: !plan.joins.is_empty(),
            wanted: plan.order.rows_needed(),
            records,
            entries,
            key,
            row,
            closed: 0,
            round: 0,
            taken: 0,
            dropped: 0,
            bound: None,
            threshold: None,
        }
    }

    pub fn bytes(&self) -> usize {
        self.records.len() + size_of_val(&self.entries[..])
    }

    /// Forgets the rows and the bounds learned from them. Their range may yet be discarded, so they must not rule out
    /// the rows of another range.
    pub fn start_anew(&mut self) {
        self.drain();
        (self.taken, self.bound, self.threshold) = (0, None, None);
    }

    pub fn drain(&mut self) -> Vec<RowBlock> {
        if !self.criteria.is_empty() {
            self.sort();
        }
        let first = RowBlock {
            dropped: std::mem::take(&mut self.dropped),
            starts_run: !self.criteria.is_empty(),
            ..RowBlock::default()
        };
        let mut blocks = vec![first];
        let mut left = self.records.len();
        for record in in_order(&self.records, &self.entries) {
            if blocks.last().is_some_and(|last| {
                last.records.len() + record.len() > BLOCK_BYTES && !last.records.is_empty()
            }) {
                blocks.push(RowBlock::default());
            }
            let last = blocks.len() - 1;
            let block = &mut blocks[last].records;
            if block.is_empty() {
                block.reserve(left.min(BLOCK_BYTES));
            }
            append(block, record);
            left -= record.len();
        }
        self.records.clear();
        self.entries.clear();
        self.closed = 0;
        blocks.retain(|block| !block.records.is_empty() || block.dropped > 0);
        blocks
    }

    /// Sorts the entries, and drops those that are not wanted.
    fn sort(&mut self) {
        sort(&self.records, &mut self.entries);
        self.dropped += self.entries.len().saturating_sub(self.wanted) as u64;
        self.entries.truncate(self.wanted);
        if let Some(last) = self.entries.last().filter(|_| self.entries.len() == self.wanted) {
            self.bound = Some(key_of(&self.records, last).into());
        }
    }

    fn prune(&mut self) {
        if self.criteria.is_empty() {
            self.entries[self.closed..].sort_by_key(|entry| entry.rank);
            let kept = self.entries.len().min(self.closed + self.wanted.saturating_sub(self.taken));
            self.dropped += (self.entries.len() - kept) as u64;
            self.entries.truncate(kept);
        } else {
            self.sort();
        }
        let old = std::mem::take(&mut self.records);
        for entry in &mut self.entries {
            let (key, rest, _) = read_record(&old[entry.start..]).unwrap_or_default();
            entry.start = self.records.len();
            write_record(&mut self.records, key, rest);
        }
    }

    /// The rows that the threshold does not rule out.
    fn contenders(&self, rows: RowSet, first: Option<&Vector>) -> RowSet {
        let (Some(threshold), Some(Vector::Numbers(numbers))) = (&self.threshold, first) else {
            return rows;
        };
        let Some(scale) = numbers.common_scale else { return rows };
        let (floor, is_descending) =
            (threshold.floor_at(scale.into()), self.criteria[0].is_descending);
        rows.without(
            numbers.short.filter_densely(|row| {
                (i128::from(numbers.mantissas[row]) <= floor) == is_descending
            }),
        )
    }

    /// Returns whether the row may be wanted.
    #[inline(always)]
    fn write_key(&mut self, values: &[Vector], row: usize, place: Place) -> bool {
        let (key, mut partition_bytes) = (&mut self.key, 0);
        for (count, (direction, values)) in (1..).zip(self.criteria.iter().zip(values)) {
            match values {
                Vector::Numbers(own) if own.short.contains(row) && own.scales[row] == 0 => {
                    direction.write_whole(own.mantissas[row], key)
                }
                _ => direction.write(&values.datum(row), key),
            }
            if self.bound.as_ref().is_some_and(|bound| key.iter().gt(bound)) {
                if let (1, Datum::Number(number)) = (count, values.datum(row)) {
                    let is_better = |old: &Decimal| (number > *old) == direction.is_descending;
                    self.threshold = self
                        .threshold
                        .take()
                        .filter(|old| !is_better(old))
                        .or(Some(number.clone()));
                }
                return false;
            }
            if Some(count) == self.per {
                partition_bytes = key.len() as u32;
            }
        }
        // Ties keep the order of the input.
        key.extend_from_slice(&(place.file as u32).to_be_bytes());
        key.extend_from_slice(&place.offset.to_be_bytes());
        if self.has_joins {
            key.extend_from_slice(&self.round.to_be_bytes());
        }
        if self.per.is_some() {
            key.extend_from_slice(&partition_bytes.to_le_bytes());
        }
        self.bound.as_ref().is_none_or(|bound| key[..] <= bound[..])
    }
}

impl Sink for RowSink {
    fn add(&mut self, Evaluated { rows, arguments, places, .. }: Evaluated) {
        let ((outputs, criteria), before) =
            (arguments.split_at(self.columns.len()), self.entries.len());
        for row in self.contenders(rows, criteria.first()) {
            self.key.clear();
            if !criteria.is_empty() && !self.write_key(criteria, row, places.of(row)) {
                continue;
            }
            self.row.clear();
            for (values, of) in outputs.iter().zip(&self.columns) {
                match (values, of) {
                    (Vector::Texts(cells, present), ColumnType::Text | ColumnType::Name)
                        if present.contains(row) =>
                    {
                        Cell::Text(cells.get(row)).write(&mut self.row)
                    }
                    (Vector::Numbers(own), ColumnType::Integer | ColumnType::Decimal { .. })
                        if own.short.contains(row) && own.scales[row] >= 0 =>
                    {
                        write_exact(
                            &Decimal::new(own.mantissas[row].into(), own.scales[row] as u32),
                            &mut self.row,
                        )
                    }
                    (Vector::Numbers(own), _)
                        if own.long.is_empty()
                            && own.huge.is_empty()
                            && !own.short.contains(row) =>
                    {
                        Cell::Null.write(&mut self.row)
                    }
                    _ => write_datum(values.datum(row), of, false, &mut self.row),
                }
            }
            self.entries.push(Entry { rank: row as u64, start: self.records.len() });
            write_record(&mut self.records, &self.key, &self.row);
        }
        self.dropped += (rows.size() - (self.entries.len() - before)) as u64;
        self.round = self.round.saturating_add(1);
        // Prune here and not only at the end of a batch, as a join may turn one batch into millions of rows.
        if self.entries.len() / 2 > self.wanted.max(LEAST_TO_PRUNE) {
            self.prune();
        }
    }

    fn close_batch(&mut self, end: usize) {
        // A sorted result needs all of its input, so only an unsorted one keeps track of the rows before a fault.
        if self.criteria.is_empty() {
            let new = &mut self.entries[self.closed..];
            if self.round > 1 {
                new.sort_by_key(|entry| entry.rank);
            }
            let count = new.partition_point(|entry| entry.rank < end as u64);
            self.entries.truncate(self.closed + count);
            self.taken += count;
        }
        self.round = 0;
        self.closed = self.entries.len();
    }

    fn has_enough(&self) -> bool {
        self.criteria.is_empty() && self.taken >= self.wanted
    }
}
