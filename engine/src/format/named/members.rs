//! Collects every name and cell of a line, for when no schema says what to look for.

use std::ops::Range;

use brc_common::plan::description::{MAX_NAME_BYTES, MAX_NAMES};

use crate::batch::Flaw;
use crate::table::{KeyHasher, KeyTable};

pub struct Members {
    /// The names of all lines so far.
    names: KeyTable,
    /// For each name, the last line that had it, and which members it stood for there.
    last_uses: Vec<(u64, Range<usize>)>,
    line: u64,
    /// Each member's name id, and where its cell starts. A member that a later duplicate replaces has no id.
    members: Vec<(Option<u32>, usize)>,
    /// What is appended goes to the last member.
    pub cells: Vec<u8>,
}

impl Members {
    pub fn new(hasher: KeyHasher) -> Self {
        let (last_uses, members, cells) = Default::default();
        Self { names: KeyTable::new(hasher), last_uses, line: 0, members, cells }
    }

    pub fn start_line(&mut self) {
        self.line += 1;
        self.members.clear();
        self.cells.clear();
    }

    /// Adds a member. Those added before `close` are its children, and are dropped with it if its name comes again.
    pub fn open(&mut self, name: &[u8]) -> Result<u32, Flaw> {
        if name.len() > MAX_NAME_BYTES {
            return Err(Flaw::TooManyNames);
        }
        let id = self.names.id(self.names.hasher().hash(name), name);
        if self.names.len() > MAX_NAMES {
            return Err(Flaw::TooManyNames);
        }
        self.last_uses.resize(self.names.len(), (0, 0..0));
        let own = (self.line, self.members.len()..self.members.len());
        let (line, replaced) = std::mem::replace(&mut self.last_uses[id as usize], own);
        if line == self.line {
            self.members[replaced].iter_mut().for_each(|(name, _)| *name = None);
        }
        self.members.push((Some(id), self.cells.len()));
        Ok(id)
    }

    pub fn close(&mut self, id: u32) {
        self.last_uses[id as usize].1.end = self.members.len();
    }

    /// Names and cells.
    pub fn iter(&self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let ends = self.members.iter().skip(1).map(|&(_, start)| start).chain([self.cells.len()]);
        let named = |(&(id, start), end)| Some((self.names.key(id?), &self.cells[start..end]));
        self.members.iter().zip(ends).filter_map(named)
    }
}
