//! Works out how a file writes its numbers. Anything beyond the decimal mark is guessed only for cells that are
//! otherwise bad, and only if they can mean nothing else.

use brc_common::question::{Question, Selection};
use brc_common::text::spelling::decode_lossily;
use brc_common::text::trim_blanks;
use brc_common::{Column, Dialect, Guess, Hints, Layout, NumberFormat};
use encoding_rs::Encoding;
use memchr::memmem;

use super::cells::{are_numbers, is_bare_amount, is_plain_number, may_be_number};
use super::hints::{self, encode};
use super::sample::{Sample, VOTERS, has_telling_comma};

/// Each comes before any that it holds.
const UNITS: [&str; 19] = [
    "US$", "R$", "$", "€", "£", "¥", "￥", "₹", "₩", "₽", "₺", "₪", "₫", "₴", "₦", "₱", "฿", "¢",
    "%",
];
const NO_BREAK_SPACES: [&str; 2] = ["\u{a0}", "\u{202f}"];
/// Each with another that may stand for it.
const THOUSANDS: [[&str; 2]; 4] = [[",", ""], [".", ""], ["'", "’"], NO_BREAK_SPACES];
/// So many cells of a column settle whether its dots may group thousands.
const CELLS_TO_WEIGH: usize = 256;

pub struct Numbers<'a> {
    pub question: &'a Question,
    pub data: &'a Sample<'a>,
    pub selection: &'a Selection,
    pub hints: &'a Hints,
    pub guesses: &'a mut Vec<Guess>,
}

/// The first cells of one place, without the missing values.
struct Cells {
    place: usize,
    cells: Vec<Vec<u8>>,
}

impl Numbers<'_> {
    pub fn settle(mut self, layout: &mut Layout) {
        let mut has_dots = false;
        if hints::detects_decimal_mark(self.hints) {
            let columns = |decimal_comma| -> Vec<&Column> {
                self.places(layout, decimal_comma)
                    .into_iter()
                    .map(|place| &layout.places[place])
                    .collect()
            };
            has_dots = self.data.has_dotted_value(layout, &columns(false));
            layout.dialect.numbers.decimal_comma =
                !has_dots && self.data.has_decimal_comma(layout, &columns(true));
        }
        let places = self.places(layout, true);
        if self.has_bad_numbers(layout, &places) {
            let columns: Vec<Cells> =
                places.iter().map(|&place| self.cells(layout, place, usize::MAX)).collect();
            let encoding = hints::encoding(self.hints, self.data.text);
            columns.iter().for_each(|column| self.find_units(layout, column, encoding));
            self.find_marks(layout, &columns, encoding);
            has_dots |=
                columns.iter().flat_map(|column| &column.cells).any(|cell| cell.contains(&b'.'));
        }
        if !hints::detects_decimal_mark(self.hints) {
            return;
        }
        let NumberFormat { decimal_comma, thousands, .. } = &layout.dialect.numbers;
        if *decimal_comma {
            self.guesses.push(Guess::DecimalComma);
        } else if has_dots || thousands == b"," {
            self.guesses.push(Guess::DecimalPoint);
        }
        if !decimal_comma && thousands.is_empty() {
            let doubtful = places.iter().find_map(|&place| {
                perhaps_grouped(&self.cells(layout, place, CELLS_TO_WEIGH).cells)
            });
            self.guesses.extend(doubtful.map(Guess::PerhapsThousands));
        }
    }

    /// Those that are read as numbers, if a filter's operand has this decimal mark or none.
    fn places(&self, layout: &Layout, decimal_comma: bool) -> Vec<usize> {
        let numbers = NumberFormat { decimal_comma, ..layout.dialect.numbers.clone() };
        let filters = (self.selection.first_tested()..).zip(&self.selection.filters);
        let tested = filters.filter(|(_, filter)| filter.number(&numbers).is_some());
        let looks_numeric = |&place: &usize| {
            let Cells { cells, .. } = self.cells(layout, place, VOTERS);
            !layout.numeric.contains(&place)
                && are_numbers(cells.iter().map(Vec::as_slice), &numbers)
        };
        let open = (0..self.question.wanted.len())
            .filter(|&place| self.question.wanted[place].is_open)
            .filter(looks_numeric);
        layout.numeric.iter().copied().chain(tested.map(|(place, _)| place)).chain(open).collect()
    }

    fn has_bad_numbers(&self, layout: &Layout, places: &[usize]) -> bool {
        let (numbers, mut found) = (&layout.dialect.numbers, false);
        let is_good = |cell: &[u8]| {
            (!numbers.decimal_comma && is_plain_number(cell)) || numbers.parse(cell).is_ok()
        };
        self.data.visit_rows(layout, |_, record| {
            found = !places.iter().all(|&place| is_good(record.field(layout.places[place].index)));
            !found && !places.is_empty()
        });
        found
    }

    fn cells(&self, layout: &Layout, place: usize, most: usize) -> Cells {
        let mut cells = Vec::new();
        self.data.visit_rows(layout, |_, record| {
            let cell = trim_blanks(record.field(layout.places[place].index));
            cells.extend((!layout.dialect.numbers.is_missing(cell)).then(|| cell.to_vec()));
            cells.len() < most
        });
        Cells { place, cells }
    }

    /// A column may have one sign, the first that it shows, and no-break spaces around its numbers.
    fn find_units(
        &mut self,
        layout: &mut Layout,
        Cells { place, cells }: &Cells,
        encoding: &'static Encoding,
    ) {
        let numbers = &layout.dialect.numbers;
        let bad = || cells.iter().filter(|cell| numbers.parse(cell).is_err());
        let has = |cell: &[u8], sign: &[u8]| memmem::find(cell, sign).is_some();
        let signs = UNITS.map(|unit| (unit, encode(unit, encoding)));
        let sign_of = |cell: &Vec<u8>| {
            signs.iter().find(|(_, sign)| {
                let Some(at) = memmem::find(cell, sign) else { return false };
                may_be_number(&[&cell[..at], &cell[at + sign.len()..]].concat(), numbers)
            })
        };
        let found = bad().find_map(sign_of).filter(|(unit, _)| {
            self.hints.strip.is_empty()
                && (*unit != "%" || !cells.iter().any(|cell| is_bare_amount(cell)))
        });
        if let Some((unit, sign)) = found {
            layout.units.push((*place, sign.clone()));
            self.guesses.push(Guess::Unit {
                place: *place,
                column: layout.places[*place].name.clone(),
                unit: (*unit).into(),
            });
        }
        for space in NO_BREAK_SPACES.map(|space| encode(space, encoding)) {
            let is_beside_sign = |cell: &[u8], sign: &[u8]| {
                has(cell, &[&space, sign].concat()) || has(cell, &[sign, &space].concat())
            };
            let pads = |cell: &Vec<u8>| {
                cell.starts_with(&space)
                    || cell.ends_with(&space)
                    || found.is_some_and(|(_, sign)| is_beside_sign(cell, sign))
            };
            if bad().any(pads) {
                layout.units.push((*place, space));
            }
        }
    }

    /// Takes the way of writing that reads the most cells, of those that some cell is proof of.
    fn find_marks(&mut self, layout: &mut Layout, columns: &[Cells], encoding: &'static Encoding) {
        let reads = |format: &NumberFormat| -> Vec<bool> {
            let read = columns.iter().flat_map(|Cells { place, cells }| {
                let format = NumberFormat {
                    strip: layout.numbers_in(*place).strip.clone(),
                    ..format.clone()
                };
                cells.iter().map(move |cell| format.parse(cell).is_ok())
            });
            read.collect()
        };
        let known = NumberFormat { is_accounting: true, ..layout.dialect.numbers.clone() };
        let decimal_marks = match hints::detects_decimal_mark(self.hints) {
            true => vec![known.decimal_comma, !known.decimal_comma],
            false => vec![known.decimal_comma],
        };
        let ungrouped: Vec<_> = decimal_marks
            .iter()
            .map(|&decimal_comma| NumberFormat { decimal_comma, ..known.clone() })
            .collect();
        let read_ungrouped: Vec<_> = ungrouped.iter().map(&reads).collect();
        let cells = || columns.iter().flat_map(|column| &column.cells);

        let mut ways = vec![(known.clone(), read_ungrouped[0].clone())];
        if let ([_, other], [_, read]) = (&ungrouped[..], &read_ungrouped[..])
            && (!other.decimal_comma
                || cells().zip(read).any(|(cell, &is_read)| is_read && has_telling_comma(cell)))
        {
            ways.push((other.clone(), read.clone()));
        }
        let marks = THOUSANDS.map(|marks| marks.map(|mark| encode(mark, encoding)));
        let occurs = |mark: &Vec<u8>| {
            !mark.is_empty() && cells().any(|cell| memmem::find(cell, mark).is_some())
        };
        for [thousands, other_thousands] in
            marks.iter().filter(|marks| self.hints.thousands.is_none() && marks.iter().any(occurs))
        {
            for (plain, has_lakhs) in
                ungrouped.iter().flat_map(|plain| [(plain, false), (plain, true)])
            {
                let format = NumberFormat {
                    thousands: thousands.clone(),
                    other_thousands: other_thousands.clone(),
                    has_lakhs,
                    ..plain.clone()
                };
                let read = reads(&format);
                if (0..read.len())
                    .any(|cell| read[cell] && read_ungrouped.iter().all(|read| !read[cell]))
                {
                    ways.push((format, read));
                }
            }
        }
        if known.thousands == b"," {
            let format = NumberFormat { has_lakhs: true, ..known.clone() };
            ways.push((format.clone(), reads(&format)));
        }
        ways.retain(|(numbers, _)| {
            Dialect { numbers: numbers.clone(), ..layout.dialect.clone() }.check().is_ok()
        });
        let Some((mut best, read)) = ways
            .into_iter()
            .min_by_key(|(_, read)| read.iter().filter(|is_read| !**is_read).count())
        else {
            return;
        };

        best.is_accounting = self.hints.is_accounting;
        if reads(&best) != read {
            best.is_accounting = true;
            self.guesses.push(Guess::Accounting);
        }
        if self.hints.thousands.is_none() {
            let mark =
                [&best.thousands, &best.other_thousands].into_iter().find(|mark| occurs(mark));
            self.guesses
                .extend(mark.map(|mark| Guess::Thousands(decode_lossily(mark, Some(encoding)))));
        }
        layout.dialect.numbers = best;
    }
}

/// A cell such as `1.200`, if most are whole numbers under 1,000, most others are like it, and none starts with `0.`.
fn perhaps_grouped(cells: &[Vec<u8>]) -> Option<String> {
    let digits = || {
        cells.iter().map(|cell| {
            let first =
                cell.iter().position(|&byte| byte.is_ascii_digit() || byte == b'.').unwrap_or(0);
            let last = cell.iter().rposition(u8::is_ascii_digit).unwrap_or(0);
            cell.get(first..=last).unwrap_or_default()
        })
    };
    let is_small =
        |cell: &&[u8]| (1..=3).contains(&cell.len()) && cell.iter().all(u8::is_ascii_digit);
    let is_grouped = |cell: &&[u8]| {
        is_plain_number(cell) && matches!(cell, [upper @ .., b'.', _, _, _] if is_small(&upper))
    };
    let (small, grouped) = (digits().filter(is_small).count(), digits().filter(is_grouped).count());
    let is_doubtful = 2 * small >= cells.len()
        && 2 * grouped > cells.len() - small
        && !digits().any(|cell| cell.starts_with(b"0."));
    digits()
        .find(is_grouped)
        .filter(|_| is_doubtful)
        .map(|cell| String::from_utf8_lossy(cell).into())
}
