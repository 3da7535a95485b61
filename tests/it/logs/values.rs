//! Times, durations, colours and kinds of message, as programs print them.

use super::SUM;
use crate::support::{Folder, prints, refuses};

#[test]
fn times_are_read_as_programs_print_them() {
    for cell in [
        "1772532000",
        "1772532000.5",
        "1772532000123",
        "\"1772532000123456\"",
        "1772532000123456789",
        "\"2026-03-03 10:00:00.261590674 +0000 UTC m=+0.01\"",
        "\"Tue Mar  3 10:00:00 2026\"",
        "\"3 March 2026 10:00:01,666\"",
        "\"2026-03-03 12:00:00 GMT+0200\"",
        "\"March 3, 2026 10:00 AM\"",
    ] {
        prints(format!("{{\"t\":{cell}}}\n"), &["-g", "t:hour"], "t,count\n2026-03-03T10,1");
    }
}

#[test]
fn durations_are_seconds_unless_they_may_be_metres() {
    prints(
        "k=a v=18ms\nk=a v=1.5s\nk=a v=250µs\nk=a v=1m30s\nk=a v=2m\n",
        SUM,
        "k,v_sum\na,211.51825",
    );
    refuses("k=a v=500m\nk=a v=250m\n", SUM, 1, &["500m"]);
}

#[test]
fn colours_are_no_part_of_a_name_or_value() {
    prints(
        "\x1b[36mINFO\x1b[0m done \x1b[36mk\x1b[0m=\x1b[1ma\x1b[0m \x1b[36mv\x1b[0m=2\n".repeat(2),
        SUM,
        "k,v_sum\na,4",
    );
}

#[test]
fn a_pattern_masks_what_differs_between_messages_of_a_kind() {
    let folder = Folder::new();
    folder.write(
        "in.txt",
        "m\nuser 17 from 192.0.2.1 took 5ms\nuser 9 from 198.51.100.77 took 12.5ms\ndisk full\n",
    );
    let done = folder
        .coord(&["sql", "SELECT count(*) AS n FROM 'in.txt' GROUP BY log_pattern(m) ORDER BY n"]);
    assert_eq!(done.ok(), "n\n1\n2\n");
}
