use brc_common::plan::Function;
use brc_common::{Dialect, Layout, Tally};

use super::groups::PARTIAL_BYTES;
use super::*;
use crate::harness::{Case, Found};
use crate::simd::Kernel;

fn check_partials(functions: &str, data: &str) -> Vec<Partial> {
    let functions: Vec<Function> = functions.split(',').map(|name| name.parse().unwrap()).collect();
    let (case, hasher) =
        (Case::pair(Layout::pair(Dialect::default()), &functions), KeyHasher::new(7));
    let partials =
        case.partials(&mut case.scanner(Kernel::fastest(), hasher, 0), hasher, data.as_bytes());
    assert!(partials.iter().all(|partial| partial.bytes() < 2 * PARTIAL_BYTES + 4096));
    assert!(
        case.found(partials.clone(), &Tally::default()).groups
            == Found::by_reference(&case, data.as_bytes()).groups
    );
    partials
}

#[test]
fn one_large_group_travels_in_several_partials() {
    let partials = check_partials(
        "p77.7,last",
        &(0..120_000).map(|value| format!("k;{value}\n")).collect::<String>(),
    );
    assert!(partials.len() > 1 && partials[1].rows.get(0) == 0);
}

#[test]
fn many_groups_travel_by_partition() {
    let row = |n: u32| {
        format!(
            "{n};{n}{}\n",
            ["", ".5", "e-2", "e90"][if n % 5000 == 1 { 3 } else { n as usize % 3 }]
        )
    };
    assert!(check_partials("sum,min", &(0..40_000).map(row).collect::<String>()).len() > 1);
}

#[test]
fn sums_and_squares_outgrow_their_words_and_their_scale() {
    let values = ["9000000000000000", "0.000000000000000001", "-9000000000000000", "1.5"];
    check_partials(
        "sum,min,max,var",
        &values.map(|value| format!("k;{value}\n").repeat(3000)).concat(),
    );
}

#[test]
fn a_batch_hashes_each_key_as_it_is_hashed_alone() {
    let (hasher, mut keys, mut hashes) =
        (KeyHasher::new(3), crate::batch::Texts::default(), [0; _]);
    keys.arena.push(&[b'k'; 100]);
    for count in [17, 33, 100] {
        (0..count).for_each(|row| keys.spans.set(row, 0, row as u32));
        hasher.hash_all(keys.cells(), crate::batch::RowSet::before(count), &mut hashes);
        assert!((0..count).all(|row| hashes[row] == hasher.hash(keys.cells().get(row))));
    }
}
