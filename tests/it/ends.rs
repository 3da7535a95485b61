//! `-a first,last`.

use std::io::Write;

use crate::support::{Folder, SPLITS, prints, refuses};

const ENDS: [&str; 6] = ["-g", "k", "-f", "v", "-a", "first,last"];

#[test]
fn text_is_kept_as_it_is_written_and_missing_cells_are_passed_over() {
    let content = "k,v\na,\na, 007\nb,\na,\"x, \"\"y\"\"\"\n a,=1+1\na,\n";
    prints(content, &ENDS, "k,v_first,v_last\na,007,'=1+1\nb,,");
    prints(
        content,
        &["-f", "v", "-a", "last", "--where", "v > \"w\"", "--format", "jsonl"],
        r#"{"v_last":"x, \"y\""}"#,
    );
}

#[test]
fn a_column_with_other_statistics_holds_numbers() {
    let flags = ["-g", "k", "-f", "v", "-a", "first,max,last", "--format", "jsonl"];
    prints(
        "k;v\na;1,50\na;9\na;2e1\n",
        &flags,
        r#"{"k":"a","v_first":1.5,"v_max":20,"v_last":20}"#,
    );
    refuses("k;v\na;1\na;x\n", &flags, 1, &["in.txt:3:", "not a number"]);
}

#[test]
fn a_flag_about_numbers_makes_them_numbers() {
    let top = |flag| {
        ["-g", "k", "-f", "v", "-a", "last", "--sort", "v_last", "--desc", "--limit=1", flag]
    };
    prints("k;v\na;9,5\nb;10,5\nc;100\n", &top("--decimal-comma"), "k,v_last\nc,100");
    prints("k;v\na;$9\nb;$1000\n", &top("--strip=$"), "k,v_last\nb,1000");
    prints("k;v\na;1.50\n", &top("--round=1"), "k,v_last\na,1.5");
}

#[test]
fn sorting_puts_numbers_by_value_before_other_texts() {
    prints(
        "k,v\na,b\nb,10\nc,\nd,9\ne,A\n",
        &["-g", "k", "-f", "v", "-a", "first", "--sort", "v_first"],
        "k,v_first\nd,9\nb,10\ne,A\na,b\nc,",
    );
}

#[test]
fn a_first_row_of_text_is_a_header_only_above_numbers() {
    prints("a,x\na,y\n", &["-g", "1", "-f", "2", "-a", "first"], "c1,c2_first\na,x");
    prints("k,v\na,1\n", &["-g", "1", "-f", "2", "-a", "first"], "k,v_first\na,1");
}

#[test]
fn the_order_is_that_of_the_arguments_whatever_they_are() {
    let (folder, rows) = (Folder::new(), |from: u32| {
        (from..from + 40)
            .fold("k,v\n".to_owned(), |text, row| text + &format!("{},r{row}\n", row % 2))
    });
    let mut packed = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    packed.write_all(rows(0).as_bytes()).unwrap();
    folder.write("z.csv.gz", packed.finish().unwrap());
    folder.write("a.csv", rows(100));
    for split in SPLITS {
        let run = |files: &[&str]| folder.coord(&[&["run"], split, &ENDS, files].concat());
        assert_eq!(run(&["z.csv.gz", "a.csv"]).ok(), "k,v_first,v_last\n0,r0,r138\n1,r1,r139\n");
        assert_eq!(run(&["a.csv", "z.csv.gz"]).ok(), "k,v_first,v_last\n0,r100,r38\n1,r101,r39\n");
    }
}
