//! One step of the plan's expressions. A step that several of them share is worked out once for a batch.

use super::context::Context;
use crate::batch::{Batch, RowSet, Vector};

pub trait Node: Send {
    /// Works out its values for `rows`, which are not empty. A row that has a fault gets none.
    fn run(&mut self, context: &mut Context, earlier: &mut Nodes, rows: RowSet);

    /// The node's values for the batch that was run last.
    fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a>;
}

pub struct Slot {
    node: Box<dyn Node>,
    /// The rows of this batch that it has been run for.
    done: RowSet,
    /// The last origin that the node reads: 0 is the source, and `n` is the `n`th join. The node is run again for each
    /// partner from that join.
    pub last_origin: usize,
}

/// Each node comes after those that it uses.
pub type Nodes = [Slot];

impl Slot {
    pub fn new(node: impl Node + 'static) -> Self {
        Self { node: Box::new(node), done: RowSet::EMPTY, last_origin: usize::MAX }
    }

    pub fn forget(&mut self) {
        self.done = RowSet::EMPTY;
    }

    #[inline]
    pub fn vector<'a>(&'a self, batch: Batch<'a>) -> Vector<'a> {
        self.node.vector(batch)
    }
}

/// Makes sure that a node has been run for `rows`. Returns those of them that have no fault so far.
pub fn evaluate(nodes: &mut Nodes, id: usize, context: &mut Context, rows: RowSet) -> RowSet {
    let (earlier, [slot, ..]) = nodes.split_at_mut(id) else {
        unreachable!("there is such a node")
    };
    if !context.sound(rows).without(slot.done).is_empty() {
        slot.done = context.sound(slot.done.or(rows));
        slot.node.run(context, earlier, slot.done);
    }
    context.sound(rows)
}
