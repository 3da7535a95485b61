//! Takes a record apart into the fields of its envelope and its message.

use brc_common::grammar::Years;
use bstr::ByteSlice;

/// The columns that envelopes give, in the order of [`Parts`].
pub const NAMES: [&str; 8] =
    ["time", "stream", "service", "host", "program", "pid", "level", "message"];
pub const TIME: usize = 0;
const LONGEST_NAME_WITH_BLANKS: usize = 48;
const MONTHS: [&[u8; 3]; 12] = [
    b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec",
];

#[derive(Clone, Copy, Default)]
pub struct Parts<'a> {
    pub time: Option<&'a [u8]>,
    pub stream: Option<&'a [u8]>,
    pub service: Option<&'a [u8]>,
    pub host: Option<&'a [u8]>,
    pub program: Option<&'a [u8]>,
    pub pid: Option<&'a [u8]>,
    pub level: Option<&'a [u8]>,
    pub message: &'a [u8],
    /// The month and the day, where `time` is only a clock.
    pub date: Option<(u8, u8)>,
}

impl<'a> Parts<'a> {
    pub fn of_message(message: &'a [u8]) -> Self {
        Self { message, ..Self::default() }
    }

    /// The part that has this index in [`NAMES`].
    #[inline(always)]
    pub fn get(&self, index: usize) -> Option<&'a [u8]> {
        match index {
            0 => self.time,
            1 => self.stream,
            2 => self.service,
            3 => self.host,
            4 => self.program,
            5 => self.pid,
            6 => self.level,
            _ => Some(self.message),
        }
    }

    pub fn day(&self) -> Option<u16> {
        self.date.map(|(month, day)| Years::day(month, day))
    }
}

/// Finds the first of any of `bytes`, eight bytes at a time. A word is too short to repay a call of `memchr`.
#[inline(always)]
fn find_near<const N: usize>(bytes: [u8; N], text: &[u8]) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let (words, rest) = text.as_chunks::<8>();
    for (index, &word) in words.iter().enumerate() {
        // The lowest byte that is zero borrows, which sets its high bit.
        let zeros = |own: u64| own.wrapping_sub(ONES) & !own & (ONES << 7);
        let found = bytes
            .iter()
            .fold(0, |all, &byte| all | zeros(u64::from_le_bytes(word) ^ (ONES * u64::from(byte))));
        if found != 0 {
            return Some(8 * index + found.trailing_zeros() as usize / 8);
        }
    }
    Some(8 * words.len() + rest.iter().position(|byte| bytes.contains(byte))?)
}

/// The text up to the next blank, and that after it.
#[inline(always)]
fn word(text: &[u8]) -> (&[u8], &[u8]) {
    match find_near(*b" ", text) {
        Some(end) => (&text[..end], &text[end + 1..]),
        None => (text, &[]),
    }
}

#[inline(always)]
fn is_iso_time(text: &[u8]) -> bool {
    matches!(
        text,
        [b'0'..=b'9', _, _, _, b'-', _, _, b'-', _, _, b'T', _, _, b':', _, _, b':', _, _, ..]
    )
}

/// Takes a container runtime's line apart. The flag is true if the line is marked `P`, and so goes on in the next.
#[inline(always)]
pub fn container(record: &[u8]) -> Option<(Parts<'_>, bool)> {
    let (time, rest) = word(record);
    let (stream, tag, message) = match rest.split_first_chunk::<8>()? {
        (start @ [.., b' ', tag], [] | [b' ', ..]) => {
            (&start[..6], *tag, rest.get(9..).unwrap_or_default())
        }
        _ => return None,
    };
    (is_iso_time(time) && matches!(stream, b"stdout" | b"stderr") && matches!(tag, b'F' | b'P'))
        .then(|| {
            (
                Parts { time: Some(time), stream: Some(stream), ..Parts::of_message(message) },
                tag == b'P',
            )
        })
}

pub fn service(record: &[u8]) -> Option<Parts<'_>> {
    let (first, rest) = word(record);
    let (name, message) = match (first, rest.trim_ascii_start()) {
        ([b'[', name @ .., b']'], _) if name.starts_with(b"pod/") => (name, rest),
        (name, [b'|', b' ', message @ ..]) => (name, message),
        (name, b"|") => (name, &[][..]),
        _ => return None,
    };
    let is_name = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_./@".contains(byte));
    (is_name && !name.is_empty())
        .then(|| Parts { service: Some(name), ..Parts::of_message(message) })
}

/// Takes off the time that `docker logs -t` and `kubectl logs --timestamps` put before a message.
pub fn with_timestamp(parts: Parts) -> Parts {
    let (time, message) = word(parts.message);
    // Both tools write nine decimals, which tells their time from one that the application wrote.
    let is_theirs =
        is_iso_time(time) && time.get(20..29).is_some_and(|own| own.iter().all(u8::is_ascii_digit));
    if is_theirs { Parts { time: Some(time), message, ..parts } } else { parts }
}

#[inline(always)]
pub fn syslog(record: &[u8]) -> Option<Parts<'_>> {
    let mut rest = record;
    if let [b'<', after @ ..] = rest {
        let digits = after.iter().take(3).take_while(|byte| byte.is_ascii_digit()).count();
        rest = after[digits..].strip_prefix(b">").filter(|_| digits > 0)?;
        if let Some(rest) = rest.strip_prefix(b"1 ") {
            return rfc_5424(rest);
        }
    }
    let mut parts = Parts::default();
    if !is_iso_time(rest) {
        let (month, after) = rest.split_first_chunk::<3>()?;
        let (day, after) = word(after.strip_prefix(b"  ").or(after.strip_prefix(b" "))?);
        let (month, day) =
            (MONTHS.iter().position(|&own| own == month)?, day.to_str().ok()?.parse().ok()?);
        let has_clock = matches!(after, [b'0'..=b'2', _, b':', _, _, b':', _, _, ..]);
        (parts.date, rest) =
            (Some((month as u8 + 1, day)), Some(after).filter(|_| has_clock && day <= 31)?);
    }
    let (time, rest) = word(rest);
    let (host, after) = word(rest);
    // BusyBox and Android write no host, and neither does `--- last message repeated ---`.
    let is_greeting = host == b"syslogd" && after.starts_with(b"started: ");
    let (host, rest) =
        if (host.ends_with(b":") && !host.ends_with(b"::")) || host == b"---" || is_greeting {
            (None, rest)
        } else {
            (Some(host), after)
        };
    (parts.time, parts.host, parts.message) = (Some(time), host, rest);
    Some(with_tag(parts).unwrap_or(parts))
}

/// Takes `app[32]: ` off the message.
#[inline(always)]
fn with_tag(parts: Parts) -> Option<Parts> {
    let text = parts.message.trim_ascii_start();
    // A name may be in brackets itself, as in `[eb-cfn-init]: `.
    let mut end = match find_near(*b":[ ", text)? {
        0 => find_near(*b": ", text).filter(|&end| text[..=end].ends_with(b"]:"))?,
        end => end,
    };
    // A module's name, as in `zram_generator::config[816]: `, goes on past its double colons.
    while text[end..].starts_with(b"::")
        && let Some(more) =
            find_near(*b":[ ", &text[end + 2..]).filter(|&more| text[end + 2 + more] != b' ')
    {
        end += 2 + more;
    }
    if text[end] == b' ' {
        if let Some(level) = level_of_busybox(&text[..end]) {
            return with_busybox_tag(Parts {
                level: Some(level),
                message: &text[end + 1..],
                ..parts
            });
        }
        // A name with blanks, as in `Google Chrome[35]: `, is told from a message by the id of its process.
        end = find_near(*b":[", text)
            .filter(|&end| end <= LONGEST_NAME_WITH_BLANKS && text[end - 1] != b' ')?;
        let digits = text[end + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        (digits > 0 && text[end + 1 + digits..].starts_with(b"]:")).then_some(())?;
    }
    // sssd has brackets in its names too: `be[files][777]: `.
    if text[end] == b'['
        && text.get(end + 1).is_some_and(u8::is_ascii_alphabetic)
        && let Some(length) =
            find_near(*b" ", &text[end..]).and_then(|word| text[end..end + word].rfind("]["))
    {
        end += length + 1;
    }
    let (program, rest) = text.split_at(end);
    let (pid, rest) = match rest {
        [b'[', rest @ ..] => {
            let (pid, rest) = rest.split_at(find_near(*b"] ", rest)?);
            (Some(pid), rest.strip_prefix(b"]")?)
        }
        // The hour of a clock is no program.
        [b':', b'0'..=b'9', ..] if program.iter().all(u8::is_ascii_digit) => return None,
        [b':', ..] => (None, rest),
        _ => return None,
    };
    let rest = rest.strip_prefix(b":").unwrap_or(rest);
    Some(Parts {
        program: Some(program),
        pid,
        message: rest.strip_prefix(b" ").unwrap_or(rest),
        ..parts
    })
}

/// BusyBox writes a facility and a level, such as `auth.info`, before the tag.
fn level_of_busybox(word: &[u8]) -> Option<&[u8]> {
    const LEVELS: [&[u8]; 8] =
        [b"emerg", b"alert", b"crit", b"err", b"warn", b"notice", b"info", b"debug"];
    word.split_once_str(".").map(|(_, level)| level).filter(|level| LEVELS.contains(level))
}

#[inline(never)]
fn with_busybox_tag(parts: Parts) -> Option<Parts> {
    let is_repeated = level_of_busybox(word(parts.message.trim_ascii_start()).0).is_some();
    Some((!is_repeated).then(|| with_tag(parts)).flatten().unwrap_or(parts))
}

fn rfc_5424(mut rest: &[u8]) -> Option<Parts<'_>> {
    let [time, host, program, pid, _] = [(); 5].map(|()| {
        let own;
        (own, rest) = word(rest);
        Some(own).filter(|&own| own != b"-")
    });
    if let Some(after) = rest.strip_prefix(b"-") {
        rest = after;
    } else {
        rest.first().filter(|&&first| first == b'[')?;
        while rest.starts_with(b"[") {
            rest = after_element(rest)?;
        }
    }
    let message = if rest.is_empty() { rest } else { rest.strip_prefix(b" ")? };
    // rsyslog keeps the blank that followed the tag of a traditional message.
    let message = message.strip_prefix(b" ").unwrap_or(message);
    let message = message.strip_prefix("\u{feff}".as_bytes()).unwrap_or(message);
    time.is_none_or(is_iso_time).then_some(Parts {
        time,
        host,
        program,
        pid,
        ..Parts::of_message(message)
    })
}

/// What follows structured data such as `[origin ip="192.0.2.1"]`.
fn after_element(text: &[u8]) -> Option<&[u8]> {
    let (mut at, mut is_quoted) = (0, false);
    loop {
        match *text.get(at)? {
            b']' if !is_quoted => return Some(&text[at + 1..]),
            b'"' => is_quoted = !is_quoted,
            b'\\' => at += 1,
            _ => {}
        }
        at += 1;
    }
}
