//! Statements mean what they do in DuckDB, or are refused.

use super::{ask, gives, selects};

const NEW_YORK: [&str; 3] = ["sql", "--tz", "America/New_York"];

#[track_caller]
fn in_new_york(content: &str, statement: &str, want: &str) {
    gives(content, &[&NEW_YORK[..], &[statement]].concat(), want);
}

#[test]
fn the_hour_that_the_clocks_repeat_keeps_its_instants() {
    let content = "t,n\n2021-11-07T05:30:10Z,1\n2021-11-07T06:30:10Z,1\n";
    let statement = "SELECT max(epoch(date_trunc('second', t))), count(DISTINCT date_trunc('hour', t)), \
        count(DISTINCT time_bucket(INTERVAL 15 MINUTE, t)), count(DISTINCT date_trunc('day', t))";
    in_new_york(content, statement, "1636266610,2,2,1");
    gives(content, &["run", "--tz", "America/New_York", "-g", "t:15m"], "2021-11-07T01:30,2");
}

#[test]
fn only_days_and_months_follow_the_calendar() {
    let content = "a,b\n2021-11-06T12:00:00Z,2021-11-08T12:00:00Z\n";
    in_new_york(content, "SELECT count(*) WHERE a + (b - a) = b AND a + INTERVAL 48 HOUR = b", "1");
    in_new_york(
        content,
        "SELECT max(a + INTERVAL 2 DAY), max(a + INTERVAL '1 day 1 hour')",
        "2021-11-08 08:00:00,2021-11-07 09:00:00",
    );
}

#[test]
fn expressions_give_what_they_do_in_duckdb() {
    let content = "j,n\n\"{\"\"k\"\":\"\"v\"\",\"\"k\"\":\"\"w\"\",\"\"a/b\"\":[1,2]}\",1\n";
    for (expression, want) in [
        ("j ->> '/k'", "v"),
        ("j ->> 'k'", "v"),
        ("j ->> '/a~1b/1'", "2"),
        (r"regexp_matches('a<b', 'a\<b')", "true"),
        ("regexp_extract('a&b', '[a&&b]+')", "a&b"),
        ("'2024-03-10 23:05:06-05'::DATE", "2024-03-10"),
        ("'2024-03-10 23:05:06-05'::TIMESTAMP", "2024-03-10 23:05:06"),
        ("'2024-03-10 23:05:06-05'::TIMESTAMPTZ", "2024-03-11 04:05:06+00"),
        ("strptime('2024-03-10 23:05+02', '%Y-%m-%d %H:%M%z')", "2024-03-10 21:05:00"),
    ] {
        selects(content, &format!("SELECT DISTINCT {expression}"), want);
    }
}

#[test]
fn intervals_that_have_no_certain_length_are_refused() {
    let refusal =
        |expression| ask("k,n\na,1\n", &["sql", &format!("SELECT DISTINCT {expression}")]);
    refusal("DATE '2024-01-31' + INTERVAL 1 MONTH * (n / 2)").fails(1, &["fraction of a month"]);
    refusal("(INTERVAL (n * 1e40) SECOND) IS NULL").fails(1, &["290,000 years"]);
}

#[test]
fn a_time_in_another_zone_is_on_the_right_day() {
    let content = "t,n\n2026-03-03 02:00:00,1\n";
    in_new_york(content, "SELECT DISTINCT (t AT TIME ZONE 'UTC')::DATE", "2026-03-02");
    in_new_york(content, "SELECT DISTINCT (t || 'Z')::TIMESTAMPTZ::DATE", "2026-03-02");
}

#[test]
fn a_late_offset_is_not_taken_for_a_clock_of_another_zone() {
    let content =
        format!("t,n\n{}2024-07-01T12:00:00+02:00,1\n", super::many("2024-07-01 12:00:00,1\n"));
    ask(&content, &["sql", "SELECT max(t AT TIME ZONE 'Asia/Tokyo')"]).fails(1, &["::TIMESTAMPTZ"]);
}
