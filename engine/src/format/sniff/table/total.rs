//! Decides what becomes of a last row that is labelled as a total. All columns of numbers have a say, asked for or not.

use brc_common::{Decimal, Doubt, Error, Guess, Hints, Layout, Problem, Result, Totals};
use memchr::memmem;

use super::numbers::spell_columns;
use crate::format::footer;
use crate::format::record::Record;
use crate::format::sniff::head::Head;
use crate::format::sniff::sample::{Row, Sample};
use crate::format::totals::{self, Clarity};

/// A file with a total row is summed here, to check the total, only up to this size. A longer one cannot be checked.
const MOST_BYTES_TO_ADD: usize = 4 << 20;

/// Returns the guess too, if a row is left out.
pub fn settle_total(
    head: &Head,
    data: &Sample,
    layout: &Layout,
    hints: &Hints,
) -> Result<(Totals, Option<Guess>)> {
    if hints.keeps_totals || layout.number_columns.is_empty() {
        return Ok((Totals::Kept, None));
    }
    if data.is_whole
        && let Some(doubt) = unlabelled_end(data, &data.text[data.start..], layout, hints)
    {
        return Err(Error::in_file(head.name, Problem::Doubt(doubt)));
    }
    if let Some(row) = inner_total(data, layout, hints) {
        let doubt = Doubt::InnerTotal { row: data.text_of(&row).trim_ascii_end().into() };
        return Err(Error::at(head.name, data.line(row.bytes.start), Problem::Doubt(doubt)));
    }
    if data.is_whole {
        return Ok(of_whole_file(data, layout, hints));
    }
    let Some(tail) = (head.tail)() else {
        return Ok((of_long_file(data, layout, hints, None), None));
    };
    let rows = &tail[..footer::before_footer(layout, &tail)];
    if let Some(doubt) = unlabelled_end(data, rows, layout, hints) {
        return Err(Error::in_file(head.name, Problem::Doubt(doubt)));
    }
    if let Some(row) = total_near_end(data, layout, rows) {
        return Err(Error::in_file(
            head.name,
            Problem::Doubt(Doubt::InnerTotal { row: row.into() }),
        ));
    }
    let Some((_, last)) = footer::last_row(layout, rows) else {
        return Ok((Totals::Doubted, None));
    };
    let Some((_, label)) = totals::label(layout, &last) else { return Ok((Totals::Doubted, None)) };

    let text = (head.longer)(MOST_BYTES_TO_ADD.max(data.text.len()) + 1)?;
    if text.len() > MOST_BYTES_TO_ADD {
        return Ok((of_long_file(data, layout, hints, Some(label)), None));
    }
    let text = &text[..data.start + footer::before_footer(layout, &text[data.start..])];
    let whole = Sample { text, is_whole: true, ..data.clone() };
    Ok(of_whole_file(&whole, layout, hints))
}

/// Finds a last row with no label that may not be data: a sentence, or sums with no key. `rows` ends as the file's do.
///
/// Neither kind is in doubt if the first rows have another like it. Only a whole sample can be added up.
fn unlabelled_end(data: &Sample, rows: &[u8], layout: &Layout, hints: &Hints) -> Option<Doubt> {
    let (start, last) = footer::last_row(layout, rows)?;
    let is_sentence = footer::is_sentence(layout, &last);
    let is_keyless = |record: &Record| {
        let is_fit = |(index, cell): (usize, &[u8])| {
            cell.trim_ascii().is_empty() || (index > 0 && layout.number_columns.contains(&index))
        };
        record.fields().enumerate().all(is_fit)
    };
    if !(is_sentence || (data.is_whole && is_keyless(&last))) {
        return None;
    }
    let is_alike = |record: &Record| footer::is_sentence(layout, record) || is_keyless(record);
    let (mut follows_one, mut is_ordinary) = (false, false);
    data.visit_rows(layout, |_, record| {
        is_ordinary = follows_one && !is_alike(record);
        follows_one |= is_alike(record);
        !is_ordinary
    });
    let is_sum = || {
        let sums = Sums::of(data, layout, hints);
        sums.agreement == Agreement::All && sums.parts > 1
    };
    let mut lines = rows[start..].split_inclusive(|&byte| byte == layout.dialect.line_end);
    let row = lines.next()?.trim_ascii_end().into();
    let lines = 1 + lines.count() as u64 + hints.skip_footer.unwrap_or(0);
    (!is_ordinary && (is_sentence || is_sum())).then_some(Doubt::LastRow {
        row,
        is_sentence,
        lines,
    })
}

/// The first row of a file that is labelled `Total`, if it is not the last, and is the sum of those above it or, as the
/// first, of those below. Reports put an average below their total, or the total on top.
fn inner_total(data: &Sample, layout: &Layout, hints: &Hints) -> Option<Row> {
    if !totals::may_have_label(&data.text[data.start..]) {
        return None;
    }
    let (mut labelled, mut rows) = (Vec::new(), 0);
    Sample { depth: usize::MAX, ..data.clone() }.visit_rows(layout, |row, record| {
        if totals::label(layout, record).is_some_and(|(clarity, _)| clarity == Clarity::Plain) {
            labelled.push((rows, row.clone()));
        }
        rows += 1;
        true
    });
    let is_only_one = labelled.len() == 1;
    let (index, row) = labelled.into_iter().next().filter(|(index, _)| index + 1 < rows)?;
    // A total on top of more rows than the sample has cannot be checked. It is in doubt unless
    // other rows share its label.
    if index == 0 && !data.is_whole {
        return is_only_one.then_some(row);
    }
    // `Sums` compares the last row with the others, so a total on top is moved to the end.
    let text = match index {
        0 => [&data.text[row.bytes.end..], &[data.dialect.line_end], data.text_of(&row)].concat(),
        _ => data.text[data.start..row.bytes.end].into(),
    };
    let sums =
        Sums::of(&Sample { text: &text, start: 0, is_whole: true, ..data.clone() }, layout, hints);
    (sums.agreement == Agreement::All && sums.parts > 1).then_some(row)
}

/// A plain label in one of the few rows above the last of a long file, whose head has no such label.
fn total_near_end<'a>(data: &Sample, layout: &Layout, mut rows: &'a [u8]) -> Option<&'a [u8]> {
    const MOST_ROWS_BELOW: usize = 3;
    rows = &rows[..footer::last_row(layout, rows)?.0];
    for _ in 0..MOST_ROWS_BELOW {
        let (start, record) = footer::last_row(layout, rows)?;
        if let Some((Clarity::Plain, label)) = totals::label(layout, &record) {
            return memmem::find(data.text, label)
                .is_none()
                .then(|| rows[start..].trim_ascii_end());
        }
        rows = &rows[..start];
    }
    None
}

fn of_whole_file(data: &Sample, layout: &Layout, hints: &Hints) -> (Totals, Option<Guess>) {
    let last = footer::last_row(layout, &data.text[data.start..]);
    let labelled = last.as_ref().and_then(|(at, last)| Some((at, totals::label(layout, last)?)));
    // No total row. `Doubted` gives this file the same layout as longer files of its kind get.
    let Some((at, (clarity, label))) = labelled else { return (Totals::Doubted, None) };
    let above = Sample { text: &data.text[..data.start + at], ..data.clone() };
    if above.rows(above.start).next().is_none() {
        return (Totals::Kept, None);
    }
    let sums = Sums::of(data, layout, hints);
    let is_proved =
        sums.agreement == Agreement::All && (clarity > Clarity::Faint || sums.parts > 2);
    if is_proved {
        let guess = Guess::Total { line: data.line(data.start + at), label: label.into() };
        return (Totals::LeftOut, Some(guess));
    }
    let is_in_doubt = match clarity {
        Clarity::Plain => true,
        // The margins of pandas have this label, and are means by default.
        Clarity::Likely => sums.agreement != Agreement::None || label == b"All",
        Clarity::Faint => false,
    };
    (
        if is_in_doubt { of_long_file(&above, layout, hints, Some(label)) } else { Totals::Kept },
        None,
    )
}

/// A label that earlier rows have too, without being sums, is an ordinary value. `label` is the last row's, if known.
fn of_long_file(data: &Sample, layout: &Layout, hints: &Hints, label: Option<&[u8]>) -> Totals {
    let has = |word: &[u8]| memmem::find(&data.text[data.start..], word).is_some();
    if !label.map_or_else(|| totals::may_have_label(&data.text[data.start..]), has) {
        return Totals::Doubted;
    }
    let mut first = None;
    data.visit_rows(layout, |row, record| {
        let is_alike = |(clarity, own): (Clarity, &[u8])| {
            label.map_or(clarity == Clarity::Plain, |label| label == own)
        };
        first = totals::label(layout, record).is_some_and(is_alike).then_some(row.bytes.end);
        first.is_none()
    });
    let is_ordinary = first.is_some_and(|end| {
        let up_to_it = Sample { text: &data.text[..end], is_whole: true, ..data.clone() };
        Sums::of(&up_to_it, layout, hints).agreement == Agreement::None
    });
    if is_ordinary { Totals::Kept } else { Totals::Doubted }
}

/// How the numbers of a row agree with the sums of the rows above it.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Agreement {
    All,
    /// Some do, or nearly, as when the parts were rounded. Or they cannot be added up.
    Some,
    None,
}

struct Sums {
    agreement: Agreement,
    /// How many rows are above the last.
    parts: usize,
}

impl Sums {
    /// Compares the last row of `data` with the sums of the others.
    fn of(data: &Sample, layout: &Layout, hints: &Hints) -> Self {
        let (data, columns) =
            (Sample { depth: usize::MAX, ..data.clone() }, &layout.number_columns);
        let formats = spell_columns(&data, layout, columns, hints);
        // For each column: the sum of all rows, unless one cannot be read, and the last row's number.
        let mut found = vec![(Some(Decimal::from(0)), None); columns.len()];
        let mut rows = 0usize;
        data.visit_rows(layout, |_, record: &Record| {
            for ((&index, spelled), (sum, last)) in columns.iter().zip(&formats).zip(&mut found) {
                let number = spelled.format.parse(record.field(index));
                *last = number.clone().ok().flatten();
                *sum = match (sum.take(), number) {
                    (Some(sum), Ok(Some(number))) => Some(&sum + &number),
                    (sum, Ok(None)) => sum,
                    (None, _) | (_, Err(_)) => None,
                };
            }
            rows += 1;
            true
        });
        let each: Vec<Agreement> =
            found.into_iter().filter_map(|(sum, last)| Some(agreement(sum, &last?))).collect();
        let agreement = match each.first() {
            Some(&first) if each.iter().all(|&own| own == first) => first,
            _ => Agreement::Some,
        };
        Self { agreement, parts: rows.saturating_sub(1) }
    }
}

/// `sum` includes `last`, so it is twice that if `last` is the sum of the others.
fn agreement(sum: Option<Decimal>, last: &Decimal) -> Agreement {
    let Some(sum) = sum else { return Agreement::Some };
    let times = |number: &Decimal, factor| number * &Decimal::new(factor, 0);
    let (low, high, found) = (times(last, 199), times(last, 201), times(&sum, 100));
    if sum.cmp(&(last + last)).is_eq() {
        Agreement::All
    } else if (low.clone().min(high.clone())..=low.max(high)).contains(&found) {
        Agreement::Some
    } else {
        Agreement::None
    }
}
