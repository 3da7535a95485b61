use std::collections::HashMap;

use brc_common::text::key;
use brc_common::{Decimal, Scaled};
use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::*;
use crate::batch::{Numbers, Texts, Vector};
use crate::table::KeyTable;

/// Cells of up to `longest` bytes, many of which differ only in their length, or end in what pads another.
fn pool(random: &mut SmallRng, longest: usize) -> Vec<Vec<u8>> {
    let mut cells: Vec<Vec<u8>> = Vec::new();
    for _ in 0..12 {
        let length = random.random_range(0..longest);
        let cell: Vec<u8> =
            (0..length).map(|_| [0, b'a', 0x7f][random.random_range(0..3)]).collect();
        cells.extend([0, kernel::padding(length as u8)].map(|last| [&cell[..], &[last]].concat()));
        cells.push(cell);
    }
    cells
}

#[test]
fn keys_of_any_parts_get_the_ids_that_a_map_gives_them() {
    let random = &mut SmallRng::seed_from_u64(1);
    let cases = [15, 16, 17, 33, 130, 260].into_iter().zip([1, 2, 1, 3, 2, 1]);
    for (kernel, (longest, parts)) in
        Kernel::available().flat_map(|kernel| cases.clone().map(move |case| (kernel, case)))
    {
        let (mut table, mut map) = (KeyTable::new(KeyHasher::new(random.random())), HashMap::new());
        let (pool, mut texts, mut numbers) =
            (pool(random, longest), [Texts::default(), Texts::default()], Numbers::default());
        for _ in 0..40 {
            let (share, mut cells) = ([1.0, 0.7, 0.03][random.random_range(0..3)], Vec::new());
            let rows = RowSet::before(random.random_range(200..=ROWS))
                .filter(|_| random.random_bool(share));
            texts.iter_mut().for_each(Texts::clear);
            numbers.clear();
            for row in rows {
                let [first, last] =
                    [pool.len(), 4].map(|choices| &pool[random.random_range(0..choices)]);
                texts[0].set(row, first);
                texts[1].set(row, last);
                // Equal numbers have several forms, and some fit no word.
                let mantissa = [0, 1, 10, -10, i64::MIN.into(), 1 << 70][random.random_range(0..6)];
                let (number, mut cell) =
                    (Scaled { mantissa, scale: random.random_range(0..2) }, Vec::new());
                if random.random_ratio(9, 10) {
                    numbers.set(row, number);
                    key::write_number(&Decimal::from(number), &mut cell);
                }
                cells.push(key::join(&[first, &cell, last][..parts]));
            }
            let [first, last] = texts.each_ref().map(|texts| Vector::Texts(texts.cells(), rows));
            let mut ids = [0; ROWS];
            table.look_up_parts(
                kernel,
                &[first, Vector::Numbers(&numbers), last][..parts],
                rows,
                &mut ids,
            );
            for (row, key) in rows.into_iter().zip(cells) {
                assert_eq!(table.key(ids[row]), key);
                let next = map.len() as u32;
                assert_eq!(ids[row], *map.entry(key).or_insert(next));
            }
        }
    }
}

#[test]
fn keys_that_come_again_are_found_even_if_they_are_long_or_share_a_slot() {
    let random = &mut SmallRng::seed_from_u64(2);
    for kernel in Kernel::available().filter(|kernel| !matches!(kernel, Kernel::Scalar)) {
        let (mut table, mut texts, rows) =
            (HotKeys::new(KeyHasher::new(1), 1), Texts::default(), RowSet::before(ROWS));
        let mut missed = rows;
        for _ in 0..80 {
            let wanted: [u32; ROWS] = std::array::from_fn(|_| random.random_range(0..1000));
            texts.clear();
            rows.each(|row| texts.set(row, format!("{:040}", wanted[row]).as_bytes()));
            let mut ids = [0; ROWS];
            missed = rows.without(table.find(kernel, &[texts.cells()], rows, &mut ids));
            assert!(rows.without(missed).into_iter().all(|row| ids[row] == wanted[row]));
            table.learn(&[texts.cells()], ROWS, missed, &wanted, 1000);
        }
        assert_eq!(missed, RowSet::EMPTY);
    }
}
