//! Numbers and missing values.

use super::{SUM, notes, prints, refuses, words};
use crate::support::Folder;

#[test]
fn no_type_is_guessed_from_the_head() {
    let folder = Folder::new();
    folder.write("in.csv", format!("k,v\n{}007,0.4\n7,0.25\n", "7,1\n".repeat(30_000)));
    let done = folder.coord(&words(&format!("run {SUM} in.csv")));
    assert_eq!(done.ok(), "k,v_sum\n007,0.4\n7,30000.25\n");
}

#[test]
fn sums_neither_round_nor_wrap() {
    let content =
        "k,v\na,1e16\na,1.0\na,-1e16\nb,9223372036854775807\nb,1\nc,1e300\nc,.5\nc,-1e300\n";
    prints(content, SUM, "k,v_sum\na,1\nb,9223372036854775808\nc,0.5");
}

#[test]
fn missing_values_are_left_out_counted_and_noted() {
    let content = "k,v\na,\na,n/a\na,NULL\na,nan\na,\\N\nb,NA\nb,-999\nb,3\n";
    let want = "k,v_count,v_missing,v_sum,v_mean\na,0,5,,\nb,1,2,3,3";
    notes(content, "-g k -f v -a count,missing,sum,mean --na -999", want, "7 missing values");
}

#[test]
fn a_decimal_comma_is_detected_only_when_nothing_speaks_against_it() {
    prints("k;v\na;1,234\na;0,5\n", SUM, "k,v_sum\na,1.734");
    refuses("k;v\na;1,234\n", SUM, 1, &["in.txt:2:", "--thousands", "--decimal-comma"]);
    refuses("k;v\na;1,5\na;2.5\n", SUM, 1, &["in.txt:2:"]);
    refuses("k;v\na;1,5\n", &format!("{SUM} --decimal-point"), 1, &["in.txt:2:"]);
    prints("k;v;p\na;1,5;$2.5\n", &format!("{SUM} --where p>1"), "k,v_sum\na,1.5");
    let folder = Folder::new();
    folder.write("in.csv", format!("k;v\n{}a;1.5\n", "a;1,5\n".repeat(20_000)));
    folder.coord(&words(&format!("run {SUM} in.csv"))).fails(1, &["in.csv:20002:"]);
}

#[test]
fn thousands_and_currency_marks_take_flags() {
    prints("k;v\na;1.299,99\na;0,01\n", &format!("{SUM} --thousands ."), "k,v_sum\na,1300");
    prints("k;v\na;1\u{a0}000,5\n", &format!(r"{SUM} --thousands \u{{a0}}"), "k,v_sum\na,1000.5");
    prints(b"k;v\na;5 \x80\na;$2\n", &format!("{SUM} --strip $€"), "k,v_sum\na,7");
    refuses("k;v\na;12,34\n", &format!("{SUM} --thousands ,"), 1, &["in.txt:2:"]);
    refuses("k;v\na;1$2\n", &format!("{SUM} --strip $"), 1, &["in.txt:2:"]);
}

#[test]
fn a_cure_takes_as_many_flags_as_it_needs() {
    let late = |cell: &str| format!("k;v\n{}a;{cell}\n", "a;1\n".repeat(20_000));
    let folder = Folder::new();
    for (cell, cure) in [
        ("12,50 €", "--decimal-comma --strip '€' would"),
        ("$1,200.50", r#"--thousands "," --strip '$' would"#),
    ] {
        folder.write("in.txt", late(cell));
        folder.coord(&["run", "-fv", "in.txt"]).fails(1, &[cure]);
    }
    refuses("k;v\na;1\nkey;v\n", SUM, 1, &["in.txt:3:", "repeats the header"]);
    refuses("k;v\na;(7)\n", &format!("{SUM} --strip ()"), 2, &["minus"]);
}
