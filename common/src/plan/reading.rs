//! How a plan reads each of its columns.

use super::{BucketLabel, Expr, Operator, Plan};
use crate::scalar::Type;
use crate::time::TimeUnit;

impl Plan {
    /// The expressions that are worked out for each row.
    pub fn of_rows(&self) -> impl Iterator<Item = &Expr> {
        self.filter.iter().chain(&self.keys).chain(&self.arguments)
    }

    pub fn reads_number(&self, column: usize) -> bool {
        self.of_rows().any(|expr| expr.has(&|part| *part == Expr::Number(column)))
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

    /// How much a column's times must say. `2019-03` can be compared, or go into a bucket of months, but has no day.
    pub fn time_unit(&self, column: usize) -> TimeUnit {
        let needed = self.of_rows().map(|expr| unit_needed(expr, column, TimeUnit::Day));
        needed.max().unwrap_or(TimeUnit::Year)
    }
}

/// `own` is what the use of `expr` needs, if that is the column itself.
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
