//! Lines that are no rows: units, rules, comments, headers that come again, and footers.

use std::io::Write;
use std::process::Stdio;

use flate2::write::GzEncoder;

use super::{SUM, is_silent, prints, refuses, warns, words};
use crate::support::{Done, Folder};

const WANT: &str = "k,v_sum\nx,12\ny,30";
const COUNTS: &str = "k,count\nx,2\ny,1";

#[test]
fn units_and_rules_belong_to_the_header() {
    for under in [",[m]", "-,(m/s)", "---,---", "=======", "[-],[m]\n-,-"] {
        let content = format!("k,v\n{under}\nx,5\ny,30\nk,v\n{under}\nx,7\n");
        warns(&content, SUM, WANT, "--header-rows");
        prints(&content, "-g k", COUNTS);
    }
    prints("k,v\n(none),(3)\n", SUM, "k,v_sum\n(none),-3");
    is_silent("k,v\n[deleted],\nx,1\n", "-g k", "k,count\n[deleted],1\nx,1");
}

#[test]
fn other_rows_of_a_header_take_a_flag() {
    let content = "Survey\nk,v\nname,metres\nx,12\ny,30\n";
    refuses(content, SUM, 1, &["in.txt:3:", "--header-rows"]);
    prints(content, &format!("{SUM} --header-rows 2"), WANT);
    is_silent("k,v\nx,12\nx,12\ny,30\n", &format!("{SUM} --header-rows 2"), WANT);
}

#[test]
fn a_header_that_comes_again_is_no_row() {
    for again in ["k,v\n", "\u{feff}k,v\r\n", "\"k\",\"v\"\n"] {
        let content = format!("k,v\nx,5\n{again}y,30\nx,7\n");
        warns(&content, SUM, WANT, "1 line of a header");
        warns(&content, "-g k", COUNTS, "1 line of a header");
    }
    prints("k,2020\nx,12\nk,2020\ny,30\n", "-g k -f 2020 -a sum", "k,2020_sum\nx,12\ny,30");
    is_silent("k,v\nk,1\n", "-g k", "k,count\nk,1");
    is_silent("x,5\nx,5\n", "-H -g 1", "x,count\nx,1");
}

#[test]
fn comments_are_passed_over_unless_rows_start_as_they_do() {
    warns("k,v\n#first\nx,12\n# then, later\ny,30\n", SUM, WANT, "2 lines starting with #");
    warns("# about\nk,v\nx,12\ny,30\n", "-g 1 -f 2 -a sum", WANT, "1 line starting with #");
    refuses("k,v\n#fff,1\n#000\n", SUM, 1, &["in.txt:3:", "--comment"]);
    refuses("k,v\nx,1\n#fff,1..\n", SUM, 1, &["in.txt:3:"]);
}

#[test]
fn a_footer_follows_a_blank_line_and_holds_no_row() {
    let table = "k,v\nx,12\ny,30\n";
    warns(
        format!("{table}\nSource,the ministry\n\nSee a, b, c\n\n"),
        SUM,
        WANT,
        "footer of 2 lines",
    );
    warns(format!("{table},\n{}", "note\n".repeat(20)), SUM, WANT, "footer of 20 lines");
    for (end, line) in [
        (&*format!("\n{}", "note\n".repeat(21)), 5),
        ("note\n", 4),
        ("\nnote\nx,1\n", 5),
        ("\nx,1..5\n", 5),
    ] {
        refuses(format!("{table}{end}"), SUM, 1, &[&format!("in.txt:{line}:")]);
    }
    refuses("k,v,w\nx,1,2\n\ny,3", SUM, 1, &["in.txt:4:", "cut short"]);
    refuses(format!("{table}\nnote\n"), &format!("{SUM} --skip-footer 0"), 1, &["in.txt:5:"]);
    is_silent("v,k\n1,\"x\n\nand more\"\n", SUM, "k,v_sum\n\"x\n\nand more\",1");
}

#[test]
fn the_end_is_the_same_in_files_pipes_and_archives() {
    let folder = Folder::new();
    let (padding, lines) = ("\0".repeat(300_000), "x,5\n".repeat(80_000));
    for (end, flags, said) in [
        ("\nPrinted today\n\x1a", "", "footer of 1 line"),
        (&padding, "", ""),
        (&lines, "--skip-footer 80000", ""),
    ] {
        let content = format!("k,v\n{}{end}", "x,1\n".repeat(131_071));
        let mut packed = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packed.write_all(content.as_bytes()).unwrap();
        folder.write("in.gz", packed.finish().unwrap());
        folder.write("in.txt", &content);
        for source in ["in.txt", "in.gz", "-"] {
            let args = format!("run {SUM} {flags} --local 2 --range-size 70001 {source}");
            let mut command = folder.coord_command(&words(&args));
            let mut child = command
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
            let piped = if source == "-" { content.as_bytes() } else { b"" };
            child.stdin.take().unwrap().write_all(piped).unwrap();
            let done = Done::from(child.wait_with_output().unwrap());
            assert_eq!(done.ok(), "k,v_sum\nx,131071\n", "{args}");
            assert!(
                done.stderr.contains(said) && done.stderr.is_empty() == said.is_empty(),
                "{args}: {}",
                done.stderr
            );
        }
    }
}
