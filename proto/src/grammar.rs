//! Conversions for the kinds of input.

use brc_common::grammar::{
    self, Envelope, Escapes, Field, Grammar, Meaning, Shape, Template, ValueEnd, Years,
};

use crate::enums::{decode_enum, encode_enum};
use crate::invalid::Invalid;
use crate::v1::{self, layout};

const SHAPES: [(Shape, v1::FieldShape); 12] = [
    (Shape::Text, v1::FieldShape::Text),
    (Shape::Quoted, v1::FieldShape::Quoted),
    (Shape::Word, v1::FieldShape::Word),
    (Shape::Count, v1::FieldShape::Count),
    (Shape::Time, v1::FieldShape::Time),
    (Shape::Host, v1::FieldShape::Host),
    (Shape::Address, v1::FieldShape::Address),
    (Shape::Status, v1::FieldShape::Status),
    (Shape::Decimal, v1::FieldShape::Decimal),
    (Shape::Decimals, v1::FieldShape::Decimals),
    (Shape::Hosts, v1::FieldShape::Hosts),
    (Shape::User, v1::FieldShape::User),
];

const ESCAPES: [(Option<Escapes>, v1::FieldEscapes); 6] = [
    (None, v1::FieldEscapes::Unspecified),
    (Some(Escapes::None), v1::FieldEscapes::None),
    (Some(Escapes::Hex), v1::FieldEscapes::Hex),
    (Some(Escapes::Server), v1::FieldEscapes::Server),
    (Some(Escapes::Json), v1::FieldEscapes::Json),
    (Some(Escapes::OwnQuotes), v1::FieldEscapes::OwnQuotes),
];

const MEANINGS: [(Meaning, v1::FieldMeaning); 5] = [
    (Meaning::Socket, v1::FieldMeaning::Socket),
    (Meaning::AsWritten, v1::FieldMeaning::Unspecified),
    (Meaning::Sum, v1::FieldMeaning::Sum),
    (Meaning::MinusOneIsMissing, v1::FieldMeaning::MinusOneIsMissing),
    (Meaning::UtcClock, v1::FieldMeaning::UtcClock),
];

const VALUE_ENDS: [(ValueEnd, v1::ValueEnd); 2] =
    [(ValueEnd::Blank, v1::ValueEnd::Blank), (ValueEnd::NextPair, v1::ValueEnd::NextPair)];

pub fn encode(grammar: &Grammar) -> Option<layout::Grammar> {
    Some(match grammar {
        Grammar::Table => return None,
        &Grammar::Json { is_array } => layout::Grammar::Json(v1::Json { is_array }),
        Grammar::Logfmt(None) => layout::Grammar::IsLogfmt(true),
        &Grammar::Logfmt(Some(end)) => {
            layout::Grammar::LogfmtValueEnd(encode_enum(&VALUE_ENDS, end))
        }
        Grammar::Lines(templates) => layout::Grammar::Lines(v1::Templates {
            templates: templates.iter().map(Into::into).collect(),
        }),
        Grammar::W3c(template) => layout::Grammar::W3c(template.into()),
        Grammar::Ltsv => layout::Grammar::IsLtsv(true),
        Grammar::Pattern(pattern) => layout::Grammar::Pattern(pattern.clone()),
        Grammar::Plain => layout::Grammar::IsPlain(true),
    })
}

pub fn decode(grammar: Option<layout::Grammar>) -> Result<Grammar, Invalid> {
    Ok(match grammar {
        None => Grammar::Table,
        Some(layout::Grammar::Json(v1::Json { is_array })) => Grammar::Json { is_array },
        Some(layout::Grammar::IsLogfmt(_)) => Grammar::Logfmt(None),
        Some(layout::Grammar::LogfmtValueEnd(end)) => {
            Grammar::Logfmt(Some(decode_enum(&VALUE_ENDS, end)?))
        }
        Some(layout::Grammar::Lines(v1::Templates { templates })) => {
            Grammar::Lines(templates.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?)
        }
        Some(layout::Grammar::W3c(template)) => Grammar::W3c(template.try_into()?),
        Some(layout::Grammar::IsLtsv(_)) => Grammar::Ltsv,
        Some(layout::Grammar::Pattern(pattern)) => Grammar::Pattern(pattern),
        Some(layout::Grammar::IsPlain(_)) => Grammar::Plain,
    })
}

pub fn encode_envelope(envelope: &Envelope) -> Option<layout::Envelope> {
    use layout::Envelope::*;
    Some(match envelope.clone() {
        Envelope::None => return None,
        Envelope::Colours => HasColours(true),
        Envelope::Container => IsOfContainer(true),
        Envelope::Service => IsOfService(true),
        Envelope::Syslog(Years { year, last_day, first_day }) => Syslog(v1::Years {
            year: year.into(),
            last_day: last_day.into(),
            first_day: first_day.into(),
        }),
        Envelope::Application => IsOfApplication(true),
        Envelope::Records(start) => RecordStart(start),
        Envelope::Documents(None) => HasDocuments(true),
        Envelope::Documents(Some(grammar::Array { path, is_guess })) => {
            Array(v1::RecordArray { path, is_guess })
        }
    })
}

pub fn decode_envelope(envelope: Option<layout::Envelope>) -> Result<Envelope, Invalid> {
    use layout::Envelope::*;
    let small = |number: u32| u16::try_from(number).or(Err("a date out of range"));
    Ok(match envelope {
        None => Envelope::None,
        Some(HasColours(_)) => Envelope::Colours,
        Some(IsOfContainer(_)) => Envelope::Container,
        Some(IsOfService(_)) => Envelope::Service,
        Some(Syslog(v1::Years { year, last_day, first_day })) => Envelope::Syslog(Years {
            year: small(year)?,
            last_day: small(last_day)?,
            first_day: small(first_day)?,
        }),
        Some(IsOfApplication(_)) => Envelope::Application,
        Some(RecordStart(start)) => Envelope::Records(start),
        Some(HasDocuments(_)) => Envelope::Documents(None),
        Some(Array(v1::RecordArray { path, is_guess })) => {
            Envelope::Documents(Some(grammar::Array { path, is_guess }))
        }
    })
}

impl From<&Template> for v1::Template {
    fn from(template: &Template) -> Self {
        let Template { opening, fields, separator, allows_more } = template.clone();
        let fields = fields.into_iter().map(encode_field).collect();
        Self { opening, fields, separator: separator.into(), allows_more }
    }
}

impl TryFrom<v1::Template> for Template {
    type Error = Invalid;

    fn try_from(template: v1::Template) -> Result<Self, Invalid> {
        let v1::Template { opening, fields, separator, allows_more } = template;
        let fields = fields.into_iter().map(decode_field).collect::<Result<_, _>>()?;
        Ok(Self { opening, fields, separator: byte(separator)?, allows_more })
    }
}

fn encode_field(field: Field) -> v1::TemplateField {
    v1::TemplateField {
        name: field.name,
        shape: encode_enum(&SHAPES, field.shape),
        blanks: field.blanks.into(),
        closing: field.closing,
        is_never_empty: !field.may_be_empty,
        may_hold_closing: field.may_hold_closing,
        escapes: encode_enum(&ESCAPES, Some(field.escapes)),
        meaning: encode_enum(&MEANINGS, field.meaning),
    }
}

fn decode_field(field: v1::TemplateField) -> Result<Field, Invalid> {
    let shape = decode_enum(&SHAPES, field.shape)?;
    let of_version_1 = if shape == Shape::Quoted { Escapes::Json } else { Escapes::None };
    Ok(Field {
        name: field.name,
        shape,
        blanks: byte(field.blanks)?,
        closing: field.closing,
        may_be_empty: !field.is_never_empty,
        may_hold_closing: field.may_hold_closing,
        escapes: decode_enum(&ESCAPES, field.escapes)?.unwrap_or(of_version_1),
        meaning: decode_enum(&MEANINGS, field.meaning)?,
    })
}

fn byte(number: u32) -> Result<u8, Invalid> {
    Ok(u8::try_from(number).or(Err("a template out of range"))?)
}
