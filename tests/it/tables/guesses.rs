//! Quotes, separators and headers that the usual reading fails on, and the flags for those that no sample settles.

use super::{SUM, is_silent, notes, prints, refuses};
use crate::support::Folder;

const WANT: &str = "k,v_sum\nx,12\ny,30";

fn with(flags: &str) -> String {
    format!("{SUM} {flags}")
}

#[test]
fn backslashes_escape_quotes_only_where_doubling_fails() {
    notes(
        "k,v\n\"6\\\", \\\\ wide\",5\nC:\\tmp,7\n",
        SUM,
        "k,v_sum\n\"6\"\", \\ wide\",5\nC:\\tmp,7",
        "--escape",
    );
    is_silent("k,v\n\"dir\\\",5\n\"dir\\\",7\n", SUM, "k,v_sum\ndir\\,12");
    let late = format!("k,v\n{}\"a \\\"b\\\"\",1\n", "x,1\n".repeat(20_000));
    let folder = Folder::new();
    folder.write("in.txt", late);
    folder.coord(&["run", "-gk", "-fv", "in.txt"]).fails(1, &["in.txt:20002:", "--escape"]);
}

#[test]
fn an_escape_makes_any_byte_plain() {
    prints(
        "k,v\nx\\,y,5\nx\\,y,\\N\n\\\"z\\\n,7\n",
        &with("--escape \\"),
        "k,v_sum\n\"\"\"z\n\",7\n\"x,y\",5",
    );
    refuses("k,v\n", &with("--escape , -d ,"), 2, &["must differ"]);
}

#[test]
fn quotes_between_tabs_are_text_if_they_do_not_pair_up() {
    notes("k\tv\tsong\nx\t5\t\"Heroes\" live\ny\t30\t-\nx\t7\t\"Low\n", SUM, WANT, "--quote");
    refuses("k\tv\n\"x\"\t5\n\"y\"\t30\n\"x\"!\t7\n", SUM, 1, &["in.txt:4:", "closing quote"]);
}

#[test]
fn blanks_may_stand_around_quotes_anywhere_in_a_file() {
    prints("v, k\n5, \"x\"\n30,  \"y\"  \n7,x\n", SUM, WANT);
    prints("v,k\n5, \"x\n7, \"x\n", SUM, "k,v_sum\n\"\"\"x\",12");
    let folder = Folder::new();
    folder.write("in.txt", format!("v,k\n{}1, \"x\"\n", "1,x\n".repeat(30_000)));
    assert_eq!(folder.coord(&["run", "-gk", "in.txt"]).ok(), "k,count\nx,30001\n");
}

#[test]
fn separators_and_line_ends() {
    for content in [
        "k;v;\nx;5\ny;30;\nx;7\n",
        "k|v\nx|5|\ny|30| \nx|7\n",
        "k v\nx 5\n\"y\" 30\nx 7\n",
        "v;k\r\r\n5;\"x\"\r\r\n30;y\r\r\n7;x",
    ] {
        prints(content, SUM, WANT);
    }
    prints("k<>v\nx<>5\n\"y\"<>30\nx<>7\n", &with("-d <>"), WANT);
    prints("k§v\nx§5\ny§30\nx§7\n", &with("-d §"), WANT);
    prints(b"k\xa7v\nx\xa712\ny\xa730\n", &with("-d §"), WANT);
    refuses("k,v\n", "-g 1 -d comma", 2, &["characters"]);
    refuses("k|v\nx|5|\ny|30|\nx|7|8\n", SUM, 1, &["in.txt:4:", "found 3"]);
    refuses("San Jose\nEl Paso\n", "", 2, &["1 column"]);
}

#[test]
fn short_rows_take_a_flag() {
    let content = "k,v,w\nx,12\ny,30,1\nx\n";
    refuses(content, SUM, 1, &["in.txt:2:", "--ragged"]);
    notes(content, &with("--ragged"), WANT, "2 short rows");
    notes("k v\nx 12\ny 30 1\nx\n", &with("--ragged -W"), WANT, "1 short row");
    refuses("k,v\nx\ny,1,2\n", &with("--ragged"), 1, &["in.txt:3:"]);
}

#[test]
fn text_above_every_column_of_numbers_is_a_header() {
    notes("city,q1,q2\nx,1,2\nx,3,4\n", "-g 1", "city,count\nx,2", "--no-header");
    prints(",city,n\n0,x,1\n1,x,3\n", "-g 2", "city,count\nx,2");
    for first in ["w,-,4", "w,1,", "w,None,4"] {
        is_silent(format!("{first}\nx,1,2\nx,3,4\n"), "-g 1", "c1,count\nw,1\nx,2");
    }
    is_silent("w,10.0.0.3\nx,10.0.0.1\nx,10.0.0.2\n", "-g 1", "c1,count\nw,1\nx,2");
}

#[test]
fn the_mark_of_a_comment_is_no_name() {
    for top in ["# k v n", "#Software: x\n#Fields: k v n", "#k v n", "## k v n\n# in grams"] {
        prints(format!("{top}\nx 5 1\n#Date: 1 2\ny 30 2\nx 7 3\n"), &with("-W"), WANT);
    }
    prints("# made today\n# k,v\nx,12\ny,30\n", &with("--comment #"), WANT);
    prints("# k v\n1 x 12\n2 y 30\n", &with("-W"), WANT);
}

#[test]
fn row_names_are_read_if_nothing_else_fits() {
    notes("\"k\",\"v\"\n\"a\",\"x\",12\n\"b\",\"y\",30\n", SUM, WANT, "one name short");
    refuses("k,v\n1,2,12\n2,3,30\n", SUM, 1, &["in.txt:2:", "--names"]);
    refuses("k v\n1 2 12\n2 3 30\n", &with("-W"), 1, &["one field more", "--names"]);
    is_silent("k v\n1 2 12\n2 3 30\n", &with("-W -H --names n,k,v"), "k,v_sum\n2,12\n3,30");
}

#[test]
fn names_can_be_given() {
    is_silent("x;12\ny;30\n", &with("--names k,v"), WANT);
    is_silent("a;b\nx;12\ny;30\n", &with("-H --names k,v"), WANT);
    notes("k;v\nx;12\n", "--names k,v -g k", "k,count\nx,1", "as a header");
}

#[test]
fn an_unknown_column_is_named_with_the_nearest() {
    let content = format!("{}city,rainfall\nx,1\n", "## about\n".repeat(40));
    refuses(
        content,
        "-g city -f rainfal",
        2,
        &["no column \"rainfal\" (the nearest is \"rainfall\")"],
    );
}

#[test]
fn no_break_spaces_do_not_split_a_group() {
    prints("k,v\n\u{a0}x,5\ny,30\nx\u{202f},7\n", SUM, WANT);
    prints(b"k,v\nx\xa0,5\ny,30\nx,7\n", SUM, WANT);
    prints("k,v\nx\u{a0},5\ny,30\nx,7\n", "-f v -a sum --where k=x", "v_sum\n12");
    prints("k,v\nx\u{a0},5\n", SUM, "k,v_sum\nx\u{a0},5");
}

#[test]
fn an_operand_that_names_a_column_is_refused() {
    refuses("from,to\na,a\n", "-g from --where from!=to", 2, &["name of a column"]);
    is_silent("from,to\na,a\n", "-g from --where from!='to'", "from,count\na,1");
}

#[cfg(target_os = "linux")]
#[test]
fn statistics_that_cannot_be_written_leave_no_result() {
    let folder = Folder::new();
    folder.write("in.txt", "x;1\n");
    for command in ["run", "count"] {
        folder.coord(&[command, "--stats-json", "/dev/full", "in.txt"]).fails(3, &["/dev/full"]);
    }
}

#[test]
fn guesses_hold_across_files_and_empty_samples() {
    let folder = crate::support::Folder::new();
    for (first, second) in [("k,v\na,5%\n", "k,v\na,0.05\n"), ("k,v\na,$5\n", "k,cost\na,€5\n")] {
        folder.write("a.csv", first);
        folder.write("b.csv", second);
        folder
            .coord(&["run", "-f", "2", "a.csv", "b.csv"])
            .fails(1, &["b.csv", "different currencies or units"]);
    }
    folder.write("a.csv", format!("k,t\n{}b,2019-03-23 13:00:00\n", "a,\n".repeat(5000)));
    assert_eq!(
        folder.coord(&["run", "-g", "k", "--where", "t >= 2019-03-23T12:00", "a.csv"]).ok(),
        "k,count\nb,1\n"
    );
    refuses("# id v w\n1 10 2 x\n", "-W -f v", 1, &["in.txt:2:", "--names"]);
}
