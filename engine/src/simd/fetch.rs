//! Brings a batch's groups into the cache together, so that their misses overlap.

use std::mem::MaybeUninit;

/// A load. With hundreds of prefetches in a row in its place, Zen 5 still waits for the groups when it updates them.
#[inline(always)]
pub fn fetch<T>(items: &[T], index: usize) {
    const { assert!(size_of::<T>() > 0) };
    if let Some(item) = items.get(index) {
        // SAFETY: it reads the first byte through a reference, as a type that allows padding.
        unsafe { std::ptr::from_ref(item).cast::<MaybeUninit<u8>>().read_volatile() };
    }
}
