//! Times as people write them, in buckets, filters and zones.

use super::{is_silent, notes, prints, refuses};
use crate::support::Folder;

fn column(cells: &[&str]) -> String {
    (0..)
        .zip(cells)
        .fold("n|t\n".into(), |text, (row, cell): (u32, _)| text + &format!("{row}|{cell}\n"))
}

/// The rows that pass `--where`, from 0.
#[track_caller]
fn passes(cells: &[&str], flags: &str, rows: &[u32]) {
    let want = rows.iter().fold("n,count".into(), |text: String, row| text + &format!("\n{row},1"));
    prints(column(cells), &format!("-d | -g n --where {flags}"), &want);
}

#[test]
fn forms_that_can_mean_one_thing() {
    let cells = [
        "2021/7/15 6:05 pm",
        "2021-07-15 06:05:09\u{202f}PM",
        "[15/Jul/2021:11:05:09 -0700]",
        "Thu, 15 Jul 2021 20:05:09 +0200 (CEST)",
        "15 Jul 2021 14:05 EDT",
        "15.07.2021 18:05:09.25",
        "7/15/2021 18:05",
        "7/15/21 6:05 PM",
    ];
    prints(column(&cells), "-d | -g t:minute", "t,count\n2021-07-15T18:05,8");
    prints(
        column(&["15.7.21 20:05+02:00", "15.7.21 20:05+0200"]),
        "-g t:hour --time-format %d.%m.%y%n%R%z",
        "t,count\n2021-07-15T18,2",
    );
}

#[test]
fn the_order_of_day_and_month_is_settled_once_or_refused() {
    notes(column(&["01/02/2021", "13/02/2021"]), "-g t:month", "t,count\n2021-02,2", "day first");
    for cells in
        [["01/02/2021", "02/01/2021"], ["13/02/2021", "02/13/2021"], ["13/02/21", "14/02/21"]]
    {
        refuses(column(&cells), "-g t:month", 1, &["in.txt:2:", "day-first"]);
        refuses(column(&cells), "-g n --where t>2021-01", 2, &["day-first"]);
    }
    is_silent(
        column(&["01/02/2021"]),
        "-g t:month --time-format month-first",
        "t,count\n2021-01,1",
    );
    let folder = Folder::new();
    folder.write("open.csv", column(&["02/01/2021"]));
    folder.write("settled.csv", column(&["02/20/2021"]));
    assert_eq!(
        folder.coord(&["run", "-gt:month", "open.csv", "settled.csv"]).ok(),
        "t,count\n2021-02,2\n"
    );
}

#[test]
fn filters_compare_instants() {
    let cells = [
        "2021-07-15 10:00",
        "2021-07-15T12:00:00+02:00",
        "2021-07-15T10:00:00.001Z",
        "2020-12-31T23:00-02:00",
        "NA",
    ];
    passes(&cells, "t=2021-07-15T10", &[0, 1]);
    passes(&cells, "t>2021-07-15T10:00:00", &[2]);
    passes(&cells, "t>=2021", &[0, 1, 2, 3]);
    passes(&cells, "t<2021-02", &[3]);
    passes(&cells, "t>'2021-07-15T11'", &[1, 4]);
    passes(&["1626343200", "1626343200.5"], "t>2021-07-15T10:00 --time-format epoch", &[1]);
    passes(&["2020", "2022"], "t>2021", &[1]);
    passes(&["2021-07", "2021-08", "unknown"], "t=2021-07", &[0]);
}

#[test]
fn a_filter_that_cannot_compare_instants_says_so() {
    refuses(
        column(&["2021-07-15 10:00", "2021-07-15 11:00", "soon"]),
        "-g n --where t>2021-07",
        1,
        &["in.txt:4:", "quotes"],
    );
    refuses(column(&["July 15th"]), "-g n --where t>2022-07", 2, &["--time-format"]);
    refuses(column(&["15.07.2021"]), "-g n --where t>01.01.2022", 2, &["as text"]);
}

#[test]
fn a_zone_has_its_daylight_saving() {
    // Clocks in New York went back from 02:00 to 01:00, at 06:00 UTC.
    let cells = [
        "2021-11-07T03:59:59Z",
        "2021-11-07T05:30:00Z",
        "2021-11-07T06:15:00Z",
        "2021-11-07 01:45",
        "2021-11-08T04:59:59Z",
    ];
    let zone = "--tz America/New_York";
    prints(
        column(&cells),
        &format!("-g t:hour {zone}"),
        "t,count\n2021-11-06T23,1\n2021-11-07T01,3\n2021-11-07T23,1",
    );
    passes(&cells, &format!("t<2021-11-07 {zone}"), &[0]);
    passes(&cells, &format!("t>2021-11-07T05:40Z {zone}"), &[2, 3, 4]);
    prints(
        column(&["0"]),
        "-g t:minute --time-format epoch --tz Asia/Kolkata",
        "t,count\n1970-01-01T05:30,1",
    );
    refuses(column(&cells), "-g t:day --tz Nowhere/Else", 2, &["IANA"]);
}
