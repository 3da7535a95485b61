//! Conversions for how each file is written, and where it has a plan's columns.

use brc_common::{Column, Dialect, Escape, Footer, Layout, NumberFormat, Separator};

use crate::invalid::Invalid;
use crate::{encoding, grammar, v1};

impl From<&Layout> for v1::Layout {
    fn from(layout: &Layout) -> Self {
        let place = |Column { index, name }: &Column| v1::Column {
            index: *index as u32,
            name: name.clone(),
        };
        Self {
            grammar: grammar::encode(&layout.grammar),
            encoding: encoding::encode(layout.encoding),
            constants: layout
                .constants
                .iter()
                .map(|(place, cell)| v1::Constant { place: *place as u32, cell: cell.clone() })
                .collect(),
            dialect: Some((&layout.dialect).into()),
            columns: layout.columns as u32,
            places: layout.places.iter().map(place).collect(),
            numeric: layout.numeric.iter().map(|&place| place as u32).collect(),
            units: layout
                .units
                .iter()
                .map(|(place, sign)| v1::Unit { place: *place as u32, sign: sign.clone() })
                .collect(),
            spare_fields: layout.spare_fields as u32,
            is_ragged: layout.is_ragged,
            headings: layout.headings.clone(),
            passes_comments: layout.passes_comments,
            doubts_quotes: layout.doubts_quotes,
            footer: match layout.footer {
                Footer::None => None,
                Footer::Detected => Some(v1::layout::Footer::DetectsFooter(true)),
                Footer::Lines(lines) => Some(v1::layout::Footer::FooterLines(lines)),
            },
        }
    }
}

impl v1::Layout {
    /// The layout, with columns that were read as its protocol has them.
    pub(crate) fn with_places(self, places: Vec<Column>) -> Result<Layout, Invalid> {
        let dialect = self.dialect.ok_or("a layout without a dialect")?.try_into()?;
        let layout = Layout {
            grammar: grammar::decode(self.grammar)?,
            encoding: encoding::decode(self.encoding)?,
            constants: self
                .constants
                .into_iter()
                .map(|own| (own.place as usize, own.cell))
                .collect(),
            dialect,
            columns: self.columns as usize,
            places,
            numeric: self.numeric.into_iter().map(|place| place as usize).collect(),
            units: self.units.into_iter().map(|unit| (unit.place as usize, unit.sign)).collect(),
            spare_fields: self.spare_fields as usize,
            is_ragged: self.is_ragged,
            headings: self.headings,
            passes_comments: self.passes_comments,
            doubts_quotes: self.doubts_quotes,
            footer: match self.footer {
                None => Footer::None,
                Some(v1::layout::Footer::DetectsFooter(_)) => Footer::Detected,
                Some(v1::layout::Footer::FooterLines(lines)) => Footer::Lines(lines),
            },
        };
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
        let NumberFormat {
            decimal_comma,
            thousands,
            other_thousands,
            has_lakhs,
            is_accounting,
            is_lenient,
            is_strict,
            strip,
            missing,
        } = dialect.numbers.clone();
        Self {
            separator: match dialect.separator {
                Separator::Byte(byte) => Some(byte.into()),
                Separator::Whitespace => None,
            },
            separator_tail: dialect.separator_tail.clone(),
            line_end: dialect.line_end.into(),
            has_doubled_returns: dialect.has_doubled_returns,
            pads_quotes: dialect.pads_quotes,
            escape: dialect.escape.map(|escape| match escape {
                Escape::InQuotes => v1::dialect::Escape::EscapesInQuotes(true),
                Escape::Anywhere(byte) => v1::dialect::Escape::EscapeAnywhere(byte.into()),
            }),
            quote: dialect.quote.map(Into::into),
            comment: dialect.comment.map(Into::into),
            max_record_size: dialect.max_record_size as u64,
            decimal_comma,
            thousands,
            other_thousands,
            has_lakhs,
            is_accounting,
            is_lenient,
            is_strict,
            strip,
            missing,
        }
    }
}

impl TryFrom<v1::Dialect> for Dialect {
    type Error = Invalid;

    fn try_from(dialect: v1::Dialect) -> Result<Self, Invalid> {
        let byte = |mark: u32| u8::try_from(mark).or(Err("a mark of more than one byte"));
        let v1::Dialect {
            decimal_comma,
            thousands,
            other_thousands,
            has_lakhs,
            is_accounting,
            is_lenient,
            is_strict,
            strip,
            missing,
            ..
        } = dialect;
        Ok(Self {
            separator: dialect
                .separator
                .map(byte)
                .transpose()?
                .map_or(Separator::Whitespace, Separator::Byte),
            separator_tail: dialect.separator_tail,
            line_end: byte(dialect.line_end)?,
            has_doubled_returns: dialect.has_doubled_returns,
            pads_quotes: dialect.pads_quotes,
            escape: match dialect.escape {
                None => None,
                Some(v1::dialect::Escape::EscapesInQuotes(_)) => Some(Escape::InQuotes),
                Some(v1::dialect::Escape::EscapeAnywhere(mark)) => {
                    Some(Escape::Anywhere(byte(mark)?))
                }
            },
            quote: dialect.quote.map(byte).transpose()?,
            comment: dialect.comment.map(byte).transpose()?,
            numbers: NumberFormat {
                decimal_comma,
                thousands,
                other_thousands,
                has_lakhs,
                is_accounting,
                is_lenient,
                is_strict,
                strip,
                missing,
            },
            max_record_size: dialect.max_record_size as usize,
        })
    }
}
