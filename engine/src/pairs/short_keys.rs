//! A hot table for keys that fit in an entry, which are cut out, hashed and compared in vectors.
//!
//! ```text
//! row      Lima;-20.5⏎Oslo;     a block from the row's start
//! key      Lima;⏎⏎⏎⏎⏎⏎⏎⏎⏎⏎⏎     padded from where the value starts
//! hash     each two bytes times a weight, summed
//! ```
//!
//! One comparison checks the keys of a whole vector of rows against their entries. Only if a key
//! differs are those rows handled one by one.

use super::delta;
use super::hot_table::{Directory, Entry, HotTable, Locator, PADDING};
use crate::simd::{BLOCK_LANES, Block, Lanes, MAX_LANES, Simd, fold_blocks};

/// The longest key that this table holds, with its separator.
pub const SHORT_KEY: usize = size_of::<Block>();

pub struct ShortKeys {
    pub table: HotTable,
    /// The hash multiplies each two bytes of a key by one of these 16-bit weights.
    weights: Block,
}

/// A vector's worth of rows, ready to be added.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub struct Rows {
    /// Block `b` of vector `v` is the key of lane `v` in block `b`.
    keys: [[u32; MAX_LANES]; BLOCK_LANES],
    deltas: [[u32; MAX_LANES]; 2],
    places: [u32; MAX_LANES],
}

/// Prepares [`Rows`] for a table.
pub struct Stager<V> {
    weights: V,
    locator: Locator<V>,
}

impl<V: Lanes> Stager<V> {
    /// `heads` has the start of each row, laid out like [`Rows::keys`]. Rows whose key has no length
    /// will not be counted. Returns the keys' hashes.
    #[inline(always)]
    pub fn stage<S: Simd<Lanes = V>>(
        &self,
        simd: S,
        heads: [V; BLOCK_LANES],
        lengths: V,
        mantissas: V,
        rows: &mut Rows,
    ) -> V {
        let indexes = simd.repeat(std::array::from_fn(|index| index as u8));
        let mut terms = heads;
        for lane in 0..BLOCK_LANES {
            let length = lengths.shuffle(simd.repeat([(lane * size_of::<u32>()) as u8; _]));
            let key = length.bytes_exceed(indexes).select(heads[lane], simd.repeat([PADDING; _]));
            key.store(&mut rows.keys[lane]);
            terms[lane] = key.weigh_shorts(self.weights);
        }
        let sums = fold_blocks(
            terms,
            #[inline(always)]
            |a, b| a + b,
        );
        let hashes = sums ^ sums.shift_right(16);
        self.locator.places(hashes, lengths.exceeds(simd.splat(0))).store(&mut rows.places);
        let deltas = delta::of_lanes(simd, mantissas);
        deltas[0].store(&mut rows.deltas[0]);
        deltas[1].store(&mut rows.deltas[1]);
        hashes
    }
}

impl Rows {
    #[inline(always)]
    fn delta(&self, lane: usize) -> u64 {
        let (block, lane) = (lane / BLOCK_LANES, lane % BLOCK_LANES);
        let halves = &self.deltas[lane / 2][block * BLOCK_LANES + lane % 2 * 2..][..2];
        // SAFETY: it reads two little-endian halves through a reference.
        unsafe { halves.as_ptr().cast::<u64>().read_unaligned() }
    }

    fn has_key(&self, lane: usize, key: &Block) -> bool {
        let ours =
            &self.keys[lane % BLOCK_LANES][lane / BLOCK_LANES * BLOCK_LANES..][..BLOCK_LANES];
        ours.iter().zip(key.as_chunks().0).all(|(ours, theirs)| ours.to_le_bytes() == *theirs)
    }
}

impl ShortKeys {
    pub fn new(seeds: [u64; 2]) -> Self {
        // Each weight is odd, so that no byte is left out.
        const ODD: u64 = 0x0001_0001_0001_0001;
        let weights = u128::from(seeds[0] | ODD) << 64 | u128::from(seeds[1] | ODD);
        Self { table: HotTable::new(), weights: weights.to_le_bytes() }
    }

    #[inline(always)]
    pub fn stager<S: Simd>(&self, simd: S) -> Stager<S::Lanes> {
        Stager { weights: simd.repeat(self.weights), locator: self.table.locator(simd) }
    }

    /// Adds each row to its key's entry. Returns a bit for each row whose key has none.
    ///
    /// # Safety
    /// The rows must come from a [`Stager`] of this table, made since its last `admit` or `clear`.
    #[inline(always)]
    pub unsafe fn add<S: Simd>(&mut self, simd: S, vectors: &[Rows]) -> u64 {
        let (directory, table) = self.table.parts();
        let (table, mut missed) = (table.as_mut_ptr(), 0);
        for (index, rows) in vectors.iter().enumerate() {
            let mut entries = [std::ptr::null_mut::<Entry>(); MAX_LANES];
            for (entry, place) in entries.iter_mut().zip(&rows.places[..S::LANES]) {
                // SAFETY: the caller vouches for the places.
                *entry = unsafe { directory.entry(table, place) };
            }
            let mut differences = simd.splat(0);
            for (lane, keys) in rows.keys.iter().enumerate() {
                // SAFETY: an entry starts with its key.
                let held =
                    unsafe { simd.gather(|block| entries[block * BLOCK_LANES + lane].cast()) };
                differences = differences | (held ^ simd.load(keys));
            }
            if !differences.is_zero() {
                // SAFETY: as above.
                missed |=
                    unsafe { add_one_by_one(simd, directory, table, rows) } << (index * S::LANES);
                continue;
            }
            for (lane, &entry) in entries[..S::LANES].iter().enumerate() {
                // SAFETY: the entry is in the table, and no other reference to it is alive.
                simd.accumulate(unsafe { &mut (*entry).statistics }, rows.delta(lane));
            }
        }
        missed
    }
}

/// # Safety
/// As for [`ShortKeys::add`].
#[inline(always)]
unsafe fn add_one_by_one<S: Simd>(
    simd: S,
    directory: Directory,
    table: *mut Entry,
    rows: &Rows,
) -> u64 {
    let mut missed = 0;
    for (lane, place) in rows.places[..S::LANES].iter().enumerate() {
        // SAFETY: the caller vouches for the place, and no other reference to the entry is alive.
        let entry = unsafe { &mut *directory.entry(table, place) };
        if rows.has_key(lane, &entry.key) {
            simd.accumulate(&mut entry.statistics, rows.delta(lane));
        } else {
            missed |= 1 << lane;
        }
    }
    missed
}
