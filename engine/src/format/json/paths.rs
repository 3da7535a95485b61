//! The wanted paths, as nodes with the names and indexes that lead from one to the next.
//!
//! Each prefix of a path is a node. A member's name may itself contain dots, so `a.b.c` has these edges:
//!
//! ```text
//! root ─a→ 1 ─b→ 2 ─c→ 3      root ─a.b→ 2      1 ─b.c→ 3      root ─a.b.c→ 3
//! ```

use std::collections::HashMap;

use brc_common::grammar::path;

use crate::format::named::{EndingFilter, NameLists};

/// The node of all that is not wanted, which has no edges.
pub const NOWHERE: usize = 0;
pub const ROOT: usize = 1;

pub struct Paths {
    pub nodes: Vec<Node>,
    pub ends: usize,
    pub filter: EndingFilter,
}

pub struct Node {
    names: Vec<(Vec<u8>, usize)>,
    /// The same, as they are written without escapes: with the opening quote, but not the closing one.
    quoted: NameLists,
    pub indexes: Vec<(u32, usize)>,
    /// Its number among the nodes at which a path ends.
    pub end: Option<usize>,
}

impl Node {
    const EMPTY: Self =
        Self { names: Vec::new(), quoted: NameLists::EMPTY, indexes: Vec::new(), end: None };

    #[inline(always)]
    pub fn has_edges(&self) -> bool {
        !self.names.is_empty() || !self.indexes.is_empty()
    }

    pub fn by_name(&self, name: &[u8]) -> Option<usize> {
        self.names.iter().find(|(own, _)| own == name).map(|&(_, to)| to)
    }

    /// The node that a name without escapes leads to. `text` ends just before the name's closing quote.
    #[inline(always)]
    pub fn by_quoted_name(&self, text: &[u8]) -> Option<usize> {
        self.quoted.candidates(text).iter().find(|(name, _)| name.ends(text)).map(|&(_, to)| to)
    }

    pub fn by_index(&self, index: u32) -> Option<usize> {
        self.indexes.iter().find(|(own, _)| *own == index).map(|&(_, to)| to)
    }

    fn add_name(&mut self, name: &str, to: usize) {
        self.names.push((name.into(), to));
        // A name that needs escapes is never written without them.
        if !name.contains(['"', '\\']) {
            self.quoted.add(format!("\"{name}").as_bytes(), to);
        }
    }
}

impl Paths {
    /// Also returns, for each wanted path, the `end` number of its last node.
    pub fn new<'a>(wanted: impl Iterator<Item = &'a str>) -> (Self, Vec<usize>) {
        let nodes = vec![Node::EMPTY, Node::EMPTY];
        let mut paths = Self { nodes, ends: 0, filter: EndingFilter::default() };
        let (mut known, mut ends) = (HashMap::new(), Vec::new());
        for path in wanted {
            // The nodes on the way, each with the length of its part of the path.
            let mut way = vec![(ROOT, 0)];
            for length in path::step_ends(path) {
                let node = *known
                    .entry(&path[..length])
                    .or_insert_with(|| paths.add(&path[..length], &way));
                way.push((node, length));
            }
            let last = &mut paths.nodes[way[way.len() - 1].0];
            ends.push(*last.end.get_or_insert(paths.ends));
            paths.ends += usize::from(last.end == Some(paths.ends));
        }
        (paths, ends)
    }

    fn add(&mut self, path: &str, way: &[(usize, usize)]) -> usize {
        let to = self.nodes.len();
        self.nodes.push(Node::EMPTY);
        for &(from, length) in way {
            let rest = &path[length..];
            let Some(name) = (if from == ROOT { Some(rest) } else { rest.strip_prefix('.') })
            else {
                self.nodes[from].indexes.extend(path::index(rest).map(|index| (index, to)));
                continue;
            };
            self.filter.add(name.as_bytes(), b"\"");
            self.nodes[from].add_name(name, to);
        }
        to
    }
}
