//! Times that are not ISO 8601, but whose shape says how they are read.

use jiff::tz::Offset;

use super::pattern;
use super::written::{TimeError, Written};

/// Of dates such as `03/04/2024`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DayOrder {
    DayFirst,
    MonthFirst,
}

/// Shapes, each with its pattern. `9` is one or two digits, `Y` four, `f` any number, and `a` three letters.
type Shapes = [(&'static str, &'static str)];

const OPENINGS: &Shapes = &[("[", "["), ("a, ", "%a, ")];
const DATES: &Shapes = &[
    ("Y/9/9", "%Y/%m/%d"),
    ("Y-9-9", "%Y-%m-%d"),
    ("Y.9.9", "%Y.%m.%d"),
    ("9.9.Y", "%d.%m.%Y"),
    ("9/a/Y", "%d/%b/%Y"),
    ("9-a-Y", "%d-%b-%Y"),
    ("9 a Y", "%d %b %Y"),
    ("a 9, Y", "%b %d, %Y"),
];
const DAYS_FIRST: &Shapes = &[("9/9/Y", "%d/%m/%Y"), ("9-9-Y", "%d-%m-%Y")];
const MONTHS_FIRST: &Shapes = &[("9/9/Y", "%m/%d/%Y"), ("9-9-Y", "%m-%d-%Y")];
const JOINTS: &Shapes = &[(" ", " "), (", ", ", "), ("T", "T"), (":", ":")];
const CLOCKS: &Shapes = &[("9:9:9.f", "%H:%M:%S%.f"), ("9:9:9", "%H:%M:%S"), ("9:9", "%H:%M")];
const HALVES: &Shapes = &[("AM", "%p"), ("PM", "%p"), ("am", "%p"), ("pm", "%p")];
const OFFSETS: &Shapes = &[("+Y", "%z"), ("-Y", "%z"), ("+9:9", "%:z"), ("-9:9", "%:z")];
const UTC: &Shapes = &[("Z", "Z"), ("GMT", "GMT"), ("UTC", "UTC"), ("UT", "UT")];

pub fn read(text: &[u8], order: Option<DayOrder>) -> Result<Written, TimeError> {
    let pattern = pattern_of(text, order)?;
    let written = pattern::read(&pattern, text).or(Err(TimeError::Impossible))?;
    let is_utc = UTC.iter().any(|(_, name)| pattern.trim_end_matches(']').ends_with(name));
    Ok(Written { offset: written.offset.or(is_utc.then_some(Offset::UTC)), ..written })
}

/// The `strftime` pattern that a text has the shape of.
pub fn pattern_of(text: &[u8], order: Option<DayOrder>) -> Result<String, TimeError> {
    let mut cursor = Cursor { rest: text, pattern: String::new() };
    cursor.take(OPENINGS);
    let ordered = if order == Some(DayOrder::MonthFirst) { MONTHS_FIRST } else { DAYS_FIRST };
    let needs_order = cursor.take(ordered);
    if !needs_order && !cursor.take(DATES) {
        return Err(TimeError::Unknown);
    }
    if cursor.take(JOINTS) && cursor.take(CLOCKS) {
        if cursor.take_after_blank(HALVES) {
            cursor.pattern = cursor.pattern.replace("%H", "%I");
        }
        _ = cursor.take_after_blank(OFFSETS) || cursor.take_after_blank(UTC);
    }
    cursor.take(&[("]", "]")]);
    match cursor.rest {
        [] if needs_order && order.is_none() => Err(TimeError::OpenOrder),
        [] => Ok(cursor.pattern),
        _ => Err(TimeError::Unknown),
    }
}

struct Cursor<'a> {
    rest: &'a [u8],
    /// Of the text before that.
    pattern: String,
}

impl Cursor<'_> {
    /// Passes over the first of these shapes that is next, and returns whether one was.
    fn take(&mut self, shapes: &Shapes) -> bool {
        let found =
            shapes.iter().find_map(|(shape, pattern)| Some((after(shape, self.rest)?, pattern)));
        let Some((rest, pattern)) = found else { return false };
        self.rest = rest;
        self.pattern += pattern;
        true
    }

    fn take_after_blank(&mut self, shapes: &Shapes) -> bool {
        self.take(&[(" ", " "), ("\u{202f}", "\u{202f}")]);
        self.take(shapes)
    }
}

/// The rest of a text that starts with this shape.
fn after<'a>(shape: &str, text: &'a [u8]) -> Option<&'a [u8]> {
    shape.bytes().try_fold(text, |text, part| {
        let run = |is_in: fn(&u8) -> bool, lengths: std::ops::RangeInclusive<usize>| {
            let length = text.iter().take_while(|byte| is_in(byte)).count();
            lengths.contains(&length).then(|| &text[length..])
        };
        match part {
            b'9' => run(u8::is_ascii_digit, 1..=2),
            b'Y' => run(u8::is_ascii_digit, 4..=4),
            b'f' => run(u8::is_ascii_digit, 1..=9),
            b'a' => run(u8::is_ascii_alphabetic, 3..=3),
            _ => text.strip_prefix(&[part]),
        }
    })
}
