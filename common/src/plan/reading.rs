//! How a plan reads each of its columns.

use std::collections::HashSet;

use super::{BucketLabel, Expr, Join, Operator, Plan};
use crate::scalar::Type;
use crate::time::TimeUnit;

impl Plan {
    /// The expressions that are worked out for each row.
    pub fn of_rows(&self) -> impl Iterator<Item = &Expr> {
        let joined = self.joins.iter().flat_map(Join::exprs);
        self.filter.iter().chain(joined).chain(&self.keys).chain(self.for_sink())
    }

    pub fn of_rows_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let outputs = self.outputs.iter_mut().map(|output| &mut output.expr);
        let shown = outputs.chain(self.order.by.iter_mut().map(|criterion| &mut criterion.expr));
        let (joined, yields_rows) =
            (self.joins.iter_mut().flat_map(Join::exprs_mut), self.yields_rows);
        let grouped = self.keys.iter_mut().chain(&mut self.arguments);
        self.filter
            .iter_mut()
            .chain(joined)
            .chain(grouped)
            .chain(shown.filter(move |_| yields_rows))
    }

    /// What its sink is given beside a key: the arguments of groups, or the outputs of rows and then their criteria.
    pub fn for_sink(&self) -> impl Iterator<Item = &Expr> {
        let outputs = self.outputs.iter().map(|output| &output.expr);
        let shown = outputs.chain(self.order.by.iter().map(|criterion| &criterion.expr));
        self.arguments.iter().chain(shown.filter(|_| self.yields_rows))
    }

    /// The columns that it reads as numbers.
    pub fn number_columns(&self) -> HashSet<usize> {
        let column =
            |part: &Expr| if let Expr::Number(column) = *part { Some(column) } else { None };
        self.distinct_parts().into_iter().filter_map(column).collect()
    }

    /// The distinct subexpressions of all that is worked out for each row.
    fn distinct_parts(&self) -> HashSet<&Expr> {
        let (mut all, mut waiting) = (HashSet::new(), Vec::from_iter(self.of_rows()));
        while let Some(expr) = waiting.pop() {
            waiting.extend(if all.insert(expr) { expr.parts() } else { &[] });
        }
        all
    }

    /// Roughly the memory that each thread needs before it has any group: a batch for each expression, and the
    /// patterns.
    pub fn bytes_of_thread(&self) -> u64 {
        const BYTES_OF_BATCH: u64 = 16 << 10;
        let of_pattern = |expr: &Expr| match expr {
            Expr::Op(Operator::Apply(function), parts) => {
                function.bytes_of_pattern(parts.get(1).and_then(Expr::constant))
            }
            _ => 0,
        };
        self.distinct_parts().into_iter().map(|expr| BYTES_OF_BATCH + of_pattern(expr)).sum()
    }

    /// Whether a bad cell may only show that the sample gave its column the wrong type.
    pub fn is_typed_by_sample(&self, column: usize) -> bool {
        self.typed_by_sample.contains(&column)
    }

    /// Whether it is taken for text only because it is a member of JSON that the sample lacks.
    pub fn is_text_by_guess(&self, column: usize) -> bool {
        self.is_typed_by_sample(column)
            && self.settled.get(column).is_some_and(|own| own.is_json && own.of == Type::Any)
    }

    /// The unit down to which a column's times must be written. `2019-03` is enough for a comparison or a bucket of
    /// months, but not where a day is needed.
    pub fn time_unit(&self, column: usize) -> TimeUnit {
        let needed = self.of_rows().map(|expr| unit_needed(expr, column, TimeUnit::Day));
        needed.max().unwrap_or(TimeUnit::Year)
    }
}

/// The unit that `expr` needs of the times in `column`. `own` is the answer if `expr` is that column itself.
fn unit_needed(expr: &Expr, column: usize, own: TimeUnit) -> TimeUnit {
    let of_parts = match (expr, BucketLabel::written_by(expr)) {
        (&Expr::Time(read, _), _) if read == column => return own,
        (Expr::Op(Operator::Compare(_), _), _) => TimeUnit::Year,
        (_, Some(BucketLabel::Unit(unit))) => unit.min(TimeUnit::Day),
        _ => TimeUnit::Day,
    };
    let needed = expr.parts().iter().map(|part| unit_needed(part, column, of_parts));
    needed.max().unwrap_or(TimeUnit::Year)
}
