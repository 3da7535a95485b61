//! Logs that are read by name, and columns that come from a file's path.

mod absent;
mod documents;
mod envelopes;
mod json;
mod lines;
mod logfmt;
mod own_formats;
mod paths;
mod shifts;
mod values;

use crate::support::{Folder, prints, refuses};

const SUM: &[&str] = &["-g", "k", "-f", "v", "-a", "sum"];
const WANT: &str = "k,v_sum\na,4\nb,2";

/// A bad line stops the run with its number, or else is the only one that is skipped.
#[track_caller]
fn is_one_bad_row(good: &str, bad: &str, args: &[&str], cause: &str) {
    let folder = Folder::new();
    let good = format!("{good}\n").repeat(30);
    folder.write("clean.txt", good.repeat(2));
    folder.write("in.txt", format!("{good}{bad}\n{good}"));
    let run = |more: &[&str]| folder.coord(&[&["run"], args, more].concat());
    run(&["in.txt"]).fails(1, &["in.txt:31:", cause]);
    let skipping = run(&["--on-error", "skip", "--range-size", "999", "in.txt"]);
    assert_eq!(skipping.ok(), run(&["clean.txt"]).ok(), "{bad}");
    assert!(skipping.stderr.contains("skipped 1 bad row"), "{}", skipping.stderr);
}

#[test]
fn formats_mix_in_one_run() {
    let folder = Folder::new();
    folder.write("a.csv", "k,v\na,1\n");
    folder.write("b.jsonl", "{\"k\":\"b\",\"v\":2}\n");
    folder.write("c.log", "k=a v=3\n");
    assert_eq!(folder.coord(&[&["run"], SUM, &["."]].concat()).ok().trim_end(), WANT);
}

#[test]
fn tables_that_look_like_logs_stay_tables() {
    prints("k=a;1\nk=a;2\n", &["--format", "csv", "-a", "sum"], "c1,c2_sum\nk=a,3");
    prints("k,v\nk=a,1\nk=a,2\nv=b,3\n", SUM, "k,v_sum\nk=a,3\nv=b,3");
    prints("a=1,v\nb=1,2\n", &["-f", "v", "-a", "sum"], "v_sum\n2");
    prints("{};1\n", &["--format", "csv", "-a", "sum"], "c1,c2_sum\n{},1");
    prints("k,v\nk=a,1\nk=a,2\n", &["-g", "filename"], "filename,count\nin.txt,2");
    prints("#Fields: k,v\na,4\nb,2\n", SUM, WANT);
    prints("k=a v=1\nk=b v=1\n", &["-W", "-g", "2"], "c2,count\nv=1,2");
    refuses("k=a v=1\n", &["--input-format", "csv", "-g", "k"], 2, &["no column"]);
    refuses("k=a v=1\n", &["--input-format", "logfmt", "-W", "-g", "k"], 2, &["separator"]);
}
