//! Reads times that are laid out just like another one, as nearly all in a column are.
//!
//! ```text
//! sample    23/Mar/2019:20:21:09 +0100
//! form      99/???/9999:99:59:59 ?9999     one comparison checks every mark and digit
//! hour      ^^^^^^^^^^^^^^  ^  ^^^^^^^     if these are as in the last row, only minutes and seconds are read
//! ```

use brc_common::time::calendar::{self, DAY, HOUR, MINUTE};

use crate::simd::{CHUNK, Simd};

pub const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// From that of 1 January 1970.
pub const WEEKDAYS: [&str; 7] =
    ["thursday", "friday", "saturday", "sunday", "monday", "tuesday", "wednesday"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Year,
    ShortYear,
    Month,
    MonthName,
    FullMonthName,
    Day,
    DayOfYear,
    Weekday,
    FullWeekday,
    Hour,
    Hour12,
    Meridiem,
    Minute,
    Second,
    Fraction,
    OffsetSign,
    OffsetHours,
    OffsetMinutes,
}

/// One or two digits, or none, which is worth zero.
#[derive(Clone, Copy, Default)]
struct Pair {
    tens_at: u8,
    ones_at: u8,
    tens_mask: u8,
    ones_mask: u8,
}

impl Pair {
    #[inline(always)]
    fn read(self, text: &[u8; CHUNK]) -> i64 {
        let digit = |at: u8, mask: u8| i64::from(text[usize::from(at) % CHUNK] & mask);
        10 * digit(self.tens_at, self.tens_mask) + digit(self.ones_at, self.ones_mask)
    }
}

/// What is known of a time beside its second.
#[derive(Clone, Copy, Default)]
pub struct Traits {
    pub is_absolute: bool,
    pub subsecond: Subsecond,
}

/// Where the part of a time is that lies below its second.
#[derive(Clone, Copy, Default)]
pub enum Subsecond {
    #[default]
    None,
    Digits {
        start: u8,
        length: u8,
    },
    Nanoseconds(u32),
    /// In its count since 1970.
    OfCount,
}

impl Traits {
    pub const EPOCH: Self = Self { is_absolute: true, subsecond: Subsecond::OfCount };
}

pub struct Form {
    pub traits: Traits,
    /// In seconds, of a zone whose name is among the marks.
    pub fixed_offset: i64,
    /// The marks, with `0` for a digit.
    template: [u8; CHUNK],
    /// How far each byte may be from the template.
    limits: [u8; CHUNK],
    /// Those that settle the hour, each with its start and its length.
    parts: Vec<(Part, u8, u8)>,
    minute: Pair,
    second: Pair,
    /// A bit for each byte of those parts.
    hour_bytes: u64,
    /// The last text whose hour was worked out, and the second in UTC at which that starts.
    last: ([u8; CHUNK], i64),
}

impl Form {
    /// Takes only `sample` itself, until it is given parts.
    pub fn new(sample: &[u8]) -> Self {
        let (mut template, mut limits) = ([0; CHUNK], [u8::MAX; CHUNK]);
        template[..sample.len()].copy_from_slice(sample);
        limits[..sample.len()].fill(0);
        Self {
            traits: Traits::default(),
            fixed_offset: 0,
            template,
            limits,
            parts: Vec::new(),
            minute: Pair::default(),
            second: Pair::default(),
            hour_bytes: 0,
            last: (template, 0),
        }
    }

    pub fn add(&mut self, part: Part, start: usize, length: usize) {
        use Part::*;
        let is_word = matches!(
            part,
            MonthName | FullMonthName | Weekday | FullWeekday | Meridiem | OffsetSign
        );
        self.template[start..start + length].fill(b'0');
        self.limits[start..start + length].fill(if is_word { u8::MAX } else { 9 });
        let pair = Pair {
            tens_at: start as u8,
            ones_at: (start + length - 1) as u8,
            tens_mask: if length == 2 { 0xf } else { 0 },
            ones_mask: 0xf,
        };
        match part {
            Minute => self.minute = pair,
            Second => self.second = pair,
            Fraction => {
                self.traits.subsecond =
                    Subsecond::Digits { start: start as u8, length: length as u8 };
                return;
            }
            _ => {
                self.hour_bytes |= ((1 << length) - 1) << start;
                return self.parts.push((part, start as u8, length as u8));
            }
        }
        self.limits[start] = if length == 2 { 5 } else { 9 };
    }

    /// The second in UTC of the text at the start of `head`, if it has this form. It declines all else.
    ///
    /// The text has the sample's length, and [`Self::read_anew`] has read one before.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, head: &[u8; CHUNK]) -> Option<i64> {
        if !self.fits(head) {
            return None;
        }
        if simd.differences(head, &self.last.0) & self.hour_bytes != 0 {
            self.last = (*head, self.hour_of(head)?);
        }
        Some(self.last.1 + self.minute.read(head) * MINUTE + self.second.read(head))
    }

    pub fn read_anew(&mut self, head: &[u8; CHUNK]) -> Option<i64> {
        self.last = (*head, self.fits(head).then(|| self.hour_of(head))??);
        Some(self.last.1 + self.minute.read(head) * MINUTE + self.second.read(head))
    }

    #[inline(always)]
    fn fits(&self, head: &[u8; CHUNK]) -> bool {
        let mut excess = 0;
        for ((byte, template), &limit) in head.iter().zip(&self.template).zip(&self.limits) {
            excess |= (byte ^ template).saturating_sub(limit);
        }
        excess == 0
    }

    fn hour_of(&self, head: &[u8; CHUNK]) -> Option<i64> {
        let (mut year, mut month, mut day, mut day_of_year, mut weekday) = (0, 1, 1, None, None);
        let (mut hour, mut offset, mut sign) = (0, 0, 1);
        for &(part, start, length) in &self.parts {
            let text = &head[start.into()..usize::from(start + length)];
            let number =
                text.iter().take(4).fold(0, |number, digit| 10 * number + u32::from(digit & 0xf));
            let within = |least, most| (least..=most).contains(&number).then_some(number);
            match part {
                Part::Year => year = within(1000, 9999)?,
                Part::ShortYear => year = number + if number < 69 { 2000 } else { 1900 },
                Part::Month => month = within(1, 12)?,
                Part::MonthName | Part::FullMonthName => {
                    month = 1 + find_name(&MONTHS, text, part == Part::FullMonthName)? as u32
                }
                Part::Day => day = within(1, 31)?,
                Part::DayOfYear => day_of_year = Some(within(1, 366)?),
                Part::Weekday | Part::FullWeekday => {
                    weekday = Some(find_name(&WEEKDAYS, text, part == Part::FullWeekday)? as i64)
                }
                Part::Hour => hour += within(0, 23)?,
                Part::Hour12 => hour += within(1, 12)? % 12,
                Part::Meridiem => hour += 12 * find_name(&["am", "pm"], text, true)? as u32,
                Part::OffsetSign => sign = [1, -1][find_name(&["+", "-"], text, true)?],
                Part::OffsetHours => offset += i64::from(within(0, 23)?) * HOUR,
                Part::OffsetMinutes => offset += i64::from(within(0, 59)?) * MINUTE,
                Part::Minute | Part::Second | Part::Fraction => {}
            }
        }
        let days = calendar::days_of(year, month, day_of_year.unwrap_or(day));
        let exists =
            days < calendar::days_of(year, if day_of_year.is_some() { 13 } else { month + 1 }, 1);
        let start = days * DAY + i64::from(hour) * HOUR - sign * offset - self.fixed_offset;
        let is_in_range = start + HOUR <= calendar::SECONDS.end;
        (exists && is_in_range && weekday.is_none_or(|weekday| weekday == days.rem_euclid(7)))
            .then_some(start)
    }
}

/// The index of the name that `text` is, in any case: all of it, or its first three letters.
pub fn find_name(names: &[&str], text: &[u8], is_full: bool) -> Option<usize> {
    names.iter().position(|name| {
        text.eq_ignore_ascii_case(&name.as_bytes()[..if is_full { name.len() } else { 3 }])
    })
}
