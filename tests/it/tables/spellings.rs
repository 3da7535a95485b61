//! Numbers that can mean one thing are read, and those that can mean two get a message.

use super::{prints, refuses};
use crate::support::Folder;

const TOTAL: &str = "-f v -a sum";

fn column(cells: &str) -> String {
    cells.split('|').fold("k;v\n".into(), |text, cell| text + "x;" + cell + "\n")
}

#[test]
fn spellings_that_can_mean_one_thing() {
    for (cells, sum) in [
        ("\u{2212}7|1e\u{2212}1", "-6.9"),
        ("(7.25)|1|2-", "-8.25"),
        ("£7|-£2|(£1)|£ (1)", "3"),
        ("7,5\u{a0}€|1.000,25\u{a0}€", "1007.75"),
        ("7%|0|0.5 %", "7.5"),
        ("7,000,000|1,000", "7001000"),
        ("7.000.000|1.000", "7001000"),
        ("$7,000.50|$1,000", "8000.5"),
        ("7'000.5|1’000", "8000.5"),
        ("7\u{a0}000|1\u{202f}000,500", "8000.5"),
        ("7,00,00,000|1,000", "70001000"),
        ("7|1 000,5", "1007.5"),
        ("-3.000|-100|-14,99", "-3114.99"),
        ("- $220.00|+ $1,000.00", "780"),
        ("NGN 2,300.50|NGN 40.00|-NGN 1.00", "2339.5"),
        ("12,50 zł|1 000,00 zł", "1012.5"),
        ("50¢|0|25¢", "75"),
        ("1.250|2.500", "3.75"),
        ("0.125|2.500|7", "9.625"),
        ("2.500|1.5|7", "11"),
        ("7|none|#N/A", "7"),
    ] {
        prints(column(cells), TOTAL, &format!("v_sum\n{sum}"));
    }
    prints(b"k;v\nx;7\xa0000,5 \x80\n", TOTAL, "v_sum\n7000.5");
}

#[test]
fn spellings_that_stay_errors() {
    for (cells, cause) in [
        ("$7|£2", "second currency"),
        ("7|-", "--na"),
        ("7|1,000", "--thousands"),
        ("0.5|7%", "--strip"),
        ("7|(-2)", "not a number"),
        ("7|1,00,0", "not a number"),
        ("7|1 000", "--thousands \" \""),
        ("2|50¢", "¢"),
        ("EUR 7|USD 2", "not a number"),
    ] {
        refuses(column(cells), TOTAL, 1, &["in.txt:3:", cause]);
    }
    refuses(column("7"), "-f v --strip $\u{2212}", 2, &["minus"]);
}

#[test]
fn each_column_has_its_own_sign_in_all_files() {
    prints("a;b\n$1;€2\n$3;€4\n", "-f a,b -a sum", "a_sum,b_sum\n4,6");
    refuses("a;b\n$1;€2\n€3;€4\n", "-f a,b -a sum", 1, &["in.txt:3:", "second currency"]);
    let folder = Folder::new();
    folder.write("us.csv", column("$1"));
    folder.write("uk.csv", column("£1"));
    folder
        .coord(&["run", "-fv", "us.csv", "uk.csv"])
        .fails(1, &["uk.csv", "£ here and $ in us.csv"]);
}

#[test]
fn a_negative_past_the_sample_takes_a_flag() {
    let folder = Folder::new();
    folder.write("in.txt", column(&("1|".repeat(30_000) + "(5)")));
    folder.coord(&["run", "-fv", "in.txt"]).fails(1, &["in.txt:30002:", "--accounting"]);
    assert_eq!(
        folder.coord(&["run", "-fv", "-asum", "--accounting", "in.txt"]).ok(),
        "v_sum\n29995\n"
    );
}

#[test]
fn the_number_of_a_filter_means_the_same_in_every_file() {
    let folder = Folder::new();
    folder.write("commas.csv", "k;v\nx;1,5\nx;2,5\n");
    folder.write("whole.csv", "k;v\ny;10\ny;1\n");
    for files in [["commas.csv", "whole.csv"], ["whole.csv", "commas.csv"]] {
        let done = folder.coord(&[&["run", "-gk", "--where", "v > 2,25"], &files[..]].concat());
        assert_eq!(done.ok(), "k,count\nx,1\ny,1\n");
    }
    prints(column("2.000.000|900"), "-g k --where v>1.000", "k,count\nx,1");
}
