//! Judges whether a row is a header, by how its cells stand out from those below them.

use brc_common::text::trim_blanks;
use brc_common::time::{TimeError, TimeFormat, TimeUnit};
use brc_common::{Layout, NumberFormat};
use bstr::ByteSlice;

use crate::format::record::Record;
use crate::format::sniff::cells::{
    is_column_of_numbers, is_dashes, is_plain_number, is_text, may_be_number, may_be_value,
};
use crate::format::sniff::sample::{Row, Sample};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Header,
    /// As for `fruit,colour` above `plum,blue`, or `region,2023` above `EU,10`.
    Open,
    /// Only a word that comes again speaks against a header: `plum,blue` above `sloe,blue`.
    LikelyData,
    Data,
}

/// What one cell says about its row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Sign {
    /// A word above numbers, times, or addresses of mail or the web.
    Name,
    /// A year above other numbers, as a table with a column for each year has.
    Year,
    /// `A100` or `2nd` above `200`, which may be a name or a value.
    Code,
    /// `18-24` or `65+` above plain numbers, as a table with a column for each band has.
    Band,
    /// A word that comes again in its column.
    Recurs,
    /// A number above numbers, an address above addresses, and so on.
    Value,
    Nothing,
}

pub fn judge(sample: &Sample, row: &Row) -> Verdict {
    if row.width.is_none() {
        return Verdict::Data;
    }
    let (cells, numbers) = (sample.fields(row), &sample.dialect.numbers);
    let mut below = sample.voters(row.bytes.end);
    let count = below.len();
    below.retain(|other| !other.fields().eq(cells.fields()));
    let comes_again = below.len() < count;

    let columns = 0..cells.len().min(Layout::MAX_COLUMNS);
    let signs: Vec<Sign> = columns.map(|index| sign(&cells, &below, index, numbers)).collect();
    let has = |sign| signs.contains(&sign);
    // `a;1.5` above `7;2.5` is data: the word `a` above a number is an unusual key, not a column's name.
    let is_pair =
        cells.len() == 2 && cells.field(1).contains(&b'.') && is_plain_number(cells.field(1));
    if has(Sign::Name) && !is_pair {
        let is_contested = has(Sign::Value)
            || has(Sign::Band)
            || (has(Sign::Recurs) && is_lone(&signs, Sign::Name));
        return if is_contested { Verdict::Open } else { Verdict::Header };
    }
    if has(Sign::Band) || numbers_its_columns(&cells, &below) {
        return Verdict::Open;
    }
    // A row of several words that comes again among others may be the header of files that were joined.
    let is_common = comes_again && (cells.len() == 1 || below.is_empty());
    match (has(Sign::Value), has(Sign::Recurs) || is_common) {
        (true, _) => Verdict::Data,
        (false, true) => Verdict::LikelyData,
        (false, false) => Verdict::Open,
    }
}

fn is_lone(signs: &[Sign], sign: Sign) -> bool {
    signs.iter().filter(|&&own| own == sign).count() == 1
}

fn sign(cells: &Record, below: &[Record], index: usize, numbers: &NumberFormat) -> Sign {
    let cell = trim_blanks(cells.field(index));
    let column = || below.iter().map(|row| trim_blanks(row.field(index)));
    if cell.is_empty() {
        // Headers have columns with no name, such as the index that pandas writes. But `a;` is a key with no value.
        let is_missing = index == 1 && cells.len() == 2;
        return if is_missing && is_column_of_numbers(below, index, numbers) {
            Sign::Value
        } else {
            Sign::Nothing
        };
    }
    let is_word = is_text(cell, numbers);
    if is_column_of_numbers(below, index, numbers) {
        let digits = cell.iter().filter(|byte| byte.is_ascii_digit()).count();
        let letters = cell.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
        return if is_word && column().any(|other| other == cell) {
            Sign::Recurs
        } else if is_word && digits >= 3 && cell.len() <= digits + 2 {
            let is_as_long = column().any(|other| other.len() == digits);
            if is_as_long { Sign::Code } else { Sign::Name }
        } else if is_word || (!may_be_number(cell, numbers) && is_time(cell)) {
            Sign::Name
        } else if is_band(cell) && !column().any(is_band) {
            Sign::Band
        } else if letters > 1 && !may_be_value(cell, numbers) {
            Sign::Code
        } else if is_year(cell) && (is_beside_year(cells, index) || !column().any(has_four_digits))
        {
            if column().all(is_year) { Sign::Value } else { Sign::Year }
        } else {
            Sign::Value
        };
    }
    if below.is_empty() && is_year(cell) {
        return Sign::Year;
    }
    if may_be_number(cell, numbers) || is_time(cell) || (!is_word && cell[0].is_ascii_digit()) {
        return if is_year(cell) && !column().any(is_year) { Sign::Year } else { Sign::Value };
    }
    if column().any(|other| other == cell) {
        return Sign::Recurs;
    }
    let filled = || column().filter(|other| !numbers.is_missing(other));
    if is_word && filled().next().is_some() && filled().all(is_time) {
        return Sign::Name;
    }
    let is_address =
        |cell: &[u8]| cell.contains(&b'@') || cell.windows(3).any(|part| part == b"://");
    if is_word && !is_address(cell) && filled().count() > 1 && filled().all(is_address) {
        return Sign::Name;
    }
    let own = shape(cell);
    let is_telling = own.iter().any(|byte| b"0/@:".contains(byte));
    // `MTFCC10` has the shape of `G5200`, but neither its letters nor its length.
    let is_kin = |other: &[u8]| own != b"a0" || other.len() == cell.len() || other[0] == cell[0];
    let is_like_others = is_telling
        && column().any(|other| shape(other) == own && is_kin(other))
        && (own != b"a0" || filled().all(|other| other.iter().any(u8::is_ascii_digit)));
    if is_like_others || is_dashes(cell) { Sign::Value } else { Sign::Nothing }
}

/// A range of numbers, which may be open at one end: `0.5-1`, `65+`, `<18`.
fn is_band(cell: &[u8]) -> bool {
    let is_bound = |text: &[u8]| matches!(&shape(text.trim_ascii())[..], b"0" | b"0.0");
    let lower = cell.strip_suffix(b"+");
    let upper = [&b"<="[..], b">=", b"<", b">"].iter().find_map(|sign| cell.strip_prefix(*sign));
    let both = ["-", "–"].iter().find_map(|dash| cell.split_once_str(dash));
    lower.or(upper).is_some_and(is_bound)
        || both.is_some_and(|(from, to)| is_bound(from) && is_bound(to))
}

fn has_four_digits(cell: &[u8]) -> bool {
    let unsigned = cell.strip_prefix(b"-").unwrap_or(cell);
    unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count() == 4
}

fn is_year(cell: &[u8]) -> bool {
    matches!(cell, [b'1', b'9', _, _] | [b'2', b'0', _, _]) && has_four_digits(cell)
}

/// Whether the cell to the left or right is a different year.
fn is_beside_year(cells: &Record, index: usize) -> bool {
    let neighbours =
        [index.wrapping_sub(1), index + 1].map(|other| trim_blanks(cells.field(other)));
    neighbours.iter().any(|&other| is_year(other) && other != trim_blanks(cells.field(index)))
}

/// A date or a time of day, but no bare number.
fn is_time(cell: &[u8]) -> bool {
    let is_date = || {
        let read = TimeFormat::Usual(None).read(cell, TimeUnit::Year);
        matches!(read, Ok(_) | Err(TimeError::OpenOrder))
    };
    cell.iter().any(u8::is_ascii_digit)
        && !cell.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.')
        && (matches!(&shape(cell)[..], b"0:0" | b"0:0:0" | b"0:0:0.0") || is_date())
}

/// A cell with each run of letters as `a` and each run of digits as `0`: `web-12` gives `a-0`.
fn shape(cell: &[u8]) -> Vec<u8> {
    let class = |&byte: &u8| match byte {
        b'0'..=b'9' => b'0',
        _ if byte.is_ascii_alphabetic() || !byte.is_ascii() => b'a',
        _ => byte,
    };
    let mut shape: Vec<u8> = cell.iter().map(class).collect();
    shape.dedup();
    shape
}

/// `0,1,2`, as pandas names columns that have no names, above an index or cells that are no whole numbers. The index
/// may have a name, as in `word,0,1,2`.
fn numbers_its_columns(cells: &Record, below: &[Record]) -> bool {
    let has_bare_index = cells.field(0).is_empty();
    let skipped = usize::from(has_bare_index || (cells.len() > 3 && cells.field(0) != b"0"));
    let is_whole = |cell: &[u8]| cell.iter().all(|byte| byte.is_ascii_digit() || *byte == b'-');
    let mut names = cells.fields().skip(skipped).enumerate();
    cells.len() > 1
        && names.all(|(index, name)| name == index.to_string().as_bytes())
        && (has_bare_index || below.iter().any(|row| !row.fields().skip(skipped).all(is_whole)))
}

/// Whether `title` has the shape of the rows that `header` names: as many fields, and most of them filled.
pub fn is_full_row(sample: &Sample, title: &Row, header: &Row) -> bool {
    let filled =
        || sample.fields(title).fields().filter(|cell| !cell.trim_ascii().is_empty()).count();
    title.width == header.width && header.width.is_some_and(|width| 2 * filled() > width)
}

/// Whether one of the titles is itself a header with rows, as when exports were joined after a column was added.
pub fn has_table_above(sample: &Sample, titles: &[Row], header: &Row) -> bool {
    let numbers = &sample.dialect.numbers;
    let heads_rows = |[title, next]: &[Row; 2]| {
        let (names, own) = (sample.fields(header), sample.fields(title));
        let is_shared = |cell: &&[u8]| !cell.is_empty() && names.fields().any(|name| name == *cell);
        let shared = own.fields().filter(is_shared).count();
        let has_numbers = || sample.fields(next).fields().any(|cell| may_be_number(cell, numbers));
        own.len() > 1
            && title.width == next.width
            && title.bytes.end == next.bytes.start
            && own.fields().all(|cell| is_text(cell, numbers))
            && 2 * shared >= own.len()
            && (shared > 1 || (own.field(0) == names.field(0) && has_numbers()))
    };
    titles.array_windows().any(heads_rows)
}
