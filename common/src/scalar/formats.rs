//! `printf` and `format`. Their values come as text, and numbers are rounded exactly.

use super::contract::{Routine, Setting, routine};
use super::datum::Datum;
use super::texts::{MAX_BYTES, TOO_LONG};
use crate::number::{NumberFormat, Tie};
use crate::text::excerpt;

const MOST_WIDTH: usize = 1000;

/// How one value is shown.
#[derive(Default)]
struct Field {
    /// The text before it.
    before: String,
    /// Among the values.
    index: usize,
    /// `<`, `^` or `>`.
    alignment: Option<char>,
    filler: Option<char>,
    has_zeros: bool,
    /// What stands before a number that is not negative.
    plus: Option<char>,
    has_thousands: bool,
    width: usize,
    places: Option<usize>,
    /// `s`, `d`, `f`, `x` or `X`. Without one, a number is shown as it is.
    kind: Option<char>,
}

fn take_count(rest: &mut &str) -> Option<usize> {
    let digits;
    (digits, *rest) =
        rest.split_at(rest.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(rest.len()));
    (!digits.is_empty()).then(|| digits.parse().unwrap_or(usize::MAX))
}

fn take(rest: &mut &str, choices: &str) -> Option<char> {
    let letter = rest.chars().next().filter(|&letter| choices.contains(letter))?;
    *rest = &rest[letter.len_utf8()..];
    Some(letter)
}

impl Field {
    /// Takes what both kinds of pattern have, such as `+08,.2f`.
    fn take_rest(mut self, rest: &mut &str) -> Option<Self> {
        while let Some(flag) = take(rest, "-+ 0,") {
            match flag {
                '-' => self.alignment = Some('<'),
                '0' => self.has_zeros = true,
                ',' => self.has_thousands = true,
                plus => self.plus = Some(plus),
            }
        }
        self.width = take_count(rest).unwrap_or(0);
        self.has_thousands |= take(rest, ",").is_some();
        self.places = take(rest, ".").map(|_| take_count(rest).unwrap_or(0));
        self.kind = take(rest, "sdifxX").map(|kind| if kind == 'i' { 'd' } else { kind });
        (self.width.max(self.places.unwrap_or(0)) <= MOST_WIDTH).then_some(self)
    }

    /// What follows a `%`.
    fn of_printf(rest: &mut &str, index: usize) -> Option<Self> {
        Self { index, alignment: Some('>'), ..Self::default() }
            .take_rest(rest)
            .filter(|own| own.kind.is_some())
    }

    /// What follows a `{`.
    fn of_format(rest: &mut &str, index: usize) -> Option<Self> {
        let mut field = Self { index: take_count(rest).unwrap_or(index), ..Self::default() };
        if take(rest, ":").is_some() {
            if let [filler, '<' | '^' | '>'] = rest.chars().take(2).collect::<Vec<_>>()[..] {
                field.filler = take(rest, &filler.to_string());
            }
            field.alignment = take(rest, "<^>");
            field =
                field.take_rest(rest).filter(|own| own.places.is_none() || own.kind.is_some())?;
        }
        take(rest, "}").map(|_| field)
    }

    /// Its sign, and the rest.
    fn number(&self, text: &str) -> Result<(Option<char>, String), &'static str> {
        let number = NumberFormat::plain(text.as_bytes())
            .ok_or("not a number, which its format needs")?
            .normalized();
        let (is_negative, mut digits) = (number.sign().is_lt(), Vec::new());
        let size = if is_negative { -&number } else { number };
        match self.kind {
            Some('f') => size
                .divide(1, self.places.unwrap_or(6) as u32, Tie::AwayFromZero)
                .write_padded(&mut digits),
            Some(_) if size.scale() > 0 => {
                return Err("not a whole number, which its format needs");
            }
            Some(kind @ ('x' | 'X')) => {
                let size = size.small_at(0).ok_or(TOO_LONG)?;
                digits = if kind == 'x' { format!("{size:x}") } else { format!("{size:X}") }.into();
            }
            _ => size.write_shortest(&mut digits),
        }
        let whole = digits.iter().position(|&byte| byte == b'.').unwrap_or(digits.len());
        for at in (1..whole).rev().filter(|at| self.has_thousands && (whole - at) % 3 == 0) {
            digits.insert(at, b',');
        }
        Ok((is_negative.then_some('-').or(self.plus), String::from_utf8_lossy(&digits).into()))
    }

    fn write(&self, text: &str, out: &mut String) -> Result<(), &'static str> {
        let is_number = match self.kind {
            None => self.has_thousands || self.has_zeros || self.plus.is_some(),
            Some(kind) => kind != 's',
        };
        let (sign, rest) = match is_number {
            true => self.number(text)?,
            false => (None, text.chars().take(self.places.unwrap_or(usize::MAX)).collect()),
        };
        let lacking = self.width.saturating_sub(sign.iter().count() + rest.chars().count());
        let looks_like_number =
            || is_number || (self.kind.is_none() && NumberFormat::plain(text.as_bytes()).is_some());
        let (before, zeros) =
            match self.alignment.unwrap_or_else(|| if looks_like_number() { '>' } else { '<' }) {
                '>' if self.has_zeros && is_number => (0, lacking),
                '>' => (lacking, 0),
                '^' => (lacking / 2, 0),
                _ => (0, 0),
            };
        let fill = |count| std::iter::repeat_n(self.filler.unwrap_or(' '), count);
        out.extend(fill(before).chain(sign).chain(std::iter::repeat_n('0', zeros)));
        out.extend(rest.chars().chain(fill(lacking - before - zeros)));
        Ok(())
    }
}

/// `OPENING` is `%` or `{`.
pub fn formatter<const OPENING: char>(setting: &Setting) -> Result<Routine, String> {
    let pattern = setting.text(0, "the format")?;
    let (mut fields, mut text, mut rest) = (Vec::<Field>::new(), String::new(), &pattern[..]);
    while let Some(letter) = rest.chars().next() {
        rest = &rest[letter.len_utf8()..];
        let may_be_doubled = letter == OPENING || (OPENING, letter) == ('{', '}');
        if (may_be_doubled && take(&mut rest, &letter.to_string()).is_some()) || letter != OPENING {
            text.push(letter);
            continue;
        }
        let read = if OPENING == '%' { Field::of_printf } else { Field::of_format };
        let field = read(&mut rest, fields.len())
            .filter(|own| own.index < setting.constants.len() - 1)
            .ok_or_else(|| {
                format!(
                    "the format {} lacks a value, or has a field that is not s, d, f or x",
                    excerpt(pattern.as_bytes())
                )
            })?;
        fields.push(Field { before: std::mem::take(&mut text), ..field });
    }
    routine(move |arguments| {
        let mut out = String::new();
        for field in &fields {
            out += &field.before;
            field.write(&String::from_utf8_lossy(arguments[1 + field.index].text()), &mut out)?;
            (out.len() <= MAX_BYTES).then_some(()).ok_or(TOO_LONG)?;
        }
        Ok(Datum::of_text((out + &text).into_bytes()))
    })
}
