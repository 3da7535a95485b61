//! Merges runs by a tournament, in which each node keeps the loser of its match.

use std::borrow::Cow;
use std::sync::Arc;

use brc_common::Failure;
use brc_source::spill::{Parcel, Store};
use prefetch_index::prefetch_index;

use brc_common::table::records::{rank, read_record, shared_length};

use super::run::{BLOCK_BYTES, Run, RunWriter};

/// Sorted runs, few enough to be merged in one pass.
pub struct Runs(Vec<Run>);

pub struct Merged<'a> {
    cursors: Vec<Cursor<'a>>,
    /// The winner, and then the loser at each node of a binary tree whose leaves are the cursors.
    tree: Vec<Player>,
    /// The length of the prefix that all keys share, which ranks skip.
    depth: usize,
    /// The current winner was already returned, so its cursor must advance first.
    is_spent: bool,
}

#[derive(Clone, Copy)]
struct Player {
    /// The next 16 bytes of its key, which settle most matches.
    rank: u128,
    cursor: usize,
}

struct Cursor<'a> {
    blocks: Blocks<'a>,
    block: Cow<'a, [u8]>,
    at: usize,
}

type Blocks<'a> = Box<dyn Iterator<Item = Result<Cow<'a, [u8]>, Failure>> + Send + 'a>;

/// A key and the rest.
type Record<'a> = (&'a [u8], &'a [u8]);

impl Runs {
    /// If `room` cannot hold one block of each spilled run, merges some runs in advance until it can.
    pub fn new(mut runs: Vec<Run>, store: &Arc<Store>, room: usize) -> Result<Self, Failure> {
        // A block holds at least one record, however long.
        let largest = runs
            .iter()
            .flat_map(|run| &run.blocks)
            .map(|block| block.size() as usize)
            .fold(BLOCK_BYTES, usize::max);
        let most = (room / largest).max(4);
        let is_spilled = |run: &&Run| run.blocks.iter().any(Parcel::is_spilled);
        while let Some(excess @ 1..) = runs.iter().filter(is_spilled).count().checked_sub(most) {
            let some = Self(runs.drain(..most.min(excess + 1)).collect());
            let (mut merged, mut writer) = (some.merged()?, RunWriter::new(store, some.shared()));
            while let Some((key, rest)) = merged.next()? {
                writer.push(key, rest)?;
            }
            runs.push(writer.finish()?);
        }
        Ok(Self(runs))
    }

    fn shared(&self) -> &[u8] {
        let all = self.0.iter().map(|run| &run.shared[..]);
        all.reduce(|shared, own| &shared[..shared_length(shared, own)]).unwrap_or_default()
    }

    pub fn merged(&self) -> Result<Merged<'_>, Failure> {
        let blocks =
            self.0.iter().map(|run| Box::new(run.blocks.iter().map(Parcel::read)) as Blocks);
        Merged::new(blocks, self.shared().len())
    }

    /// The same, where each block is freed once it has been read.
    pub fn into_merged(self) -> Result<Merged<'static>, Failure> {
        let (depth, take) =
            (self.shared().len(), |block: Parcel| block.into_bytes().map(Cow::Owned));
        let blocks =
            self.0.into_iter().map(|run| Box::new(run.blocks.into_iter().map(take)) as Blocks);
        Merged::new(blocks, depth)
    }
}

impl Cursor<'_> {
    #[inline(always)]
    fn record(&self) -> Option<(&[u8], &[u8], usize)> {
        read_record(&self.block[self.at..])
    }
}

impl<'a> Merged<'a> {
    fn new(runs: impl Iterator<Item = Blocks<'a>>, depth: usize) -> Result<Self, Failure> {
        let cursors: Vec<_> =
            runs.map(|blocks| Cursor { blocks, block: Cow::default(), at: 0 }).collect();
        let tree = vec![Player { rank: 0, cursor: 0 }; cursors.len()];
        let mut merged = Self { cursors, tree, depth, is_spent: false };
        if !merged.tree.is_empty() {
            merged.tree[0] = merged.play(1)?;
        }
        Ok(merged)
    }

    #[inline(always)]
    pub fn next(&mut self) -> Result<Option<Record<'_>>, Failure> {
        let Some(&Player { cursor, .. }) = self.tree.first() else { return Ok(None) };
        if std::mem::replace(&mut self.is_spent, true) {
            let mut winner = self.advance(cursor)?;
            let mut node = (self.tree.len() + cursor) / 2;
            while node > 0 {
                let other = self.tree[node];
                (winner, self.tree[node]) = self.ordered(winner, other);
                node /= 2;
            }
            self.tree[0] = winner;
        }
        Ok(self.cursors[self.tree[0].cursor].record().map(|(key, rest, _)| (key, rest)))
    }

    /// Returns the winner at a node.
    fn play(&mut self, node: usize) -> Result<Player, Failure> {
        if let Some(cursor) = node.checked_sub(self.tree.len()) {
            return self.advance(cursor);
        }
        let (left, right) = (self.play(2 * node)?, self.play(2 * node + 1)?);
        let winner;
        (winner, self.tree[node]) = self.ordered(left, right);
        Ok(winner)
    }

    #[inline(always)]
    fn advance(&mut self, cursor: usize) -> Result<Player, Failure> {
        let own = &mut self.cursors[cursor];
        own.at += own.record().map_or(0, |(.., length)| length);
        if own.at == own.block.len()
            && let Some(block) = own.blocks.next()
        {
            (own.block, own.at) = (block?, 0);
        }
        prefetch_index(&own.block, own.at + 256);
        Ok(Player {
            rank: own.record().map_or(u128::MAX, |(key, ..)| {
                u128::from(rank(key, self.depth)) << 64 | u128::from(rank(key, self.depth + 8))
            }),
            cursor,
        })
    }

    /// A cursor that is at its end loses to all.
    #[inline(always)]
    fn ordered(&self, a: Player, b: Player) -> (Player, Player) {
        let key =
            |player: Player| self.cursors[player.cursor].record().map(|(key, ..)| key).ok_or(());
        let is_first = if a.rank == b.rank { key(a) <= key(b) } else { a.rank < b.rank };
        std::hint::select_unpredictable(is_first, (a, b), (b, a))
    }
}
