//! Works out how a column writes its numbers. Only its own cells count, so other columns never change the result.
//!
//! What the flags say stands if it reads every cell. Otherwise another spelling is taken only if no third one reads as
//! many cells with other values: `-3.000` beside `-14,99` is read, and `1,200` beside `950` is not.

use std::cell::LazyCell;

use brc_common::text::spelling::decode_lossily;
use brc_common::text::trim_blanks;
use brc_common::{Decimal, Dialect, Guess, Hints, Layout, NumberFormat, Watch};
use encoding_rs::Encoding;
use memchr::memmem;

use super::dots;
use crate::format::amounts::{CODES, SIGNS};
use crate::format::sniff::cells::{is_bare_amount, is_dashes, is_plain_number, may_be_number};
use crate::format::sniff::hints::{self, encode};
use crate::format::sniff::sample::{DEPTH, Sample, VOTERS};
use crate::format::sniff::spelled::{Dots, Spelled};

const NO_BREAK_SPACES: [&str; 2] = ["\u{a0}", "\u{202f}"];
/// The thousands separators, each with a variant that may stand for it.
const THOUSANDS: [[&str; 2]; 5] = [[",", ""], [".", ""], ["'", "’"], NO_BREAK_SPACES, [" ", ""]];
/// These scale a number, so `5%` beside `0.05`, or `50¢` beside `2`, cannot be added up.
const FRACTIONS: [&str; 2] = ["%", "¢"];

/// The spelling of each of these columns, in one pass over the rows. It is the same whichever others are among them.
pub fn spell_columns(
    data: &Sample,
    layout: &Layout,
    columns: &[usize],
    hints: &Hints,
) -> Vec<Spelled> {
    let mut spelled = spell_within(data, layout, columns, hints);
    if data.depth >= DEPTH {
        return spelled;
    }
    // Where there are many files, only the first rows were sampled. Read more if that may settle
    // what a dot or comma means.
    let may_tell =
        LazyCell::new(|| data.may_have_comma_in_cell() || dots::has_three_decimals(data.text));
    let is_unsettled = |&place: &usize| match spelled[place].dots {
        Dots::Open { .. } => true,
        Dots::Silent => !spelled[place].has_words && *may_tell,
        Dots::Point | Dots::Comma => false,
    };
    let places: Vec<usize> = (0..columns.len()).filter(is_unsettled).collect();
    let unsettled: Vec<usize> = places.iter().map(|&place| columns[place]).collect();
    let deeper = spell_within(&Sample { depth: DEPTH, ..data.clone() }, layout, &unsettled, hints);
    places.into_iter().zip(deeper).for_each(|(place, own)| spelled[place] = own);
    spelled
}

fn spell_within(data: &Sample, layout: &Layout, columns: &[usize], hints: &Hints) -> Vec<Spelled> {
    // The cells of each column lie end to end, as there may be a hundred thousand.
    let mut gathered = vec![(Vec::new(), vec![0]); columns.len()];
    let mut rows = 0;
    data.visit_rows(layout, |_, record| {
        for (&index, (text, ends)) in columns.iter().zip(&mut gathered) {
            let cell = trim_blanks(record.field(index));
            if !data.dialect.numbers.is_missing(cell) {
                text.extend_from_slice(cell);
                ends.push(text.len());
            }
        }
        rows += 1;
        !columns.is_empty()
    });
    let has_more = !data.is_whole || rows == data.depth;
    let spell = |(text, ends): &(Vec<u8>, Vec<usize>)| {
        let cells: Vec<&[u8]> = ends.windows(2).map(|ends| &text[ends[0]..ends[1]]).collect();
        Column { data, hints, cells: &cells }.spell(has_more)
    };
    gathered.iter().map(spell).collect()
}

struct Column<'a> {
    data: &'a Sample<'a>,
    hints: &'a Hints,
    /// Without the missing values.
    cells: &'a [&'a [u8]],
}

impl Column<'_> {
    /// `has_more` if the file has rows beyond the sample.
    fn spell(&self, has_more: bool) -> Spelled {
        let Self { data, hints, cells } = *self;
        let given = &data.dialect.numbers;
        let mut spelled = Spelled { format: given.clone(), ..Spelled::default() };
        let is_good = |cell: &&[u8]| {
            (!given.decimal_comma && is_plain_number(cell)) || given.parse(cell).is_ok()
        };
        if !cells.iter().all(is_good) {
            let step = cells.len().div_ceil(VOTERS);
            // A `50%` among words does not make a column of percentages.
            let spread = cells.iter().step_by(step).filter(|cell| !is_dashes(cell));
            let has_numbers = 2 * spread.clone().filter(|cell| may_be_number(cell, given)).count()
                >= spread.count();
            if !has_numbers || cells.iter().all(|cell| is_address(cell)) {
                return Spelled { has_words: true, ..spelled };
            }
            let encoding = hints::encoding(hints);
            self.find_unit(&mut spelled, encoding);
            self.find_marks(&mut spelled, encoding);
        }
        spelled.has_bare_amounts = cells.iter().any(|cell| is_bare_amount(cell));
        let is_fraction = spelled.unit.is_some_and(|unit| FRACTIONS.contains(&unit));
        let has_currency = spelled.unit.is_some() && !is_fraction;
        if hints::detects_decimal_mark(hints) {
            spelled.dots = dots::weigh(data, cells, &spelled.format, has_currency);
            if has_more && spelled.format.thousands.is_empty() {
                spelled.format.watch = dots::watch(&spelled.dots, data, cells, has_currency);
            }
        }
        if is_fraction && has_more {
            spelled.format.watch = Watch::BareAmounts;
        }
        spelled
    }

    /// A column may have one sign, the first that it shows, and no-break spaces around its numbers.
    fn find_unit(&self, Spelled { format, unit, .. }: &mut Spelled, encoding: &'static Encoding) {
        let bad: Vec<&[u8]> =
            self.cells.iter().copied().filter(|cell| format.parse(cell).is_err()).collect();
        let has = |cell: &[u8], sign: &[u8]| memmem::find(cell, sign).is_some();
        let signs: Vec<_> =
            SIGNS.iter().chain(&CODES).map(|&unit| (unit, encode(unit, encoding))).collect();
        let mut amounts = bad.iter().filter(|cell| may_be_number(cell, format));
        let found = amounts.find_map(|cell| signs.iter().find(|(_, sign)| has(cell, sign)));
        let has_bare_amounts = || {
            let is_bare = |cell: &&[u8]| {
                let digits: Vec<u8> =
                    cell.iter().map(|&byte| if byte == b',' { b'.' } else { byte }).collect();
                is_bare_amount(&digits)
            };
            self.cells.iter().any(is_bare)
        };
        let found = found.filter(|(unit, _)| {
            self.hints.strip.is_empty() && !(FRACTIONS.contains(unit) && has_bare_amounts())
        });
        *unit = found.map(|(unit, _)| *unit);
        format.strip.extend(found.map(|(_, sign)| sign.clone()));
        for space in NO_BREAK_SPACES.map(|space| encode(space, encoding)) {
            let is_beside_sign = |cell: &[u8], sign: &[u8]| {
                has(cell, &[&space, sign].concat()) || has(cell, &[sign, &space].concat())
            };
            let pads = |cell: &&[u8]| {
                cell.starts_with(&space)
                    || cell.ends_with(&space)
                    || found.is_some_and(|(_, sign)| is_beside_sign(cell, sign))
            };
            if bad.iter().any(pads) {
                format.strip.push(space);
            }
        }
    }

    /// Settles the decimal mark, the mark of thousands, and whether parentheses are a minus.
    fn find_marks(&self, spelled: &mut Spelled, encoding: &'static Encoding) {
        let values = |format: &NumberFormat| -> Vec<Option<Decimal>> {
            self.cells.iter().map(|cell| format.parse(cell).ok().flatten()).collect()
        };
        let count = |values: &[Option<Decimal>]| values.iter().flatten().count();
        let ways = self.ways(spelled, encoding).into_iter().map(|format| (values(&format), format));
        let mut ways: Vec<_> = ways.collect();
        let most = ways.iter().map(|(values, _)| count(values)).max().unwrap_or(0);
        let given = ways.first().cloned();
        ways.retain(|(values, _)| count(values) == most);
        // Where the best ways disagree, the cells that need one stay bad rows, whose message names the flags.
        let agree = ways.windows(2).all(|pair| pair[0].0 == pair[1].0);
        let has_comma =
            |cell: &&&[u8]| cell.contains(&b',') && may_be_number(cell, &spelled.format);
        let open_comma = self.cells.iter().filter(|_| !agree).find(has_comma);
        spelled.open_comma = open_comma.map(|cell| decode_lossily(cell, Some(encoding)));
        let Some((read, mut best)) = ways.into_iter().next().filter(|_| agree).or(given) else {
            return;
        };

        best.is_accounting = self.hints.is_accounting;
        if count(&values(&best)) < count(&read) {
            best.is_accounting = true;
            spelled.guesses.push(Guess::Accounting);
        }
        if best.decimal_comma != spelled.format.decimal_comma {
            spelled.guesses.push(Guess::DecimalComma);
        }
        if self.hints.thousands.is_none() {
            let marks = [&best.thousands, &best.other_thousands];
            let mark = marks.into_iter().find(|mark| self.has(mark));
            let guess = |mark: &Vec<u8>| Guess::Thousands(decode_lossily(mark, Some(encoding)));
            spelled.guesses.extend(mark.map(guess));
        }
        spelled.format = best;
    }

    /// The spellings that no flag rules out and whose marks occur, the plainest first.
    fn ways(&self, spelled: &Spelled, encoding: &'static Encoding) -> Vec<NumberFormat> {
        let given = NumberFormat { is_accounting: true, ..spelled.format.clone() };
        let mut ways = vec![given.clone()];
        if hints::detects_decimal_mark(self.hints) && (self.has(b",") || self.has(b".")) {
            ways.push(NumberFormat { decimal_comma: true, ..given.clone() });
        }
        let ungrouped = ways.clone();
        // `555 123` may be a phone number, but not with decimals or a currency.
        let allows_space = spelled.unit.is_some() || self.has(b",") || self.has(b".");
        let marks = THOUSANDS.into_iter().filter(|[mark, _]| *mark != " " || allows_space);
        for marks in marks.filter(|_| self.hints.thousands.is_none()) {
            let [thousands, other_thousands] = marks.map(|mark| encode(mark, encoding));
            if self.has(&thousands) || self.has(&other_thousands) {
                ways.extend(ungrouped.iter().map(|plain| NumberFormat {
                    thousands: thousands.clone(),
                    other_thousands: other_thousands.clone(),
                    ..plain.clone()
                }));
            }
        }
        let by_commas = ways.iter().find(|way| way.thousands == b"," && !way.decimal_comma);
        ways.extend(by_commas.map(|way| NumberFormat { has_lakhs: true, ..way.clone() }));
        ways.retain(|numbers| {
            Dialect { numbers: numbers.clone(), ..self.data.dialect.clone() }.check().is_ok()
        });
        ways
    }

    fn has(&self, mark: &[u8]) -> bool {
        !mark.is_empty() && self.cells.iter().any(|cell| memmem::find(cell, mark).is_some())
    }
}

/// `192.168.100.200` has the groups of a number, but is none.
fn is_address(cell: &[u8]) -> bool {
    str::from_utf8(cell).is_ok_and(|text| text.parse::<std::net::Ipv4Addr>().is_ok())
}
