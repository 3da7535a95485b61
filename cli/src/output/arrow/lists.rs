//! Lists, which are held as JSON. Their elements become integers, decimals or truths if all are such, and else texts.

use std::sync::Arc;

use arrow_array::ArrayRef;
use arrow_array::builder::{
    BooleanBuilder, Decimal128Builder, Int64Builder, ListBuilder, StringBuilder,
};
use arrow_schema::{DECIMAL128_MAX_PRECISION, DataType};
use brc_common::table::Cell;
use brc_common::{Decimal, NumberFormat};
use serde_json::value::RawValue;

/// What the list elements of a column have been so far, which decides their Arrow type.
#[derive(Clone, Copy, Default)]
pub struct Elements {
    has_numbers: bool,
    has_truths: bool,
    has_others: bool,
    whole_digits: u32,
    decimals: u32,
}

/// The JSON text of each element, with `None` for `null`. The whole result is `None` if the cell is not a list.
fn elements_of(cell: Cell<'_>) -> Option<Vec<Option<&str>>> {
    let Cell::List(text) = cell else { return None };
    let all: Vec<&RawValue> = serde_json::from_slice(text).ok()?;
    Some(all.into_iter().map(|own| Some(own.get()).filter(|&own| own != "null")).collect())
}

fn number(element: &str) -> Option<Decimal> {
    NumberFormat::plain(element.as_bytes()).map(|own| own.normalized())
}

impl Elements {
    /// Takes account of a cell's elements. Returns false if the cell is not a list.
    pub fn add(&mut self, cell: Cell) -> bool {
        let Some(all) = elements_of(cell) else { return false };
        for element in all.into_iter().flatten() {
            match number(element).and_then(|own| Some((own.small_at(own.scale())?, own.scale()))) {
                Some((mantissa, decimals)) => {
                    let digits =
                        mantissa.unsigned_abs().checked_ilog10().map_or(0, |power| power + 1);
                    self.widen(Self {
                        has_numbers: true,
                        whole_digits: digits.saturating_sub(decimals),
                        decimals,
                        ..Self::default()
                    });
                }
                None if ["true", "false"].contains(&element) => self.has_truths = true,
                None => self.has_others = true,
            }
        }
        true
    }

    pub fn widen(&mut self, other: Self) {
        self.has_numbers |= other.has_numbers;
        self.has_truths |= other.has_truths;
        self.has_others |= other.has_others;
        (self.whole_digits, self.decimals) =
            (self.whole_digits.max(other.whole_digits), self.decimals.max(other.decimals));
    }

    pub fn data_type(self) -> DataType {
        let fits = self.whole_digits + self.decimals <= DECIMAL128_MAX_PRECISION.into();
        let element = match (self.has_numbers, self.has_truths, self.has_others) {
            (true, false, false)
                if self.decimals == 0 && self.whole_digits <= i64::MAX.ilog10() =>
            {
                DataType::Int64
            }
            (true, false, false) if fits => {
                DataType::Decimal128(DECIMAL128_MAX_PRECISION, self.decimals as i8)
            }
            (false, true, false) => DataType::Boolean,
            _ => DataType::Utf8,
        };
        DataType::new_list(element, true)
    }
}

/// `element` is what [`Elements`] found for them.
pub fn array(element: &DataType, cells: &[Cell]) -> ArrayRef {
    fn each<'a, T>(
        cells: &'a [Cell],
        convert: impl Fn(&str) -> Option<T> + 'a,
    ) -> impl Iterator<Item = Option<Vec<Option<T>>>> + 'a {
        cells.iter().map(move |&cell| {
            Some(elements_of(cell)?.into_iter().map(|own| convert(own?)).collect())
        })
    }
    macro_rules! lists {
        ($builder:expr, $convert:expr) => {{
            let mut lists = ListBuilder::new($builder);
            lists.extend(each(cells, $convert));
            Arc::new(lists.finish())
        }};
    }
    match *element {
        DataType::Int64 => {
            lists!(Int64Builder::new(), |own| i64::try_from(number(own)?.floor_at(0)).ok())
        }
        DataType::Decimal128(_, scale) => lists!(
            Decimal128Builder::new().with_data_type(element.clone()),
            move |own| number(own)?.small_at(scale as u32)
        ),
        DataType::Boolean => lists!(BooleanBuilder::new(), |own| Some(own == "true")),
        _ => lists!(StringBuilder::new(), |own| Some(
            serde_json::from_str(own).unwrap_or_else(|_| own.to_owned())
        )),
    }
}
