//! Conversions for how each file is written, and where it has a plan's columns.

use std::collections::BTreeMap;

use brc_common::grammar::Grammar;
use brc_common::{Column, Dialect, Escape, Footer, Layout, NumberFormat, Separator, Totals, Watch};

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
            envelope: grammar::encode_envelope(&layout.envelope),
            encoding: encoding::encode(layout.encoding),
            constants: layout
                .constants
                .iter()
                .map(|(place, cell)| v1::Constant { place: *place as u32, cell: cell.clone() })
                .collect(),
            dialect: Some((&layout.dialect).into()),
            columns: layout.columns as u32,
            places: layout.places.iter().map(place).collect(),
            numeric: Vec::new(),
            units: Vec::new(),
            number_columns: layout.number_columns.iter().map(|&index| index as u32).collect(),
            formats: layout
                .formats
                .iter()
                .map(|(place, own)| encode_numbers(*place, own))
                .collect(),
            doubts_headings: layout.doubts_headings,
            totals: match layout.totals {
                Totals::Kept => None,
                Totals::LeftOut => Some(v1::layout::Totals::LeavesOutTotal(true)),
                Totals::Doubted => Some(v1::layout::Totals::DoubtsTotal(true)),
            },
            spare_fields: layout.spare_fields as u32,
            is_ragged: layout.is_ragged,
            headings: layout.headings.clone(),
            passes_comments: layout.passes_comments,
            doubts_quotes: layout.doubts_quotes,
            footer: match layout.footer {
                Footer::Detected => Some(v1::layout::Footer::DetectsFooter(true)),
                Footer::Lines(lines) => Some(v1::layout::Footer::FooterLines(lines)),
            },
        }
    }
}

impl TryFrom<v1::Layout> for Layout {
    type Error = Invalid;

    fn try_from(layout: v1::Layout) -> Result<Self, Invalid> {
        let places = layout.places.iter().map(Into::into).collect();
        layout.with_places(places)
    }
}

impl v1::Layout {
    /// Converts the message to a checked layout, with `places` that the caller has already decoded.
    pub(crate) fn with_places(self, places: Vec<Column>) -> Result<Layout, Invalid> {
        let dialect: Dialect = self.dialect.ok_or("a layout without a dialect")?.try_into()?;
        let formats =
            self.formats.into_iter().map(|own| decode_numbers(own, &dialect.numbers)).collect();
        let mut layout = Layout {
            grammar: grammar::decode(self.grammar)?,
            envelope: grammar::decode_envelope(self.envelope)?,
            encoding: encoding::decode(self.encoding)?,
            constants: self
                .constants
                .into_iter()
                .map(|own| (own.place as usize, own.cell))
                .collect(),
            dialect,
            columns: self.columns as usize,
            places,
            number_columns: self.number_columns.into_iter().map(|index| index as usize).collect(),
            formats,
            doubts_headings: self.doubts_headings,
            totals: match self.totals {
                None => Totals::Kept,
                Some(v1::layout::Totals::LeavesOutTotal(_)) => Totals::LeftOut,
                Some(v1::layout::Totals::DoubtsTotal(_)) => Totals::Doubted,
            },
            spare_fields: self.spare_fields as usize,
            is_ragged: self.is_ragged,
            headings: self.headings,
            passes_comments: self.passes_comments,
            doubts_quotes: self.doubts_quotes,
            footer: match self.footer {
                None => Footer::default(),
                Some(v1::layout::Footer::DetectsFooter(_)) => Footer::Detected,
                Some(v1::layout::Footer::FooterLines(lines)) => Footer::Lines(lines),
            },
        };
        upgrade(&mut layout, self.units, &self.numeric);
        layout.check()?;
        Ok(layout)
    }
}

/// Converts two fields that only version 1 states have. `units` has the sign to strip, such as `$`, for some of the
/// layout's places. `numeric` has a table's numeric columns, as indexes into those places.
fn upgrade(layout: &mut Layout, units: Vec<v1::Unit>, numeric: &[u32]) {
    let mut formats = BTreeMap::new();
    for v1::Unit { place, sign } in units {
        let own = formats.entry(place as usize).or_insert_with(|| layout.dialect.numbers.clone());
        own.strip.push(sign);
    }
    layout.formats.extend(formats);
    if layout.grammar == Grammar::Table {
        let columns = numeric.iter().filter_map(|&place| layout.places.get(place as usize));
        layout.number_columns.extend(columns.map(|column| column.index));
    }
}

fn encode_numbers(place: usize, numbers: &NumberFormat) -> v1::PlaceNumbers {
    let NumberFormat {
        decimal_comma,
        thousands,
        other_thousands,
        has_lakhs,
        is_accounting,
        strip,
        watch,
        reads_durations,
        ..
    } = numbers.clone();
    let watch = match watch {
        Watch::Nothing => None,
        Watch::Dots => Some(v1::place_numbers::Watch::WatchesDots(true)),
        Watch::WholeNumbers => Some(v1::place_numbers::Watch::WatchesWholeNumbers(true)),
        Watch::BareAmounts => Some(v1::place_numbers::Watch::WatchesBareAmounts(true)),
    };
    let place = place as u32;
    v1::PlaceNumbers {
        place,
        decimal_comma,
        thousands,
        other_thousands,
        has_lakhs,
        is_accounting,
        strip,
        watch,
        reads_durations,
    }
}

/// `given` is the dialect's format, which has the missing values.
fn decode_numbers(own: v1::PlaceNumbers, given: &NumberFormat) -> (usize, NumberFormat) {
    let v1::PlaceNumbers {
        place,
        decimal_comma,
        thousands,
        other_thousands,
        has_lakhs,
        is_accounting,
        strip,
        watch,
        reads_durations,
    } = own;
    let watch = match watch {
        None => Watch::Nothing,
        Some(v1::place_numbers::Watch::WatchesDots(_)) => Watch::Dots,
        Some(v1::place_numbers::Watch::WatchesWholeNumbers(_)) => Watch::WholeNumbers,
        Some(v1::place_numbers::Watch::WatchesBareAmounts(_)) => Watch::BareAmounts,
    };
    let numbers = NumberFormat {
        decimal_comma,
        thousands,
        other_thousands,
        has_lakhs,
        is_accounting,
        strip,
        watch,
        reads_durations,
        ..given.clone()
    };
    (place as usize, numbers)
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
            is_strict,
            strip,
            missing,
            watch: _,
            reads_durations: _,
        } = dialect.numbers.clone();
        Self {
            separator: match dialect.separator {
                Separator::Byte(byte) => Some(byte.into()),
                Separator::Whitespace => None,
            },
            separator_tail: dialect.separator_tail.clone(),
            line_end: dialect.line_end.into(),
            has_doubled_returns: dialect.has_doubled_returns,
            skips_blanks: dialect.skips_blanks,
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
            skips_blanks: dialect.skips_blanks,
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
                is_strict,
                strip,
                missing,
                watch: Watch::Nothing,
                reads_durations: false,
            },
            max_record_size: dialect.max_record_size as usize,
        })
    }
}
