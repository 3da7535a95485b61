//! `--rejects` with `--state`.

use super::{append, gives, resume};
use crate::faults::run::Run;
use crate::sources::SUM;
use crate::support::Folder;

#[test]
fn each_run_adds_its_bad_rows_and_a_failed_one_adds_none() {
    let (folder, args) = (Folder::new(), ["--rejects", "bad", "in.csv"]);
    folder.write("in.csv", "k,v\na,1\n");
    gives(&folder, &args, 1, 1);
    assert_eq!(folder.read("bad"), "");
    append(&folder, "in.csv", "a,one\n");
    gives(&folder, &args, 1, 0);
    gives(&folder, &args, 1, 0);
    append(&folder, "in.csv", "a,two\na,three\n");
    resume(&folder, &[&["--max-errors", "1", "--range-size", "4"], &args[..]].concat())
        .fails(1, &["--max-errors"]);
    assert_eq!(folder.read("bad"), "a,one\n");
    gives(&folder, &args, 1, 0);
    assert_eq!(folder.read("bad"), "a,one\na,two\na,three\n");
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}

#[test]
fn killed_runs_add_each_bad_row_once() {
    let folder = Folder::new();
    let bad = |number| format!("a,bad {number}\n");
    let rows = (0..1500).map(|number| "a,1\n".repeat(9) + &bad(number));
    folder.write("in.csv", String::from("k,v\n") + &rows.collect::<String>());
    let flags = ["--state", "state", "--rejects", "bad", "in.csv"];
    for ranges in [5, 23, 40] {
        let often = ["--checkpoint", "0.001", "--range-size", "64"];
        let mut killed =
            Run::spawn(&mut folder.coord_command(&[&SUM[..], &often, &flags].concat()));
        (0..ranges).for_each(|_| _ = killed.until(&["result received"]));
        while !folder.path().join("bad").exists() {
            killed.until(&["result received"]);
        }
        assert!(killed.process.try_wait().unwrap().is_none());
    }
    assert_eq!(super::sum(&folder, &flags).ok(), "k,v_sum\na,13500\n");
    assert!(folder.read("bad") == (0..1500).map(bad).collect::<String>());
}
