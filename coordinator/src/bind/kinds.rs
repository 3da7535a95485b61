//! Decides once for the run what type a column of a statement has, where its use does not tell.

use brc_common::question::Sampled;
use brc_common::scalar::Type;
use brc_common::text::spelling::decode_lossily;
use brc_common::time::TimeFormat;
use brc_engine::format::sniff::{KindEvidence, TimeEvidence};

pub fn decide(kinds: &KindEvidence, times: &TimeEvidence, given: Option<&TimeFormat>) -> Sampled {
    let &KindEvidence {
        files,
        markers,
        values,
        numbers,
        dressed,
        leading_zeros,
        truths,
        clockless,
        ref word,
    } = kinds;
    let of = match values {
        0 => Type::Any,
        _ if numbers == values && leading_zeros == 0 => Type::Number,
        _ if numbers == values => Type::Text,
        _ if truths == values => Type::Truth,
        _ if times.usual.max(times.in_given_format) < times.cells => Type::Text,
        _ if clockless == values => Type::Date,
        _ => Type::Timestamp,
    };
    // A format that was given may be meant for another column.
    let given = given.filter(|_| times.in_given_format >= times.usual);
    let is_mostly_numbers = 2 * numbers > values && leading_zeros == 0;
    Sampled {
        is_present: files > 0,
        of,
        is_plain: if of == Type::Text { numbers == 0 } else { markers + dressed == 0 },
        time_format: given.cloned().unwrap_or(TimeFormat::Usual(times.order())),
        odd_word: word
            .as_ref()
            .filter(|_| is_mostly_numbers)
            .map(|word| decode_lossily(word, None)),
    }
}
