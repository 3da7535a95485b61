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

#[test]
fn no_format_hands_a_terminal_what_it_would_obey() {
    // An escape sequence, its one-character form, and a mark that turns the rest of the line around.
    let (text, key) = ("k,\u{7}v\na\u{1b}[2J\u{9b}\u{202e}z,1\n", r"a\u{1b}[2J\u{9b}\u{202e}z");
    let object =
        r#"{"k":"a\u001b[2J\u009b\u202ez","\u0007v_min":1,"\u0007v_mean":1,"\u0007v_max":1}"#;
    let header = r"k,\u{7}v_min,\u{7}v_mean,\u{7}v_max";
    for (format, want) in [
        ("brc", format!("{{{key}=1.0/1.0/1.0}}\n")),
        ("brc-lines", format!("{{\n    {key}=1.0/1.0/1.0\n}}\n")),
        ("csv", format!("{header}\n{key},1,1,1\n")),
        ("tsv", format!("{header}\n{key},1,1,1\n").replace(',', "\t")),
        ("jsonl", format!("{object}\n")),
        ("json", format!("[\n{object}\n]\n")),
    ] {
        let args = format!("run -gk -f2 -amin,mean,max --format {format}");
        assert_eq!(on_terminal(80, text, &args).ok(), want);
    }
}
