//! Which questions a state answers, and what becomes of one whose cells an earlier release read otherwise.

use crate::support::Folder;

#[test]
fn what_follows_the_groups_may_change() {
    let folder = Folder::new();
    let ask = |statement| folder.coord(&["sql", "--state", "state", statement, "in.csv"]);
    folder.write("in.csv", "k,v,w\na,1,x\nb,5,y\n");
    assert_eq!(
        ask("SELECT k, sum(v) AS s, count(DISTINCT w) AS n GROUP BY 1").ok(),
        "k,s,n\na,1,1\nb,5,1\n"
    );
    folder.write("in.csv", folder.read("in.csv") + "b,2,z\n");
    assert_eq!(ask("SELECT max(v) * 2 AS m, k GROUP BY k HAVING sum(v) > 2").ok(), "m,k\n10,b\n");
    assert_eq!(
        ask("SELECT count(DISTINCT w) AS n GROUP BY k ORDER BY avg(v) DESC").ok(),
        "n\n2\n1\n"
    );
    for other in [
        "SELECT k, median(v) GROUP BY 1",
        "SELECT k, sum(v) WHERE v > 1 GROUP BY 1",
        "SELECT w, sum(v) GROUP BY 1",
    ] {
        ask(other).fails(2, &["another question"]);
    }
}

#[test]
fn flags_may_ask_for_what_the_state_has_kept() {
    let folder = Folder::new();
    let ask = |statistics| {
        folder.coord(&["run", "-f", "v", "-a", statistics, "--state", "state", "in.csv"])
    };
    folder.write("in.csv", "k,v\na,1\nb,5\n");
    assert_eq!(ask("sum").ok(), "v_sum\n6\n");
    assert_eq!(ask("max,mean").ok(), "v_max,v_mean\n5,3\n");
    ask("p50").fails(2, &["another question"]);
}

#[test]
fn days_whose_samples_differ_a_little_merge() {
    let folder = Folder::new();
    for (name, rows) in [("1", "a,1\na,2\n"), ("2", "a,NA\na,3\n"), ("3", "a,\nb,\n")] {
        folder.write("in.csv", format!("k,v\n{rows}"));
        folder.coord(&["run", "-f", "v", "-a", "distinct", "--save", name, "in.csv"]).ok();
        std::fs::rename(folder.path().join("in.csv"), folder.path().join(format!("{name}.csv")))
            .unwrap();
    }
    assert_eq!(folder.coord(&["merge", "1", "2", "3"]).ok(), "v_distinct\n3\n");
    assert_eq!(folder.coord(&["merge", "2", "3", "1"]).ok(), "v_distinct\n3\n");
}

/// A folder with a file, and the name of a state that the release made of it.
fn of_the_release(file: &str) -> (Folder, String) {
    let kept = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/it/states/kept/1-meanings");
    let (folder, state) = (Folder::new(), file.split('.').next().unwrap().to_owned() + ".state");
    for name in [file, &state] {
        folder.write(name, std::fs::read(format!("{kept}/{name}")).unwrap());
    }
    (folder, state)
}

#[test]
fn a_state_whose_meaning_is_the_same_goes_on_under_the_new_binder() {
    let (folder, state) = of_the_release("unchanged.csv");
    folder.write("new.csv", "t,v\n2026-03-02T13:00:00Z,7\n2026-03-02T14:00:00Z,5\n");
    let question = [
        "run",
        "-g",
        "t:day",
        "-f",
        "v",
        "-a",
        "sum,distinct,first,share",
        "--where",
        "t >= 2026-03",
    ];
    assert_eq!(
        folder.coord(&[&question[..], &["--state", &state, "new.csv"]].concat()).ok(),
        "t,v_sum,v_distinct,v_first,v_share\n2026-03-01,1,1,1,0.05\n2026-03-02,19,2,7,0.95\n"
    );
}

#[test]
fn a_state_whose_meaning_has_changed_prints_and_does_not_go_on() {
    for (file, question, printed, cause) in [
        ("spellings.csv", &["sql", "SELECT count(DISTINCT v) AS n"][..], "1", "2.50"),
        ("markers.csv", &["run", "-f", "v", "-a", "distinct"], "1", "NA"),
        ("empty.jsonl", &["sql", "SELECT count(e) AS n"], "1", "empty string"),
        ("lists.jsonl", &["sql", "SELECT sum(len(t)) AS n"], "5", "arrays"),
        ("blanks.csv", &["sql", "SELECT max(length(k)) AS n"], "2", "blank"),
    ] {
        let (folder, state) = of_the_release(file);
        folder.coord(&[question, &["--state", &state, file]].concat()).fails(2, &[cause, "merge"]);
        assert_eq!(folder.coord(&["merge", &state]).ok().lines().last(), Some(printed));
    }
}
