//! The node that calls a scalar function. The function's kernel handles the rows that it can, and the reference handles
//! the rest. The results of a costly function are cached, so that it runs once for each distinct value.

use std::hash::{BuildHasher, RandomState};

use brc_common::plan::Expr;
use brc_common::scalar::{Datum, Refusal, Routine, Scalar};
use brc_common::time::Zone;

use super::column::Column;
use super::context::Context;
use super::functions::{Arguments, Function};
use super::node::{Node, Nodes, evaluate};
use crate::batch::{Batch, Cells, ROWS, RowSet, Texts, Vector};
use crate::simd::Kernel;
use crate::table::{KeyHasher, KeyTable};

/// The cache of results is cleared when it takes this much memory.
const MEMO_BYTES: usize = 4 << 20;
/// If most values turn out to be new, the cache is bypassed for this many batches.
const RESTING_BATCHES: u32 = 2000;

pub struct Call {
    /// The function's kernel, if it has one, and the nodes that supply its arguments.
    kernel: Option<(Box<dyn Function>, Vec<usize>)>,
    routine: Routine,
    sees_nulls: bool,
    /// Whether an error gives `NULL` instead of a fault.
    forgives: bool,
    /// All arguments of the call. The constants are filled in, and the others are placeholders.
    arguments: Vec<Datum<'static>>,
    /// For each argument that is not constant, its index in `arguments` and its node.
    variables: Vec<(usize, usize)>,
    has_null_constant: bool,
    memo: Option<Box<Memo>>,
    values: Column,
}

struct Memo {
    seen: KeyTable,
    /// For each value that was seen.
    results: Vec<Result<Datum<'static>, &'static str>>,
    result_bytes: usize,
    lookups: usize,
    resting: u32,
    /// Numbers, as bytes to be looked up.
    numbers: Texts,
}

impl Call {
    pub fn new(
        function: Scalar,
        parts: &[Expr],
        variables: Vec<(usize, usize)>,
        kernel: Option<(Box<dyn Function>, Vec<usize>)>,
        values: Column,
        zone: Option<&Zone>,
    ) -> Self {
        let (definition, constants): (_, Vec<_>) =
            (function.definition(), parts.iter().map(Expr::constant).collect());
        let memo = || {
            let seen = KeyTable::new(KeyHasher::new(RandomState::new().hash_one(0)));
            Box::new(Memo {
                seen,
                results: Vec::new(),
                result_bytes: 0,
                lookups: 0,
                resting: 0,
                numbers: Texts::default(),
            })
        };
        Self {
            routine: function.prepare(&constants, zone).expect("the plan has passed its check"),
            sees_nulls: definition.sees_nulls,
            forgives: false,
            has_null_constant: constants.iter().flatten().any(Datum::is_null),
            arguments: constants
                .into_iter()
                .map(|constant| constant.map_or(Datum::Null, Datum::into_owned))
                .collect(),
            memo: (definition.is_costly && variables.len() == 1).then(memo),
            variables,
            kernel,
            values,
        }
    }

    pub fn forgiving(self) -> Self {
        Self { forgives: true, ..self }
    }
}

impl Node for Call {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let (batch, kernel) = (context.batch, context.parser.kernel);
        let mut rows = self
            .variables
            .iter()
            .fold(rows, |rows, &(_, node)| evaluate(earlier, node, context, rows));
        if !self.sees_nulls {
            let start = if self.has_null_constant { RowSet::EMPTY } else { rows };
            let present = |&(_, node): &(usize, usize)| earlier[node].vector(batch).present();
            rows = self.variables.iter().map(present).fold(start, RowSet::and);
        }
        self.values.clear();
        if let Some((function, nodes)) = self.kernel.as_mut().filter(|_| !rows.is_empty()) {
            let vectors: &[_] =
                &nodes.iter().map(|&node| earlier[node].vector(batch)).collect::<Vec<_>>();
            rows = rows.without(function.run(
                kernel,
                Arguments { vectors, rows, batch },
                &mut self.values,
            ));
        }
        if !rows.is_empty() {
            self.values.reopen(batch);
            self.run_reference(context, earlier, rows);
        }
        self.values.settle(kernel);
    }

    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        self.values.vector(batch)
    }
}

impl Call {
    fn run_reference(&mut self, context: &mut Context, earlier: &Nodes, mut rows: RowSet) {
        let Self { routine, values, memo, forgives, .. } = self;
        let variables: Vec<_> = self
            .variables
            .iter()
            .map(|&(index, node)| (index, earlier[node].vector(context.batch)))
            .collect();
        let mut arguments: Vec<Datum> = self.arguments.iter().map(Datum::borrowed).collect();
        let mut refuse = |row: usize, reason| {
            let value = variables
                .first()
                .map_or(self.arguments[0].borrowed(), |(_, vector)| vector.datum(row));
            if !*forgives {
                context.findings.add(row, Refusal::of(reason, &value).into());
            }
        };
        let (mut ids, mut called) = ([0; ROWS], RowSet::EMPTY);
        if let (Some(memo), &[(index, vector)]) = (memo, &variables[..]) {
            let known = memo.look_up(context.parser.kernel, vector, rows, &mut ids);
            for row in known {
                // New values get their ids in the order of their rows.
                if ids[row] as usize == memo.results.len() {
                    called.insert(row);
                    arguments[index] = vector.datum(row);
                    let result = routine(&arguments).map(Datum::into_owned);
                    memo.result_bytes += size_of_val(&result)
                        + result.as_ref().map_or(0, |value| value.text().len());
                    memo.results.push(result);
                }
                match &memo.results[ids[row] as usize] {
                    Ok(value) => values.set(row, value),
                    Err(reason) => refuse(row, *reason),
                }
            }
            rows = rows.without(known);
        }
        for row in rows {
            for &(index, vector) in &variables {
                arguments[index] = vector.datum(row);
            }
            match routine(&arguments) {
                Ok(value) => values.set(row, &value),
                Err(reason) => refuse(row, reason),
            }
        }
        let slow = &mut context.findings.by_slow_function;
        *slow = slow.or(called).or(rows);
    }
}

impl Memo {
    /// Writes the cache id of each row's value to `ids`. Returns the rows that got one.
    fn look_up(
        &mut self,
        kernel: Kernel,
        values: Vector,
        rows: RowSet,
        ids: &mut [u32; ROWS],
    ) -> RowSet {
        if self.seen.bytes() + self.result_bytes > MEMO_BYTES {
            self.resting = if 2 * self.results.len() > self.lookups { RESTING_BATCHES } else { 0 };
            self.seen = KeyTable::new(self.seen.hasher());
            (self.results, self.result_bytes, self.lookups) = Default::default();
        }
        if self.resting > 0 {
            self.resting -= 1;
            return RowSet::EMPTY;
        }
        let (cells, rows): (Cells, _) = match values {
            Vector::Numbers(numbers) => {
                self.numbers.clear();
                rows.and(numbers.short).each(|row| {
                    let bytes = (i128::from(numbers.mantissas[row]) << 16
                        | i128::from(numbers.scales[row] as u16))
                    .to_le_bytes();
                    self.numbers.set(row, &bytes[..10]);
                });
                (self.numbers.cells(), rows.and(numbers.short))
            }
            _ => (values.cells(), rows.and(values.present())),
        };
        self.seen.look_up(kernel, cells, rows, ids);
        self.lookups += rows.size();
        rows
    }
}
