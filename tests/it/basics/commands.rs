//! `count`, `generate`, statistics and `-o`.

use serde_json::Value;

use super::{MODES, Site};
use crate::support::{Folder, readings};

#[test]
fn count_counts_newlines_and_parses_nothing() {
    let site = Site::new();
    site.prints(b"\xff\"no row\r\n\n".repeat(3000), &["count"], "6000\n");
    site.prints("one\nunfinished", &["count"], "1\n");
    site.prints("", &["count"], "0\n");
}

#[test]
fn generate_depends_on_the_seed_alone() {
    let folder = Folder::new();
    let generate = |more: &[&str]| {
        let args = [&["generate", "--rows", "200k", "--keys", "37"], more].concat();
        folder.coord(&args).ok().to_owned()
    };
    let piped = generate(&["--seed", "5", "-j", "1"]);
    assert_eq!(generate(&["--seed", "5", "-j", "3", "-o", "rows.txt"]), "");
    assert!(folder.read("rows.txt") == piped);
    assert!(generate(&["--seed", "6"]) != piped);

    folder.coord(&["run", "--stats-json", "stats.json", "rows.txt"]).ok();
    let stats = folder.json("stats.json");
    assert_eq!([&stats["rows"], &stats["groups"]], [200_000, 37]);
}

#[test]
fn stats_json_says_what_each_worker_did() {
    let (site, (content, want)) = (Site::new(), readings(20_000, 50));
    site.folder.write("in.txt", &content);
    for (mode, processes) in MODES[1..].iter().zip([3, 2]) {
        let args = ["run", "--range-size", "8KiB", "--stats-json", "stats.json", "in.txt"];
        assert_eq!(site.folder.coord(&[&args, *mode].concat()).ok(), want);

        let stats = site.folder.json("stats.json");
        let workers = stats["workers"].as_array().unwrap();
        let each = |field: &str| -> Vec<u64> {
            workers.iter().map(|worker| worker[field].as_u64().unwrap()).collect()
        };
        for (field, total) in [("rows", 20_000), ("bytes", content.len() as u64)] {
            assert_eq!(stats[field], total);
            assert_eq!(each(field).iter().sum::<u64>(), total);
        }
        assert_eq!([&stats["groups"], &stats["retries"]], [50, 0]);
        assert!(stats["seconds"].as_f64() > Some(0.0));
        let pids: std::collections::HashSet<_> = each("pid").into_iter().collect();
        assert_eq!(pids.len(), processes);
        for worker in workers {
            let cpus: Vec<_> =
                worker["cpus"].as_array().unwrap().iter().map(Value::as_u64).collect();
            assert!(cpus[0].is_some() && cpus.is_sorted(), "{worker}");
            assert!(worker["ranges"].as_u64() > Some(0), "{worker}");
            for field in ["address", "numa_node", "kernel", "io", "huge_page_bytes", "seconds"] {
                assert!(worker.get(field).is_some(), "no {field} in {worker}");
            }
        }
    }
}

#[test]
fn stats_go_to_standard_error() {
    let (content, want) = readings(300, 4);
    for done in Site::new().in_each_mode(content, &["run", "--stats"]) {
        assert_eq!(done.ok(), want);
        assert!(done.stderr.contains("300 rows, 4 groups"), "{}", done.stderr);
    }
}

#[test]
fn an_output_file_is_replaced_whole_or_not_at_all() {
    let (folder, (content, want)) = (Folder::new(), readings(100, 5));
    folder.write("good.txt", &content);
    folder.write("bad.txt", format!("{content}k0;warm\n"));
    folder.write("out", "earlier");

    folder.coord(&["run", "-o", "out", "bad.txt"]).fails(1, &["bad.txt:101:"]);
    assert_eq!(folder.read("out"), "earlier");
    assert_eq!(folder.coord(&["run", "-o", "out", "good.txt"]).ok(), "");
    assert_eq!(folder.read("out"), want);
    assert_eq!(folder.path().read_dir().unwrap().count(), 3, "a temporary file is left");

    folder.coord(&["run", "-o", "./good.txt", "good.txt"]).fails(2, &["is an input"]);
    assert_eq!(folder.read("good.txt"), content);
    folder.coord(&["run", "-o", "nowhere/out", "good.txt"]).fails(3, &["nowhere/out"]);
}
