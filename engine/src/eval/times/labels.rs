//! Writes times by a pattern of `strftime`.
//!
//! The reference writes the label of each day once, with gaps for the clock. A row then costs a copy and six digits,
//! or nothing if it has the label of the row before:
//!
//! ```text
//! pattern     %a %-d %b, %H:%M
//! of a day    Mon 2 Mar, 00:00
//! of a row    Mon 2 Mar, 09:45
//! ```

use std::ops::Range;

use brc_common::scalar::{Datum, MICROS, Routine, Scalar};
use brc_common::time::calendar::{DAY, HOUR, MINUTE, SECONDS};

use crate::batch::{Arena, RowSet, Texts};
use crate::simd::at;

const LONGEST_PATTERN: usize = 256;
/// A shorter template is padded to this length, as a copy of a fixed length needs no call.
const USUAL_LENGTH: usize = 32;
/// The table of days starts small and grows, up to the days of 90 years.
const SLOTS: Range<usize> = 16..1 << 15;
/// The labels of days are forgotten when they take this much memory.
const MOST_BYTES: usize = 2 << 20;
/// How many seconds `%H`, `%M` and `%S` count.
const FIELD_LENGTHS: [i64; 3] = [HOUR, MINUTE, 1];

enum Piece {
    /// A part of the pattern that is the same all day, and the reference's `strftime` with it.
    Dated(Routine),
    /// An index into [`FIELD_LENGTHS`].
    Field(usize),
}

pub struct Labels {
    pieces: Vec<Piece>,
    /// The pattern has a directive such as `%p`, so templates are made for each hour and not for each day.
    is_hourly: bool,
    /// The label is the same for so many seconds.
    step: u32,
    /// By the number of the day or hour, modulo their count.
    slots: Vec<Template>,
    texts: Arena,
}

/// The label of a day or an hour.
#[derive(Clone, Copy, Default)]
struct Template {
    /// The number of the day or the hour, counted from 1. It is 0 in a free slot.
    number: u32,
    /// Where it is in [`Labels::texts`].
    start: u32,
    length: u16,
    /// Where the two digits of each field go. Those that the pattern lacks go just past the end.
    fields: [u16; 3],
}

impl Labels {
    /// `None` if the pattern has a directive that only the reference writes, such as that for a fraction of a second.
    pub fn new(pattern: &str) -> Option<Self> {
        let mut rest = spell_out(pattern).filter(|own| own.len() <= LONGEST_PATTERN)?;
        let (mut pieces, mut step, mut is_hourly, mut at) = (Vec::new(), DAY, false, 0);
        let dated = |pattern: &str| {
            let constants = [None, Some(Datum::of_text(pattern.as_bytes()))];
            Scalar::named("strftime").prepare(&constants, None).ok().map(Piece::Dated)
        };
        while let Some(start) = rest[at..].find('%').map(|found| at + found) {
            let directive = directive_at(&rest[start..])?;
            at = start + directive.len();
            if let Some(field) = ["%H", "%M", "%S"].iter().position(|&own| own == directive) {
                if pieces.iter().any(|piece| matches!(piece, Piece::Field(own) if *own == field)) {
                    return None;
                }
                pieces.extend([dated(&rest[..start])?, Piece::Field(field)]);
                (rest, at, step) = (rest[at..].into(), 0, step.min(FIELD_LENGTHS[field]));
            } else if directive.ends_with(['H', 'I', 'k', 'l', 'p', 'P']) {
                (is_hourly, step) = (true, step.min(HOUR));
            } else if directive != "%%"
                && !directive.ends_with(|own| "aAbBCdDeFGhjmquUVwWxyY".contains(own))
            {
                return None;
            }
        }
        pieces.push(dated(&rest)?);
        let slots = vec![Template::default(); SLOTS.start];
        Some(Self { pieces, is_hourly, step: step as u32, slots, texts: Arena::default() })
    }

    /// Labels the rows by their seconds, which lie in the calendar. Returns those that the pattern can show.
    #[inline(always)]
    pub fn write(
        &mut self,
        rows: RowSet,
        second_of: impl Fn(usize) -> i64,
        out: &mut Texts,
    ) -> RowSet {
        // The seconds that have the last label, and its span.
        let (mut labelled, mut span, mut taken) = (0..0, (0, 0), rows);
        rows.each(
            #[inline(always)]
            |row| {
                let second = second_of(row);
                if !labelled.contains(&second) {
                    let Some(new) = self.append(second, &mut out.arena) else {
                        return taken.remove(row);
                    };
                    (labelled, span) = new;
                }
                out.spans.set(row, span.0, span.1);
            },
        );
        taken
    }

    /// Writes the label of a second. Returns all seconds that have it, and its span.
    #[inline(always)]
    fn append(&mut self, second: i64, out: &mut Arena) -> Option<(Range<i64>, (u32, u32))> {
        let elapsed = (second - SECONDS.start) as u64;
        let (day, clock) = ((elapsed / DAY as u64) as u32, (elapsed % DAY as u64) as u32);
        let number = 1 + if self.is_hourly { 24 * day + clock / HOUR as u32 } else { day };
        let mut template = self.slots[number as usize & (self.slots.len() - 1)];
        if template.number != number {
            template = self.add_template(number, second)?;
        }
        let (text, length) =
            (&self.texts.used()[template.start as usize..], usize::from(template.length));
        let room = out.room(length);
        room[..USUAL_LENGTH].copy_from_slice(at::<_, USUAL_LENGTH>(text, 0));
        if length > USUAL_LENGTH {
            room[..length].copy_from_slice(&text[..length]);
        }
        let mut start = second - i64::from(clock);
        if self.step < DAY as u32 {
            for (at, value) in
                template.fields.into_iter().zip([clock / 3600, clock / 60 % 60, clock % 60])
            {
                room[at.into()..][..2]
                    .copy_from_slice(&[b'0' + value as u8 / 10, b'0' + value as u8 % 10]);
            }
            start = second - i64::from(clock % self.step);
        }
        Some((start..start + i64::from(self.step), (out.keep(length), length as u32)))
    }

    #[cold]
    fn add_template(&mut self, number: u32, second: i64) -> Option<Template> {
        let is_taken = self.slots[number as usize % self.slots.len()].number != 0;
        let count = if is_taken { SLOTS.end.min(2 * self.slots.len()) } else { self.slots.len() };
        if count > self.slots.len() || self.texts.used().len() > MOST_BYTES {
            self.slots = vec![Template::default(); count];
            self.texts.clear();
        }
        let (mut label, mut fields) = (Vec::new(), [None; 3]);
        let arguments = [Datum::integer(second * MICROS), Datum::Null];
        for piece in &self.pieces {
            match piece {
                Piece::Dated(write) => label.extend_from_slice(write(&arguments).ok()?.text()),
                &Piece::Field(field) => {
                    fields[field] = Some(label.len() as u16);
                    label.extend_from_slice(b"00");
                }
            }
        }
        let length = label.len() as u16;
        label.resize(label.len().max(USUAL_LENGTH), 0);
        let (start, fields) = (self.texts.push(&label), fields.map(|at| at.unwrap_or(length)));
        let template = Template { number, start, length, fields };
        self.slots[number as usize % count] = template;
        Some(template)
    }
}

/// The directive that a text starts with: `%`, perhaps a flag, and a letter.
fn directive_at(text: &str) -> Option<&str> {
    text.get(..if text[1..].starts_with(['-', '_', '0', '^']) { 3 } else { 2 })
}

/// Replaces the directives that stand for several fields of the clock.
fn spell_out(mut pattern: &str) -> Option<String> {
    let mut plain = String::new();
    while let Some(start) = pattern.find('%') {
        let directive = directive_at(&pattern[start..])?;
        plain += &pattern[..start];
        plain += match directive {
            "%c" => "%Y-%m-%d %H:%M:%S",
            "%T" | "%X" => "%H:%M:%S",
            "%R" => "%H:%M",
            other => other,
        };
        pattern = &pattern[start + directive.len()..];
    }
    Some(plain + pattern)
}
