//! Finds where a time format's parts lie in one cell, which gives the [`Form`] of all that are laid out like it.
//!
//! It need not refuse every bad cell: it sees only those that the reference has read.

use brc_common::time::TimeFormat;

use super::form::{Form, MONTHS, Part, WEEKDAYS};

pub enum Pattern {
    Iso,
    Steps(Vec<Step>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Step {
    Byte(u8),
    /// Any number of blanks, or none.
    Blanks,
    /// Up to so many digits, after any blanks.
    Number(Part, usize),
    Letters(Part, usize),
    FullName(Part),
    /// A dot with digits, or nothing.
    OptionalFraction,
    Offset,
}

impl Pattern {
    /// `None` if the format has a directive that no form can hold, or says one thing in two ways.
    pub fn compile(format: &TimeFormat) -> Option<Self> {
        let TimeFormat::Pattern(pattern) = format else {
            return matches!(format, TimeFormat::Iso | TimeFormat::Usual(_)).then_some(Self::Iso);
        };
        let mut steps = Vec::new();
        add_steps(pattern.as_bytes(), &mut steps)?;
        let count = |parts: &[Part]| {
            let is_among = |step: &&Step| matches!(step, Step::Number(part, _) | Step::Letters(part, _) | Step::FullName(part) if parts.contains(part));
            steps.iter().filter(is_among).count()
        };
        use Part::*;
        let exclusive: [&[Part]; 7] = [
            &[Year, ShortYear],
            &[Month, MonthName, FullMonthName, DayOfYear],
            &[Day, DayOfYear],
            &[Weekday, FullWeekday],
            &[Hour, Hour12],
            &[Minute],
            &[Second],
        ];
        let is_plain = exclusive.into_iter().all(|parts| count(parts) <= 1)
            && count(&[Hour12]) == count(&[Meridiem])
            && steps.iter().filter(|&&step| step == Step::Offset).count() <= 1;
        is_plain.then_some(Self::Steps(steps))
    }

    pub fn form_of(&self, sample: &[u8]) -> Option<Form> {
        let mut cursor = Cursor { sample, at: 0, form: Form::new(sample) };
        cursor.blanks();
        match self {
            Self::Iso => cursor.iso()?,
            Self::Steps(steps) => steps.iter().try_for_each(|&step| cursor.step(step))?,
        }
        cursor.blanks();
        (cursor.at == sample.len()).then_some(cursor.form)
    }
}

fn add_steps(mut pattern: &[u8], steps: &mut Vec<Step>) -> Option<()> {
    while let Some(&byte) = pattern.split_off_first() {
        if byte != b'%' {
            // A literal digit is refused, because it could be mistaken for part of an adjacent number.
            steps.push(if byte.is_ascii_whitespace() {
                Step::Blanks
            } else {
                Step::Byte(Some(byte).filter(|byte| !byte.is_ascii_digit())?)
            });
            continue;
        }
        let length = pattern.iter().position(|byte| byte.is_ascii_alphabetic() || *byte == b'%')?;
        let (flags, directive) = (pattern.split_off(..length)?, *pattern.split_off_first()?);
        let step = match (flags, directive) {
            (b"", b'F' | b'T' | b'R' | b'D') => {
                let (_, long) =
                    [(b'F', "%Y-%m-%d"), (b'T', "%H:%M:%S"), (b'R', "%H:%M"), (b'D', "%m/%d/%y")]
                        .into_iter()
                        .find(|(short, _)| *short == directive)?;
                add_steps(long.as_bytes(), steps)?;
                continue;
            }
            (b"", b'%') => Step::Byte(b'%'),
            (b"", b'n' | b't') => Step::Blanks,
            (b"" | b":", b'z') => Step::Offset,
            (b"." | [b'.', b'1'..=b'9'], b'f') => Step::OptionalFraction,
            (b"" | [b'1'..=b'9'], b'f' | b'N') => Step::Number(Part::Fraction, 9),
            (b"" | b"-" | b"_" | b"0" | b"^", _) => step_of(directive)?,
            _ => return None,
        };
        steps.push(step);
    }
    Some(())
}

fn step_of(directive: u8) -> Option<Step> {
    Some(match directive {
        b'Y' => Step::Number(Part::Year, 4),
        b'y' => Step::Number(Part::ShortYear, 2),
        b'm' => Step::Number(Part::Month, 2),
        b'd' | b'e' => Step::Number(Part::Day, 2),
        b'j' => Step::Number(Part::DayOfYear, 3),
        b'H' | b'k' => Step::Number(Part::Hour, 2),
        b'I' | b'l' => Step::Number(Part::Hour12, 2),
        b'M' => Step::Number(Part::Minute, 2),
        b'S' => Step::Number(Part::Second, 2),
        b'b' | b'h' => Step::Letters(Part::MonthName, 3),
        b'a' => Step::Letters(Part::Weekday, 3),
        b'p' | b'P' => Step::Letters(Part::Meridiem, 2),
        b'B' => Step::FullName(Part::FullMonthName),
        b'A' => Step::FullName(Part::FullWeekday),
        _ => return None,
    })
}

struct Cursor<'a> {
    sample: &'a [u8],
    at: usize,
    form: Form,
}

impl Cursor<'_> {
    fn rest(&self) -> &[u8] {
        &self.sample[self.at..]
    }

    fn blanks(&mut self) {
        while self.skip(b" \t") {}
    }

    /// Passes over one of these bytes, if it is next.
    fn skip(&mut self, bytes: &[u8]) -> bool {
        let is_next = self.rest().first().is_some_and(|byte| bytes.contains(byte));
        self.at += usize::from(is_next);
        is_next
    }

    fn digits(&self) -> usize {
        self.rest().iter().take_while(|byte| byte.is_ascii_digit()).count()
    }

    fn take(&mut self, part: Part, length: usize) -> Option<()> {
        (1..=self.rest().len()).contains(&length).then(|| self.form.add(part, self.at, length))?;
        self.at += length;
        Some(())
    }

    fn step(&mut self, step: Step) -> Option<()> {
        match step {
            Step::Byte(byte) => self.skip(&[byte]).then_some(())?,
            Step::Blanks => self.blanks(),
            Step::Number(part, most) => {
                self.blanks();
                self.take(part, self.digits().min(most))?;
            }
            Step::Letters(part, length) => self.take(part, length)?,
            Step::FullName(part) => {
                let is_next = |name: &&&str| {
                    self.rest()
                        .get(..name.len())
                        .is_some_and(|text| text.eq_ignore_ascii_case(name.as_bytes()))
                };
                self.take(part, MONTHS.iter().chain(&WEEKDAYS).find(is_next)?.len())?;
            }
            Step::OptionalFraction if self.skip(b".") => {
                self.take(Part::Fraction, self.digits().min(9))?
            }
            Step::OptionalFraction => {}
            Step::Offset => self.offset()?,
        }
        Some(())
    }

    /// `+01`, `+0130` or `+01:30`.
    fn offset(&mut self) -> Option<()> {
        self.take(Part::OffsetSign, 1)?;
        self.take(Part::OffsetHours, 2)?;
        self.optional(b":", Part::OffsetMinutes);
        (self.digits() == 0 && !self.rest().starts_with(b":")).then_some(())
    }

    /// Takes two digits, with or without a mark before them. Returns whether they were there.
    fn optional(&mut self, mark: &[u8], part: Part) -> bool {
        let start = self.at;
        self.skip(mark);
        let is_there = self.digits() >= 2 && self.take(part, 2).is_some();
        self.at = if is_there { self.at } else { start };
        is_there
    }

    fn iso(&mut self) -> Option<()> {
        self.take(Part::Year, 4)?;
        if !(self.optional(b"-", Part::Month)
            && self.optional(b"-", Part::Day)
            && self.optional(b"Tt ", Part::Hour))
        {
            return Some(());
        }
        if self.optional(b":", Part::Minute)
            && self.optional(b":", Part::Second)
            && self.skip(b".,")
        {
            self.take(Part::Fraction, self.digits())?;
        }
        self.skip(b" ");
        match self.rest() {
            [b'+' | b'-', ..] => self.offset()?,
            [b'U', b'T', b'C', ..] => self.at += 3,
            _ => _ = self.skip(b"Zz"),
        }
        Some(())
    }
}
