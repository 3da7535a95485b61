//! Reads times that are laid out just like another one, as nearly all in a column are.
//!
//! ```text
//! sample    23/Mar/2019:20:21:09 +0100
//! form      99/???/9999:99:59:59 ?9999     one comparison checks every mark and digit
//! hour      ^^^^^^^^^^^^^^  ^  ^^^^^^^     if these are as in the last row, only minutes and seconds are read
//! ```

use std::ops::Range;

use brc_common::POWERS_OF_TEN;
use brc_common::time::calendar::{self, DAY, HOUR, MINUTE};

use crate::batch::ROWS;
use crate::simd::{CHUNK, Simd};

const NANO_DIGITS: usize = 9;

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
/// Starts with Thursday, the weekday of 1 January 1970.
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

/// One or two digits, or none.
#[derive(Clone, Copy, Default)]
pub struct Pair {
    tens_at: u8,
    ones_at: u8,
    tens_mask: u8,
    ones_mask: u8,
    /// A constant that is added to the digits. It is the default value of a part that the form lacks.
    pub base: u8,
}

impl Pair {
    pub fn at(start: usize, length: usize) -> Self {
        Self {
            tens_at: start as u8,
            ones_at: (start + length - 1) as u8,
            tens_mask: if length == 2 { 0xf } else { 0 },
            ones_mask: 0xf,
            base: 0,
        }
    }

    /// Where its tens and its ones are.
    pub fn positions(self) -> [Option<usize>; 2] {
        [(self.tens_at, self.tens_mask), (self.ones_at, self.ones_mask)]
            .map(|(at, mask)| (mask != 0).then_some(at.into()))
    }

    fn absent(base: u8) -> Self {
        Self { base, ..Self::default() }
    }

    #[inline(always)]
    fn read(self, text: &[u8; CHUNK]) -> i64 {
        let digit = |at: u8, mask: u8| i64::from(text[usize::from(at) % CHUNK] & mask);
        10 * digit(self.tens_at, self.tens_mask)
            + digit(self.ones_at, self.ones_mask)
            + i64::from(self.base)
    }
}

/// The times of a batch.
pub struct Times {
    /// UTC for an absolute time, and the local time as written for any other, until the reader applies the zone.
    pub seconds: [i64; ROWS],
    pub nanoseconds: [u32; ROWS],
    /// It had an offset, or counts from the epoch.
    pub is_absolute: [bool; ROWS],
}

impl Default for Times {
    fn default() -> Self {
        Self { seconds: [0; _], nanoseconds: [0; _], is_absolute: [false; _] }
    }
}

pub struct Form {
    pub is_absolute: bool,
    /// The UTC offset in seconds, if the form's fixed text names a zone.
    pub fixed_offset: i64,
    /// The marks, with `0` for a digit.
    pub template: [u8; CHUNK],
    /// How far each byte may be from the template.
    pub limits: [u8; CHUNK],
    /// The commonest parts, which are read with no branch. One that a form lacks has its least value.
    pub century: Pair,
    pub year: Pair,
    pub month: Pair,
    pub day: Pair,
    pub hour: Pair,
    /// The less common parts that determine the date and hour, each with its start and its length.
    pub rare_parts: Vec<(Part, u8, u8)>,
    pub minute: Pair,
    pub second: Pair,
    /// Where the first nine decimals of the second are, or as many as it has.
    pub fraction: Range<usize>,
    /// A bit for each byte that settles the hour.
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
            is_absolute: false,
            fixed_offset: 0,
            template,
            limits,
            century: Pair::absent(10),
            year: Pair::absent(0),
            month: Pair::absent(1),
            day: Pair::absent(1),
            hour: Pair::absent(0),
            rare_parts: Vec::new(),
            minute: Pair::default(),
            second: Pair::default(),
            fraction: 0..0,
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
        let pair = Pair::at(start, length);
        match part {
            Year => (self.century, self.year) = (Pair::at(start, 2), Pair::at(start + 2, 2)),
            Month => self.month = pair,
            Day => self.day = pair,
            Hour => self.hour = pair,
            Minute => self.minute = pair,
            Second => self.second = pair,
            Fraction => self.fraction = start..start + length.min(NANO_DIGITS),
            _ => self.rare_parts.push((part, start as u8, length as u8)),
        }
        match part {
            Minute | Second => self.limits[start] = if length == 2 { 5 } else { 9 },
            Fraction => {}
            _ => self.hour_bytes |= ((1 << length) - 1) << start,
        }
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

    /// The nanoseconds of a text that `read` has accepted.
    #[inline(always)]
    pub fn nanosecond(&self, head: &[u8; CHUNK]) -> u32 {
        if self.fraction.is_empty() {
            return 0;
        }
        let digits = head[self.fraction.clone()]
            .iter()
            .fold(0, |sum, digit| 10 * sum + u32::from(digit & 0xf));
        digits * POWERS_OF_TEN[NANO_DIGITS - self.fraction.len()] as u32
    }

    pub fn read_anew(&mut self, head: &[u8; CHUNK]) -> Option<i64> {
        self.last = (*head, self.fits(head).then(|| self.hour_of(head))??);
        Some(self.last.1 + self.minute.read(head) * MINUTE + self.second.read(head))
    }

    #[inline(always)]
    pub fn fits(&self, head: &[u8; CHUNK]) -> bool {
        let mut excess = 0;
        for ((byte, template), &limit) in head.iter().zip(&self.template).zip(&self.limits) {
            excess |= (byte ^ template).saturating_sub(limit);
        }
        excess == 0
    }

    #[inline(always)]
    fn hour_of(&self, head: &[u8; CHUNK]) -> Option<i64> {
        let read = |pair: Pair| pair.read(head) as u32;
        let mut parts = Parts {
            year: 100 * read(self.century) + read(self.year),
            month: read(self.month),
            day: read(self.day),
            hour: read(self.hour),
            offset: self.fixed_offset,
            ..Parts::default()
        };
        if parts.year < 1000
            || !(1..=12).contains(&parts.month)
            || parts.day == 0
            || parts.hour > 23
        {
            return None;
        }
        if !self.rare_parts.is_empty() {
            parts = self.with_rare_parts(parts, head)?;
        }
        parts.start()
    }

    fn with_rare_parts(&self, mut parts: Parts, head: &[u8; CHUNK]) -> Option<Parts> {
        let (mut offset, mut sign) = (0, 1);
        for &(part, start, length) in &self.rare_parts {
            let text = &head[start.into()..usize::from(start + length)];
            let number =
                text.iter().take(4).fold(0, |number, digit| 10 * number + u32::from(digit & 0xf));
            let within = |least, most| (least..=most).contains(&number).then_some(number);
            match part {
                Part::ShortYear => parts.year = number + if number < 69 { 2000 } else { 1900 },
                Part::MonthName | Part::FullMonthName => {
                    parts.month = 1 + find_name(&MONTHS, text, part == Part::FullMonthName)? as u32
                }
                Part::DayOfYear => (parts.day, parts.is_day_of_year) = (within(1, 366)?, true),
                Part::Weekday | Part::FullWeekday => {
                    parts.weekday =
                        Some(find_name(&WEEKDAYS, text, part == Part::FullWeekday)? as i64)
                }
                Part::Hour12 => parts.hour += within(1, 12)? % 12,
                Part::Meridiem => parts.hour += 12 * find_name(&["am", "pm"], text, true)? as u32,
                Part::OffsetSign => sign = [1, -1][find_name(&["+", "-"], text, true)?],
                Part::OffsetHours => offset += i64::from(within(0, 23)?) * HOUR,
                Part::OffsetMinutes => offset += i64::from(within(0, 59)?) * MINUTE,
                _ => unreachable!("it has a pair"),
            }
        }
        parts.offset += sign * offset;
        Some(parts)
    }
}

/// The fields that identify one hour of the calendar.
#[derive(Default)]
struct Parts {
    year: u32,
    month: u32,
    day: u32,
    is_day_of_year: bool,
    weekday: Option<i64>,
    hour: u32,
    offset: i64,
}

impl Parts {
    /// The second in UTC at which the hour starts, or `None` if the date is invalid.
    #[inline(always)]
    fn start(&self) -> Option<i64> {
        let days = calendar::days_of(self.year, self.month, self.day);
        let next_month = if self.is_day_of_year { 13 } else { self.month + 1 };
        let exists = days < calendar::days_of(self.year, next_month, 1);
        let start = days * DAY + i64::from(self.hour) * HOUR - self.offset;
        let is_in_range = start + HOUR <= calendar::SECONDS.end;
        (exists && is_in_range && self.weekday.is_none_or(|weekday| weekday == days.rem_euclid(7)))
            .then_some(start)
    }
}

/// The index of the name that `text` is, in any case: all of it, or its first three letters.
pub fn find_name(names: &[&str], text: &[u8], is_full: bool) -> Option<usize> {
    names.iter().position(|name| {
        text.eq_ignore_ascii_case(&name.as_bytes()[..if is_full { name.len() } else { 3 }])
    })
}
