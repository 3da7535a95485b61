//! Counts line ends as fast as memory delivers them.

use prefetch_index::prefetch_index;

use super::routine::Routine;
use super::vector::{CHUNK, PREFETCH_DISTANCE, Simd};

/// Reading in several places at once keeps more of the memory system busy.
const STREAMS: usize = 4;

pub struct Count<'a> {
    pub data: &'a [u8],
    pub byte: u8,
}

impl Routine for Count<'_> {
    type Output = u64;
    crate::simd::own_symbol!();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> u64 {
        let (head, aligned) =
            self.data.split_at(self.data.as_ptr().align_offset(CHUNK).min(self.data.len()));
        let chunks = aligned.as_chunks::<CHUNK>().0;
        let length = chunks.len() / STREAMS;
        let streams: [_; STREAMS] =
            std::array::from_fn(|stream| &chunks[stream * length..][..length]);
        let (last_chunks, tail) = aligned[STREAMS * length * CHUNK..].as_chunks::<CHUNK>();
        let mut count = count_slowly(head, self.byte) + count_slowly(tail, self.byte);
        for chunk in last_chunks {
            count += u64::from(simd.matches(chunk, self.byte).count_ones());
        }
        for index in 0..length {
            for stream in streams {
                let chunk = &stream[index];
                prefetch_index(chunk, PREFETCH_DISTANCE / STREAMS);
                count += u64::from(simd.matches(chunk, self.byte).count_ones());
            }
        }
        count
    }
}

pub fn count_slowly(data: &[u8], byte: u8) -> u64 {
    data.iter().filter(|&&other| other == byte).count() as u64
}
