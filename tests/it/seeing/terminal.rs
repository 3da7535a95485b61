use std::process::{Command, Stdio};

use crate::support::{Done, Folder};

/// Runs `brc-coord ARGS in.csv` on a terminal of so many columns.
fn on_terminal(columns: usize, text: &str, args: &str) -> Done {
    let folder = Folder::new();
    folder.write("in.csv", text);
    let command = format!("stty cols {columns} rows 24; \"$PROGRAM\" {args} --quiet in.csv");
    let mut script = Command::new("script");
    script.args(["-qec", &command, "/dev/null"]).env("PROGRAM", env!("CARGO_BIN_EXE_brc-coord"));
    let done = Done::from(script.stdin(Stdio::null()).current_dir(folder.path()).output().unwrap());
    Done { stdout: done.stdout.replace("\r\n", "\n"), ..done }
}

#[test]
fn long_keys_are_shortened_to_fit() {
    let text = format!("k,v\n/api/{}/17,1\n{},2\n", "x".repeat(90), "日".repeat(30));
    let want = "k                  v_sum\n/api/xxx…xxxxx/17      1\n日日日日…日日日日      2\n";
    assert_eq!(on_terminal(24, &text, "run -gk -fv -asum").ok(), want);
}

#[test]
fn a_wide_table_goes_on_in_blocks_and_no_number_is_cut() {
    let long = "123456789012345678901234567890";
    let done = on_terminal(20, &format!("k,v,w\na,1,{long}\n"), "run -gk -fv,w -acount,min");
    let want = format!(
        "k  v_count  v_min\na        1      1\n\nk  w_count\na        1\n\nk  {:>30}\na  {long}\n",
        "w_min"
    );
    assert_eq!(done.ok(), want);
}

#[test]
fn bytes_are_not_sent_to_a_terminal() {
    let done = on_terminal(80, "k,v\na,1\n", "run -gk --format parquet");
    assert_eq!(done.code, Some(2), "{}", done.stdout);
}
