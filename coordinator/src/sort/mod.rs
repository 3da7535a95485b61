//! Sorts any number of records by the bytes of their keys: into runs that fit in memory, and then merges those.

mod merge;
mod run;
mod sorter;

pub use merge::{Merged, Runs};
pub use run::{BLOCK_BYTES, Run};
pub use sorter::Sorter;

#[cfg(test)]
mod tests {
    use brc_source::spill::Allowance;
    use rand::rngs::SmallRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    #[test]
    fn any_room_gives_the_least_records_in_order() {
        let random = &mut SmallRng::seed_from_u64(1);
        let store = Allowance { memory: 0, folder: Some(std::env::temp_dir()) }.store(50_000);
        for (room, wanted) in
            [(1 << 20, usize::MAX), (2000, usize::MAX), (1 << 20, 7), (2000, 300), (2000, 0)]
        {
            let mut key = || {
                let shared = vec![7; [3, 3, 11, 30][random.random_range(0..4)]];
                [
                    shared,
                    (0..random.random_range(0..12))
                        .map(|_| [0, 1, 255][random.random_range(0..3)])
                        .collect(),
                ]
                .concat()
            };
            let mut keys: Vec<Vec<u8>> = (0..10_000).map(|_| key()).collect();
            let mut sorter = Sorter::new(&store, room, wanted);
            for key in &keys {
                if sorter.admits(key) {
                    sorter.push(key, &key[2..]).unwrap();
                }
            }
            let runs = Runs::new(sorter.finish().unwrap(), &store, room).unwrap();
            let mut merged = runs.merged().unwrap();
            keys.sort();
            for key in keys.iter().take(wanted) {
                assert_eq!(merged.next().unwrap(), Some((&key[..], &key[2..])));
            }
            assert!(wanted < keys.len() || merged.next().unwrap().is_none());
        }
        assert!(store.spilled() > 0);
    }
}
