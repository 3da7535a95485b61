//! Lists every path of an object, with its cell.

use std::io::Write;

use brc_common::grammar::path::MAX_STEPS;
use brc_common::plan::description::{ELEMENTS, NESTED};

use super::reference::object_in;
use super::value::{self, skip_spaces};
use crate::batch::{Flaw, Syntax};
use crate::format::named::{Escapes, Members, string_end, unescape};

const MALFORMED: Flaw = Flaw::Syntax(Syntax::Member);

pub fn list(line: &[u8], is_array: bool, members: &mut Members) -> Result<(), Flaw> {
    let object = object_in(line, is_array).map_err(Flaw::Syntax)?;
    let mut walk = Walk { object, members, path: Vec::with_capacity(64) };
    if walk.has_children(0) { walk.children(0, 1).map(drop) } else { Ok(()) }
}

struct Walk<'a> {
    object: &'a [u8],
    members: &'a mut Members,
    path: Vec<u8>,
}

impl Walk<'_> {
    fn has_children(&self, at: usize) -> bool {
        matches!(self.object.get(at), Some(b'{' | b'['))
            && !matches!(self.object.get(skip_spaces(self.object, at + 1)), Some(b'}' | b']'))
    }

    /// Lists the children of the value at `open`, whose paths are `steps` steps long. Returns the value's end.
    fn children(&mut self, open: usize, steps: usize) -> Result<usize, Flaw> {
        let (object, parent) = (self.object, self.path.len());
        let (is_object, mut at, mut index) = (object[open] == b'{', open, 0);
        loop {
            at = skip_spaces(object, at + 1);
            if is_object {
                self.path.extend((steps > 1).then_some(b'.'));
                at = self.name(at).ok_or(MALFORMED)?;
            } else {
                // Writing to memory cannot fail.
                _ = write!(self.path, "[{index}]");
            }
            let end = match is_object || index < ELEMENTS {
                true => self.member(at, steps)?,
                false => value::end(object, at).ok_or(MALFORMED)?,
            };
            self.path.truncate(parent);
            (at, index) = (skip_spaces(object, end), index + 1);
            match object.get(at) {
                Some(b',') => {}
                Some(b'}' | b']') => return Ok(at + 1),
                _ => return Err(MALFORMED),
            }
        }
    }

    /// Adds a name to the path, and returns the start of its value.
    fn name(&mut self, at: usize) -> Option<usize> {
        self.object.get(at).filter(|&&byte| byte == b'"')?;
        let end = string_end(self.object, at + 1)?;
        unescape(&self.object[at + 1..end], Escapes::Json, &mut self.path)?;
        let colon = skip_spaces(self.object, end + 1);
        (self.object.get(colon) == Some(&b':')).then(|| skip_spaces(self.object, colon + 1))
    }

    fn member(&mut self, at: usize, steps: usize) -> Result<usize, Flaw> {
        let id = self.members.open(&self.path)?;
        let end = match steps < MAX_STEPS && self.has_children(at) {
            true => {
                self.members.cells.extend(NESTED);
                self.children(at, steps + 1)?
            }
            false => value::write(self.object, at, &mut self.members.cells).ok_or(MALFORMED)?,
        };
        self.members.close(id);
        Ok(end)
    }
}
