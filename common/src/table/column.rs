//! What a column of a result holds.

use crate::number::Digits;
use crate::plan::{ColumnType, Expr, Output, Plan};

#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub of: ColumnType,
    /// It is one of the keys as it stands. Its numbers name their groups, so `--round` leaves them alone.
    pub is_key: bool,
    /// It is worked out from some statistic. Otherwise it follows from the keys, and names its row.
    pub is_statistic: bool,
}

impl Column {
    pub fn of_plan(plan: &Plan) -> Vec<Self> {
        let column = |(index, output): (usize, &Output)| {
            let of = plan.column_type(output);
            // In a result of rows, the first column labels the row, and whole numbers such as counts stay whole.
            let (is_key, is_statistic) = match plan.yields_rows {
                true => (of == ColumnType::Integer, index > 0 || plan.outputs.len() == 1),
                false => (matches!(output.expr, Expr::Key(_)), has_call(&output.expr)),
            };
            Self { name: output.name.clone(), of, is_key, is_statistic }
        };
        plan.outputs.iter().enumerate().map(column).collect()
    }

    /// Those of `describe`. Its `min` and `max` hold numbers, times and texts, so text is the only type that fits all.
    pub fn of_description() -> Vec<Self> {
        use ColumnType::{Integer, Quotient, Text};
        let columns = [
            ("column", Text),
            ("type", Text),
            ("count", Integer),
            ("missing", Integer),
            ("distinct", Integer),
            ("min", Text),
            ("max", Text),
            ("mean", Quotient),
        ];
        let column = |(index, (name, of)): (usize, (&str, _))| Self {
            name: name.into(),
            of,
            is_key: index == 0,
            is_statistic: index > 0,
        };
        columns.into_iter().enumerate().map(column).collect()
    }

    /// How far the column's numbers are rounded. The digits that the user asked for override those of a declared type.
    pub fn digits(&self, asked: Digits) -> Digits {
        let declared = if let ColumnType::Decimal { places } = self.of { places } else { None };
        Digits { places: asked.places.filter(|_| !self.is_key).or(declared), ..asked }
    }

    pub fn is_number(&self) -> bool {
        matches!(self.of, ColumnType::Integer | ColumnType::Decimal { .. } | ColumnType::Quotient)
    }

    pub fn is_time(&self) -> bool {
        use ColumnType::{Bucket, Date, Instant, Timestamp};
        matches!(self.of, Date | Timestamp | Instant | Bucket(_))
    }
}

fn has_call(expr: &Expr) -> bool {
    matches!(expr, Expr::Call(_) | Expr::Total(_)) || expr.parts().iter().any(has_call)
}
