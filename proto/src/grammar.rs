//! Conversions for the kinds of input.

use brc_common::grammar::{Field, Grammar, Shape, Template};

use crate::enums::{decode_enum, encode_enum};
use crate::invalid::Invalid;
use crate::v1::{self, layout};

const SHAPES: [(Shape, v1::FieldShape); 7] = [
    (Shape::Text, v1::FieldShape::Text),
    (Shape::Quoted, v1::FieldShape::Quoted),
    (Shape::Word, v1::FieldShape::Word),
    (Shape::Count, v1::FieldShape::Count),
    (Shape::Time, v1::FieldShape::Time),
    (Shape::Name, v1::FieldShape::Name),
    (Shape::Address, v1::FieldShape::Address),
];

pub fn encode(grammar: &Grammar) -> Option<layout::Grammar> {
    Some(match grammar {
        Grammar::Table => return None,
        &Grammar::Json { is_array } => layout::Grammar::Json(v1::Json { is_array }),
        Grammar::Logfmt => layout::Grammar::IsLogfmt(true),
        Grammar::Lines(templates) => layout::Grammar::Lines(v1::Templates {
            templates: templates.iter().map(Into::into).collect(),
        }),
        Grammar::W3c(template) => layout::Grammar::W3c(template.into()),
    })
}

pub fn decode(grammar: Option<layout::Grammar>) -> Result<Grammar, Invalid> {
    Ok(match grammar {
        None => Grammar::Table,
        Some(layout::Grammar::Json(v1::Json { is_array })) => Grammar::Json { is_array },
        Some(layout::Grammar::IsLogfmt(_)) => Grammar::Logfmt,
        Some(layout::Grammar::Lines(v1::Templates { templates })) => {
            Grammar::Lines(templates.into_iter().map(TryInto::try_into).collect::<Result<_, _>>()?)
        }
        Some(layout::Grammar::W3c(template)) => Grammar::W3c(template.try_into()?),
    })
}

impl From<&Template> for v1::Template {
    fn from(template: &Template) -> Self {
        let Template { opening, fields, separator, allows_more } = template.clone();
        let field = |Field { name, shape, blanks, closing }| v1::TemplateField {
            name,
            shape: encode_enum(&SHAPES, shape),
            blanks: blanks.into(),
            closing,
        };
        let fields = fields.into_iter().map(field).collect();
        Self { opening, fields, separator: separator.into(), allows_more }
    }
}

impl TryFrom<v1::Template> for Template {
    type Error = Invalid;

    fn try_from(template: v1::Template) -> Result<Self, Invalid> {
        let v1::Template { opening, fields, separator, allows_more } = template;
        let byte = |number: u32| u8::try_from(number).or(Err("a template out of range"));
        let field = |v1::TemplateField { name, shape, blanks, closing }| {
            Ok(Field { name, shape: decode_enum(&SHAPES, shape)?, blanks: byte(blanks)?, closing })
        };
        let fields = fields.into_iter().map(field).collect::<Result<_, Invalid>>()?;
        Ok(Self { opening, fields, separator: byte(separator)?, allows_more })
    }
}
