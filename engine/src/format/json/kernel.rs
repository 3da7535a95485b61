//! The kernel of JSON. A walk over each row's marks matches its brackets, and notes where wanted values start.
//! Their ends are then found a column at a time, as the values of one column are mostly of one kind.
//!
//! ```text
//! text    {"a":{"b":7},"b":8}     the path is a.b
//! marks   ^   ^^   ^ ^    ^ ^
//! node    root a   a.b    none    so its value starts at the 7
//! ```

use super::paths::{NOWHERE, Node, Paths, ROOT};
use super::reference::{MAX_DEPTH, name_before};
use super::value::{self, is_follower, skip_spaces};
use crate::batch::{ROWS, Records, RowSet};
use crate::format::named::{Marked, put_in_arena};
use crate::simd::{ByteSet, CHUNK, Simd};

const STRING_STOPS: ByteSet = ByteSet::of(b"\"\\");
const DIGITS: ByteSet = ByteSet::of(b"0123456789");

pub struct Walker {
    /// For each end of a path and each row, where its value starts. No value starts at 0.
    values: Vec<[u32; ROWS]>,
    /// For each node, the last walk that opened it.
    opened: Vec<u64>,
    walks: u64,
    /// What the open brackets interrupted.
    outer: Vec<Open>,
    unescaped: Vec<u8>,
}

/// An object or an array that has not closed yet.
#[derive(Clone, Copy, Default)]
struct Open {
    node: u32,
    closer: u8,
    commas: u32,
}

impl Walker {
    pub fn new(paths: &Paths) -> Self {
        Self {
            values: vec![[0; _]; paths.ends],
            opened: vec![0; paths.nodes.len()],
            walks: 0,
            outer: vec![Open::default(); MAX_DEPTH],
            unescaped: Vec::new(),
        }
    }

    /// Returns the rows that are one object.
    #[inline(always)]
    pub fn walk(
        &mut self,
        paths: &Paths,
        Marked { text, index }: Marked,
        rows: RowSet,
        starts: &[u32; ROWS + 1],
        is_array: bool,
    ) -> RowSet {
        self.values.iter_mut().for_each(|values| values[..rows.end()].fill(0));
        rows.filter(
            #[inline(always)]
            |row| {
                let (marks, end) = index.marks_of(row);
                let (line, first) = (&text[..end], skip_spaces(text, starts[row] as usize));
                let closed = self.walk_object(paths, line, first, marks, row);
                closed
                    .map(|at| skip_spaces(line, at + 1))
                    .is_some_and(|rest| rest == end || (is_array && line.get(rest..) == Some(b",")))
            },
        )
    }

    /// Returns where the object at `first` closes, unless the reference must decide.
    #[inline(always)]
    fn walk_object(
        &mut self,
        paths: &Paths,
        line: &[u8],
        first: usize,
        marks: &[u32],
        row: usize,
    ) -> Option<usize> {
        let marks =
            marks.strip_prefix(&[first as u32]).filter(|_| line.get(first) == Some(&b'{'))?;
        self.walks += 1;
        let (mut open, mut depth) = (Open { node: ROOT as u32, closer: b'}', commas: 0 }, 1);
        // The last value that a path leads to, and the end of the last string that has an escape.
        let (mut reached, mut escaped_end) = ((0, NOWHERE), 0);
        for &mark in marks {
            let at = mark as usize;
            let byte = *line.get(at)?;
            let to = if byte == b':' {
                let node = &paths.nodes[open.node as usize];
                let is_plain = line[at - 1] == b'"' && escaped_end != at - 1;
                let to = if is_plain {
                    by_plain_name(node, &line[..at])
                } else {
                    by_any_name(node, &line[..at])?
                };
                to.filter(|_| open.closer == b'}')
            } else if byte == b'{' || byte == b'[' {
                if open.closer == b'}' && !follows_colon(line, at) {
                    return None;
                }
                *self.outer.get_mut(depth)? = open;
                let node = if reached.0 == at { reached.1 } else { NOWHERE };
                // In ASCII a closing bracket is two past its opening one.
                (open, depth) =
                    (Open { node: node as u32, closer: byte + 2, commas: 0 }, depth + 1);
                if byte == b'{' {
                    continue;
                }
                element(&paths.nodes[node], 0, line, at)
            } else if byte == open.closer {
                depth -= 1;
                if depth == 0 {
                    return Some(at);
                }
                open = self.outer[depth];
                continue;
            } else if byte == b',' {
                open.commas += 1;
                element(&paths.nodes[open.node as usize], open.commas, line, at)
                    .filter(|_| open.closer == b']')
            } else if byte == b'"' {
                escaped_end = at;
                if open.closer == b'}' && !is_in_member(line, at) {
                    return None;
                }
                continue;
            } else if open.closer == b']' && !matches!(byte, b'}' | b'\\') {
                continue;
            } else {
                return None;
            };
            let Some(to) = to else { continue };
            let (node, start) = (&paths.nodes[to], skip_spaces(line, at + 1));
            if let Some(end) = node.end {
                self.values[end][row] = start as u32;
            }
            if node.has_edges() {
                // A duplicate would have to undo what was found within the first.
                if std::mem::replace(&mut self.opened[to], self.walks) == self.walks {
                    return None;
                }
                reached = (start, to);
            }
        }
        None
    }

    /// Gives the rows their cells of one field, and returns those whose values are well-formed.
    #[inline(always)]
    pub fn take_values<S: Simd>(
        &mut self,
        simd: S,
        text: &[u8],
        rows: RowSet,
        (field, end): (usize, usize),
        records: &mut Records,
    ) -> RowSet {
        let Records { fields, lacking, shapes, arena, starts: row_starts, .. } = records;
        let (spans, starts, mut good) = (&mut fields[field].1, &self.values[end], rows);
        rows.each(
            #[inline(always)]
            |row| {
                let (at, line_end) = (starts[row] as usize, row_starts[row + 1] as usize);
                if at == 0 {
                    lacking[field].insert(row);
                    return spans.set(row, 0, 0);
                }
                let usual = usual_value(simd, text, at);
                match usual.filter(|&(start, end)| end < line_end && start < end) {
                    Some((start, end)) => spans.set(row, start as u32, (end - start) as u32),
                    None => {
                        self.unescaped.clear();
                        if value::write(&text[..line_end], at, &mut self.unescaped).is_none() {
                            good.remove(row);
                        }
                        if let Some(shape) = value::shape(&text[at..line_end]) {
                            shape.note(&mut shapes[field], row);
                        }
                        put_in_arena(arena, spans, row, &self.unescaped);
                    }
                }
            },
        );
        good
    }
}

#[inline(always)]
fn follows_colon(line: &[u8], at: usize) -> bool {
    line[..at].iter().rfind(|&&byte| !value::is_space(byte)) == Some(&b':')
}

/// Whether the string that closes at `at` has a colon after it, or before it.
#[inline(never)]
fn is_in_member(line: &[u8], at: usize) -> bool {
    let opens = |&quote: &usize| !line[..quote].ends_with(b"\\");
    line.get(skip_spaces(line, at + 1)) == Some(&b':')
        || memchr::memrchr_iter(b'"', &line[..at])
            .find(opens)
            .is_some_and(|own| follows_colon(line, own))
}

/// Where a name leads that has no escape, and stands right at the end of `text`.
#[inline(always)]
fn by_plain_name(node: &Node, text: &[u8]) -> Option<usize> {
    node.names.iter().find(|name| name.quoted.preceded_in(text).is_some()).map(|name| name.to)
}

/// The same for any name. `None` if there is none.
#[inline(never)]
fn by_any_name(node: &Node, text: &[u8]) -> Option<Option<usize>> {
    if let Some(tight @ [.., b'"']) = text.strip_suffix(b" ")
        && let Some(opening) =
            tight[..tight.len() - 1].iter().rposition(|byte| matches!(byte, b'"' | b'\\'))
        && tight[opening] == b'"'
        && !tight[..opening].ends_with(b"\\")
    {
        return Some(by_plain_name(node, tight));
    }
    Some(name_before(text).ok()?.and_then(|name| node.by_name(&name)))
}

/// Where the element leads that follows the mark at `at`, if there is one.
#[inline(always)]
fn element(node: &Node, index: u32, line: &[u8], at: usize) -> Option<usize> {
    node.by_index(index).filter(|_| line.get(skip_spaces(line, at + 1)) != Some(&b']'))
}

/// The bounds of a string's text that has no escape, or of a number that has no exponent.
#[inline(always)]
fn usual_value<S: Simd>(simd: S, text: &[u8], at: usize) -> Option<(usize, usize)> {
    let chunk: &[u8; CHUNK] = text.get(at..)?.first_chunk()?;
    if chunk[0] == b'"' {
        let end = simd.find(text, at + 1, &STRING_STOPS);
        let &[stop, next] = text.get(end..)?.first_chunk()?;
        return (stop == b'"' && is_follower(next)).then_some((at + 1, end));
    }
    let others = !simd.members(chunk, &DIGITS);
    let digits_from = |first: usize| others.unbounded_shr(first as u32).trailing_zeros() as usize;
    let sign = usize::from(chunk[0] == b'-');
    let whole = digits_from(sign);
    let has_dot = *chunk.get(sign + whole)? == b'.';
    let decimals = digits_from(sign + whole + 1);
    let length = sign + whole + usize::from(has_dot) * (1 + decimals);
    let is_number =
        ((whole == 1) | ((whole > 1) & (chunk[sign] != b'0'))) & (!has_dot | (decimals > 0));
    (is_number && is_follower(*chunk.get(length)?)).then_some((at, at + length))
}
