//! Orders keys by what they stand for. A key is printed as it is written, but `100` must not come before `9`, nor
//! `01/02/2026` before `31/01/2026`.

use brc_common::plan::{Comparison, Expr, Look, Operator, Sampled};
use brc_common::scalar::Type;
use brc_common::text::excerpt;

use crate::Result;

/// The sort criteria for a key, the most significant first. Among numbers or times, any other key sorts as `NULL`.
///
/// `key` is its cell as it is written, of the type `of`, and `name` is that of its column.
pub fn ranks_of_key(
    key: Expr,
    of: Type,
    name: &str,
    sampled: &Sampled,
) -> Result<Vec<(Expr, Type)>> {
    let attempt = |function, spelling: Vec<Expr>| {
        Expr::Op(
            Operator::Attempt,
            vec![Expr::apply(function, [vec![key.clone()], spelling].concat())],
        )
    };
    let markers = &sampled.numbers.missing;
    let (mut rank, of_rank) = match sampled.look {
        _ if sampled.of == Type::Any => (Expr::apply("(order key)", [key.clone()]), Type::Text),
        Look::Words if sampled.of == Type::Truth => (attempt("(truth)", Vec::new()), Type::Truth),
        Look::Words => return Ok(vec![(key, of)]),
        Look::Numbers if sampled.numbers.reads_durations => {
            (attempt("(duration)", Vec::new()), Type::Number)
        }
        // Groups are sorted fastest by their keys as they stand, whose plain numbers need no function.
        Look::Numbers | Look::Codes if sampled.is_plain && markers.is_empty() => {
            return Ok(vec![(key, Type::Number)]);
        }
        Look::Numbers | Look::Codes => {
            let numbers = &sampled.numbers;
            let marks = [vec![numbers.decimal_mark()], numbers.thousands.clone()]
                .into_iter()
                .chain(numbers.strip.clone());
            let marks = marks.map(|mark| Expr::text(&String::from_utf8_lossy(&mark)));
            (attempt("(number with marks)", marks.collect()), Type::Number)
        }
        Look::Times if sampled.has_times && !sampled.has_open_order => (
            attempt("(time in format)", vec![Expr::text(sampled.time_format.as_str())]),
            Type::Timestamp,
        ),
        Look::Times | Look::Amounts => return Err(refusal(name, sampled)),
    };
    for marker in markers {
        let is_other =
            key.clone().compare(Comparison::NotEqual, Expr::text(&String::from_utf8_lossy(marker)));
        rank = rank.only_where(is_other, of_rank.storage());
    }
    Ok(vec![(rank, of_rank), (key, of)])
}

/// The message that refuses to order a column as text, with advice for each thing that the user may have meant.
pub fn refusal(name: &str, sampled: &Sampled) -> String {
    let (name, word) =
        (excerpt(name.as_bytes()), sampled.word.as_ref().map(|word| excerpt(word.as_bytes())));
    let (what, cure) = match (sampled.look, word) {
        (Look::Times, _) if sampled.has_open_order => (
            "dates whose order of day and month is open".into(),
            "give --time-format day-first or month-first",
        ),
        (Look::Times, _) if sampled.has_times => (
            "times".into(),
            "compare it with a time such as '2026-01-31 12:00', or write ::TIMESTAMP; --na makes a word a missing value",
        ),
        (Look::Times, word) => (
            format!("times such as {}", word.unwrap_or_default()),
            "give their --time-format, or read them with strptime()",
        ),
        (Look::Amounts, Some(word)) => (
            format!("amounts such as {word}"),
            "say how its numbers are written, with --thousands, --decimal-comma or --strip, or take them out of their units with regexp_extract()",
        ),
        (_, Some(word)) => (
            format!("numbers, and words such as {word}"),
            "make a word a missing value with --na, or all of them with TRY_CAST(… AS DOUBLE)",
        ),
        (_, None) => ("numbers".into(), "compare it with a number, or write ::DOUBLE"),
    };
    format!(
        "{name} holds {what}, and would be ordered as text. To order it by value, {cure}. If text is meant, write {name}::TEXT in `brc-coord sql`, or put the value of --where in quotes"
    )
}
