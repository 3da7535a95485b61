//! Test input between pages that may not be touched, so that a stray read ends the test.

use memmap2::MmapMut;

pub struct Fenced {
    map: MmapMut,
    bytes: std::ops::Range<usize>,
}

impl Fenced {
    /// The copy of `data` ends at the upper guard page, or else starts at the lower one.
    pub fn new(data: &[u8], touches_end: bool) -> Self {
        let page = rustix::param::page_size();
        let upper = page + data.len().next_multiple_of(page);
        let mut map = MmapMut::map_anon(upper + page).unwrap();
        let start = if touches_end { upper - data.len() } else { page };
        map[start..start + data.len()].copy_from_slice(data);
        for guard in [0, upper] {
            // SAFETY: the page is in our mapping, and only the bytes between the guards are lent out.
            let status =
                unsafe { libc::mprotect(map[guard..].as_mut_ptr().cast(), page, libc::PROT_NONE) };
            assert_eq!(status, 0);
        }
        Self { map, bytes: start..start + data.len() }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map[self.bytes.clone()]
    }
}
