//! Turns an expression that was bound for rows into one for groups, which reads only keys and aggregates.
//!
//! In `SELECT k::INT + 1 … GROUP BY k`, the key is the cell as it is written, and only the workers know how each file
//! spells its numbers. All rows of a group have the same cell, so `k::INT` becomes the hidden aggregate `min(k::INT)`.

use brc_common::plan::{Comparison, Expr, Function, Literal, Operator};
use brc_common::scalar::Storage;
use brc_common::text::excerpt;

use crate::Result;
use crate::binder::{Binder, Typed};

pub struct Lifter<'a, 'b> {
    binder: &'a mut Binder<'b>,
    keys: &'a [Typed],
    /// `HAVING` may drop a group, whose outputs are then never worked out.
    drops_groups: bool,
}

impl<'a, 'b> Lifter<'a, 'b> {
    pub fn new(binder: &'a mut Binder<'b>, keys: &'a [Typed]) -> Self {
        Self { binder, keys, drops_groups: false }
    }

    /// Lifts the `HAVING` condition. Call this before lifting anything else.
    pub fn lift_having(&mut self, test: Expr) -> Result<Expr> {
        let lifted = self.lift(test);
        self.drops_groups = true;
        lifted
    }

    pub fn lift(&mut self, expr: Expr) -> Result<Expr> {
        self.lift_part(expr, !self.drops_groups)
    }

    /// Like `lift`, but a constant that is also a group key becomes that key.
    pub fn lift_key(&mut self, expr: Expr) -> Result<Expr> {
        self.key_of(&expr).map_or_else(|| self.lift(expr), |key| Ok(Expr::Key(key)))
    }

    fn key_of(&self, expr: &Expr) -> Option<usize> {
        self.keys.iter().position(|key| key.expr == *expr)
    }

    /// The key that has a column's cell as it is written, be that `k` or `k::TEXT`.
    fn key_with_cell(&self, column: usize) -> Option<usize> {
        [Expr::Cell, Expr::Filled, Expr::Spelling]
            .iter()
            .find_map(|read| self.key_of(&read(column)))
    }

    /// `is_certain` says that `expr` is evaluated for every group, and is not in a branch that may be skipped.
    fn lift_part(&mut self, expr: Expr, is_certain: bool) -> Result<Expr> {
        if let Some(key) = self.key_of(&expr).filter(|_| expr.constant().is_none()) {
            return Ok(Expr::Key(key));
        }
        if !expr.reads_row() {
            return Ok(expr);
        }
        let column = expr.column().unwrap_or(usize::MAX);
        let is_read = |leaf: &Expr| matches!(leaf, Expr::Number(_) | Expr::Time(..));
        match (self.key_with_cell(column), expr) {
            (Some(_), Expr::Number(_)) if self.binder.has_two_spellings(column) => {
                Ok(self.read_if_alike(column))
            }
            (Some(_), expr) if is_read(&expr) && !is_certain => {
                Ok(self.read_when_used(expr, column))
            }
            (Some(_), expr) if is_read(&expr) => Ok(self.binder.called(Function::Min, expr)),
            (Some(_), Expr::Op(Operator::Attempt, parts)) if is_read(&parts[0]) => {
                Ok(self.binder.called(Function::Min, Expr::Op(Operator::Attempt, parts)))
            }
            // What is a key has been read in every row, so the attempt cannot fail.
            (_, Expr::Op(Operator::Attempt, parts)) if self.key_of(&parts[0]).is_some() => {
                self.lift_part(parts[0].clone(), is_certain)
            }
            (_, Expr::Op(operator, parts)) => {
                let branches = matches!(operator, Operator::Case | Operator::And | Operator::Or);
                let lifted = parts.into_iter().enumerate().map(|(index, part)| {
                    self.lift_part(part, is_certain && (index == 0 || !branches))
                });
                Ok(Expr::Op(operator, lifted.collect::<Result<_>>()?))
            }
            // Only the workers know whether the cell is `NA` in its file, or an array.
            (Some(key), cell @ (Expr::Spelling(_) | Expr::List(_))) => {
                let rows = self.binder.called(Function::Count, cell.presence());
                let has_value = rows.compare(Comparison::Greater, Expr::integer(0));
                Ok(Expr::Key(key).only_where(has_value, Storage::Text))
            }
            (Some(key), _) => Ok(Expr::Key(key)),
            (None, leaf) => Err(format!(
                "the column {} must be in GROUP BY, or within an aggregate such as first()",
                excerpt(self.binder.name_of_leaf(&leaf).as_bytes())
            )),
        }
    }

    /// Reads a key as a number where files disagree: `1,500` is 1500 in one and 1.5 in another. A group that has both
    /// values is an error.
    fn read_if_alike(&mut self, column: usize) -> Expr {
        let [least, most] = [Function::Min, Function::Max]
            .map(|function| self.binder.called(function, Expr::Number(column)));
        let cell = self.binder.called(Function::Least(1), Expr::Spelling(column));
        let differ = least.clone().compare(Comparison::NotEqual, most);
        Expr::Op(Operator::Case, vec![differ, Expr::apply("(two values)", [cell]), least])
    }

    /// A key as a number or a time. The workers only try to read it, and a failure counts where the value is used.
    fn read_when_used(&mut self, read: Expr, column: usize) -> Expr {
        let attempt = Expr::Op(Operator::Attempt, vec![read]);
        let has_failed = Expr::Op(Operator::IsNull, vec![attempt.clone()]);
        let misfit = Expr::Spelling(column).only_where(has_failed, Storage::Text);
        let (value, misfit) = (
            self.binder.called(Function::Min, attempt),
            self.binder.called(Function::Least(1), misfit),
        );
        let null = Expr::Constant(Literal::Null(Storage::Number));
        let refusal = Expr::apply("(unreadable)", [misfit.clone()]);
        Expr::Op(
            Operator::Case,
            vec![value.clone().is_present(), value, misfit.is_present(), refusal, null],
        )
    }
}
