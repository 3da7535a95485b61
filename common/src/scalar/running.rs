//! A statistic of values that come one at a time, and may leave again in the same order: those in the frame of a window,
//! or the elements of a list.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeMap, VecDeque};

use super::datum::Datum;
use super::lists;
use crate::number::{Decimal, Value};
use crate::statistic::Function;

/// What a value takes in a tree or a queue, beside its text.
const ENTRY_BYTES: usize = 2 * size_of::<Candidate>();

pub struct Running {
    function: Function,
    /// Values may leave.
    slides: bool,
    /// How many rows have come, and how many have left.
    added: u64,
    removed: u64,
    /// Those that are there and have a value.
    count: u64,
    sum: Decimal,
    squares: Decimal,
    /// For a list, all values. For a function that picks one value, such as `min`, the candidates, best first.
    queue: VecDeque<Candidate>,
    /// Each distinct value, with how often it is there.
    tally: BTreeMap<Sorted, u64>,
    /// For `mode`, the rows that have each value.
    rows_of: BTreeMap<Sorted, VecDeque<u64>>,
    /// For `mode`, the values ordered by count, commonest first, and then by their first rows.
    by_count: BTreeMap<(Reverse<usize>, u64), Sorted>,
    /// A cursor into `tally`: a value near the last rank that was asked for, and how many values are less than it.
    finger: Option<(Sorted, u64)>,
    text_bytes: usize,
}

struct Candidate {
    row: u64,
    value: Datum<'static>,
    rank: Datum<'static>,
}

impl Candidate {
    fn text_bytes(&self) -> usize {
        self.value.text().len() + self.rank.text().len()
    }
}

#[derive(Clone, PartialEq, Eq)]
struct Sorted(Datum<'static>);

impl Ord for Sorted {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.compare(&other.0)
    }
}

impl PartialOrd for Sorted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// What must be kept for a function.
enum Method {
    Count,
    Sum,
    Squares,
    /// One row is picked. A new row beats a candidate if it compares this way. `None` is for `first`, where a new row
    /// never wins, and `last`, where it always does.
    Pick(Option<Ordering>),
    Tally,
    Commonest,
    List,
}

fn method_of(function: Function) -> Method {
    use Function::*;
    match function {
        Rows | Count | Missing | Share => Method::Count,
        Sum | Mean => Method::Sum,
        Variance | Deviation | PopulationVariance | PopulationDeviation => Method::Squares,
        Min | Least(1) | ArgMin => Method::Pick(Some(Ordering::Less)),
        Max | Greatest(1) | ArgMax => Method::Pick(Some(Ordering::Greater)),
        First | Last => Method::Pick(None),
        Median | Percentile(_) | DiscretePercentile(_) | Least(_) | Greatest(_) => Method::Tally,
        Distinct | RoughDistinct => Method::Tally,
        Mode => Method::Commonest,
        List | DistinctList => Method::List,
    }
}

impl Running {
    pub fn new(function: Function, slides: bool) -> Self {
        let (queue, tally, rows_of, by_count) = Default::default();
        let (sum, squares) = (0.into(), 0.into());
        Self {
            function,
            slides,
            added: 0,
            removed: 0,
            count: 0,
            sum,
            squares,
            queue,
            tally,
            rows_of,
            by_count,
            finger: None,
            text_bytes: 0,
        }
    }

    /// `second` is the value of the call's second argument, if it has one.
    pub fn add(&mut self, value: &Datum, second: Option<&Datum>) {
        let (row, method) = (self.added, method_of(self.function));
        self.added += 1;
        let takes_null = matches!(method, Method::Pick(None)) && second.is_some();
        if second.is_some_and(Datum::is_null) || (value.is_null() && !takes_null) {
            return;
        }
        self.count += 1;
        let owned = |datum: &Datum| datum.borrowed().into_owned();
        let candidate =
            || Candidate { row, value: owned(value), rank: second.map_or(Datum::Null, owned) };
        match method {
            Method::Count => {}
            Method::Sum | Method::Squares => self.add_number(value.parts().0, false),
            Method::Pick(wins) => {
                let beats = |other: &Candidate| match (wins, second) {
                    (None, _) => self.function == Function::Last,
                    (Some(wins), Some(rank)) => rank.compare(&other.rank) == wins,
                    (Some(wins), None) => value.compare(&other.value) == wins,
                };
                while let Some(beaten) = self.queue.pop_back_if(|last| beats(last)) {
                    self.text_bytes -= beaten.text_bytes();
                }
                if self.slides || self.queue.is_empty() {
                    self.enqueue(candidate());
                }
            }
            Method::Commonest => self.recount(value, |rows| rows.push_back(row)),
            Method::List => self.enqueue(candidate()),
            Method::Tally => {
                let count = self.tally.entry(Sorted(owned(value))).or_default();
                self.text_bytes += if *count == 0 { value.text().len() } else { 0 };
                *count += 1;
                if let Some((finger, below)) = &mut self.finger {
                    *below += u64::from(value.compare(&finger.0).is_lt());
                }
            }
        }
    }

    /// Takes the earliest row out, which had these arguments.
    pub fn remove(&mut self, value: &Datum, second: Option<&Datum>) {
        let row = self.removed;
        self.removed += 1;
        if let Some(left) = self.queue.pop_front_if(|first| first.row == row) {
            self.text_bytes -= left.text_bytes();
        }
        if value.is_null() || second.is_some_and(Datum::is_null) {
            return;
        }
        self.count -= 1;
        match method_of(self.function) {
            Method::Count | Method::Pick(_) | Method::List => {}
            Method::Commonest => self.recount(value, |rows| _ = rows.pop_front()),
            Method::Sum | Method::Squares => self.add_number(value.parts().0, true),
            Method::Tally => {
                let key = Sorted(value.borrowed().into_owned());
                let Some(count) = self.tally.get_mut(&key) else { return };
                *count -= 1;
                if *count == 0 {
                    self.tally.remove(&key);
                    self.text_bytes -= value.text().len();
                }
                if let Some((finger, below)) = &mut self.finger {
                    *below -= u64::from(key < *finger);
                }
            }
        }
    }

    fn enqueue(&mut self, candidate: Candidate) {
        self.text_bytes += candidate.text_bytes();
        self.queue.push_back(candidate);
    }

    fn recount(&mut self, value: &Datum, change: impl FnOnce(&mut VecDeque<u64>)) {
        let rank = |rows: &VecDeque<u64>| rows.front().map(|&first| (Reverse(rows.len()), first));
        let bytes = |rows: &VecDeque<u64>| match rows.len() {
            0 => 0,
            count => 2 * (ENTRY_BYTES + value.text().len() + count * size_of::<u64>()),
        };
        let key = Sorted(value.borrowed().into_owned());
        let mut rows = self.rows_of.remove(&key).unwrap_or_default();
        rank(&rows).inspect(|old| _ = self.by_count.remove(old));
        self.text_bytes -= bytes(&rows);
        change(&mut rows);
        self.text_bytes += bytes(&rows);
        if let Some(new) = rank(&rows) {
            self.by_count.insert(new, key.clone());
            self.rows_of.insert(key, rows);
        }
    }

    fn add_number(&mut self, number: &Decimal, leaves: bool) {
        let join =
            |total: &Decimal, term: &Decimal| if leaves { total - term } else { total + term };
        self.sum = join(&self.sum, number);
        if matches!(method_of(self.function), Method::Squares) {
            self.squares = join(&self.squares, &(number * number));
        }
    }

    pub fn bytes(&self) -> usize {
        (self.queue.len() + self.tally.len()) * ENTRY_BYTES + self.text_bytes
    }

    /// `None` if there are too few values.
    pub fn value(&mut self) -> Option<Value> {
        use Function::*;
        let (count, rows, function) = (self.count, self.added - self.removed, self.function);
        Some(match function {
            Rows => Value::Count(rows),
            Count => Value::Count(count),
            Missing => Value::Count(rows - count),
            Distinct | RoughDistinct => Value::Count(self.tally.len() as u64),
            Min | Max | Least(1) | Greatest(1) | ArgMin | ArgMax | First | Last => {
                self.queue.front()?.value.clone().into_value()?
            }
            _ if count == 0 => return None,
            Share => return None,
            Sum => Value::Exact(self.sum.clone()),
            Mean => Value::Ratio(self.sum.clone(), count.into()),
            Variance | Deviation | PopulationVariance | PopulationDeviation => {
                function.of_squares(count, &self.sum, &self.squares)?
            }
            Median | Percentile(_) | DiscretePercentile(_) => {
                let (rank, share) = function.place_among(count)?;
                let [below, above] = [self.at(rank)?, self.at((rank + 1).min(count - 1))?];
                Value::Exact(below.parts().0 + &(&(above.parts().0 - below.parts().0) * &share))
            }
            Least(place) => self.at(u64::from(place).checked_sub(1)?)?.into_value()?,
            Greatest(place) => self.at(count.checked_sub(place.into())?)?.into_value()?,
            Mode => self.by_count.values().next()?.0.clone().into_value()?,
            List | DistinctList => {
                let ranked = self.queue.iter().map(|own| (own.rank.text(), own.value.text()));
                lists::of_ranked(ranked.collect(), function == DistinctList)
            }
        })
    }

    /// The value at `rank`, from 0. Successive calls ask for nearby ranks, so walking from `finger` takes few steps.
    fn at(&mut self, rank: u64) -> Option<Datum<'static>> {
        let first = || Some((self.tally.first_key_value()?.0.clone(), 0));
        let (finger, mut below) = self.finger.take().or_else(first)?;
        let found = if rank >= below {
            self.tally.range(finger..).find(|&(_, &count)| {
                let is_it = rank < below + count;
                below += if is_it { 0 } else { count };
                is_it
            })
        } else {
            self.tally.range(..finger).rfind(|&(_, &count)| {
                below -= count;
                rank >= below
            })
        };
        self.finger = found.map(|(value, _)| (value.clone(), below));
        found.map(|(value, _)| value.0.clone())
    }
}
