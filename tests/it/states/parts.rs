//! `merge --part`.

use super::shards::{merge, shards, table_in_quotes};
use crate::support::Folder;

/// Enough groups for an index. `k` has numbers, but for one word that only one part sees.
fn folder() -> Folder {
    let row = |row: u32| format!("{},{},w{}\n", row * 7919 % 12_007, row % 1000, row % 7);
    let folder = Folder::new();
    folder.write(
        "in.csv",
        String::from("k,v,w\n") + &(0..30_000).map(row).collect::<String>() + " 17 ,1,w\nword,,w\n",
    );
    folder
}

fn parts(folder: &Folder, flags: &[&str], states: &[String], count: usize) -> Vec<String> {
    let save = |index| {
        let (part, name) = (format!("{index}/{count}"), format!("{index}.part"));
        assert_eq!(
            merge(folder, &[flags, &["--part", &part, "--save", &name]].concat(), states).ok(),
            ""
        );
        name
    };
    (0..count).rev().map(save).collect()
}

#[test]
fn all_parts_give_the_bytes_of_one_run() {
    let folder = folder();
    for command in [
        &["run", "-g", "k", "-f", "v", "-a", "sum,median,share,first"][..],
        &["run", "-g", "w,k", "-f", "v", "--sort", "v_max", "--desc", "--limit", "2", "--per", "w"],
        &["run", "-f", "v", "-a", "sum,share"],
        &["run", "-f", "v", "--where", "v < 0"],
        &["sql", "SELECT k, sum(v) AS s GROUP BY 1 ORDER BY s DESC NULLS FIRST LIMIT 9 OFFSET 30"],
        &["sql", "SELECT DISTINCT count(*) AS n GROUP BY k ORDER BY n LIMIT 2"],
        &["sql", "SELECT k, rank() OVER (ORDER BY sum(v)) AS place GROUP BY k QUALIFY place < 4"],
    ] {
        let command = [command, &["in.csv"]].concat();
        let (plain, states) = (folder.coord(&command), shards(&folder, &command, 2));
        let joined = merge(&folder, &[], &parts(&folder, &[], &states, 3));
        assert_eq!((joined.ok(), &joined.stderr), (plain.ok(), &plain.stderr), "{command:?}");
    }
}

#[test]
fn printed_parts_hold_each_group_once_whatever_wrote_the_state() {
    let (folder, command) = (folder(), ["run", "-g", "k", "-f", "v", "in.csv"]);
    let rows = |text: &str| text.lines().skip(1).map(String::from).collect::<Vec<_>>();
    let mut want = rows(folder.coord(&[&command[..], &["--state", "kept"]].concat()).ok());
    want.sort();
    let (indexed, unindexed) = (shards(&folder, &command, 2), vec!["kept".to_owned()]);
    let part = |name: String, states| rows(merge(&folder, &["--part", &name], states).ok());
    for states in [&indexed, &unindexed] {
        let mut all: Vec<_> = (0..3).flat_map(|index| part(format!("{index}/3"), states)).collect();
        all.sort();
        assert_eq!(all, want);
    }
    let mut halves = [part("0/512".into(), &indexed), part("1/512".into(), &unindexed)].concat();
    halves.sort();
    assert_eq!(halves, part("0/256".into(), &indexed));
}

#[test]
fn a_part_reads_only_its_own_blocks() {
    let (folder, command) = (folder(), ["run", "-g", "k", "-f", "v", "--threads", "1", "in.csv"]);
    let states = shards(&folder, &command, 1);
    let mut state = super::bytes(&folder, &states[0]);
    state[40] ^= 1;
    folder.write(&states[0], state);
    let codes = ["0/2", "1/2"].map(|part| merge(&folder, &["--part", part], &states).code);
    assert_eq!(codes, [Some(3), Some(0)]);
}

#[test]
fn what_needs_all_groups_is_refused_unless_it_is_saved() {
    let folder = folder();
    for command in [
        &["run", "-g", "k", "-a", "share"][..],
        &["run", "-g", "k", "--limit", "3"],
        &["sql", "SELECT DISTINCT count(*) GROUP BY k"],
        &["sql", "SELECT k, count(*) / sum(count(*)) OVER () GROUP BY k"],
    ] {
        let states = shards(&folder, &[command, &["in.csv"]].concat(), 1);
        merge(&folder, &["--part", "0/2"], &states).fails(2, &["--save"]);
    }
}

#[test]
fn parts_must_be_all_once_and_of_the_same_states() {
    let (folder, command) =
        (folder(), ["run", "-g", "k", "--sort", "count", "--limit", "5", "in.csv"]);
    let states = shards(&folder, &command, 2);
    let all = parts(&folder, &[], &states, 3);
    merge(&folder, &[], &all[..2]).fails(3, &["part 0/3"]);
    merge(&folder, &[], &[&all[..], &all[..1]].concat()).fails(3, &["part 2/3"]);
    merge(&folder, &[], &[&all[..], &states].concat()).fails(3, &["finished part"]);
    merge(&folder, &["--limit", "6"], &all).fails(2, &["--limit"]);
    merge(&folder, &["--sort", "k"], &all).fails(2, &["--sort"]);
    assert_eq!(merge(&folder, &["--limit", "1"], &all).ok(), "k,count\nword,1\n");
    folder.coord(&[&command[..], &["--state", "0.part"]].concat()).fails(3, &["finished part"]);

    let redo = |states: &[String]| merge(&folder, &["--part", "1/3", "--save", "1.part"], states);
    redo(&shards(&folder, &command, 2)).ok();
    merge(&folder, &[], &all).ok();
    folder.write("in.csv", folder.read("in.csv").replace("word", "ward"));
    redo(&shards(&folder, &command, 2)).ok();
    merge(&folder, &[], &all).fails(3, &["other states"]);
}

#[test]
fn a_shard_that_began_within_quotes_is_read_again_by_each_part() {
    let (folder, command) = (
        Folder::new(),
        ["run", "-g", "k", "-f", "v", "-a", "sum,share", "--quote", "\"", "in.csv"],
    );
    folder.write("in.csv", table_in_quotes());
    let all = parts(&folder, &[], &shards(&folder, &command, 3), 2);
    assert_eq!(merge(&folder, &[], &all).ok(), folder.coord(&command).ok());
}

#[test]
fn the_first_few_of_many_groups_are_those_of_the_whole_order() {
    let folder = folder();
    for order in ["sum(v) DESC", "min(v) NULLS FIRST", "max(v) DESC", "count(*)", "count(v) DESC"] {
        let run = |limit: &str| {
            folder.coord(&[
                "sql",
                &format!("SELECT k, sum(v) GROUP BY k ORDER BY {order} {limit}"),
                "in.csv",
            ])
        };
        assert!(run("").ok().lines().take(21).eq(run("LIMIT 20").ok().lines()), "{order}");
    }
}
