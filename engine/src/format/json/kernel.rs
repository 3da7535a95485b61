//! The kernel of JSON. A walk over each row's marks matches its brackets, and notes where wanted values start.
//! Their ends are then found a column at a time, as the values of one column are mostly of one kind.
//!
//! ```text
//! text    {"a":{"b":7},"b":8}     the path is a.b
//! marks   ^  ^ ^  ^  ^   ^  ^
//! node    root a   a.b    none    so its value starts at the 7
//! ```

use super::paths::{NOWHERE, Node, Paths, ROOT};
use super::reference::name_before;
use super::value::{self, is_follower, skip_spaces};
use crate::batch::{ROWS, Records, RowSet};
use crate::format::named::{Marked, MarksLeft, put_in_arena};
use crate::simd::{ByteSet, CHUNK, FewBytes, Simd};

const STRING_STOPS: FewBytes = FewBytes::of(b"\"\\\n").unwrap();
const DIGITS: ByteSet = ByteSet::of(b"0123456789");
/// A row whose brackets go deeper is left to the reference.
const DEEPEST: usize = 64;

pub struct Walker {
    /// For each wanted path and each row, where the value starts, or the blanks before it. 0 means that there is none.
    values: Vec<[u32; ROWS]>,
    /// For each node, the last walk that opened it.
    opened: Vec<u64>,
    walks: u64,
    unescaped: Vec<u8>,
}

/// An object or an array that has not closed yet.
#[derive(Clone, Copy)]
struct Open<'a> {
    node: &'a Node,
    closer: u8,
    commas: u32,
}

impl Walker {
    pub fn new(paths: &Paths) -> Self {
        Self {
            values: vec![[0; _]; paths.ends],
            opened: vec![0; paths.nodes.len()],
            walks: 0,
            unescaped: Vec::new(),
        }
    }

    /// Returns the rows that are one object. It uses no vectors, and is not inlined so that it has
    /// all registers to itself.
    #[inline(never)]
    pub fn walk(
        &mut self,
        paths: &Paths,
        marked: Marked,
        rows: RowSet,
        starts: &[u32; ROWS + 1],
        is_array: bool,
    ) -> RowSet {
        self.values.iter_mut().for_each(|values| values[..rows.end()].fill(0));
        let (mut marks, mut objects) = (marked.marks(), rows);
        let outer = &mut [Open { node: &paths.nodes[NOWHERE], closer: 0, commas: 0 }; _];
        for row in rows {
            let (start, line) =
                (starts[row] as usize, &marked.text[..marked.line_ends[row] as usize]);
            marks.skip_to(start);
            let is_last = |end: usize| {
                end == line.len()
                    || matches!((&line[skip_spaces(line, end)..], is_array), ([], _) | (b",", true))
            };
            if !self
                .walk_object(&paths.nodes, line, start, &mut marks, outer, row)
                .is_some_and(is_last)
            {
                objects.remove(row);
            }
        }
        objects
    }

    /// Returns the end of the object with which a line starts, unless the reference must decide.
    /// `open` is room for the brackets that are open, by their depth.
    #[inline(always)]
    fn walk_object<'a>(
        &mut self,
        nodes: &'a [Node],
        line: &[u8],
        start: usize,
        marks: &mut MarksLeft,
        open: &mut [Open<'a>; DEEPEST],
        row: usize,
    ) -> Option<usize> {
        let first = marks.next_before(line.len())?;
        if line[first] != b'{' || (first != start && first != skip_spaces(line, start)) {
            return None;
        }
        self.walks += 1;
        let (nowhere, mut depth) = (&nodes[NOWHERE], 0);
        open[0] = Open { node: &nodes[ROOT], closer: b'}', commas: 0 };
        // The last value that a wanted path leads into: the position of the colon, comma or bracket
        // before it, and its node.
        let mut reached = (usize::MAX, nowhere);
        loop {
            let at = marks.next_before(line.len())?;
            let (byte, Open { node, closer, commas }) = (line[at], &mut open[depth % DEEPEST]);
            let is_object = *closer == b'}';
            let (before_value, to) = if byte == b'"' {
                if !is_object {
                    continue;
                }
                if *line.get(at + 1)? != b':' {
                    // A colon after blanks has a mark of its own.
                    line.get(skip_spaces(line, at + 1)).filter(|&&next| next == b':')?;
                    continue;
                }
                (at + 1, node.by_quoted_name(&line[..at]))
            } else if byte == *closer {
                if depth == 0 {
                    return Some(at + 1);
                }
                depth -= 1;
                continue;
            } else if byte == b'{' || byte == b'[' {
                let mut before = at - 1;
                if line.get(before) != Some(&b':') {
                    before = line[..at].iter().rposition(|&byte| !value::is_space(byte))?;
                    if is_object && line[before] != b':' {
                        return None;
                    }
                }
                let node = if reached.0 == before { reached.1 } else { nowhere };
                depth += 1;
                // In ASCII a closing bracket is two past its opening one.
                *open.get_mut(depth)? = Open { node, closer: byte + 2, commas: 0 };
                if byte == b'{' {
                    continue;
                }
                (at, element(node, 0, line, at))
            } else if byte == b':' {
                (at, by_any_name(node, &line[..at])?.filter(|_| is_object))
            } else if byte == b',' {
                *commas += 1;
                (at, element(node, *commas, line, at).filter(|_| !is_object))
            } else if is_object || matches!(byte, b'}' | b'\\') {
                return None;
            } else {
                continue;
            };
            let Some(to) = to else { continue };
            if let Some(end) = nodes[to].end {
                self.values[end][row] = before_value as u32 + 1;
            }
            if nodes[to].has_edges() {
                // The reference follows a path into a string that holds JSON.
                if super::reference::may_hold_object(&line[skip_spaces(line, before_value + 1)..]) {
                    return None;
                }
                // A duplicate name would have to undo what was found under the first, so the reference reads the row.
                if std::mem::replace(&mut self.opened[to], self.walks) == self.walks {
                    return None;
                }
                reached = (before_value, &nodes[to]);
            }
        }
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
                let usual = usual_value(simd, text, at as u32);
                match usual.filter(|&(start, end)| end < line_end && start < end) {
                    Some((start, end)) => spans.set(row, start as u32, (end - start) as u32),
                    None => {
                        let at = skip_spaces(text, at);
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

/// The node for the name at the end of `text`, which may have escapes or blanks after it. `None` if no string is there.
#[inline(never)]
fn by_any_name(node: &Node, text: &[u8]) -> Option<Option<usize>> {
    if let Some(tight) = text.strip_suffix(b"\" ")
        && let Some(opening) = tight.iter().rposition(|byte| matches!(byte, b'"' | b'\\'))
        && tight[opening] == b'"'
        && !tight[..opening].ends_with(b"\\")
    {
        return Some(node.by_quoted_name(tight));
    }
    Some(name_before(text).ok()?.and_then(|name| node.by_name(&name)))
}

/// The node for the array element after the mark at `at`, if that element exists and is wanted.
#[inline(always)]
fn element(node: &Node, index: u32, line: &[u8], at: usize) -> Option<usize> {
    node.by_index(index).filter(|_| line.get(skip_spaces(line, at + 1)) != Some(&b']'))
}

/// The bounds of a string's text that has no escape, or of a number that has no exponent. One blank may come first.
#[inline(always)]
fn usual_value<S: Simd>(simd: S, text: &[u8], at: u32) -> Option<(usize, usize)> {
    let window: &[u8; CHUNK + 3] = text.get(at as usize..at as usize + CHUNK + 3)?.first_chunk()?;
    let blanks = usize::from(window[0] == b' ');
    let (at, window) = (at as usize + blanks, &window[blanks..]);
    if window[0] == b'"' {
        let (end, after) = match STRING_STOPS.among(simd, window[1..].first_chunk()?) {
            0 => STRING_STOPS.find(simd, text, at + CHUNK).map(|end| (end, &text[end..]))?,
            stops => {
                let quote = 1 + stops.trailing_zeros() as usize;
                (at + quote, &window[quote..])
            }
        };
        let &[stop, next] = after.first_chunk()?;
        return (stop == b'"' && is_follower(next)).then_some((at + 1, end));
    }
    let chunk: &[u8; CHUNK] = window.first_chunk()?;
    // The bits above those that were looked at are set, so a longer number seems to end before a digit, and is declined.
    let others = !u64::from(simd.near_members(chunk, &DIGITS));
    let sign = usize::from(chunk[0] == b'-');
    let others = others ^ sign as u64;
    let whole_end = others.trailing_zeros() as usize;
    let has_dot = chunk[whole_end % CHUNK] == b'.';
    let length = (others ^ u64::from(has_dot) << whole_end).trailing_zeros() as usize;
    let has_whole = (whole_end == sign + 1) | ((whole_end > sign) & (chunk[sign] != b'0'));
    let is_number = has_whole & (length != whole_end + 1);
    (is_number && is_follower(chunk[length % CHUNK])).then_some((at, at + length))
}
