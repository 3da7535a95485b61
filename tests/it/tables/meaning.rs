//! A file is read the same way for every question: adding a column or a statistic changes no other output.

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};

use super::prints;
use crate::support::Folder;

const CASES: u64 = 60;
const NAMES: [&str; 3] = ["a", "b", "c"];

/// The cells that a column of each kind draws from.
const KINDS: [&[&str]; 11] = [
    &["1", "25", "950", "NA"],
    &["1.200", "2.500", "48.137"],
    &["1.200", "950", "0.125"],
    &["1,5", "2,25", "7"],
    &["1.200,50", "3,25", "3.000"],
    &["1,200.50", "3.25", "12"],
    &["$5", "$1,200.00", "($3.50)"],
    &["192.168.100.200", "172.217.169.110"],
    &["red", "green", "blue", ""],
    &["2026-03-01", "2026-03-02"],
    &["5", "soon", "6", "7"],
];
/// Lines that may stand above the header, among the rows, and below them.
const TOPS: [&str; 4] = ["", "", "Report\n\n", "# exported\n"];
const ASIDES: [&str; 5] = ["# checked\n", "# by;me;today\n", "a;b;c\n", ";;\n", "\n"];
const ENDS: [&str; 5] =
    ["", "", "\nSource: a survey\n", "\nNote;see the;other page\n", "Total;3;3\n"];

fn pick<T: Copy>(random: &mut SmallRng, choices: &[T]) -> T {
    choices[random.random_range(0..choices.len())]
}

fn table(random: &mut SmallRng) -> String {
    let kinds = NAMES.map(|_| pick(random, &KINDS));
    let mut text = format!("{}{}\n", pick(random, &TOPS), NAMES.join(";"));
    for _ in 0..random.random_range(2..8) {
        text += &(kinds.map(|cells| pick(random, cells)).join(";") + "\n");
        if random.random_ratio(1, 8) {
            text += pick(random, &ASIDES);
        }
    }
    text + pick(random, &ENDS)
}

fn statistic(random: &mut SmallRng) -> String {
    let form = pick(
        random,
        &["count(*)", "count(#)", "sum(#)", "sum(#)", "max(#)", "first(#)", "count(DISTINCT #)"],
    );
    form.replace('#', pick(random, &NAMES))
}

#[test]
fn adding_a_column_or_a_statistic_changes_no_other_output() {
    let (folder, mut compared) = (Folder::new(), 0);
    for seed in 0..CASES {
        let random = &mut SmallRng::seed_from_u64(seed);
        let text = table(random);
        folder.write("in.txt", &text);
        let answer = |outputs: String| {
            let done =
                folder.coord(&["sql", "--format=jsonl", &format!("SELECT {outputs}"), "in.txt"]);
            assert!(matches!(done.code, Some(0..=2)), "seed {seed}: {}", done.stderr);
            (done.code == Some(0))
                .then(|| serde_json::from_str::<serde_json::Value>(&done.stdout).unwrap())
        };
        let [one, other] = [(); 2].map(|()| statistic(random));
        let Some(both) = answer(format!("{one} AS one_, {other} AS other_")) else { continue };
        for (alone, name) in [(&one, "one_"), (&other, "other_")] {
            let Some(own) = answer(format!("{alone} AS {name}")) else { continue };
            assert_eq!(own[name], both[name], "seed {seed}: {one} and {other} of\n{text}");
            compared += 1;
        }
    }
    // Refusing them all would prove nothing.
    assert!(compared >= CASES / 2, "{compared}");
}

#[test]
fn each_column_has_its_own_spelling() {
    prints(
        "a;b;c\n48.137;1.200,50;(2)\n0.5;2,50;1,000.5\n",
        "-f a,b,c -a sum",
        "a_sum,b_sum,c_sum\n48.637,1203,998.5",
    );
}

#[test]
fn lines_are_rows_or_not_whichever_columns_are_read() {
    for aside in ["# then, later\nb,2\n", "b,2\n\nSource,the ministry\n", "\"k\",\"v\"\nb,2\n"] {
        let content = format!("k,v\na,1\n{aside}");
        prints(&content, "-a rows", "rows\n2");
        prints(&content, "-g k", "k,count\na,1\nb,1");
        prints(&content, "-f v -a count", "v_count\n2");
    }
    // Each ends in a row with words for its number, and not in a footer.
    prints("k,v\na,1\n\na,2\n\nb,not known\n", "-g k", "k,count\na,2\nb,1");
    prints("k,v,w\na,1,x\na,2,x\n\nb,not known,y\n", "-g k", "k,count\na,2\nb,1");
    prints("k   v\na   1\nk v\nbb 2\n", "-W -g k", "k,count\na,1\nbb,1");
}

#[test]
fn a_blank_after_every_separator_is_no_part_of_a_cell() {
    let folder = Folder::new();
    let lengths = |content: &str| {
        folder.write("in.txt", content);
        folder.coord(&["sql", "SELECT sum(length(k)) AS n", "in.txt"]).ok().to_owned()
    };
    assert_eq!(lengths("id, k, v\n1, a, 1\n2,  b, 2\n"), "n\n2\n");
    assert_eq!(lengths("id, k, v\n1, \" a\", 1\n2, b, 2\n"), "n\n3\n");
    assert_eq!(lengths("id,k,v\n1, a,1\n2,b,2\n"), "n\n3\n");
}

#[test]
fn a_folder_that_spells_a_truth_is_not_passed_over_for_its_case() {
    let folder = Folder::new();
    for name in ["d/flag=False", "d/flag=True"] {
        std::fs::create_dir_all(folder.path().join(name)).unwrap();
        folder.write(&format!("{name}/1.csv"), "k,v\na,1\n");
    }
    assert_eq!(
        folder.coord(&["sql", "SELECT sum(v) AS n WHERE flag = 'true'", "d"]).ok(),
        "n\n1\n"
    );
}
