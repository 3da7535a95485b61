//! Separators, headers, titles, line ends and quotes.

use super::{SUM, notes, prints, refuses, words};
use crate::support::Folder;

#[test]
fn one_table_saved_in_many_ways_gives_one_answer() {
    for content in [
        "\u{feff}k,v\né,1.5\né,2",
        "\"k\",\"v\"\r\n\"é\",\"1.5\"\r\n\"é\",\"2\"\n",
        "k;v\né;1,5\né;2\n",
        "k,v\né,\"1,5\"\né,2\n",
        "v|k\n1.5|é\n\n2|é\n",
        "k\tnote\tv\né\ta,b;c\t1.5\né\td,e;f\t2\n",
        "k,n,v\ré,\"a\nb\",1.5\ré,,2\r",
        "\"sep=:\"\r\nk:v\né:1.5\né:2\n",
        "Sales, by k\n,,\nk,v,\né,1.5,\né,2,\n",
    ] {
        prints(content, SUM, "k,v_sum\né,3.5");
    }
}

#[test]
fn flags_override_each_guess() {
    let sum = "-g 1 -f 2 -a sum";
    prints("a;b,1\n", &format!("{sum} -d ,"), "c1,c2_sum\na;b,1");
    prints("k,2020\na,1\n", &format!("{sum} -H"), "k,2020_sum\na,1");
    prints("x\n\"y\n#z\na,1\n#a,5\n", &format!("{sum} --skip 2 --comment #"), "c1,c2_sum\na,1");
    prints("\"a,1\n", &format!("{sum} --quote none"), "c1,c2_sum\n\"\"\"a\",1");
    prints("'a,b',1\n", &format!("{sum} --quote '"), "c1,c2_sum\n\"a,b\",1");
    prints(" a \t1 \"x\na 2\n", &format!("{sum} -W"), "c1,c2_sum\na,3");
    refuses("k,v\na,1\n", &format!("{sum} --no-header"), 1, &["in.txt:1:"]);
    refuses("a,1\n", "-d , --comment ,", 2, &["must differ"]);
}

#[test]
fn separators_that_fit_equally_are_told_apart_by_their_use() {
    for (rows, key) in [("a,b|c;d\t1", "\"a,b|c;d\""), ("a, b;1,5", "\"a, b\""), ("a;b,1", "a;b")] {
        prints(rows, "-g 1", &format!("c1,count\n{key},1"));
    }
    // The comma splits more of these rows, but would read the key `a;1`.
    refuses("a;1,5\nb;2,5\nc3,5\n", "", 1, &["in.txt:3:"]);
}

#[test]
fn a_header_is_guessed_only_from_value_cells_that_hold_no_value() {
    notes("city;temp\na;1.0\n", "", "{a=1.0/1.0/1.0}", "took line 1 as a header");
    prints("b;NA\na;1.0\n", "", "{a=1.0/1.0/1.0, b=NA/NA/NA}");
    prints("k,v\nk,w\n", "-g 1", "c1,count\nk,2");
    for first in ["a;1x.0", "a;inf", "a;１２", "a1.0", "a;b;1.0", "\"a;1.0"] {
        refuses(format!("{first}\nb;1.0\n"), "", 1, &["in.txt:1:"]);
    }
}

#[test]
fn the_default_question_needs_two_columns() {
    let needles = ["3 columns", "2 \"day\"", "brc-coord run -g city -f temp in.txt"];
    refuses("city,day,temp\na,Mon,1\n", "", 2, &needles);
    refuses("a;1.0\na;b;1.0\na;b;1.0\n", "", 1, &["in.txt:2:", "expected 2 fields"]);
    prints("a;1\na;2\n", "-a sum", "c1,c2_sum\na,3");
    prints("a;1\na;2\n", "--format csv", "c1,c2_min,c2_mean,c2_max\na,1,1.5,2");
}

#[test]
fn columns_are_found_by_name_before_any_other_reading() {
    let content = "k,\"a,b\",2019,1, Speed \nx,1,2,3,4\n";
    let want = "k,\"a,b_max\",2019_max,1_max,Speed_max\nx,1,2,3,4";
    prints(content, "-g #1 -f a,b -f 2019,1 -f speed -a max", want);
    prints(content, "-f 2019 -a max", "2019_max\n2");
    refuses(content, "-g sped", 2, &["\"sped\"", "5 \" Speed \""]);
    refuses("a,5\nb,6\n", "-g 1 -f 5", 2, &["no column \"5\""]);
    refuses("k,v,v\na,1,2\n", SUM, 2, &["column 2 or 3"]);
    refuses("k,v\na,1\n", "-g k -f v,v", 2, &["two output columns"]);
    refuses("k,v\na,1\n", "-g k -a sum", 2, &["-f"]);
}

#[test]
fn titles_are_passed_over_but_rows_are_not_taken_for_a_header() {
    notes("Region\n\nregion,v\na,1\n", "-g region", "region,count\na,1", "2 lines above");
    refuses("name,city\nbob,paris\nann,rome\n", "-g paris", 2, &["\"city\""]);
    refuses("Title\n\nk,v\na,x\n", SUM, 1, &["in.txt:4:"]);
    refuses("Region\narea,v\na,1\n", "-g region", 1, &["in.txt:2:"]);
}

#[test]
fn a_single_column_may_hold_separators() {
    prints("v\n1,5\n2,5\n", "-f v -a sum", "v_sum\n4");
    prints("k\nSmith, J\nDoe\n", "-g k", "k,count\nDoe,1\n\"Smith, J\",1");
}

#[test]
fn rows_that_end_in_cr_are_never_taken_for_names() {
    refuses("k,v\ra,1\rb,2\n", "-g k", 1, &["in.txt:1:", "CR"]);
}

#[test]
fn empty_rows_are_pointed_out() {
    notes("k,v\na,1\n,\n\n,\n", &format!("{SUM} -q"), "k,v_sum\na,1", "2 rows of bare separators");
}

#[test]
fn files_are_matched_by_name_and_each_note_is_given_once() {
    let folder = Folder::new();
    folder.write("b.csv", "Title\nk,v\na,1\n");
    folder.write("a.csv", "Title\nw;V;K\n9;2;a\n");
    folder.write("empty.csv", "");
    let done = folder.coord(&words(&format!("run {SUM} empty.csv b.csv a.csv")));
    assert_eq!(done.ok(), "k,v_sum\na,3\n");
    assert_eq!(done.stderr, "note: b.csv and 1 more file: passed over 1 line above the header\n");
    assert_eq!(folder.coord(&words(&format!("run {SUM} empty.csv"))).ok(), "k,v_sum\n");

    folder.write("c.csv", "x,y\n1,2\n");
    folder.write("d.csv", "y,x\n2,1\n");
    folder.coord(&words("run -H -g 1 c.csv d.csv")).fails(2, &["different places"]);
}

#[test]
fn files_that_are_not_text_are_named_for_what_they_are() {
    refuses(b"PK\x03\x04\x14\0", "", 1, &["spreadsheet"]);
}

#[test]
fn a_column_given_by_number_must_not_move_between_files() {
    let folder = crate::support::Folder::new();
    folder.write("a.csv", "k,V,w\na,1,9\n");
    folder.write("b.csv", "k,w,v\na,9,1\n");
    for question in ["-g 1 -f 2", "-g k --where 2>5"] {
        let done = folder.coord(&super::words(&format!("run {question} a.csv b.csv")));
        done.fails(2, &["different places"]);
    }
}
