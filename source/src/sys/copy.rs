//! A copy to memory that this CPU will not read again.

/// Like `copy_from_slice`, but it neither fetches the old bytes nor pushes others out of the cache.
#[cfg(target_arch = "x86_64")]
pub fn copy_past_cache(from: &[u8], to: &mut [u8]) {
    use std::arch::x86_64::{__m128i, _mm_loadu_si128, _mm_sfence, _mm_stream_si128};

    // SAFETY: any bytes are a vector.
    let (head, vectors, tail) = unsafe { to.align_to_mut::<__m128i>() };
    let (from_head, rest) = from.split_at(head.len());
    let (from_vectors, from_tail) = rest.as_chunks::<16>();
    head.copy_from_slice(from_head);
    tail.copy_from_slice(from_tail);
    assert_eq!(vectors.len(), from_vectors.len());
    // SAFETY: both pointers come from references to 16 bytes, and the fence orders the stores before any later use.
    unsafe {
        for (to, from) in vectors.iter_mut().zip(from_vectors) {
            _mm_stream_si128(to, _mm_loadu_si128(from.as_ptr().cast()));
        }
        _mm_sfence();
    }
}

#[cfg(not(target_arch = "x86_64"))]
pub fn copy_past_cache(from: &[u8], to: &mut [u8]) {
    to.copy_from_slice(from);
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_alignment_and_length_is_copied_and_nothing_else() {
        let from: Vec<u8> = (1..=100).collect();
        for start in 0..32 {
            for length in 0..from.len() {
                let (mut to, mut want) = ([0; 200], [0; 200]);
                super::copy_past_cache(&from[1..][..length], &mut to[start..][..length]);
                want[start..][..length].copy_from_slice(&from[1..][..length]);
                assert_eq!(to, want);
            }
        }
    }
}
