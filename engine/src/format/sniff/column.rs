//! What the first cells of a column say about its type. The run adds up those of all files, and then decides.

use std::collections::BTreeSet;
use std::ops::AddAssign;

use brc_common::NumberFormat;
use brc_common::plan::{Look, Oddities, Sampled};

use brc_common::scalar::Type;
use brc_common::text::looks::{
    has_leading_zero, is_amount, is_code, is_padded_clock, is_unsortable_time,
};
use brc_common::text::trim_blanks;
use brc_common::time::TimeFormat;

use super::cells::is_plain_number;
use super::times::TimeEvidence;

/// This many values of a file are examined for what kind of text they are.
const WORDS_TO_WEIGH: u64 = 100;
/// A longer word is no amount or date, and only so much of it is kept for a message.
const LONGEST_QUANTITY: usize = 64;

/// Counts of cells.
#[derive(Clone, Default)]
pub struct ColumnEvidence {
    is_present: bool,
    is_json: bool,
    oddities: Oddities,
    /// Some cell is a marker that tables use for a missing number. A log's `-` does not count: any field may have it.
    has_usual_marker: bool,
    /// The cells that are neither empty nor markers.
    values: u64,
    numbers: u64,
    /// The numbers that have more than digits, a minus and a point.
    dressed: u64,
    /// Those of them that could as well be addresses or versions, as `192.168.100.200` could.
    dotted: u64,
    /// The least and the greatest length of a number.
    lengths: Bounds,
    /// The least and the greatest count of decimals among the plain numbers.
    decimals: Bounds,
    /// Some plain number has a zero that it could do without, as `2.50` has.
    has_spare_zeros: bool,
    truths: u64,
    lists: u64,
    /// The values that are too short for a date with a time of day.
    clockless: u64,
    /// The first in byte order of the values that are not numbers, as an example for messages.
    word: Option<Vec<u8>>,
    /// How the numbers are written, if some file has any.
    spelling: Option<NumberFormat>,
    /// Its files have different decimal marks, so a key alone does not tell its value.
    has_two_spellings: bool,
    /// The markers that look like values, as `-999` does.
    value_like_markers: BTreeSet<Vec<u8>>,
    words: Words,
    pub times: TimeEvidence,
}

/// The least and the greatest of some counts, if there are any.
type Bounds = Option<(usize, usize)>;

fn widened(ours: Bounds, theirs: Bounds) -> Bounds {
    ours.into_iter()
        .chain(theirs)
        .reduce(|ours, theirs| (ours.0.min(theirs.0), ours.1.max(theirs.1)))
}

/// What the first few values look like.
#[derive(Clone, Copy, Default)]
struct Words {
    weighed: u64,
    /// The values that are numbers or look like amounts.
    amounts: u64,
    unsortable_times: u64,
    padded_clocks: u64,
    /// Such as `2026-03-03 10:00`. They are in order among themselves, but not beside clocks with no date.
    iso_times: u64,
}

/// One cell of the sample.
pub struct Seen<'a> {
    pub text: &'a [u8],
    /// The record has the column, even if the cell is empty.
    pub is_present: bool,
    pub is_json: bool,
    /// Its file has a blank after every separator.
    pub is_padded: bool,
    pub is_string: bool,
    pub is_list: bool,
    pub is_empty_text: bool,
}

impl ColumnEvidence {
    pub fn add(&mut self, seen: Seen, format: &NumberFormat, given: Option<&TimeFormat>) {
        let cell = trim_blanks(seen.text);
        self.is_present |= seen.is_present;
        self.is_json |= seen.is_json;
        self.oddities.padding |= seen.is_padded;
        self.oddities.empty_texts |= seen.is_empty_text;
        if self.value_like_markers.is_empty() {
            let markers = format.missing.iter().filter(|own| own.iter().any(u8::is_ascii_digit));
            self.value_like_markers.extend(markers.cloned());
        }
        if format.is_missing(cell) {
            self.oddities.markers |= !cell.is_empty();
            self.has_usual_marker |= !matches!(cell, b"" | b"-");
            return;
        }
        self.values += 1;
        self.lists += u64::from(seen.is_list);
        self.clockless += u64::from(cell.len() <= "Sep 30, 2024".len());
        let has_digit = cell.iter().any(u8::is_ascii_digit);
        let is_plain = is_plain_number(cell) && !(format.decimal_comma && cell.contains(&b'.'));
        let is_number = is_plain || (has_digit && format.parse(cell).is_ok());
        if is_number {
            self.add_number(cell, is_plain);
            self.oddities.quoted_numbers |= seen.is_string;
            self.spelling.get_or_insert_with(|| format.clone());
        } else {
            let is_truth =
                cell.eq_ignore_ascii_case(b"true") || cell.eq_ignore_ascii_case(b"false");
            self.truths += u64::from(is_truth);
            let start = &cell[..cell.len().min(LONGEST_QUANTITY)];
            if self.word.as_ref().is_none_or(|word| start < &word[..]) {
                self.word = Some(start.into());
            }
        }
        if self.words.weighed < WORDS_TO_WEIGH {
            self.words.add(cell, is_number, has_digit);
        }
        self.oddities.offsets |= !is_number && has_digit && ends_in_offset(cell);
        self.times.add(cell, is_number, given);
    }

    fn add_number(&mut self, cell: &[u8], is_plain: bool) {
        let dots = cell.iter().filter(|&&byte| byte == b'.').count();

        self.numbers += 1;
        self.dressed += u64::from(!is_plain);
        self.dotted +=
            u64::from(dots > 1 && cell.iter().all(|&byte| byte == b'.' || byte.is_ascii_digit()));
        self.lengths = widened(self.lengths, Some((cell.len(), cell.len())));
        self.oddities.leading_zeros |= is_code(cell);
        if is_plain {
            let decimals = cell.iter().rev().position(|&byte| byte == b'.').unwrap_or(0);
            self.decimals = widened(self.decimals, Some((decimals, decimals)));
            self.has_spare_zeros |= (dots == 1 && cell.ends_with(b"0")) || has_leading_zero(cell);
        }
    }

    /// `given` is the format of times that the user named.
    pub fn decide(&self, given: Option<&TimeFormat>) -> Sampled {
        let (time_format, times) = self.times.format(given);
        let (of, has_times) = (self.common_type(times), 2 * times > self.times.cells);
        let Words { weighed, amounts, unsortable_times, padded_clocks, iso_times } = self.words;
        let unsortable_times = unsortable_times + if padded_clocks > 0 { iso_times } else { 0 };
        let varies = |bounds: Bounds| bounds.is_some_and(|(least, most)| least < most);
        let look = match of {
            // Markers alone are no proof of numbers: `NA` may be the first of many regions.
            _ if self.values == 0 => Look::Words,
            Type::Text if self.dotted == self.values => Look::Amounts,
            Type::Number if self.has_two_spellings => Look::Amounts,
            Type::Text if self.numbers == self.values && !varies(self.lengths) => Look::Codes,
            _ if 2 * self.numbers > self.values => Look::Numbers,
            _ if has_times => Look::Times,
            _ if 2 * amounts > weighed => Look::Amounts,
            _ if unsortable_times > 0 && 2 * (unsortable_times + padded_clocks) > weighed => {
                Look::Times
            }
            _ => Look::Words,
        };
        Sampled {
            is_present: self.is_present,
            is_json: self.is_json,
            of,
            look,
            is_plain: match of {
                Type::Text => self.numbers == 0,
                _ => !self.oddities.markers && self.dressed == 0,
            },
            numbers: NumberFormat {
                missing: self.value_like_markers.iter().cloned().collect(),
                ..self.spelling.clone().map_or_else(NumberFormat::default, marks_of)
            },
            has_open_order: time_format == TimeFormat::Usual(None) && self.times.needs_order(),
            time_format,
            has_times,
            word: self.word.as_ref().map(|word| String::from_utf8_lossy(word).into()),
            oddities: Oddities {
                lists: self.lists > 0,
                respelled_numbers: self.has_spare_zeros
                    && (varies(self.decimals)
                        || (self.oddities.leading_zeros && varies(self.lengths))),
                ..self.oddities
            },
        }
    }

    /// The type that all values have. `times` is how many of the sampled cells could be read as times.
    fn common_type(&self, times: u64) -> Type {
        let values = self.values;
        match values {
            0 if self.has_usual_marker => Type::Number,
            0 => Type::Any,
            _ if self.numbers == values && !self.oddities.leading_zeros && self.dotted < values => {
                Type::Number
            }
            _ if self.numbers == values => Type::Text,
            _ if self.truths == values => Type::Truth,
            _ if self.lists == values => Type::List,
            _ if times < self.times.cells => Type::Text,
            _ if self.clockless == values => Type::Date,
            _ => Type::Timestamp,
        }
    }
}

/// Whether it looks like a time whose clock is followed by its zone.
fn ends_in_offset(cell: &[u8]) -> bool {
    let clock = memchr::memchr(b':', cell).filter(|_| cell.len() <= LONGEST_QUANTITY);
    clock.is_some_and(|at| {
        cell[at..].iter().any(|byte| b"+-".contains(byte))
            || [&b"Z"[..], b"UTC", b"GMT"].iter().any(|zone| cell.ends_with(zone))
    })
}

/// Only the marks of a format, which is all that a constant in a question may share with the cells.
fn marks_of(
    NumberFormat { decimal_comma, thousands, strip, reads_durations, .. }: NumberFormat,
) -> NumberFormat {
    NumberFormat { decimal_comma, thousands, strip, reads_durations, ..NumberFormat::default() }
}

impl Words {
    fn add(&mut self, cell: &[u8], is_number: bool, has_digit: bool) {
        let may_be_quantity = has_digit && !is_number && cell.len() <= LONGEST_QUANTITY;
        self.weighed += 1;
        self.amounts += u64::from(is_number || (may_be_quantity && is_amount(cell)));
        self.unsortable_times += u64::from(may_be_quantity && is_unsortable_time(cell));
        self.padded_clocks += u64::from(is_padded_clock(cell));
        self.iso_times += u64::from(matches!(
            cell,
            [b'1' | b'2', _, _, _, b'-', _, _, b'-', _, _, b' ' | b'T', _, _, b':', ..]
        ));
    }
}

/// The sum does not depend on the order of the files.
impl AddAssign for ColumnEvidence {
    fn add_assign(&mut self, other: Self) {
        self.is_present |= other.is_present;
        self.is_json |= other.is_json;
        self.has_usual_marker |= other.has_usual_marker;
        self.oddities.markers |= other.oddities.markers;
        self.oddities.empty_texts |= other.oddities.empty_texts;
        self.has_spare_zeros |= other.has_spare_zeros;
        self.oddities.leading_zeros |= other.oddities.leading_zeros;
        self.oddities.offsets |= other.oddities.offsets;
        self.oddities.padding |= other.oddities.padding;
        self.oddities.quoted_numbers |= other.oddities.quoted_numbers;
        self.value_like_markers.extend(other.value_like_markers);
        self.values += other.values;
        self.numbers += other.numbers;
        self.dressed += other.dressed;
        self.dotted += other.dotted;
        self.truths += other.truths;
        self.lists += other.lists;
        self.clockless += other.clockless;
        self.lengths = widened(self.lengths, other.lengths);
        self.decimals = widened(self.decimals, other.decimals);
        self.word = self.word.take().into_iter().chain(other.word).min();
        let marks = self.spelling.as_ref().zip(other.spelling.as_ref());
        self.has_two_spellings |= other.has_two_spellings
            || marks.is_some_and(|(ours, theirs)| {
                (ours.decimal_comma, ours.reads_durations)
                    != (theirs.decimal_comma, theirs.reads_durations)
            });
        // Constants in the question use the most specific spelling of numbers that any file has.
        let spellings = self.spelling.take().into_iter().chain(other.spelling);
        self.spelling = spellings.max_by_key(|own| {
            (own.reads_durations, own.decimal_comma, own.thousands.clone(), own.strip.clone())
        });
        self.words.weighed += other.words.weighed;
        self.words.amounts += other.words.amounts;
        self.words.unsortable_times += other.words.unsortable_times;
        self.words.padded_clocks += other.words.padded_clocks;
        self.words.iso_times += other.words.iso_times;
        self.times += other.times;
    }
}
