//! One archive of many frames, cut among threads and workers.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::{Packer, SUM, bgzf_block, zstd};
use crate::support::{Folder, readings};

const FRAMERS: [Packer; 2] = [bgzf_block, zstd];

fn framed(text: &[u8], size: usize, pack: Packer) -> Vec<u8> {
    text.chunks(size).chain([&[][..]]).flat_map(pack).collect()
}

#[test]
fn any_frames_and_any_split_give_the_answer_of_the_plain_file() {
    for seed in 0..16 {
        let (folder, random) = (Folder::new(), &mut SmallRng::seed_from_u64(seed));
        let row = |row| {
            // Its lines look like rows, so that guesses go wrong.
            let inner = "b,y,100\n".repeat(*[0, 0, 0, 3, 200].choose(random).unwrap());
            format!("k{},\"x\n{inner}z\",{row}\n", random.random_range(0..5))
        };
        let text = format!("k,note,v\n{}end\nof it\n", (0..600).map(row).collect::<String>());
        folder.write("plain", &text);
        folder.write(
            "packed",
            framed(
                text.as_bytes(),
                *[7, 333, 5000].choose(random).unwrap() + 90,
                FRAMERS[seed as usize % 2],
            ),
        );
        let size = *["300", "2000", "1M"].choose(random).unwrap();
        let question = [
            "run",
            "-g",
            "k",
            "-f",
            "v",
            "-a",
            "count,sum,first,last",
            "--skip-footer",
            "2",
            "--quote=\"",
        ];
        for command in [&question[..], &["count"]] {
            let split = folder
                .coord(&[command, &["--local", "2", "--range-size", size, "packed"]].concat());
            assert_eq!(
                split.ok(),
                folder.coord(&[command, &["plain"]].concat()).ok(),
                "seed {seed}"
            );
        }
    }
}

#[test]
fn workers_share_it_and_lines_count_on() {
    let (folder, (content, want)) = (Folder::new(), readings(100_000, 413));
    for pack in FRAMERS {
        folder.write("in", framed(content.as_bytes(), 20_001, pack));
        let flags = ["run", "--local", "2", "--range-size", "100k", "--stats-json", "s.json", "in"];
        assert_eq!(folder.coord(&flags).ok(), want);
        let stats = folder.json("s.json");
        assert!(
            stats["retries"] == 0
                && stats["workers"].as_array().unwrap().iter().all(|worker| worker["rows"] != 0)
        );
        assert_eq!(folder.coord(&["run", "-j", "3", "in"]).ok(), want);
        folder.write("in", framed(format!("{content}a;oops\n{content}").as_bytes(), 20_001, pack));
        folder.coord(&flags).fails(1, &["in:100001:"]);
    }
}

/// Frames that are too random to pack hold their text as it is.
#[test]
fn the_mark_of_a_frame_within_another_misleads_nobody() {
    let (folder, random) = (Folder::new(), &mut SmallRng::seed_from_u64(0));
    let noise = |_| {
        [
            &b"x\x28\xb5\x2f\xfd"[..],
            &(0..999).map(|_| random.random_range(11..=255)).collect::<Vec<u8>>(),
            b"\n",
        ]
        .concat()
    };
    let text: Vec<u8> = (0..200).flat_map(noise).collect();
    folder.write("in", framed(&text, 9000, zstd));
    let done = folder.coord(&[
        "count",
        "--local",
        "2",
        "--range-size",
        "5000",
        "--stats-json",
        "s.json",
        "in",
    ]);
    assert!(done.ok() == "200\n" && folder.json("s.json")["retries"] != 0);
}

#[test]
fn a_bad_row_and_damage_give_one_exit_code_for_any_split() {
    let (folder, rows) =
        (Folder::new(), (0..30_000).map(|row| format!("k,{row}\n")).collect::<String>());
    folder.write("bad.csv", format!("k,v\n{rows}k,x\n"));
    for pack in FRAMERS {
        let damaged = |text: String| {
            let mut stored = framed(text.as_bytes(), 5000, pack);
            stored.truncate(stored.len() - 1);
            stored
        };
        folder.write("both", damaged(format!("k,v\nk,1\nk,x\n{rows}")));
        folder.write("damaged", damaged(format!("k,v\n{rows}")));
        for split in [&[][..], &["--local", "2", "--range-size", "9000"]] {
            let run = |more: &[&str]| folder.coord(&[&SUM[..], split, more].concat());
            run(&["both"]).fails(3, &["both: ", "cut short"]);
            run(&["--max-errors", "0", "both"]).fails(3, &["both: ", "cut short"]);
            run(&["bad.csv", "damaged"]).fails(1, &["bad.csv:30002:"]);
            run(&["damaged", "bad.csv"]).fails(3, &["damaged: ", "cut short"]);
        }
    }
}
