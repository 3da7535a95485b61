//! The first probe of the hot table, in four passes over a batch: pad and hash the keys, pick their slots, read the
//! ids in those, and compare. Each pass is short, so that the cache misses of many rows overlap.

use prefetch_index::prefetch_index;

use super::{BLOCK, HotKeys};
use crate::batch::{Cells, MARGIN, ROWS, RowSet, Vectors};
use crate::simd::{BLOCK_LANES, Block, CHUNK, Lanes, MAX_LANES, Routine, Simd, fold_blocks};
use crate::table::KeyHasher;

const GOLDEN_RATIO: u32 = 0x9e37_79b9;
/// More blocks than these do not stay in the cache.
const NEAR_BLOCKS: usize = 1 << 13;

/// The byte that pads a part of `length` bytes. The top bit is flipped because vectors compare bytes as signed numbers.
pub const fn padding(length: u8) -> u8 {
    length ^ 0x80
}

/// The padded keys of a batch.
pub struct Packed {
    /// The rows whose keys fit.
    pub rows: RowSet,
    /// Each row's own slot.
    pub slots: [u32; ROWS],
    /// One for each block of a key.
    columns: Vec<Column>,
    /// The lane count of the vectors that filled `columns`, which determines their layout.
    lanes: usize,
}

#[repr(C, align(64))]
struct Column {
    /// For each vector of rows, four vectors of blocks, in the order that [`fold_blocks`] takes.
    blocks: [u32; ROWS * BLOCK_LANES],
    /// The hash is the sum of each two bytes times their weight.
    weights: Block,
}

impl Default for Packed {
    fn default() -> Self {
        Self { rows: RowSet::EMPTY, slots: [0; _], columns: Vec::new(), lanes: BLOCK_LANES }
    }
}

impl Packed {
    pub fn resize(&mut self, blocks: usize, hasher: KeyHasher) {
        // Each weight is odd, so that no byte is left out.
        let word = |index: usize| hasher.hash(&index.to_le_bytes()) | 0x0001_0001_0001_0001;
        let column = |block: usize| {
            let weights = u128::from(word(2 * block)) << 64 | u128::from(word(2 * block + 1));
            Column { blocks: [0; _], weights: weights.to_le_bytes() }
        };
        self.columns = (0..blocks).map(column).collect();
    }

    #[inline(always)]
    fn blocks(&self, row: usize) -> impl Iterator<Item = u128> {
        let within = row & (self.lanes - 1);
        let (lane, block) = (within % BLOCK_LANES, within / BLOCK_LANES);
        let start = (row - within + block) * BLOCK_LANES + lane * self.lanes;
        self.columns.iter().map(move |column| {
            let lanes = column.blocks[start..start + BLOCK_LANES].iter().rev();
            lanes.fold(0, |block, &lane| block << u32::BITS | u128::from(lane))
        })
    }

    #[inline(always)]
    pub fn is(&self, row: usize, key: &[Block]) -> bool {
        let pairs = self.blocks(row).zip(key);
        pairs.fold(0, |differences, (ours, &theirs)| {
            differences | ours ^ u128::from_le_bytes(theirs)
        }) == 0
    }

    #[inline(always)]
    pub fn copy(&self, row: usize, out: &mut [Block]) {
        out.iter_mut().zip(self.blocks(row)).for_each(|(out, block)| *out = block.to_le_bytes());
    }
}

/// Gives each row the id in its own slot, and returns those for which that is right. The table must have slots.
pub struct Find<'a> {
    pub table: &'a mut HotKeys,
    pub parts: &'a [Cells<'a>],
    pub rows: RowSet,
    pub ids: &'a mut [u32; ROWS],
}

impl Routine for Find<'_> {
    type Output = RowSet;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> RowSet {
        let Self {
            table: HotKeys { parts: widths, blocks, slots, known, packed, .. },
            parts,
            rows,
            ids,
        } = self;
        assert!(slots.len().is_power_of_two() && parts.len() == widths.len());
        let vectors = rows.vectors::<S>();
        let (mut hashes, mut misfits, mut first_block) = ([0; ROWS], [0; ROWS], 0);
        for (&cells, part) in parts.iter().zip(&*widths) {
            let columns = &mut packed.columns[first_block..first_block + part.blocks];
            let (hashes, misfits) = (&mut hashes, &mut misfits);
            // Most keys are short, and the compiler drops the loop over the blocks where it knows their number.
            let packed = match part.blocks {
                1 => pack(simd, cells, vectors, &mut columns[..1], hashes, misfits),
                2 => pack(simd, cells, vectors, &mut columns[..2], hashes, misfits),
                _ => pack(simd, cells, vectors, columns, hashes, misfits),
            };
            if packed.is_none() {
                return RowSet::EMPTY;
            }
            first_block += part.blocks;
        }

        let (unused_bits, zero) = (u32::BITS - slots.len().ilog2(), simd.splat(0));
        let mut fitting = RowSet::EMPTY;
        for first in vectors {
            let hashes = simd.load(&hashes[first..]);
            let mixed = (hashes ^ hashes.shift_right(15)) * simd.splat(GOLDEN_RATIO);
            mixed.shift_right(unused_bits).store(&mut packed.slots[first..]);
            fitting.insert_lanes(first, simd.load(&misfits[first..]).equals(zero));
        }
        (packed.rows, packed.lanes) = (rows.and(fitting), S::LANES);

        let (slots, own_slots) = (slots.as_slice(), &packed.slots);
        for first in vectors {
            for (id, slot) in
                ids[first..first + S::LANES].iter_mut().zip(lanes_of::<S>(own_slots, first))
            {
                // SAFETY: the shift above left each slot as many bits as their number has.
                *id = unsafe { *slots.get_unchecked(slot) };
            }
        }
        let (mut offsets, key_bytes) = ([0; ROWS], simd.splat((*blocks * BLOCK) as u32));
        for first in vectors {
            (simd.load(&ids[first..]) * key_bytes).store(&mut offsets[first..]);
        }

        // Prefetch long keys. Comparing one takes so many instructions that the CPU would not start
        // the next cache miss early.
        if *blocks > 2 && known.len() > NEAR_BLOCKS {
            for block in (0..*blocks - 1).step_by(CHUNK / BLOCK).chain([*blocks - 1]) {
                for first in vectors {
                    for &id in &ids[first..first + S::LANES] {
                        prefetch_index(known.as_slice(), id as usize * *blocks + block);
                    }
                }
            }
        }
        // SAFETY: the offsets are those of ids that have just come from slots, and each of those has all its blocks.
        let found = unsafe {
            match packed.columns.len() {
                1 => compare(simd, vectors, &packed.columns[..1], known, &offsets),
                2 => compare(simd, vectors, &packed.columns[..2], known, &offsets),
                _ => compare(simd, vectors, &packed.columns, known, &offsets),
            }
        };
        found.and(packed.rows)
    }
}

/// Returns the rows whose blocks are those at their offsets in `known`.
///
/// # Safety
/// Each offset of the rows of `vectors` must leave room in `known` for a block for each column.
#[inline(always)]
unsafe fn compare<S: Simd>(
    simd: S,
    vectors: Vectors<S>,
    columns: &[Column],
    known: &[Block],
    offsets: &[u32; ROWS],
) -> RowSet {
    let (zero, mut found) = (simd.splat(0), RowSet::EMPTY);
    for first in vectors {
        let (offsets, mut differences) = (lanes_of::<S>(offsets, first), [zero; BLOCK_LANES]);
        for (block, column) in columns.iter().enumerate() {
            let known = known.as_ptr().cast::<u8>().wrapping_add(block * BLOCK);
            for (lane, differences) in differences.iter_mut().enumerate() {
                // SAFETY: the caller vouches for the offsets.
                let theirs = unsafe { gather_lane(simd, known, &offsets, lane) };
                let ours = simd.load(&column.blocks[first * BLOCK_LANES + lane * S::LANES..]);
                *differences = *differences | (ours ^ theirs);
            }
        }
        let differences = fold_blocks(
            differences,
            #[inline(always)]
            |a, b| a | b,
        );
        found.insert_lanes(first, differences.equals(zero));
    }
    found
}

/// Pads one part of each key, adds it to the hashes, and sets some bit of `misfits` where it does not fit.
///
/// `None` if the whole text is shorter than the part's blocks.
#[inline(always)]
fn pack<S: Simd>(
    simd: S,
    cells: Cells,
    vectors: Vectors<S>,
    columns: &mut [Column],
    hashes: &mut [u32; ROWS],
    misfits: &mut [u32; ROWS],
) -> Option<()> {
    let (text, width) = (&cells.text[MARGIN..], columns.len() * BLOCK);
    // A wide read may reach past the end of the text. Such a cell is read from an earlier start,
    // and marked as a misfit.
    let last_start = u32::try_from(text.len().checked_sub(width)?).unwrap_or(u32::MAX);
    let mut starts = [0; ROWS];
    for (start, &own) in starts.iter_mut().zip(&cells.spans.starts) {
        *start = own.min(last_start);
    }
    let zero = simd.splat(0);
    for first in vectors {
        let (offsets, lengths) =
            (lanes_of::<S>(&starts, first), simd.load(&cells.spans.lengths[first..]));
        let moved = simd.load(&cells.spans.starts[first..]) ^ simd.load(&starts[first..]);
        let is_too_long = lengths.exceeds(simd.splat(width as u32 - 1));
        (simd.load(&misfits[first..]) | moved | is_too_long).store(&mut misfits[first..]);

        let (mut paddings, mut terms) = ([zero; BLOCK_LANES], [zero; BLOCK_LANES]);
        for (lane, paddings) in paddings.iter_mut().enumerate() {
            let lengths = lengths ^ simd.splat(padding(0).into());
            *paddings = lengths.shuffle(simd.repeat([(lane * size_of::<u32>()) as u8; _]));
        }
        for (block, column) in columns.iter_mut().enumerate() {
            let positions = simd.repeat(POSITIONS[block % POSITIONS.len()]);
            let (text, weights) =
                (text.as_ptr().wrapping_add(block * BLOCK), simd.repeat(column.weights));
            for lane in 0..BLOCK_LANES {
                // SAFETY: each start leaves room in the text for all blocks.
                let bytes = unsafe { gather_lane(simd, text, &offsets, lane) };
                let padded = paddings[lane].bytes_exceed(positions).select(bytes, paddings[lane]);
                padded.store(&mut column.blocks[first * BLOCK_LANES + lane * S::LANES..]);
                terms[lane] = terms[lane] + padded.weigh_shorts(weights);
            }
        }
        let sums = fold_blocks(
            terms,
            #[inline(always)]
            |a, b| a + b,
        );
        (simd.load(&hashes[first..]) + sums).store(&mut hashes[first..]);
    }
    Some(())
}

/// For each byte of each block of a part, the padding of a part that ends before it.
static POSITIONS: [Block; 256 / BLOCK] = {
    let (mut blocks, mut position) = ([[0; BLOCK]; _], 0);
    while position < 256 {
        blocks[position / BLOCK][position % BLOCK] = padding(position as u8);
        position += 1;
    }
    blocks
};

/// A vector's worth of offsets, in general registers.
#[inline(always)]
fn lanes_of<S: Simd>(offsets: &[u32; ROWS], first: usize) -> [usize; MAX_LANES] {
    let mut lanes = [0; MAX_LANES];
    for (lane, offset) in lanes.iter_mut().zip(&offsets[first..first + S::LANES]) {
        // SAFETY: it reads through a reference. Unless the read is volatile, the compiler extracts each offset
        // from a vector, which is slower.
        *lane = unsafe { std::ptr::read_volatile(offset) } as usize;
    }
    lanes
}

/// The blocks of the rows that have this lane of each block.
///
/// # Safety
/// There must be a readable block at `base` plus each of the first `LANES` offsets.
#[inline(always)]
unsafe fn gather_lane<S: Simd>(
    simd: S,
    base: *const u8,
    offsets: &[usize; MAX_LANES],
    lane: usize,
) -> S::Lanes {
    // SAFETY: the caller vouches for the addresses.
    unsafe {
        simd.gather(
            #[inline(always)]
            |block| base.add(offsets[block * BLOCK_LANES + lane]),
        )
    }
}
