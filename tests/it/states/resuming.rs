//! `--state`.

use super::{append, bytes, gives, remove, resume, rows, sum};
use crate::faults::folder_with_input;
use crate::faults::run::Run;
use crate::sources::{SUM, gzip, piped};
use crate::support::Folder;

#[test]
fn a_last_line_with_no_end_waits() {
    let folder = Folder::new();
    folder.write("in.csv", "k,v\na,1\na,2");
    assert!(gives(&folder, &["in.csv"], 1, 1).contains("--final"));
    append(&folder, "in.csv", "0\na,300");
    gives(&folder, &["in.csv"], 21, 1);
    gives(&folder, &["--final", "in.csv"], 321, 1);
    gives(&folder, &["--final", "in.csv"], 321, 0);
    append(&folder, "in.csv", "0\n");
    resume(&folder, &["in.csv"]).fails(3, &["edited"]);
}

#[test]
fn a_quoted_cell_that_is_still_open_waits() {
    for (line_end, split) in [("\n", &[][..]), ("\r\n", &["--range-size", "7"]), ("\r", &[])] {
        let (folder, args) =
            (Folder::new(), [split, &["--quote=\"", "--on-error", "skip", "in.csv"]].concat());
        let add = |text: &str| append(&folder, "in.csv", &text.replace('\n', line_end));
        add("k,v,t\na,1,\"x\"\n");
        gives(&folder, &args, 1, 1);
        add("a,20,\"first\na,5000,y\n");
        for _ in 0..2 {
            assert!(gives(&folder, &args, 1, 0).contains("a quoted cell is still open"));
        }
        add("last, of three\"\na,300,x\n");
        gives(&folder, &args, 321, 2);
    }
}

#[test]
fn a_rotation_during_a_run_is_no_failure() {
    for is_by_copy in [false, true] {
        let folder = Folder::new();
        folder.write("logs/app.log", format!("id,k,v\n{}", rows(0..20_000)));
        let flags = ["--state", "state", "--range-size", "256", "--stats-json", "stats", "logs"];
        let mut run = Run::spawn(&mut folder.coord_command(&[&SUM[..], &flags].concat()));
        (0..20).for_each(|_| _ = run.until(&["result received"]));
        match is_by_copy {
            true => _ = folder.write("logs/app.log.1", bytes(&folder, "logs/app.log")),
            false => super::rename(&folder, "logs/app.log", "logs/app.log.1"),
        }
        folder.write("logs/app.log", format!("id,k,v\n{}", rows(20_000..20_007)));
        run.until(&["the input was rotated"]);
        assert_eq!(run.finish().ok(), "k,v_sum\na,20007\n");
        // The ranges that were merged before the rotation were not read again.
        assert_eq!(folder.json("stats")["rows"], 20_007);
        gives(&folder, &["logs"], 20_007, 0);
    }
}

#[test]
fn an_archive_needs_no_last_line_end() {
    let folder = Folder::new();
    folder.write("logs/in.csv", "k,v\na,1\na,2");
    gives(&folder, &["logs"], 1, 1);
    remove(&folder, "logs/in.csv");
    folder.write("logs/in.csv.gz", gzip(b"k,v\na,1\na,2"));
    gives(&folder, &["logs"], 3, 1);
    gives(&folder, &["logs"], 3, 0);
}

#[test]
fn edited_and_replaced_files_are_refused() {
    let (folder, middle) = (Folder::new(), rows(1..3000));
    let write = |first: &str, last: &str| {
        folder.write("in.csv", format!("id,k,v\n{first}\n{middle}{last}\n"))
    };
    write("0,a,1", "3000,a,1");
    gives(&folder, &["in.csv"], 3001, 3001);
    let before = bytes(&folder, "state");
    for (first, last) in [("0,a,2", "3000,a,1"), ("0,a,1", "3000,a,2"), ("0,a,1", "")] {
        write(first, last);
        resume(&folder, &["--allow-replaced", "in.csv"]).fails(3, &["in.csv", "edited"]);
    }
    folder.write("in.csv", format!("id,k,v\n{}", rows(5000..5002)));
    resume(&folder, &["in.csv"]).fails(3, &["in.csv", "--allow-replaced"]);
    assert_eq!(bytes(&folder, "state"), before);
    gives(&folder, &["--allow-replaced", "in.csv"], 3003, 2);
}

#[test]
fn a_failed_run_leaves_every_file_as_it_was() {
    let folder = Folder::new();
    folder.write("in.csv", "k,v\na,1\n");
    folder.write("notes", "no state");
    gives(&folder, &["in.csv"], 1, 1);
    let before = bytes(&folder, "state");
    append(&folder, "in.csv", "a,1\na,x\n");
    resume(&folder, &["in.csv"]).fails(1, &["in.csv:4: "]);
    folder.coord(&["run", "-g", "v", "--state", "state", "in.csv"]).fails(2, &["another question"]);
    sum(&folder, &["--state", "notes", "in.csv"]).fails(2, &["notes", "no state"]);
    sum(&folder, &["--state", "in.csv", "in.csv"]).fails(2, &["in.csv"]);
    piped(&folder, &[&SUM[..], &["--state", "state", "-"]].concat(), b"k,v\n")
        .fails(2, &["a pipe"]);
    assert_eq!((bytes(&folder, "state"), folder.read("notes")), (before, "no state".into()));
    assert_eq!(folder.path().read_dir().unwrap().count(), 4);
}

#[test]
fn two_runs_on_one_state_do_not_both_go_ahead() {
    let (folder, want) = folder_with_input();
    let mut first = Run::start(&folder, &["--state", "state", "--range-size", "512"]);
    first.until(&["result received"]);
    folder.coord(&["run", "--state", "state", "in.txt"]).fails(3, &["another run"]);
    assert_eq!(first.finish().ok(), want);
    assert_eq!(folder.coord(&["merge", "state"]).ok(), want);
}

#[test]
fn a_killed_run_goes_on_from_its_checkpoint() {
    let (folder, want) = folder_with_input();
    let flags = ["--state", "state", "--checkpoint", "0.001", "--range-size", "512"];
    let mut killed = Run::start(&folder, &flags);
    while !folder.path().join("state").exists() {
        killed.until(&["result received"]);
    }
    drop(killed);
    assert_eq!(
        folder.coord(&["run", "--state", "state", "--stats-json", "stats", "in.txt"]).ok(),
        want
    );
    assert!((1..30_000).contains(&folder.json("stats")["rows"].as_u64().unwrap()));
}

#[test]
fn a_statement_keeps_the_types_that_its_state_has() {
    let folder = Folder::new();
    let run = || folder.coord(&["sql", "--state", "state", "SELECT max(v) AS most FROM 'in.csv'"]);
    folder.write("in.csv", "k,v\na,9\nb,10\n");
    assert_eq!(run().ok(), "most\n10\n");
    append(&folder, "in.csv", "c,x\n");
    run().fails(1, &["in.csv:4: "]);
}

#[test]
fn a_counted_last_line_with_no_end_stays_known() {
    for text in ["k,v\na,1\na,1".into(), format!("id,k,v\n{}", rows(0..2000).trim_end())] {
        let (folder, count) = (Folder::new(), text.lines().count() as u64 - 1);
        folder.write("in.csv.gz", gzip(text.as_bytes()));
        gives(&folder, &["in.csv.gz"], count, count);
        folder.write("in.csv", &text);
        gives(&folder, &["in.csv"], count, 0);
        append(&folder, "in.csv", &format!("\n{}\n", text.lines().last().unwrap()));
        gives(&folder, &["in.csv"], count + 1, 1);
    }
}

#[test]
fn other_reading_flags_and_a_state_among_the_inputs_are_refused() {
    let folder = Folder::new();
    folder.write("logs/in.csv", "k,v\na,1\na,9\n");
    gives(&folder, &["logs"], 10, 2);
    resume(&folder, &["--na", "9", "logs"]).fails(2, &["--na '9'"]);
    sum(&folder, &["--state", "logs/state", "logs"]).fails(2, &["among the inputs"]);
}

#[test]
fn later_files_are_held_against_earlier_ones_as_in_one_run() {
    for (first, later, question, code, said) in [
        ("k,v\na,$5\n", "k,v\na,€7\n", ["-g", "k", "-f", "v"], 1, "€"),
        ("k,a,b\nx,1,100\n", "k,b,a\nx,100,1\n", ["-g", "1", "-f", "2"], 2, "first.csv"),
    ] {
        let folder = Folder::new();
        let run = |args: &[&str]| folder.coord(&[&["run", "-H"], &question[..], args].concat());
        folder.write("first.csv", first);
        folder.write("later.csv", later);
        run(&["first.csv", "later.csv"]).fails(code, &[said]);
        run(&["--state", "state", "first.csv"]).ok();
        remove(&folder, "first.csv");
        run(&["--state", "state", "later.csv"]).fails(code, &[said]);
        run(&["--save", "later.state", "later.csv"]).ok();
        folder.coord(&["merge", "state", "later.state"]).fails(code, &[said]);
    }
}

#[test]
fn a_flag_of_the_layout_may_change_only_if_that_changes_nothing() {
    let folder = Folder::new();
    folder.write("a.csv", "k,v\nk,v\na,1\n");
    folder.write("b.csv", "k,v\nk,v\na,2\n");
    gives(&folder, &["--skip", "1", "a.csv"], 1, 1);
    resume(&folder, &["b.csv"]).fails(2, &["--skip 1"]);
    gives(&folder, &["--skip", "1", "-d", ",", "a.csv", "b.csv"], 3, 1);
    folder.write("c.csv", "k,v\na,1\n");
    let count =
        |flag| folder.coord(&["sql", "SELECT count(*)", flag, "--state", "counts", "c.csv"]);
    count("--header").ok();
    count("--no-header").fails(2, &["--no-header"]);
}
