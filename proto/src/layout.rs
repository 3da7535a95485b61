//! Conversions for how each file is written, and where it has a plan's columns.

use brc_common::{Column, Dialect, Layout, NumberFormat, Separator};

use crate::invalid::Invalid;
use crate::v1;

impl From<&Layout> for v1::Layout {
    fn from(layout: &Layout) -> Self {
        let place = |Column { index, name }: &Column| v1::Column {
            index: *index as u32,
            name: name.clone(),
            ..Default::default()
        };
        Self {
            dialect: Some((&layout.dialect).into()),
            columns: layout.columns as u32,
            places: layout.places.iter().map(place).collect(),
            ..Self::default()
        }
    }
}

impl v1::Layout {
    /// The layout, with columns that were read as its protocol has them.
    pub(crate) fn with_places(self, places: Vec<Column>) -> Result<Layout, Invalid> {
        let dialect = self.dialect.ok_or("a layout without a dialect")?.try_into()?;
        let layout = Layout { dialect, columns: self.columns as usize, places };
        layout.check()?;
        Ok(layout)
    }
}

impl From<&v1::Column> for Column {
    fn from(column: &v1::Column) -> Self {
        Self { index: column.index as usize, name: column.name.clone() }
    }
}

impl From<&Dialect> for v1::Dialect {
    fn from(dialect: &Dialect) -> Self {
        let NumberFormat { decimal_comma, thousands, strip, missing } = dialect.numbers.clone();
        Self {
            separator: match dialect.separator {
                Separator::Byte(byte) => Some(byte.into()),
                Separator::Whitespace => None,
            },
            line_end: dialect.line_end.into(),
            quote: dialect.quote.map(Into::into),
            comment: dialect.comment.map(Into::into),
            max_record_size: dialect.max_record_size as u64,
            decimal_comma,
            thousands,
            strip,
            missing,
        }
    }
}

impl TryFrom<v1::Dialect> for Dialect {
    type Error = Invalid;

    fn try_from(dialect: v1::Dialect) -> Result<Self, Invalid> {
        let byte = |mark: u32| u8::try_from(mark).or(Err("a mark of more than one byte"));
        let v1::Dialect { decimal_comma, thousands, strip, missing, .. } = dialect;
        Ok(Self {
            separator: dialect
                .separator
                .map(byte)
                .transpose()?
                .map_or(Separator::Whitespace, Separator::Byte),
            line_end: byte(dialect.line_end)?,
            quote: dialect.quote.map(byte).transpose()?,
            comment: dialect.comment.map(byte).transpose()?,
            numbers: NumberFormat { decimal_comma, thousands, strip, missing },
            max_record_size: dialect.max_record_size as usize,
        })
    }
}
