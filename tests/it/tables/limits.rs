//! Input at each limit, and past it.

use super::{SUM, prints, refuses, words};
use crate::support::{Done, Folder};

fn run(content: String, args: &str) -> Done {
    let folder = Folder::new();
    folder.write("in.csv", content);
    folder.coord(&words(&format!("run {args} in.csv")))
}

#[test]
fn a_header_may_have_65536_columns() {
    let table = |columns: usize| {
        format!("k,{}v\na,{}5\n", "x,".repeat(columns - 2), "0,".repeat(columns - 2))
    };
    assert_eq!(run(table(65_536), SUM).ok(), "k,v_sum\na,5\n");
    run(table(65_537), "-g 1").fails(1, &["in.csv:1:", "65536"]);
    run(table(65_537), SUM).fails(1, &["in.csv:1:", "65536"]);
}

#[test]
fn the_first_row_may_lie_past_the_head() {
    let titles = format!("{}\n", "title ".repeat(100)).repeat(200);
    assert_eq!(run(format!("{titles}k,v\na,1\n"), SUM).ok(), "k,v_sum\na,1\n");
    run(format!("{titles}a;1\nb;x\n"), "--skip 200").fails(1, &["in.csv:202:"]);
    let filler = "#,\"\n\r\n".repeat(20_000);
    run(format!("{filler}k,v\na,x\n"), "-f v --comment #").fails(1, &["in.csv:40002:"]);
    let key = "k".repeat(100_000);
    assert_eq!(run(format!("{key},1\n"), "").ok(), format!("{{{key}=1.0/1.0/1.0}}\n"));
}

#[test]
fn records_and_numbers_have_limits() {
    let limited = format!("{SUM} --max-record-size 8");
    prints("k,v\nabcdef,1\n", &limited, "k,v_sum\nabcdef,1");
    refuses("k,v\nabcdefg,1\n", &limited, 1, &["in.txt:2:", "--max-record-size"]);
    refuses("k,v,abcdefg\n", &limited, 1, &["in.txt:1:", "--max-record-size"]);
    refuses(format!("k,v\na,{}\n", "1".repeat(101)), SUM, 1, &["in.txt:2:", "100"]);
    refuses("k,v\na,1e401\n", SUM, 1, &["in.txt:2:", "400"]);
}
