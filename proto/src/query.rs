//! Conversions for the question, and for how each file holds its columns.

use brc_common::{Column, Dialect, Layout, NumberFormat, OnError, Query, Separator};

use crate::{Invalid, v1};

impl From<&Query> for v1::Query {
    fn from(query: &Query) -> Self {
        let report_skipped_rows = match query.on_error {
            OnError::Stop => None,
            OnError::Skip { report } => Some(report),
        };
        Self { keys: query.keys as u32, fields: query.fields as u32, report_skipped_rows }
    }
}

impl TryFrom<v1::Query> for Query {
    type Error = Invalid;

    fn try_from(query: v1::Query) -> Result<Self, Invalid> {
        let (keys, fields) = (query.keys as usize, query.fields as usize);
        if keys.max(fields) > Layout::MAX_COLUMNS {
            return Err("too many columns".into());
        }
        let on_error =
            query.report_skipped_rows.map_or(OnError::Stop, |report| OnError::Skip { report });
        Ok(Self { keys, fields, on_error })
    }
}

impl From<&Layout> for v1::Layout {
    fn from(layout: &Layout) -> Self {
        let columns = |columns: &[Column]| {
            columns
                .iter()
                .map(|column| v1::Column { index: column.index as u32, name: column.name.clone() })
                .collect()
        };
        Self {
            dialect: Some((&layout.dialect).into()),
            columns: layout.columns as u32,
            keys: columns(&layout.keys),
            values: columns(&layout.values),
        }
    }
}

impl TryFrom<v1::Layout> for Layout {
    type Error = Invalid;

    fn try_from(layout: v1::Layout) -> Result<Self, Invalid> {
        let columns = |columns: Vec<v1::Column>| {
            columns
                .into_iter()
                .map(|column| Column { index: column.index as usize, name: column.name })
                .collect()
        };
        let layout = Self {
            dialect: layout.dialect.ok_or("a layout without a dialect")?.try_into()?,
            columns: layout.columns as usize,
            keys: columns(layout.keys),
            values: columns(layout.values),
        };
        layout.check()?;
        Ok(layout)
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
