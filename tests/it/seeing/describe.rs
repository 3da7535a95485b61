use crate::sources::{gzip, piped};
use crate::support::{Folder, SPLITS};

const HEADER: &str = "column,type,count,missing,distinct,min,max,mean\n";

/// Asserts the rows under each split, and returns the messages.
#[track_caller]
fn describes(content: impl AsRef<[u8]>, flags: &[&str], want: &str) -> String {
    let folder = Folder::new();
    folder.write("in", content);
    let [done, split] =
        SPLITS.map(|split| folder.coord(&[&["describe", "in"], split, flags].concat()));
    assert_eq!((done.ok(), split.ok()), (&*format!("{HEADER}{want}"), done.ok()));
    done.stderr
}

#[test]
fn each_column_has_its_type_and_its_statistics() {
    let text = "n,t,w,e,m,n\n1.5,2026-01-02, b ,,1,7\nNA,2026-01-01T10:00:00+01:00,b,,oops,7\n-3,,\"a,\",,3,7\n";
    let want = "n,number,2,1,2,-3,1.5,-0.75\nt,time,2,1,2,2026-01-01 09:00:00,2026-01-02,\n\
        w,text,3,0,2,\"a,\",b,\ne,text,0,3,0,,,\nm,mixed,3,0,3,1,3,2\nn #6,number,3,0,1,7,7,7\n";
    let said = describes(text, &[], want);
    assert!(
        said.contains(r#""m" has 1 text (first "oops")"#) && said.contains("--na=oops"),
        "{said}"
    );
}

#[test]
fn the_flags_in_its_note_read_the_file_alike() {
    let text = "Sales in 2026\n\nshop;day;price\nx;24/03/2026;1.234,50 €\ny;01/04/2026;2,50 €\n";
    let want = "shop,text,2,0,2,x,y,\nday,time,2,0,2,2026-03-24,2026-04-01,\nprice,number,2,0,2,2.5,1234.5,618.5\n";
    let said = describes(text, &[], want);
    let flags = said.lines().find_map(|line| line.split_once("without guessing: ")).unwrap().1;
    assert!(flags.starts_with("-d ';' --skip 2 -H"), "{flags}");
    let flags: Vec<_> = flags.split(' ').map(|word| word.trim_matches('\'')).collect();
    describes(text, &flags, want);
}

#[test]
fn a_header_in_doubt_takes_a_flag() {
    let (folder, text) = (Folder::new(), "name,city\nx,y\n");
    folder.write("in", text);
    folder.coord(&["describe", "in"]).fails(1, &["-H", "--no-header"]);
    describes(text, &["-H"], "name,text,1,0,1,x,x,\ncity,text,1,0,1,y,y,\n");
    describes(text, &["--no-header"], "c1,text,2,0,2,name,x,\nc2,text,2,0,2,city,y,\n");
    assert!(
        !describes("k,v\nx,1\n", &[], "k,text,1,0,1,x,x,\nv,number,1,0,1,1,1,1\n")
            .contains("warning")
    );
}

#[test]
fn json_has_a_row_for_each_path_of_any_line() {
    let text = r#"{"a":{"b":1,"c":[true,{"d":"x"}]},"n":null,"a.b":2}
{"a":{"gone":1},"a":{"b":"4"},"e":[]}
{"a":null}
"#;
    let want = "a.b,number,2,1,2,2,4,3\na.c[0],text,1,2,1,true,true,\na.c[1].d,text,1,2,1,x,x,\n\
        e,text,1,2,1,[],[],\nn,text,0,3,0,,,\n";
    describes(text, &[], want);
    describes(format!("{text}{{\"z\":1,\"a\":tru}}\n"), &["--on-error", "skip"], want);
}

#[test]
fn formats_mix_and_may_come_from_a_pipe() {
    let folder = Folder::new();
    folder.write("a.csv", "v,k\n1,x\n");
    folder.write("b.gz", gzip(b"k=y v=2 more=\"a b\"\n"));
    let done = piped(&folder, &["describe", "a.csv", "b.gz", "-"], b"{\"v\":6}\n");
    let want = "v,number,3,0,3,1,6,3\nk,text,2,1,2,x,y,\nmore,text,1,2,1,a b,a b,\n";
    assert_eq!(done.ok(), format!("{HEADER}{want}"));
}

#[test]
fn a_large_count_of_distinct_cells_is_marked() {
    let folder = Folder::new();
    let rows: String = (0..3000).map(|row| format!("{},{row}\n", row % 2048)).collect();
    folder.write("in", format!("few,many\n{rows}"));
    let done = folder.coord(&["describe", "in"]);
    let counts: Vec<_> = done.ok().lines().map(|line| line.split(',').nth(4).unwrap()).collect();
    assert_eq!(counts[1], "2048");
    assert!((2950..=3000).contains(&counts[2].strip_prefix('~').unwrap().parse::<u32>().unwrap()));
}

#[test]
fn endless_names_hit_the_limit_however_the_input_is_split() {
    let folder = Folder::new();
    folder.write("in", (0..10_001).map(|row| format!("{{\"id{row}\":1}}\n")).collect::<String>());
    for split in [&["-j", "1"][..], &["--local", "2", "--range-size", "9000"]] {
        folder
            .coord(&[&["describe", "--on-error", "skip", "in"], split].concat())
            .fails(1, &["10000"]);
    }
}

#[test]
fn a_path_with_numbers_and_objects_is_mixed() {
    let want = "a,mixed,3,0,3,1,2,1.5\na.b,number,1,2,1,5,5,5\n";
    let said = describes("{\"a\":1}\n{\"a\":{\"b\":5}}\n{\"a\":2}\n", &[], want);
    assert!(said.contains("(object or array)") && !said.contains("--na"), "{said}");
}

#[test]
fn a_cure_holds_nothing_that_a_terminal_obeys() {
    let said = describes("v\n1\n2\n\u{202e}\n", &["-H"], "v,mixed,3,0,3,1,2,1.5\n");
    assert!(said.contains(r"--na=$'\xe2\x80\xae'") && !said.contains('\u{202e}'), "{said}");
}

#[test]
fn a_late_dot_that_may_group_thousands_is_refused() {
    let folder = Folder::new();
    folder.write("in.csv", format!("k;v\n{}b;1.200\n", "a long key of a row;950\n".repeat(5000)));
    folder.coord(&["describe", "in.csv"]).fails(1, &["in.csv:5002", "\"v\"", "--thousands ."]);
    assert!(folder.coord(&["describe", "--thousands", ".", "in.csv"]).ok().contains(",950,1200,"));
}
