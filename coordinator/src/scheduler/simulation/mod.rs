//! Runs the scheduler against simulated workers, in virtual time. A seed decides everything.
//!
//! `BRC_SIMULATION_SEED=N` replays one seed and prints its actions; `BRC_SIMULATION_SEEDS=N` runs more.

mod scenario;
mod world;

use std::collections::BTreeMap;
use std::panic::catch_unwind;

use scenario::{Faults, Scenario};
use world::World;

use super::{Fatal, WorkerId};

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|text| text.parse().expect("a number"))
}

/// Checks each seed, and names the one that fails.
fn for_seeds(usual: u64, mut check: impl FnMut(u64)) {
    let seeds = match setting("BRC_SIMULATION_SEED") {
        Some(seed) => seed..seed + 1,
        None => 0..usual,
    };
    for seed in seeds {
        let checked = catch_unwind(std::panic::AssertUnwindSafe(|| check(seed)));
        assert!(checked.is_ok(), "replay with BRC_SIMULATION_SEED={seed}");
    }
}

#[test]
fn each_range_merges_once_and_every_run_ends() {
    let mut seen = BTreeMap::<&str, u64>::new();
    for_seeds(setting("BRC_SIMULATION_SEEDS").unwrap_or(500), |seed| {
        let run = World::run(Scenario::stormy(seed));
        run.seen.into_iter().for_each(|(what, count)| *seen.entry(what).or_default() += count);
    });
    println!("{seen:#?}");
    let mut expected = [
        "crash",
        "shutdown",
        "stall",
        "dropped result",
        "duplicate",
        "refusal",
        "join",
        "growth",
        "wrong cut",
        "cancellation",
        "eviction",
        "result after its merge",
        "complete",
        "no workers",
        "deadly range",
    ]
    .into_iter();
    if setting("BRC_SIMULATION_SEED").is_none() {
        assert_eq!(expected.find(|what| !seen.contains_key(what)), None, "it never happened");
    }
}

#[test]
fn the_range_that_kills_workers_is_the_one_named() {
    for_seeds(100, |seed| {
        let mut scenario = Scenario::calm(seed, 2 + seed as usize % 7, 1 << 36);
        let deadly_byte = (seed + 1) * 600_000_007;
        let rejoin = if seed % 2 == 0 { 1.0 } else { 0.0 };
        scenario.faults = Faults { deadly_byte: Some(deadly_byte), rejoin, ..Faults::default() };
        match World::run(scenario).ending {
            Err(Fatal::Deadly(suspect) | Fatal::NoWorkers(Some(suspect))) => {
                assert!(suspect.span.contains(&deadly_byte), "{suspect:?}");
            }
            other => panic!("{other:?}"),
        }
    });
}

#[test]
fn one_sound_worker_outlasts_others_that_keep_crashing() {
    for_seeds(10, |seed| {
        let mut scenario = Scenario::calm(seed, 4, 1 << 27);
        scenario.faults = Faults { crash: 1.0, rejoin: 1.0, sound_workers: 1, ..Faults::default() };
        // Slow enough that its ranges look worth a second copy.
        scenario.bytes_per_milli[0] /= 100;
        assert_eq!(World::run(scenario).ending, Ok(()));
    });
}

#[test]
fn parts_go_to_the_same_workers_on_every_run() {
    const LENGTH: u64 = 1 << 37;
    const SAMPLES: u64 = 1000;
    // Speeds and delays differ from seed to seed, and nothing else.
    let scanners = |seed, workers| -> Vec<WorkerId> {
        let run = World::run(Scenario::calm(seed, workers, LENGTH));
        assert_eq!((run.ending, run.retries), (Ok(()), 0));
        let scanner_at = |at| *run.scanners.range(..=at).next_back().unwrap().1;
        (0..SAMPLES).map(|sample| scanner_at(sample * (LENGTH / SAMPLES))).collect()
    };
    for_seeds(20, |seed| {
        let workers = 2 + seed as usize;
        let (first, second) = (scanners(seed, workers), scanners(!seed, workers));
        let moved = first.iter().zip(&second).filter(|(a, b)| a != b).count() as u64;
        assert!(moved < SAMPLES / 10, "{moved} of {SAMPLES} samples moved");
        assert!((0..workers).all(|worker| first.contains(&worker)));
    });
}
