//! `--shard`, `--save` and `merge`.

use rand::rngs::SmallRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

use super::{bytes, remove, sum};
use crate::sources::{SUM, bgzf_block, gzip, in_parts, piped, zstd};
use crate::support::{Done, Folder, readings};

/// Saves every shard of a command, and returns their names.
pub fn shards(folder: &Folder, command: &[&str], count: usize) -> Vec<String> {
    let save = |index| {
        let (shard, name) = (format!("{index}/{count}"), format!("{index}.state"));
        let flags = ["--shard", &shard, "--save", &name];
        assert_eq!(folder.coord(&[command, &flags].concat()).ok(), "");
        name
    };
    (0..count).map(save).collect()
}

pub fn merge(folder: &Folder, flags: &[&str], states: &[String]) -> Done {
    let states: Vec<&str> = states.iter().map(String::as_str).collect();
    folder.coord(&[&["merge"], flags, &states].concat())
}

fn table(rows: usize) -> String {
    let mut random = SmallRng::seed_from_u64(1);
    let row = |row| {
        let (key, value) = (random.random_range(0..40), random.random_range(-500..500));
        format!("k{key},{value}.{},w{}\n", row % 4, row % 97)
    };
    String::from("k,v,w\n") + &(0..rows).map(row).collect::<String>()
}

/// Most of it is one quoted cell, whose lines look like rows.
pub fn table_in_quotes() -> String {
    format!("k,v,w\n{}b,2,\"\n{}\"\nc,3,x\n", "a,1,x\n".repeat(200), "a,1,x\n".repeat(60_000))
}

#[test]
fn shards_merge_in_any_order_to_the_bytes_of_one_run() {
    let (folder, text) = (Folder::new(), table(5000));
    folder.write("in/a.csv", &text);
    folder.write("in/b.csv.gz", gzip(table(300).as_bytes()));
    folder.write("in/c.csv", "k,v,w\n");
    let frames = in_parts(&table(2000), 70).into_iter().flat_map(|part| zstd(part.as_bytes()));
    folder.write("in/d.csv.zst", frames.collect::<Vec<_>>());
    let blocks = text.as_bytes()[..30_001].chunks(999).chain([&b"1,w\n"[..], &[]]);
    folder.write("in/e.csv.bgz", blocks.flat_map(bgzf_block).collect::<Vec<_>>());
    folder.write("pairs.txt", readings(3000, 17).0);
    let statement = "SELECT k, arg_max(w, v // 100) AS best, mode(w) AS usual, min(v, 2)[2] AS second, \
        approx_count_distinct(w) AS rough FROM 'in' GROUP BY k ORDER BY rough DESC LIMIT 9";
    let statistics = "count,sum,mean,stddev,p99,distinct,first,last,share";
    for command in [
        &["run", "-g", "k", "-f", "v", "-a", statistics, "--on-error", "skip", "in"][..],
        &["run", "pairs.txt"],
        &["sql", "--on-error", "skip", statement],
    ] {
        let (want, mut parts) = (folder.coord(command), shards(&folder, command, 7));
        parts.shuffle(&mut SmallRng::seed_from_u64(2));
        assert_eq!(merge(&folder, &[], &parts).ok(), want.ok(), "{command:?}");
        assert_eq!(merge(&folder, &["--save", &parts[0]], &parts[..4]).ok(), "");
        parts.drain(1..4);
        assert_eq!(merge(&folder, &[], &parts).ok(), want.ok(), "{command:?}");
    }
}

#[test]
fn a_shard_that_began_within_quotes_is_read_again() {
    let folder = Folder::new();
    folder.write("in.csv", table_in_quotes());
    let (want, parts) = (
        "k,v_sum\na,200\nb,2\nc,3\n",
        shards(&folder, &[&SUM[..], &["--quote=\"", "in.csv"]].concat(), 5),
    );
    let merged = merge(&folder, &[], &parts);
    assert_eq!(merged.ok(), want);
    assert!(merged.stderr.contains("shard 1/5"), "{}", merged.stderr);

    merge(&folder, &["--save", "all.state"], &parts).ok();
    remove(&folder, "in.csv");
    assert_eq!(folder.coord(&["merge", "all.state"]).ok(), want);
    merge(&folder, &[], &parts).fails(3, &["1.state", "shard 1/5", "where the input is"]);
}

#[test]
fn a_shard_names_the_line_of_a_bad_row() {
    let folder = Folder::new();
    folder.write("in.csv", table(5000) + "k1,x,w\n");
    sum(&folder, &["--shard", "2/3", "--save", "s", "in.csv"]).fails(1, &["in.csv:5002: "]);
    assert!(!folder.path().join("s").exists());
}

#[test]
fn a_merge_counts_every_row_once_or_refuses() {
    let folder = Folder::new();
    folder.write("in.csv", table(900));
    shards(&folder, &[&SUM[..], &["in.csv"]].concat(), 3);
    folder.write("again.state", bytes(&folder, "1.state"));
    sum(&folder, &["--save", "whole.state", "in.csv"]).ok();
    folder.coord(&["run", "-g", "w", "--save", "other.state", "in.csv"]).ok();
    let with = |last| folder.coord(&["merge", "0.state", "1.state", "2.state", last]);

    folder.coord(&["merge", "0.state", "2.state"]).fails(3, &["shard 1/3"]);
    with("again.state").fails(3, &["shard 1/3", "twice"]);
    with("whole.state").fails(3, &["in.csv", "twice"]);
    with("other.state").fails(2, &["other.state", "another question", "-g w"]);
    with("in.csv").fails(3, &["in.csv", "damaged state, or none"]);

    folder.write("in.csv", table(901));
    sum(&folder, &["--shard", "1/3", "--save", "1.state", "in.csv"]).ok();
    folder.coord(&["merge", "0.state", "1.state", "2.state"]).fails(3, &["another input"]);
}

#[test]
fn states_of_different_inputs_follow_the_order_of_the_arguments() {
    let folder = Folder::new();
    for (day, rows) in [("mon", "a,1\nb,4\n"), ("tue", "b,6\na,2\n")] {
        let flags =
            ["run", "-g", "k", "-f", "v", "-a", "first,sum", "--format", "tsv", "--save", day, "-"];
        piped(&folder, &flags, format!("k,v\n{rows}").as_bytes()).ok();
    }
    let merged = |args: &[&str]| folder.coord(&[&["merge"], args].concat()).ok().to_owned();
    assert_eq!(merged(&["mon", "tue"]), "k\tv_first\tv_sum\na\t1\t3\nb\t4\t10\n");
    let flags = ["--format", "csv", "--sort", "v_sum", "--desc", "--limit", "1", "tue", "mon"];
    assert_eq!(merged(&flags), "k,v_first,v_sum\nb,6,10\n");
    folder.coord(&["merge", "mon", "mon"]).fails(3, &["twice"]);
}

#[test]
fn a_state_may_be_larger_than_the_memory_limit() {
    let folder = Folder::new();
    let row = |row: u64| format!("{:0100},1\n", row.wrapping_mul(0x9e37_79b9_7f4a_7c15));
    folder.write("in.csv", String::from("k,v\n") + &(0..200_000).map(row).collect::<String>());
    let small = ["--memory-limit", "16MiB"];
    let parts = shards(&folder, &[&SUM[..], &small, &["in.csv"]].concat(), 2);
    let merged = merge(&folder, &[&small[..], &["--stats-json", "stats"]].concat(), &parts);
    assert!(merged.ok() == sum(&folder, &["in.csv"]).ok());
    assert_ne!(folder.json("stats")["spilled_bytes"], 0);
}

#[test]
fn what_cannot_be_sharded_says_so() {
    let folder = Folder::new();
    let flags = [&SUM[..], &["--shard", "0/2", "--save", "s", "-"]].concat();
    piped(&folder, &flags, b"k,v\na,1\n").fails(2, &["a pipe cannot"]);
    sum(&folder, &["--shard", "2/2", "--save", "s", "in.csv"]).fails(2, &["2/2"]);
    sum(&folder, &["--shard", "0/2", "in.csv"]).fails(2, &["--save"]);
}
