//! Formats, order and rounding.

use std::fmt::Write;

use super::{SUM, notes, prints, refuses, words};
use crate::support::Folder;

#[test]
fn each_format_has_its_shape() {
    let content = "k,v\n\"a\"\"\t\u{1b}\",1.50\n東京,NA\n";
    for (format, want) in [
        ("csv", "k,v_sum\n\"a\"\"\t\u{1b}\",1.5\n東京,"),
        ("tsv", "k\tv_sum\n\"a\"\"\t\u{1b}\"\t1.5\n東京\t"),
        ("table", "k           v_sum\na\"\\t\\u{1b}    1.5\n東京"),
        ("jsonl", "{\"k\":\"a\\\"\\t\\u001b\",\"v_sum\":1.5}\n{\"k\":\"東京\",\"v_sum\":null}"),
    ] {
        prints(content, &format!("{SUM} --format {format}"), want);
    }
    prints("k\n東京\nabcde\n", "-g k --format table", "k      count\nabcde      1\n東京       1");
    prints(
        "k\n7\n8\n",
        "-g k --format json",
        "[\n{\"k\":\"7\",\"count\":1},\n{\"k\":\"8\",\"count\":1}\n]",
    );
    prints("k\n", "-g k --format json", "[]");
}

#[test]
fn without_keys_there_is_one_group_even_of_no_rows() {
    prints(
        "a,b\n1,10\n2,NA\n",
        "-f a,b -a count,mean",
        "a_count,a_mean,b_count,b_mean\n2,1.5,1,10",
    );
    prints("v\n", "-f v", "v_count,v_min,v_mean,v_max\n0,,,");
    prints("v\n", "-f v -a sum", "v_sum\n\"\"");
}

#[test]
fn the_brc_format_says_what_it_cannot_show() {
    notes("a;1.25\n", "", "{a=1.3/1.3/1.3}", "more decimals");
    prints("v,k\n1,a\n", "-g k -f v --format brc", "{a=1.0/1.0/1.0}");
    refuses("k,v\na,1\n", &format!("{SUM} --format brc"), 2, &["--format csv"]);
}

#[test]
fn an_output_file_takes_its_format_from_its_name_and_survives_a_failure() {
    let folder = Folder::new();
    folder.write("in.csv", "k,v\na,1\n");
    folder.write("bad.csv", "k,v\na,x\n");
    assert_eq!(folder.coord(&words("run -g k -o out.TSV in.csv")).ok(), "");
    folder.coord(&words("run -f v -o out.TSV bad.csv")).fails(1, &["bad.csv:2:"]);
    assert_eq!(folder.read("out.TSV"), "k\tcount\na\t1\n");
    folder.coord(&words("run -g k -o in.csv in.csv")).fails(2, &["is an input"]);
}

#[test]
fn a_column_of_numbers_sorts_by_value() {
    let want = "a,b,count\n-1e3,x,1\n-0,x,1\n0,x,1\n07,x,1\n7,10,1\n7,9,1\n10,x,1";
    prints("a,b\n10,x\n7,9\n7,10\n07,x\n0,x\n-0,x\n-1e3,x\n", "-g a,b", want);
    let (low, high) = ("99999999999999999999", "100000000000000000000");
    prints(format!("k\n{high}\n{low}\n"), "-g k", &format!("k,count\n{low},1\n{high},1"));
}

#[test]
fn sorting_by_a_statistic_puts_ties_by_key_and_empty_cells_last() {
    let content = "k,v\nd,2\nb,NA\nc,-3\na,1\na,3\ne,10\n";
    let mean = "-g k -f v -a mean";
    prints(content, &format!("{mean} --sort v_mean"), "k,v_mean\nc,-3\na,2\nd,2\ne,10\nb,");
    prints(content, &format!("{mean} --sort v_mean --desc"), "k,v_mean\ne,10\na,2\nd,2\nc,-3\nb,");
    prints(content, &format!("{mean} --sort 2 --limit 2"), "k,v_mean\nc,-3\na,2");
    prints(content, "-g k --desc --limit 1", "k,count\ne,1");
    prints(content, "-g k --limit 0", "k,count");
    refuses(content, &format!("{mean} --sort v"), 2, &["\"v_mean\""]);
}

#[test]
fn means_have_fifteen_digits_unless_rounded() {
    let content = "k,v\na,2\na,0\na,0\nb,-1.25\nc,1e20\nc,0\nc,0\nd,-0.01\n";
    let want = "k,v_mean\na,0.666666666666667\nb,-1.25\nc,33333333333333300000\nd,-0.01";
    prints(content, "-g k -f v -a mean", want);
    let want = "k,v_count,v_mean\na,3,0.7\nb,1,-1.3\nc,3,33333333333333333333.3\nd,1,0.0";
    prints(content, "-g k -f v -a count,mean --round 1", want);
}

#[test]
fn keys_and_names_stay_text_in_a_spreadsheet() {
    let content = "@k\n=1+1\n'=1+1\n-5\n-\n+a\n'a\n";
    let want = "'@k,count\n''=1+1,1\n'a,1\n'+a,1\n-,1\n-5,1\n'=1+1,1";
    notes(content, "-g @k", want, "spreadsheet");
    prints("@k\n=1+1\n", "-g @k --exact-keys", "@k,count\n=1+1,1");
}

#[test]
fn many_groups_are_joined_sorted_and_written_in_parallel() {
    let (mut content, mut want) = (String::from("a,b\n"), String::from("a,b,count\n"));
    for n in 0..40_000 {
        let scrambled = n * 7919 % 40_000;
        writeln!(content, "k{},{scrambled}\nk{0} ,{scrambled}", scrambled / 10_000).unwrap();
        writeln!(want, "k{},{n},2", n / 10_000).unwrap();
    }
    let folder = Folder::new();
    folder.write("in.csv", content);
    assert!(folder.coord(&words("run -g a,b in.csv")).ok() == want);
    folder.coord(&words("run -g a,b -o out.json in.csv")).ok();
    assert_eq!(folder.json("out.json")[39_999]["b"], "39999");
}

#[test]
fn text_is_not_written_under_the_extension_of_an_archive() {
    super::refuses("k,v\na,1\n", "-g k -o out.csv.gz", 2, &["cannot write .gz", "pipe"]);
}

#[test]
fn no_output_replaces_another_or_stays_after_a_failure() {
    let folder = crate::support::Folder::new();
    folder.write("in.csv", "k,v\na,1\nb,x\n");
    folder.write("old.csv", "old");
    std::fs::create_dir(folder.path().join("sub")).unwrap();
    let run = |args: &str| folder.coord(&super::words(&format!("run -g k -f v {args} in.csv")));
    run("-o new.json --stats-json new.json").fails(2, &["same file"]);
    run("-o new.csv --rejects sub/../new.csv").fails(2, &["same file"]);
    run("--rejects old.csv -o /dev/full").fails(3, &["/dev/full"]);
    run("--on-error skip -o old.csv --stats-json /dev/full").fails(3, &["/dev/full"]);
    assert_eq!(std::fs::read_to_string(folder.path().join("old.csv")).unwrap(), "old");
    folder.write("stations", "a;1\n");
    folder
        .coord(&super::words("generate --rows 1 --stations stations -o ./stations"))
        .fails(2, &["an input"]);
}
