//! Conversions for the question, and for how each file holds its columns.

use brc_common::spelling::Spelling;
use brc_common::time::TimeUnit;
use brc_common::{
    Column, Comparison, Dialect, Extras, Filter, Layout, NumberFormat, OnError, Precision, Query,
    Separator,
};
use encoding_rs::Encoding;

use crate::job::{decode_enum, encode_enum};
use crate::{Invalid, v1};

const VALUE_COUNTS: [(Option<Precision>, v1::ValueCounts); 3] = [
    (None, v1::ValueCounts::Unspecified),
    (Some(Precision::Exact), v1::ValueCounts::Exact),
    (Some(Precision::ThreeDigits), v1::ValueCounts::ThreeDigits),
];
const TIME_UNITS: [(Option<TimeUnit>, v1::TimeUnit); 6] = [
    (None, v1::TimeUnit::Unspecified),
    (Some(TimeUnit::Year), v1::TimeUnit::Year),
    (Some(TimeUnit::Month), v1::TimeUnit::Month),
    (Some(TimeUnit::Day), v1::TimeUnit::Day),
    (Some(TimeUnit::Hour), v1::TimeUnit::Hour),
    (Some(TimeUnit::Minute), v1::TimeUnit::Minute),
];
const COMPARISONS: [(Comparison, v1::Comparison); 6] = [
    (Comparison::Equal, v1::Comparison::Equal),
    (Comparison::NotEqual, v1::Comparison::NotEqual),
    (Comparison::Less, v1::Comparison::Less),
    (Comparison::LessOrEqual, v1::Comparison::LessOrEqual),
    (Comparison::Greater, v1::Comparison::Greater),
    (Comparison::GreaterOrEqual, v1::Comparison::GreaterOrEqual),
];

impl From<&Query> for v1::Query {
    fn from(query: &Query) -> Self {
        let report_skipped_rows = match query.on_error {
            OnError::Stop => None,
            OnError::Skip { report } => Some(report),
        };
        Self {
            keys: query.keys as u32,
            fields: query.fields as u32,
            report_skipped_rows,
            squares: query.extras.squares,
            counts: encode_enum(&VALUE_COUNTS, query.extras.counts),
            time_format: query.time_format.as_str().into(),
            encoding: query.spelling.encoding.map(|encoding| encoding.name().into()),
            exact_text: query.spelling.is_exact,
            ignore_case: query.spelling.ignores_case,
        }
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
        let extras =
            Extras { squares: query.squares, counts: decode_enum(&VALUE_COUNTS, query.counts)? };
        let time_format = query.time_format.parse().or(Err("an unusable time format"))?;
        let encoding = query
            .encoding
            .map(|name| Encoding::for_label(name.as_bytes()).ok_or("an unknown encoding"));
        let spelling = Spelling {
            encoding: encoding.transpose()?,
            is_exact: query.exact_text,
            ignores_case: query.ignore_case,
        };
        Ok(Self { keys, fields, extras, time_format, spelling, on_error })
    }
}

impl From<&Layout> for v1::Layout {
    fn from(layout: &Layout) -> Self {
        Self {
            dialect: Some((&layout.dialect).into()),
            columns: layout.columns as u32,
            keys: layout.keys.iter().map(Into::into).collect(),
            values: layout.values.iter().map(Into::into).collect(),
            filters: layout.filters.iter().map(Into::into).collect(),
        }
    }
}

impl TryFrom<v1::Layout> for Layout {
    type Error = Invalid;

    fn try_from(layout: v1::Layout) -> Result<Self, Invalid> {
        let layout = Self {
            dialect: layout.dialect.ok_or("a layout without a dialect")?.try_into()?,
            columns: layout.columns as usize,
            keys: decode_all(layout.keys)?,
            values: decode_all(layout.values)?,
            filters: decode_all(layout.filters)?,
        };
        layout.check()?;
        Ok(layout)
    }
}

fn decode_all<W, T: TryFrom<W>>(messages: Vec<W>) -> Result<Vec<T>, T::Error> {
    messages.into_iter().map(T::try_from).collect()
}

impl From<&Column> for v1::Column {
    fn from(Column { index, name, bucket }: &Column) -> Self {
        Self { index: *index as u32, name: name.clone(), bucket: encode_enum(&TIME_UNITS, *bucket) }
    }
}

impl TryFrom<v1::Column> for Column {
    type Error = Invalid;

    fn try_from(v1::Column { index, name, bucket }: v1::Column) -> Result<Self, Invalid> {
        Ok(Self { index: index as usize, name, bucket: decode_enum(&TIME_UNITS, bucket)? })
    }
}

impl From<&Filter> for v1::Filter {
    fn from(filter: &Filter) -> Self {
        Self {
            column: Some((&filter.column).into()),
            comparison: encode_enum(&COMPARISONS, filter.comparison),
            operand: filter.operand.clone(),
            is_quoted: filter.is_quoted,
        }
    }
}

impl TryFrom<v1::Filter> for Filter {
    type Error = Invalid;

    fn try_from(filter: v1::Filter) -> Result<Self, Invalid> {
        Ok(Self {
            column: filter.column.ok_or("a filter without a column")?.try_into()?,
            comparison: decode_enum(&COMPARISONS, filter.comparison)?,
            operand: filter.operand,
            is_quoted: filter.is_quoted,
        })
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
