//! Over random files, flags agree with the statement that they stand for, and no statistic changes another.

use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

use crate::support::Folder;

const FILES: u64 = 40;
const NAMES: [&str; 5] = ["k", "t", "a", "b", "c"];
/// The cells of a column come from one of these.
const COLUMNS: [&[&str]; 9] = [
    &["1", "2", "30", "-4"],
    &["2.5", "2.50", "10", "NA", ""],
    &["007", "010", "042", "NA"],
    &["1", "1.0", "01", ""],
    &["NA", "EU", "None", "US", ""],
    &["2026-01-05", "2025-12-31", "NA", ""],
    &["true", "false", ""],
    &["192.168.100.200", "172.217.169.110"],
    &["1.250", "0.125", "7"],
];
/// Each with its twin, in which `@` stands for the column.
const STATISTICS: [(&str, &str); 10] = [
    ("count", "count(@)"),
    ("missing", "count(*) - count(@)"),
    ("distinct", "count(DISTINCT @)"),
    ("first", "first(@) FILTER (WHERE @ IS NOT NULL)"),
    ("last", "last(@) FILTER (WHERE @ IS NOT NULL)"),
    ("sum", "sum(@)"),
    ("max", "max(@::DOUBLE)"),
    ("mean", "avg(@::DOUBLE)"),
    ("p90", "quantile_cont(@::DOUBLE, 0.9)"),
    ("stddev", "stddev(@)"),
];
const KEYS: [(&str, &str); 3] =
    [("k", "k"), ("t:day", "strftime(t, '%Y-%m-%d')"), ("t:weekday", "isodow(t)")];
const FILTERS: [(&str, &str); 4] = [
    ("k != q", "k <> 'q'"),
    ("t >= 2026-03-02", "t >= '2026-03-02'"),
    ("k < y", "k < 'y'"),
    ("t < 2027", "true"),
];

/// As CSV, or as JSON Lines with every cell in a string.
fn file(random: &mut SmallRng) -> String {
    let (is_json, columns) =
        (random.random_ratio(1, 3), [(); 3].map(|()| *COLUMNS.choose(random).unwrap()));
    let mut text = if is_json { String::new() } else { NAMES.join(",") + "\n" };
    for row in 0..random.random_range(8..30) {
        let time = format!("2026-03-0{}T10:00:00Z", random.random_range(1..4));
        let values =
            columns.map(|cells| if row == 0 { cells[0] } else { cells.choose(random).unwrap() });
        let cells = [*["x", "y", "q"].choose(random).unwrap(), &time].into_iter().chain(values);
        let members =
            NAMES.iter().zip(cells.clone()).map(|(name, cell)| format!("\"{name}\":\"{cell}\""));
        text += &match is_json {
            true => format!("{{{}}}\n", members.collect::<Vec<_>>().join(",")),
            false => cells.collect::<Vec<_>>().join(",") + "\n",
        };
    }
    text
}

/// The cells under the header, column by column. `None` if the question is refused.
fn answer(folder: &Folder, args: &[&str]) -> Option<Vec<Vec<String>>> {
    let done = folder.coord(&[args, &["in.txt"]].concat());
    assert!(matches!(done.code, Some(0..=2)), "{args:?}: {}", done.stderr);
    let width = done.stdout.lines().next()?.split(',').count();
    let column = |index| {
        done.stdout
            .lines()
            .skip(1)
            .map(|row| row.split(',').nth(index).unwrap().to_owned())
            .collect()
    };
    Some((0..width).map(column).collect())
}

#[test]
fn flags_agree_with_their_twin_and_no_statistic_changes_another() {
    let (mut twins, mut pairs) = (0, 0);
    for seed in 0..FILES {
        let (random, folder) = (&mut SmallRng::seed_from_u64(seed), Folder::new());
        folder.write("in.txt", file(random));
        let (&(key, key_twin), &(filter, filter_twin)) =
            (KEYS.choose(random).unwrap(), FILTERS.choose(random).unwrap());
        let (mut statistics, mut columns) = (STATISTICS, ["a", "b", "c"]);
        statistics[..if seed % 2 == 0 { 5 } else { STATISTICS.len() }].shuffle(random);
        columns.shuffle(random);
        let [(statistic, twin), (another, another_twin), ..] = statistics;
        let with_flags = |columns: &str, statistics: &str| {
            answer(&folder, &["run", "-g", key, "--where", filter, "-f", columns, "-a", statistics])
        };
        let in_sql = |items: &str| {
            answer(
                &folder,
                &[
                    "sql",
                    &format!("SELECT {key_twin} AS key, {items} WHERE {filter_twin} GROUP BY 1"),
                ],
            )
        };
        let item = twin.replace('@', columns[0]) + " AS one";
        let others = columns[..2]
            .iter()
            .map(|name| format!(", {} AS more_{name}", another_twin.replace('@', name)));
        let Some(alone) = with_flags(columns[0], statistic) else { continue };
        if let Some(answer) = in_sql(&item) {
            twins += 1;
            assert_eq!(answer, alone, "seed {seed}: {item}");
        }
        let larger = [
            with_flags(&columns[..2].join(","), &format!("{statistic},{another}")),
            in_sql(&(item.clone() + &others.collect::<String>())),
        ];
        for answer in larger.into_iter().flatten() {
            pairs += 1;
            assert_eq!(answer[..2], alone, "seed {seed}: {statistic} beside {another}");
        }
    }
    assert!(
        twins > FILES / 2 && pairs > FILES,
        "only {twins} twins and {pairs} pairs were answered"
    );
}
