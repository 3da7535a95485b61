//! A run under a tiny memory limit spills, and prints the bytes that an unlimited one does.

use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::support::{Folder, prints};

const ROWS: usize = 3000;
/// Some spell the same text.
const SPELLINGS: [(&str, &str); 6] =
    [("k", ""), ("k", " "), ("K", ""), ("\u{e9}", ""), ("e\u{301}", ""), ("", "")];
const QUESTIONS: [&str; 12] = [
    "run -g k -f v",
    "run -g k -f v -a median,p99,stddev,first --sort v_median --desc",
    "run -g k -f v -a mean --sort v_mean --limit 30",
    "run -g k -f v -a share,p10 --ignore-case --format json",
    "run -g n,k -f t -a distinct,last --format table",
    "run -g n,t -a rows --sort rows --desc --limit 2 --per n",
    "run -f v,n -a p0,median,p99.9,p100,distinct",
    "run -f v -a p33 --approx",
    "sql SELECT k, mode(t), count(DISTINCT v), arg_max(t, v), max(v, 3)[3] GROUP BY 1 ORDER BY 3, 2 DESC",
    "sql SELECT mode(t), mode(k), median(v), approx_count_distinct(t)",
    "sql SELECT t, sum(v) / count(*) AS m GROUP BY 1 HAVING count(v) > 0 ORDER BY m NULLS FIRST LIMIT 900 OFFSET 40",
    "sql SELECT DISTINCT count(*), max(n) GROUP BY t",
];

fn table(random: &mut SmallRng) -> String {
    let [keys, texts, values] = [(); 3].map(|()| *[2, 60, 100_000].choose(random).unwrap());
    let row = |_| {
        let ((before, after), key) =
            (SPELLINGS.choose(random).unwrap(), random.random_range(0..keys));
        let value = match (random.random_range(0..200), random.random_range(0..values)) {
            (0, _) => String::new(),
            (1, value) => format!("{value}e40"),
            (2..50, value) => format!("-{value}.25"),
            (_, value) => value.to_string(),
        };
        format!(
            "{before}{key}{after},{},t{},{value}\n",
            random.random_range(0..12),
            random.random_range(0..texts)
        )
    };
    "k,n,t,v\n".to_owned() + &(0..ROWS).map(row).collect::<String>()
}

#[test]
fn random_questions_under_tiny_limits() {
    let mut spilled = 0;
    for seed in 0..3 * QUESTIONS.len() {
        let (folder, random) = (Folder::new(), &mut SmallRng::seed_from_u64(seed as u64));
        folder.write("in.txt", table(random));
        let question = QUESTIONS[seed % QUESTIONS.len()];
        let words: Vec<&str> = match question.strip_prefix("sql ") {
            Some(statement) => vec!["sql", statement],
            None => question.split(' ').collect(),
        };
        let limit = ["4k", "30k", "150k"][seed / QUESTIONS.len()];
        let split =
            *[["--local", "1"], ["--local", "2"], ["--range-size", "20k"]].choose(random).unwrap();
        let free = folder.coord(&[&words[..], &["in.txt"]].concat());
        let flags =
            ["--memory-limit", limit, "--temp-dir", ".", "--stats-json", "stats.json", "in.txt"];
        let held = folder.coord(&[&words[..], &split, &flags].concat());
        assert!(held.ok() == free.ok(), "seed {seed}: {question}");
        let notes = |stderr: &str| {
            stderr.lines().filter(|line| !line.contains("is in memory")).collect::<String>()
        };
        assert_eq!(notes(&held.stderr), notes(&free.stderr), "seed {seed}: {question}");
        spilled += usize::from(folder.json("stats.json")["spilled_bytes"] != 0);
    }
    assert!(spilled > 2 * QUESTIONS.len(), "only {spilled} runs spilled");
}

#[test]
fn bad_rows_keep_their_lines_and_their_order_when_spilled() {
    let folder = Folder::new();
    let bad: String = (0..20_000).map(|row| format!("k,x{row}\n")).collect();
    folder.write("in.txt", format!("k,v\nk,1\n{bad}"));
    let run = |more: &[&str]| {
        let flags = [
            "run",
            "-g",
            "k",
            "-f",
            "v",
            "-a",
            "sum",
            "-H",
            "--memory-limit",
            "100k",
            "--rejects",
            "bad.txt",
        ];
        folder.coord(&[&flags[..], more, &["in.txt"]].concat())
    };
    assert_eq!(run(&[]).ok(), "k,v_sum\nk,1\n");
    assert!(folder.read("bad.txt") == bad);
    run(&["--max-errors", "19000"]).fails(1, &["in.txt:19003:", "x19000"]);
}

#[test]
fn a_key_that_is_printed_with_a_rare_blank_makes_its_column_text() {
    let want = "k,count\n1,1\n10,1\n2\u{a0},1\n30,1";
    prints("k,v\n30,1\n2\u{a0},1\n10,1\n1,1\n", &["-H", "-g", "k"], want);
}

#[test]
fn a_folder_that_is_missing_or_is_memory_is_pointed_out() {
    let folder = Folder::new();
    folder.write("in.txt", "a;1\n");
    folder.coord(&["run", "--temp-dir", "nowhere", "in.txt"]).fails(2, &["--temp-dir", "folder"]);
    if cfg!(target_os = "linux") {
        let done =
            folder.coord(&["run", "--memory-limit", "10", "--temp-dir", "/dev/shm", "in.txt"]);
        assert!(
            done.ok() == "{a=1.0/1.0/1.0}\n"
                && done.stderr.contains("warning: /dev/shm is in memory")
        );
    }
}

#[test]
fn what_cannot_be_spilled_is_refused_in_time() {
    let folder = Folder::new();
    let refuses = |args: &[&str], cause| {
        folder
            .coord(&[args, &["--memory-limit", "64MiB"]].concat())
            .fails(1, &[cause, "--memory-limit"]);
    };
    let names = |count| Vec::from_iter((0..count).map(|index| format!("c{index}"))).join(",");
    folder.write("wide.csv", format!("{}\n{}\n", names(9000), ["1"; 9000].join(",")));
    refuses(&["run", "-f", &names(3000), "wide.csv"], "so many columns");
    refuses(&["describe", "-H", "wide.csv"], "so many columns");
    refuses(&["run", "-f", &names(100), "-o", "out.parquet", "wide.csv"], "Parquet");
    let patterns =
        Vec::from_iter((0..12).map(|index| format!(r"count_if(c1::TEXT ~ '\pL{{9}}{index}')")));
    refuses(&["sql", &format!("SELECT {}", patterns.join(",")), "wide.csv"], "patterns");
    folder.write("long.csv", format!("k,v\n{},1\n", "k".repeat(3 << 20)));
    refuses(&["run", "-g", "k", "long.csv"], "so long");
    assert_eq!(
        folder.coord(&["run", "-f", "v", "-a", "sum", "--memory-limit", "64MiB", "long.csv"]).ok(),
        "v_sum\n1\n"
    );
}
