//! A table that can be read in two ways is refused, and each flag that the message names gives its reading.

use super::{SUM, is_silent, prints, refuses, words};
use crate::support::{Folder, SPLITS};

const TOTAL: &str = "-f v -a sum";

/// Asserts the refusal, and follows each hint: its words in the message, and the rows that it gives.
#[track_caller]
pub(super) fn is_open(content: &str, question: &str, hints: [(&str, &str); 2]) {
    let folder = Folder::new();
    folder.write("in.txt", content);
    let large = ["--local", "2", "--range-size", "50001"];
    for split in if content.len() < 10_000 { SPLITS } else { [&[][..], &large] } {
        let run = |flags: &[&str]| {
            folder.coord(&[&["run"][..], split, &words(question), flags, &["in.txt"]].concat())
        };
        run(&[]).fails(1, &hints.map(|(hint, _)| hint));
        for (hint, want) in hints {
            let flags: Vec<_> =
                words(hint).into_iter().map(|word| word.trim_matches('\'')).collect();
            let done = run(&flags);
            assert_eq!(done.ok().split_once('\n').unwrap().1.trim_end(), want, "{hint}");
        }
    }
}

#[test]
fn a_first_row_that_may_be_a_header() {
    for (content, question, with, without) in [
        ("fruit,colour\nplum,blue\nsloe,blue\n", "-g 2", "blue,2", "blue,2\ncolour,1"),
        ("fruit,colour\nplum,blue\n", "-a rows", "1", "2"),
        ("name,type\nx,type\n", "-a rows", "1", "2"),
        ("k,w\nx,y\nk,w\n", "-g 1", "x,1", "k,2\nx,1"),
        ("region,2023,2024\nEU,10,20\nUS,5,6\n", "-f 2 -a sum", "15", "2038"),
        ("0,1\nx,2.5\ny,1.5\n", "-f 2 -a sum", "4", "5"),
        ("B207,red\n208,green\n", "-a rows", "1", "2"),
        ("w,1,b\nx,1,2\nx,3,4\n", "-f 2 -a sum", "4", "5"),
        ("a,b\nx,12\n", "--names k,v -g k", "x,1", "a,1\nx,1"),
    ] {
        is_open(content, question, [("-H", with), ("--no-header", without)]);
    }
    let titled = "Fruit\n\nplum,blue\nlime,green\n";
    is_open(titled, "-a rows", [("--skip 2 -H", "1"), ("--skip 2 --no-header", "2")]);
}

#[test]
fn a_first_row_that_is_in_no_doubt() {
    is_silent("fruit,colour\nplum,blue\n", "-g colour", "colour,count\nblue,1");
    is_silent("plum,blue\nsloe,blue\n", "-g 2", "c2,count\nblue,2");
    is_silent("web-1,/a\ndb-2,/b\n", "-g 2", "c2,count\n/a,1\n/b,1");
    is_silent("EU,2023\nUS,2024\n", "-f 2 -a max", "c2_max\n2024");
    prints("seen,host\n2026-03-01 10:00,web\n", "-g 2", "host,count\nweb,1");
    prints("name,mail\nAnn,a@example.org\nBob,b@example.org\n", "-a rows", "rows\n2");
    prints("Sales\n\nshop,sum\nx,1\n", "-g 1", "shop,count\nx,1");
    prints(
        "Sales,,\nFrom,May,\nshop,day,sum\nx,Mon,1\ny,Tue,2\n",
        "-g shop",
        "shop,count\nx,1\ny,1",
    );
}

#[test]
fn titles_that_may_be_rows() {
    is_open("Rows,2\n\nk,v\na,1\nb,2\n", "-a rows", [("--skip 2", "2"), ("--no-header", "4")]);
    refuses("a,1\nk,v\nb,2\n", TOTAL, 1, &["in.txt:2:", "--skip 1"]);
    prints("a,1\nk,v\nb,2\n", "-f v -a sum --skip 1", "v_sum\n2");
    prints("Rows,2\n\nk,v\na,1\nb,2\n", TOTAL, "v_sum\n3");
}

#[test]
fn a_row_that_may_hold_units() {
    for row in ["id,kg", "(not set),(not set)", "[id],[m]"] {
        let content = format!("k,v\n{row}\na,1\nb,2\n");
        is_open(&content, "-a rows", [("--header-rows 2", "2"), ("--header-rows 1", "3")]);
    }
    is_silent("k,v\na,soon\nb,2\nc,never\nd,3\ne,4\n", "-f v -a distinct", "v_distinct\n5");
}

#[test]
fn a_header_that_may_be_a_value() {
    let hints = [("-H", "2"), ("--skip 1 --no-header --names word", "3")];
    is_open("word\nthe\nword\nthe\n", "-a rows --where word!=x", hints);
}

#[test]
fn a_comment_that_may_be_a_row() {
    let hints = [("--comment '#'", "3"), ("--comment none", "8")];
    is_open("k,v\na,1\n# b,5\nc,2\n", TOTAL, hints);
    is_open("k v\na 1\n# 5 runs\nc 2\n", "-W -f v -a sum", hints);
    let late = format!("k,v\n{}# b,5\n{}", "a,0\n".repeat(20_000), "a,3\n");
    is_open(
        &late,
        "-g k -f v -a sum",
        [("--comment '#'", "a,3"), ("--comment none", "# b,5\na,3")],
    );
}

#[test]
fn two_separators_that_fit() {
    is_open(
        "a;b,c\nd;e,f\n",
        "--no-header -g 1",
        [("-d ';'", "a,1\nd,1"), ("-d ','", "a;b,1\nd;e,1")],
    );
    is_open("Room 1\nRoom 2\n", "-g 1", [("-d space", "Room,2"), ("-d tab", "Room 1,1\nRoom 2,1")]);
    is_open("1,5\n2,25\n", "-f 1 -a sum --decimal-comma", [("-d ','", "3"), ("-d tab", "3.75")]);
    prints("web,Fox (X11; Linux),5\napp,Fox (Mac; Intel),7\n", "-g 1", "c1,count\napp,1\nweb,1");
    prints("a;b,c\nd;e,f\n", "--no-header -a rows", "rows\n2");
}

#[test]
fn quotes_that_swallow_rows() {
    for lead in [1, 20_000] {
        let ditto = format!("k,street,v\n{}x,\",5\nx,\",7\n", "y,High,0\n".repeat(lead));
        let hints = [("--quote none", "12"), ("--quote '\"'", "7")];
        is_open(&ditto, TOTAL, hints);
        is_open(&ditto, "-f v -a sum --on-error skip", hints);
    }
    is_silent("k,street,v\nx,\"1, High\nLeeds, UK\",12\n", SUM, "k,v_sum\nx,12");
    is_silent("k,street\nx,\"1 High St\nLeeds, UK\"\n", "-g k", "k,count\nx,1");
}

#[test]
fn dots_that_may_group_thousands() {
    let late = format!("k,v\n{}b,1.200\n", "a,1\n".repeat(20_000));
    let late_whole = format!("k,v\n{}b,950\n", "a,1.000\n".repeat(20_000));
    for (content, grouped, pointed) in [
        ("k;v\na;2.500\nb;700\n", "3200", "702.5"),
        ("k,v\na,-3.000\nb,25.000\nc,-450\n", "21550", "-428"),
        ("k;v\na;1.200 €\nb;25.000 €\n", "26200", "26.2"),
        ("k;v;w\na;83.512;12,5\nb;127.404;3\n", "210916", "210.916"),
        (&late, "21200", "20001.2"),
        (&late_whole, "20000950", "20950"),
    ] {
        is_open(content, TOTAL, [("--thousands .", grouped), ("--decimal-point", pointed)]);
        let folder = Folder::new();
        folder.write("in.txt", content);
        // The doubt refuses nothing where the column is not read as a number.
        folder.coord(&words("run -g v in.txt")).ok();
        folder
            .coord(&["sql", "SELECT sum(TRY_CAST(v AS DOUBLE))", "in.txt"])
            .fails(1, &["--thousands"]);
    }
}

#[test]
fn the_dots_of_one_file_are_held_against_the_others() {
    let folder = Folder::new();
    for (name, cells) in
        [("comma", "1,5"), ("dot", "1.234"), ("open", "1.234\na;7"), ("point", "0.5")]
    {
        folder.write(name, format!("k;v\na;{cells}\n"));
    }
    let sum = |files: &str| folder.coord(&words(&format!("run {TOTAL} {files}")));
    sum("comma dot").fails(1, &["dot:", "--thousands .", "--decimal-point"]);
    assert_eq!(sum("comma dot --thousands .").ok(), "v_sum\n1235.5\n");
    folder.write("whole", "k;v\na;950\n");
    sum("dot whole").fails(1, &["dot:", "--thousands ."]);
    assert_eq!(sum("open point").ok(), "v_sum\n8.734\n");
    assert_eq!(sum("comma point").ok(), "v_sum\n2\n");
}

#[test]
fn dots_are_weighed_in_each_of_many_files() {
    let folder = Folder::new();
    let names: Vec<String> = (0..20).map(|file| format!("{file:02}.csv")).collect();
    let sum = |end: &str| {
        names.iter().for_each(|name| _ = folder.write(name, "k,v\na,0\n"));
        folder.write("19.csv", format!("k,v\n{}{end}", "a,1\n".repeat(30)));
        folder.coord(&words(&format!("run {TOTAL} {}", names.join(" "))))
    };
    sum("b,1.200\n").fails(1, &["19.csv", "--thousands ."]);
    assert_eq!(sum("b,1.200\nb,0.5\n").ok(), "v_sum\n31.7\n");
}

#[test]
fn a_bare_number_below_percentages() {
    let folder = Folder::new();
    folder.write("in.txt", format!("k,v\n{}a,0\na,2\n", "a,1%\n".repeat(20_000)));
    folder.coord(&words("run -f v in.txt")).fails(1, &["in.txt:20003:", "--strip '%¢'"]);
    assert_eq!(folder.coord(&words("run -f v -a sum --strip %¢ in.txt")).ok(), "v_sum\n20002\n");
}

#[test]
fn a_column_that_both_a_folder_and_a_file_have() {
    let folder = Folder::new();
    for name in ["d/r=a", "d/r=b"] {
        std::fs::create_dir_all(folder.path().join(name)).unwrap();
    }
    folder.write("d/r=a/1.csv", "v,w\n1,0\n");
    folder.write("d/r=b/1.csv", "r,v\nb,5\n");
    assert_eq!(folder.coord(&words("run -g r -f v -a sum d")).ok(), "r,v_sum\na,1\nb,5\n");
    folder.write("d/r=b/1.csv", "r,v\na,5\n");
    folder.coord(&words("run -g r -f v -a sum d")).fails(1, &["d/r=b/1.csv", "d/r=a/1.csv"]);
}

#[test]
fn a_second_table_is_neither_titles_nor_a_footer() {
    let wider = "k,v\na,10\nb,20\nk,v,fee\nc,5,1\nd,5,1\ne,5,1\n";
    refuses(wider, TOTAL, 1, &["in.txt:4:", "--skip 3"]);
    is_silent(wider, "-f v -a sum --skip 3", "v_sum\n15");
    refuses("k,v\na,1\nb,2\nc,3\n\nk,w\na,100\nd,5\n", "-g k", 1, &["--skip 5"]);
    refuses("k,v,n\na,1,x\nb,2,y\n\nk,v\nc,5\n", TOTAL, 1, &["in.txt:5:"]);
}

#[test]
fn a_last_row_with_no_label_that_may_be_no_data() {
    let hints = |without, with| [("--skip-footer 1", without), ("--keep-totals", with)];
    is_open("k,v\na,10\nb,20\n,30\n", TOTAL, hints("30", "60"));
    is_open("k,v\na,10\nb,30\nAll,20\n", TOTAL, hints("40", "60"));
    is_open("k,v,w\na,1,2\nSource: our own count,,\n", "-a rows", hints("1", "2"));
    is_silent("k,v\n,10\nb,20\n,30\n", TOTAL, "v_sum\n60");
    prints(
        "k,v,w\na,1,2\n,,\nAll of this is for your own use,,\nMade today,,\n",
        "-a rows",
        "rows\n1",
    );
    prints("k\n--\na\nb\n\n(2 rows affected)\n", "-g k", "k,count\na,1\nb,1");
    prints("k,v\na,10\nb,20\n総計,30\n", TOTAL, "v_sum\n30");
    refuses("k,v\na,10\nb,20\nTotal: Account,30\nTotal: Search,30\n", TOTAL, 1, &["--keep-totals"]);
}

#[test]
fn what_pandas_and_spark_write() {
    is_open(",0\n0,5\n1,6\n", "-f 2 -a count", [("-H", "2"), ("--no-header", "3")]);
    let prices = "Price,Close\nTicker,ABC\nDate,\n2026-03-02,1.5\n2026-03-03,2.5\n";
    is_open(prices, "-a rows", [("--header-rows 3", "2"), ("--header-rows 1", "4")]);
    prints("k,v\n\"a\\\",\\\"b\",1\n", "-g k", "k,count\n\"a\"\",\"\"b\",1");
    prints("MTFCC10,area\nG5200,715\nG5200,320\n", "-a rows", "rows\n2");
}

#[test]
fn marks_that_may_group_thousands() {
    is_open(
        "k;v\na;1.000\nb;-3.000\n",
        TOTAL,
        [("--thousands .", "-2000"), ("--decimal-point", "-2")],
    );
    let folder = Folder::new();
    folder.write("in.csv", "k,v\na,\"1,728\"\nb,48\nc,988\n");
    folder.coord(&["describe", "in.csv"]).fails(1, &["--thousands ,", "--decimal-comma"]);
    assert!(folder.coord(&["describe", "--thousands", ",", "in.csv"]).ok().contains("1728"));
}

#[test]
fn columns_that_blanks_line_up() {
    is_open("A  B  C\n1  2  3\n4  5  6\n", "-f 3 -a sum", [("-W", "9"), ("-d space", "7")]);
}

#[test]
fn rows_that_are_easily_taken_for_something_else() {
    is_open(
        "field1,field2\nhello,bye\nhello2,bye2\n",
        "-a rows",
        [("-H", "2"), ("--no-header", "3")],
    );
    refuses("a,b,c\n1,x,y\n\n2,x\n3\n", "-f a -a sum", 1, &["--ragged"]);
    prints("k;v\na;12,-\nb;3,50\n", TOTAL, "v_sum\n15.5");
    prints("k;v\na;12.-\nb;3.50-\n", TOTAL, "v_sum\n8.5");
    prints("k,v\na,1\n\nSource: our own count,\n", "-g k", "k,count\na,1");
    let parts = "k,v\nx,10\ny,20\nTotal for a,30\nx,5\ny,6\nTotal for b,11\n";
    refuses(parts, TOTAL, 1, &["Total for a,30", "--keep-totals"]);
    refuses("k,v\na,1\nb,2\nRecord count,2\n", TOTAL, 1, &["--skip-footer 1"]);
}

#[test]
fn a_marker_of_missing_values_that_may_have_a_decimal_comma() {
    let folder = Folder::new();
    let sum = |content: &str, flags: &[&str]| {
        folder.write("in.csv", content);
        folder.coord(&[&["run", "-f", "v", "-a", "sum", "in.csv"], flags].concat())
    };
    let commas = "k;v\na;1,5\nb;999,9\nc;9\nd;2\n";
    sum(commas, &["--na=999,9"]).fails(1, &[r"--na='999\,9'", "--na=999 --na=9"]);
    assert_eq!(sum(commas, &[r"--na=x,999\,9"]).ok(), "v_sum\n12.5\n");
    assert_eq!(sum("k;v\na;1,5\nb;-9,9\n", &["--na", r"-9\,9"]).ok(), "v_sum\n1.5\n");
    assert_eq!(sum(commas, &["--na=999", "--na=9"]).ok(), "v_sum\n1003.4\n");
    assert_eq!(sum("k;v\na;1.5\nb;999\nc;9\nd;2\n", &["--na=999,9"]).ok(), "v_sum\n3.5\n");
}

#[test]
fn a_first_row_of_bands_or_of_numbered_columns_may_be_a_header() {
    let folder = Folder::new();
    for header in ["r,0-1,1-2,2+", "r,0,1 – 2,3", "r,<5,5,6", "word,0,1,2"] {
        folder.write("in.csv", format!("{header}\nN,0.5,1.6,0.9\nE,0.6,1.8,1.3\n"));
        let count = |flags: &[&str]| {
            folder.coord(&[&["sql", "SELECT count(*) AS n FROM 'in.csv'"], flags].concat())
        };
        count(&[]).fails(1, &["-H", "--no-header"]);
        assert_eq!(count(&["-H"]).ok(), "n\n2\n");
    }
}
