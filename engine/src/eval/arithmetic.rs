//! Sums, differences and products: in words where a whole batch fits them, and else as wide as each row needs.

use brc_common::plan::Expr;
use brc_common::scalar::{Datum, Refusal, Routine, Scalar};
use brc_common::{POWERS_OF_TEN, Scaled};

use super::context::Context;
use super::node::{Node, Nodes, evaluate};
use crate::batch::{Batch, Numbers, RowSet, Vector};
use crate::simd::{self, Simd};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sign {
    Plus,
    Minus,
    Times,
}

impl Sign {
    pub fn of(function: Scalar) -> Option<Self> {
        match function.name() {
            "+" => Some(Self::Plus),
            "-" => Some(Self::Minus),
            "*" => Some(Self::Times),
            _ => None,
        }
    }

    /// `None` if it has more than 38 digits.
    #[inline(always)]
    fn apply(self, left: Scaled, right: Scaled) -> Option<Scaled> {
        if self == Self::Times {
            return Scaled::new(
                left.mantissa.checked_mul(right.mantissa)?,
                i64::from(left.scale) + i64::from(right.scale),
            );
        }
        let scale = left.scale.max(right.scale);
        let at_scale = |own: Scaled| {
            own.mantissa.checked_mul(*POWERS_OF_TEN.get((scale - own.scale) as usize)?)
        };
        let (left, right) = (at_scale(left)?, at_scale(right)?);
        Scaled::new(
            if self == Self::Plus { left.checked_add(right) } else { left.checked_sub(right) }?,
            scale.into(),
        )
    }
}

pub struct Arithmetic {
    sign: Sign,
    reference: Routine,
    sides: [usize; 2],
    /// The side that an error shows.
    blamed: usize,
    numbers: Numbers,
}

impl Arithmetic {
    pub fn new(sign: Sign, function: Scalar, parts: &[Expr], sides: [usize; 2]) -> Self {
        let reference = function.prepare(&[None, None], None).expect("it needs no constant");
        let blamed = parts.iter().position(|part| part.constant().is_none()).unwrap_or(0);
        Self { sign, reference, sides, blamed, numbers: Numbers::default() }
    }
}

impl Node for Arithmetic {
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet) {
        let rows =
            self.sides.iter().fold(rows, |rows, &side| evaluate(earlier, side, context, rows));
        let [left, right] = self.sides.map(|side| earlier[side].vector(context.batch).numbers());
        let (kernel, out) = (context.parser.kernel, &mut self.numbers);
        out.clear();
        let short = rows.and(left.short).and(right.short);
        let in_words =
            kernel.run(InWords { sign: self.sign, left, right, rows: short, out }) == Some(true);
        for row in rows.and(left.present()).and(right.present()).without(out.short) {
            match left
                .scaled(row)
                .zip(right.scaled(row))
                .and_then(|(left, right)| self.sign.apply(left, right))
            {
                Some(number) if !in_words => out.set(row, number),
                Some(number) => out.long.push((row, number)),
                None => {
                    let sides =
                        [left, right].map(|side| side.any(row).map_or(Datum::Null, Datum::Number));
                    match (self.reference)(&sides) {
                        Ok(result) => out.huge.push((row, result.parts().0.clone())),
                        Err(reason) => context
                            .findings
                            .add(row, Refusal::of(reason, &sides[self.blamed]).into()),
                    }
                }
            }
        }
        if !in_words {
            out.settle(kernel);
        }
    }

    fn vector<'a>(&'a self, _: Batch<'a>) -> Vector<'a> {
        Vector::Numbers(&self.numbers)
    }
}

/// Returns whether both sides have a common scale, and the greatest result that they allow is small.
struct InWords<'a> {
    sign: Sign,
    left: &'a Numbers,
    right: &'a Numbers,
    rows: RowSet,
    out: &'a mut Numbers,
}

impl simd::Routine for InWords<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> bool {
        let Self { sign, left, right, rows, out } = self;
        let Some((left_scale, right_scale)) = left.common_scale.zip(right.common_scale) else {
            return false;
        };
        let scale = if sign == Sign::Times {
            left_scale + right_scale
        } else {
            left_scale.max(right_scale)
        };
        if scale > Numbers::MAX_COMMON_SCALE {
            return false;
        }
        let (left, right) = (&left.mantissas[..rows.end()], &right.mantissas[..rows.end()]);
        let (mut left_bound, mut right_bound) = (0, 0);
        for (left, right) in left.iter().zip(right) {
            (left_bound, right_bound) =
                (left_bound | left.unsigned_abs(), right_bound | right.unsigned_abs());
        }
        let [left_unit, right_unit] =
            [left_scale, right_scale].map(|own| POWERS_OF_TEN[usize::from(scale - own)] as u64);
        let bound = match sign {
            Sign::Times => left_bound.saturating_mul(right_bound),
            _ => left_bound
                .saturating_mul(left_unit)
                .saturating_add(right_bound.saturating_mul(right_unit)),
        };
        if bound >= Numbers::SMALL {
            return false;
        }
        let results = out.mantissas.iter_mut().zip(left.iter().zip(right));
        let (left_unit, right_unit) =
            (left_unit as i64, right_unit as i64 * if sign == Sign::Minus { -1 } else { 1 });
        if sign == Sign::Times {
            for (out, (left, right)) in results {
                *out = left * right;
            }
        } else {
            for (out, (left, right)) in results {
                *out = left * left_unit + right * right_unit;
            }
        }
        out.scales = [scale.into(); _];
        (out.short, out.common_scale) = (rows, Some(scale));
        true
    }
}
