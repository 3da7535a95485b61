//! Conversions for what the samples showed of a plan's columns.

use brc_common::NumberFormat;
use brc_common::plan::{Look, Oddities, Sampled};

use crate::enums::{TYPES, decode_enum, encode_enum};
use crate::expr::decode_time_format;
use crate::invalid::Invalid;
use crate::v1;

const LOOKS: [(Look, v1::Look); 5] = [
    (Look::Words, v1::Look::Words),
    (Look::Codes, v1::Look::Codes),
    (Look::Numbers, v1::Look::Numbers),
    (Look::Amounts, v1::Look::Amounts),
    (Look::Times, v1::Look::Times),
];

impl From<&Sampled> for v1::Sampled {
    fn from(sampled: &Sampled) -> Self {
        let Oddities {
            markers,
            empty_texts,
            lists,
            quoted_numbers,
            respelled_numbers,
            leading_zeros,
            offsets,
            padding,
        } = sampled.oddities;
        Self {
            is_present: sampled.is_present,
            is_json: sampled.is_json,
            r#type: encode_enum(&TYPES, sampled.of),
            look: encode_enum(&LOOKS, sampled.look),
            is_plain: sampled.is_plain,
            decimal_comma: sampled.numbers.decimal_comma,
            thousands: sampled.numbers.thousands.clone(),
            strip: sampled.numbers.strip.clone(),
            reads_durations: sampled.numbers.reads_durations,
            missing: sampled.numbers.missing.clone(),
            time_format: sampled.time_format.as_str().into(),
            has_times: sampled.has_times,
            has_open_order: sampled.has_open_order,
            word: sampled.word.clone(),
            markers,
            empty_texts,
            lists,
            quoted_numbers,
            respelled_numbers,
            leading_zeros,
            offsets,
            padding,
        }
    }
}

impl TryFrom<v1::Sampled> for Sampled {
    type Error = Invalid;

    fn try_from(sampled: v1::Sampled) -> Result<Self, Invalid> {
        let v1::Sampled {
            markers,
            empty_texts,
            lists,
            quoted_numbers,
            respelled_numbers,
            leading_zeros,
            offsets,
            padding,
            ..
        } = sampled;
        let v1::Sampled { decimal_comma, thousands, strip, missing, reads_durations, word, .. } =
            sampled;
        Ok(Self {
            is_present: sampled.is_present,
            is_json: sampled.is_json,
            of: decode_enum(&TYPES, sampled.r#type)?,
            look: decode_enum(&LOOKS, sampled.look)?,
            is_plain: sampled.is_plain,
            numbers: NumberFormat {
                decimal_comma,
                thousands,
                strip,
                missing,
                reads_durations,
                ..NumberFormat::default()
            },
            time_format: decode_time_format(&sampled.time_format)?,
            has_times: sampled.has_times,
            has_open_order: sampled.has_open_order,
            word,
            oddities: Oddities {
                markers,
                empty_texts,
                lists,
                quoted_numbers,
                respelled_numbers,
                leading_zeros,
                offsets,
                padding,
            },
        })
    }
}
