//! Finds the end of one field of a template in all rows, where it is spelled in the usual way for its kind.
//!
//! A first loop does the least that must be done row by row: it finds the first byte that cannot be in the field,
//! mostly with one vector, and copies the four bytes around that. A second one judges those, many rows at a time.
//!
//! ```text
//! row      …[04/Mar/2021:23:06:07 -0100] "GET…
//! around                              ^^^^      the field's last byte, and its closing text
//! ```

use brc_common::grammar::{Escapes, Field, Meaning, Shape};
use prefetch_index::prefetch_index;

use super::cells;
use super::shapes::{holds, is_in_name, least_length, may_be_list};
use crate::batch::{BATCH_BYTES, ROWS, RowSet};
use crate::format::named::{Ending, Marked};
use crate::simd::{ByteSet, CHUNK, FewBytes, Lanes, Routine, Simd, at};

const DIGITS: ByteSet = ByteSet::of(b"0123456789");
/// How many bytes of a field's closing text are copied to `Ends::arounds`.
const COPIED_CLOSING: usize = 3;
/// Stands for the end of a field that the probe cannot find. As a signed number, it is before every start.
const NO_END: u32 = 1 << 31;

/// How the end of a field is found, and its kind proved.
#[derive(Clone, Copy)]
enum Probe {
    /// Any text up to the first of a few stops.
    Free(FewBytes),
    /// The same for any set of stops.
    Stop,
    /// The same, where most lines have just `-`, which takes no vector.
    DashOrStop,
    /// A name up to the first stop, and then any port.
    Host,
    /// Up to the first stop, with a mark where `04/Mar`, `10:00` or `2021-03` has it.
    Time,
    /// Only the bytes in the set. Unlike a stop, the first byte outside it need not be ASCII.
    Number,
    ThreeDigits,
    /// It is left to the reference.
    None,
}

/// A field, made ready for the kernel.
pub struct FieldProbe {
    probe: Probe,
    /// The stops, or the bytes of a number.
    bytes: ByteSet,
    /// What the bytes around its end must be, and which bits of them count. A last field may be closed by the separator.
    closing: u32,
    mask: u32,
    pub closing_length: u32,
    /// All of a closing text that is longer than what is copied.
    long_closing: Option<Ending>,
    least_length: u32,
    may_be_list: bool,
    /// The bytes that may make a field's cell differ from its text, such as a backslash. `None` if there are none.
    pub telling: Option<ByteSet>,
    /// The probe stops at every `telling` byte, so a text that it proves can be used as the cell unchanged.
    pub proves_cell: bool,
    /// The field may end in a port, so its first colon does not count as a `telling` byte.
    pub has_port: bool,
}

/// Where a field ends in each row.
#[derive(Clone)]
pub struct Ends {
    pub at: [u32; ROWS],
    /// Four bytes for each row: the field's last one, and the three after it.
    arounds: [u32; ROWS],
}

impl Ends {
    pub const EMPTY: Self = Self { at: [0; _], arounds: [0; _] };
}

/// What a probe made of some rows. The reference must judge the others.
pub struct Verdicts {
    pub proved: RowSet,
    /// The rows whose lines end before the field's closing text.
    pub misfits: RowSet,
}

impl FieldProbe {
    pub fn new(field: &Field, separator: u8) -> Self {
        let first = &field.closing[..field.closing.len().min(1)];
        let is_usual = |&byte: &u8| {
            let is_plain = match field.shape {
                Shape::Host | Shape::Hosts | Shape::Address => is_in_name(byte),
                Shape::Decimals => !matches!(byte, b',' | b':'),
                Shape::User => byte != b' ',
                Shape::Quoted => byte != b'\\',
                Shape::Text | Shape::Word | Shape::Time => true,
                Shape::Count | Shape::Status | Shape::Decimal => true,
            };
            let may_open_quotes = field.escapes == Escapes::OwnQuotes && byte == b'"';
            let ends = byte == b'\n' || first == [byte];
            is_plain && !may_open_quotes && !ends && holds(field, separator, byte)
        };
        let (usual, stops): (Vec<u8>, Vec<u8>) = (0..0x80).partition(is_usual);
        let is_mostly_dash = matches!(field.name.as_str(), "ident" | "user" | "remote_user");
        let closes_with_digit = first.iter().any(u8::is_ascii_digit);
        let probe = match field.shape {
            _ if field.blanks > 0 || !first.is_ascii() || !separator.is_ascii() => Probe::None,
            // Its blanks would pass for the start of further fields.
            Shape::User if first.is_empty() => Probe::None,
            Shape::User | Shape::Host if is_mostly_dash && !matches!(first, b"" | b"-") => {
                Probe::DashOrStop
            }
            Shape::User => Probe::Stop,
            Shape::Host | Shape::Hosts | Shape::Address if first == b":" || closes_with_digit => {
                Probe::Stop
            }
            Shape::Host | Shape::Hosts | Shape::Address => Probe::Host,
            Shape::Text | Shape::Quoted | Shape::Word => {
                FewBytes::of(&stops).map_or(Probe::Stop, Probe::Free)
            }
            Shape::Time => Probe::Time,
            Shape::Status if closes_with_digit => Probe::None,
            Shape::Status => Probe::ThreeDigits,
            Shape::Count | Shape::Decimal | Shape::Decimals => Probe::Number,
        };
        let closing = if first.is_empty() { &[separator][..] } else { &field.closing };
        let (copied, mut around) = (closing.len().min(COPIED_CLOSING), [0; 4]);
        around[1..=copied].copy_from_slice(&closing[..copied]);
        let telling = cells::telling_bytes(field);
        let passes_port = matches!(probe, Probe::Host);
        let is_stop = |byte: &u8| stops.contains(byte) && !(passes_port && *byte == b':');
        Self {
            probe,
            bytes: ByteSet::of(if matches!(probe, Probe::Number) { &usual } else { &stops }),
            closing: u32::from_le_bytes(around),
            mask: !(u32::MAX << (8 * copied)) << 8,
            closing_length: field.closing.len() as u32,
            long_closing: (closing.len() > copied).then(|| Ending::new(closing.into())),
            least_length: least_length(field) as u32,
            may_be_list: may_be_list(field),
            has_port: field.meaning == Meaning::Socket,
            proves_cell: telling.iter().all(is_stop),
            telling: (!telling.is_empty()).then(|| ByteSet::of(&telling).with(b"\n")),
        }
    }

    /// Finds where the field ends in `rows`. Other rows get ends that mean nothing.
    #[inline(always)]
    pub fn find_ends<S: Simd>(
        &self,
        simd: S,
        Marked { kernel, text, line_ends, .. }: Marked,
        rows: RowSet,
        starts: &[u32; ROWS],
        ends: &mut Ends,
    ) -> Verdicts {
        if matches!(self.probe, Probe::None) {
            return Verdicts { proved: RowSet::EMPTY, misfits: RowSet::EMPTY };
        }
        kernel.run(Probing { step: self, text, rows, starts, ends });
        let Self { closing, mask, closing_length, least_length, may_be_list, .. } = *self;
        let all_if = |holds: bool| if holds { u32::MAX } else { 0 };
        let (is_last, may_be_list) = (all_if(closing_length == 0), all_if(may_be_list));
        let (mut proved, mut ran_out) = (RowSet::EMPTY, RowSet::EMPTY);
        for first in rows.vectors::<S>() {
            let (start, line_end) = (simd.load(&starts[first..]), simd.load(&line_ends[first..]));
            let (found, around) = (simd.load(&ends.at[first..]), simd.load(&ends.arounds[first..]));
            let reaches_end = (found + simd.splat(1)).exceeds(line_end);
            // A CR before the line end is no stop.
            let end = reaches_end.select(line_end, found);
            let is_closed = (around & simd.splat(mask)).equals(simd.splat(closing))
                | (reaches_end & simd.splat(is_last));
            // A list goes on after a comma, and at ` :`.
            let list_marks = around.bytes_equal(simd.splat(u32::from_le_bytes(*b",\0:\0")));
            let goes_on =
                (list_marks & simd.splat(may_be_list & 0x00ff_00ff)).exceeds(simd.splat(0));
            let lacks_room = (start + simd.splat(least_length)).exceeds(end)
                | (end + simd.splat(closing_length)).exceeds(line_end);
            end.store(&mut ends.at[first..]);
            proved.insert_lanes(first, is_closed.without(goes_on | lacks_room));
            ran_out.insert_lanes(first, reaches_end.without(simd.splat(is_last)));
        }
        proved = proved.and(rows);
        if let Some(closing) = &self.long_closing {
            proved = proved.filter(
                #[inline(always)]
                |row| closing.ends(&text[..(ends.at[row] + closing_length) as usize]),
            );
        }
        Verdicts { proved, misfits: ran_out.and(rows) }
    }
}

/// The loop over the rows. As a routine of its own, it keeps all that it needs in registers.
struct Probing<'a> {
    step: &'a FieldProbe,
    text: &'a [u8],
    rows: RowSet,
    starts: &'a [u32; ROWS],
    ends: &'a mut Ends,
}

impl Routine for Probing<'_> {
    type Output = ();
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let bytes = &{ self.step.bytes };
        match self.step.probe {
            Probe::None => {}
            Probe::Free(stops) => self.by::<true>(
                #[inline(always)]
                |chunk| stops.among(simd, chunk),
            ),
            Probe::Stop => self.by::<true>(
                #[inline(always)]
                |chunk| first_members(simd, chunk, bytes),
            ),
            Probe::DashOrStop => {
                let dash = [b'-', self.step.closing.to_le_bytes()[1]];
                self.by::<false>(
                    #[inline(always)]
                    |chunk| {
                        if chunk[..2] == dash { 1 << 1 } else { first_members(simd, chunk, bytes) }
                    },
                )
            }
            Probe::Host => self.by::<false>(
                #[inline(always)]
                |chunk| {
                    let stops = first_members(simd, chunk, bytes);
                    let end = stops.trailing_zeros() as usize;
                    if chunk.get(end) != Some(&b':') || end == 0 {
                        return stops;
                    }
                    // A bit that is added at the port's first digit carries to the byte after its last.
                    let digits = simd.members(chunk, &DIGITS);
                    digits.wrapping_add(2 << end & digits) & !digits
                },
            ),
            Probe::Time => self.by::<false>(
                #[inline(always)]
                |chunk| match chunk {
                    [_, _, b'/' | b':', ..] | [_, _, _, _, b'-', ..] => {
                        first_members(simd, chunk, bytes)
                    }
                    _ => 0,
                },
            ),
            Probe::Number => self.by::<false>(
                #[inline(always)]
                |chunk| (!simd.near_members(chunk, bytes)).into(),
            ),
            Probe::ThreeDigits => self.by::<false>(
                #[inline(always)]
                |chunk| {
                    // Each digit becomes its value. Adding 6 to a value above 9 reaches the high half of its byte.
                    let values = u32::from_le_bytes(*at(chunk, 0)) ^ 0x30_3030;
                    if (values | values.wrapping_add(0x06_0606)) & 0xf0_f0f0 == 0 {
                        1 << 3
                    } else {
                        0
                    }
                },
            ),
        }
    }
}

impl Probing<'_> {
    /// `probe` is given the chunk with which a field starts, and sets the bit of its end as the lowest one. If it sets
    /// none, a field that `MAY_BE_LONG` goes on in the next chunk, and any other is left to the reference.
    #[inline(always)]
    fn by<const MAY_BE_LONG: bool>(self, probe: impl Fn(&[u8; CHUNK]) -> u64) {
        let Self { text, rows, starts, ends, .. } = self;
        ends.at = [NO_END; _];
        rows.each(
            #[inline(always)]
            |row| {
                // With the byte before the chunk, and room for a closing text after it.
                let mut before = starts[row].wrapping_sub(1) as usize;
                while let Some(window) = bytes_at::<{ CHUNK + COPIED_CLOSING }>(text, before) {
                    // The memory bus would be idle while the fields are found, so prefetch the next batch.
                    prefetch_index(window, BATCH_BYTES);
                    let found = probe(at(window, 1));
                    if found != 0 {
                        let length = found.trailing_zeros() as usize;
                        ends.at[row] = (before + 1 + length) as u32;
                        ends.arounds[row] = u32::from_le_bytes(*at(window, length));
                    }
                    if found != 0 || !MAY_BE_LONG {
                        break;
                    }
                    before += CHUNK;
                }
            },
        );
    }
}

#[inline(always)]
pub fn bytes_at<const N: usize>(text: &[u8], start: usize) -> Option<&[u8; N]> {
    text.get(start..start + N)?.first_chunk()
}

/// A bit for the first byte of `chunk` that is in `set`, and perhaps for later ones.
#[inline(always)]
fn first_members<S: Simd>(simd: S, chunk: &[u8; CHUNK], set: &ByteSet) -> u64 {
    match simd.near_members(chunk, set) {
        0 => simd.members(chunk, set),
        near => near.into(),
    }
}
