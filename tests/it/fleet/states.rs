//! `--state` with `--each-host`.

use super::SUM;
use super::each_host::{Fleet, gzip};

const STATE: [&str; 3] = ["--state", "s.state", "app.log*"];

fn rows(range: std::ops::Range<u32>) -> String {
    range.map(|n| format!("n={n} v=1\n")).collect()
}

#[test]
fn hosts_with_the_same_text_are_followed_apart_through_rotation() {
    let fleet = Fleet::of_two();
    let sums =
        || fleet.run(&[&SUM, &["-g", "filehost"], &STATE]).ok().replace("filehost,v_sum\n", "");
    for host in ["a", "b"] {
        fleet.folder.write(&format!("{host}/app.log"), rows(0..50));
    }
    assert_eq!(sums(), "a,50\nb,50\n");
    fleet.folder.write("a/app.log.1.gz", gzip(&rows(0..60)));
    fleet.folder.write("a/app.log", rows(100..101));
    fleet.folder.write("b/app.log", rows(0..52));
    assert_eq!(sums(), "a,61\nb,52\n");
    std::fs::remove_file(fleet.folder.path().join("a/app.log.1.gz")).unwrap();
    fleet.folder.write("b/app.log.1", rows(0..53));
    fleet.folder.write("b/app.log", rows(200..210));
    assert_eq!(sums(), "a,61\nb,63\n");
}

#[test]
fn a_host_keeps_its_rows_while_it_is_missing_or_renamed() {
    let mut fleet = Fleet::of_two();
    fleet.folder.write("a/app.log", rows(0..10));
    fleet.folder.write("b/app.log", rows(10..30));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n30\n");
    drop(fleet.workers.pop());
    fleet.folder.write("a/app.log", rows(0..11));
    fleet.folder.write("b/app.log", rows(10..32));
    assert_eq!(
        fleet.run(&[&SUM, &STATE, &["--allow-missing-hosts", "--wait", "0.1"]]).ok(),
        "v_sum\n31\n"
    );
    let fleet = Fleet::start(fleet.folder, &[("b.example", "b"), ("a", "a")]);
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n33\n");
}

#[test]
fn a_new_host_with_the_text_of_one_that_is_gone_is_in_doubt() {
    let fleet = Fleet::start(crate::support::Folder::new(), &[("old", "old")]);
    fleet.folder.write("old/app.log", rows(0..10));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n10\n");
    let fleet = Fleet::start(fleet.folder, &[("new", "new")]);
    fleet.folder.write("new/app.log", rows(0..12));
    fleet
        .run(&[&SUM, &STATE])
        .fails(3, &["old:app.log", "--new new:app.log", "--counted new:app.log:10"]);
    assert_eq!(fleet.run(&[&SUM, &STATE, &["--counted", "new:app.log:10"]]).ok(), "v_sum\n12\n");
}

#[test]
fn hosts_that_swap_or_hand_on_their_names_count_nothing_twice() {
    let fleet = Fleet::of_two();
    fleet.folder.write("a/app.log", rows(0..10));
    fleet.folder.write("b/app.log", rows(10..30));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n30\n");
    let fleet = Fleet::start(fleet.folder, &[("b", "a"), ("a", "b")]);
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n30\n");
    let fleet = Fleet::start(fleet.folder, &[("b", "a"), ("a-old", "b"), ("a", "c")]);
    fleet.folder.write("c/app.log", rows(100..105));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n35\n");
}

#[test]
fn rows_that_one_host_loses_and_another_gains_are_in_doubt() {
    for kept in [0..50, 10..50, 0..30] {
        let fleet = Fleet::of_two();
        let old = fleet.folder.write("a/app.log.1", rows(0..50));
        fleet.folder.write("a/app.log", rows(50..53));
        fleet.folder.write("b/app.log", rows(100..105));
        assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n58\n");
        fleet.folder.write("b/app.log.1", rows(kept));
        std::fs::remove_file(old).unwrap();
        fleet.run(&[&SUM, &STATE]).fails(3, &["b:app.log.1", "a:app.log.1", "--counted"]);
    }
}

#[test]
fn a_log_that_a_gone_host_has_left_to_another_is_in_doubt() {
    let fleet = Fleet::of_two();
    fleet.folder.write("a/app.log", rows(0..20));
    fleet.folder.write("b/app.log", rows(100..130));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n50\n");
    let fleet = Fleet::start(fleet.folder, &[("b", "b")]);
    fleet.folder.write("b/app.log.1", rows(0..20));
    fleet.run(&[&SUM, &STATE]).fails(3, &["b:app.log.1", "a:app.log", "--counted"]);
}

#[test]
fn a_renamed_host_is_known_by_a_log_that_was_rotated_out_of_the_input() {
    let fleet = Fleet::start(crate::support::Folder::new(), &[("old", "a")]);
    let (log, live_only) =
        (fleet.folder.write("a/app.log", rows(0..20)), &["--state", "s.state", "app.log"]);
    assert_eq!(fleet.run(&[&SUM, live_only]).ok(), "v_sum\n20\n");
    let fleet = Fleet::start(fleet.folder, &[("new", "a")]);
    fleet.folder.write("a/app.log", rows(0..25));
    std::fs::rename(&log, log.with_extension("log.1")).unwrap();
    fleet.folder.write("a/app.log", rows(25..30));
    fleet.run(&[&SUM, live_only]).fails(3, &["app.log.1", "no input"]);
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n30\n");
}

#[test]
fn rows_that_were_counted_under_a_second_name_of_a_host_count_once() {
    let fleet = Fleet::start(crate::support::Folder::new(), &[("a", "a"), ("c", "a")]);
    fleet.folder.write("a/app.log", rows(0..20));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n20\n");
    let mut fleet = fleet;
    drop(fleet.workers.remove(0));
    fleet.folder.write("a/app.log", rows(0..25));
    let without_a = ["--allow-missing-hosts", "--wait", "0.1", "--counted", "c:app.log:20"];
    assert_eq!(fleet.run(&[&SUM, &STATE, &without_a]).ok(), "v_sum\n25\n");
    let fleet = Fleet::start(fleet.folder, &[("a", "a"), ("c", "a")]);
    fleet.folder.write("a/app.log", rows(0..26));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n26\n");
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n26\n");
}

#[test]
fn a_renamed_host_is_known_by_the_archive_of_its_log() {
    let fleet = Fleet::of_two();
    let (log, live_only) =
        (fleet.folder.write("a/app.log", rows(0..20)), &["--state", "s.state", "app.log"]);
    fleet.folder.write("b/app.log", rows(100..110));
    assert_eq!(fleet.run(&[&SUM, live_only]).ok(), "v_sum\n30\n");
    let fleet = Fleet::start(fleet.folder, &[("a.example", "a"), ("b.example", "b")]);
    fleet.folder.write("a/app.log.1.gz", gzip(&rows(0..25)));
    std::fs::rename(fleet.folder.write("a/next", rows(25..30)), log).unwrap();
    fleet.run(&[&SUM, live_only]).fails(3, &["a.example:app.log"]);
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n40\n");
}

#[test]
fn an_old_log_of_their_image_does_not_make_two_hosts_one() {
    let fleet = Fleet::start(crate::support::Folder::new(), &[("a", "a")]);
    let old = fleet.folder.write("a/app.log.9.gz", gzip(&rows(0..30)));
    fleet.folder.write("a/app.log", rows(100..200));
    assert_eq!(fleet.run(&[&SUM, &STATE]).ok(), "v_sum\n130\n");
    let fleet = Fleet::start(fleet.folder, &[("c", "c")]);
    std::fs::hard_link(old, fleet.folder.path().join("c/app.log.9.gz")).unwrap();
    fleet.folder.write("c/app.log", rows(400..450));
    fleet.run(&[&SUM, &STATE]).fails(3, &["--new c:app.log.9.gz"]);
    let by_host = fleet.run(&[&SUM, &STATE, &["--new", "c:app.log.9.gz"]]);
    assert_eq!(by_host.ok(), "v_sum\n210\n");
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_new_host_that_can_see_the_files_of_another_is_not_taken_for_it() {
    let hosts = super::Hosts::with_workers(&["a", "c"]);
    hosts.write("a/app.log", rows(0..100));
    hosts.write("c/app.log", rows(200..250));
    for (listed, sum) in [("ssh://a", 100), ("ssh://c", 150), ("ssh://a\nssh://c", 150)] {
        hosts.write("hosts.txt", listed);
        assert_eq!(hosts.run(&[&SUM, &STATE, &super::EACH]).ok(), format!("v_sum\n{sum}\n"));
    }
}

#[test]
#[ignore = "needs OpenSSH"]
fn a_counted_file_that_turns_up_under_another_login_is_in_doubt() {
    let hosts = super::Hosts::with_workers(&["a", "c", "old"]);
    let run = || hosts.run(&[&SUM, &STATE, &super::EACH]);
    hosts.write("hosts.txt", "ssh://a");
    hosts.write("a/app.log", rows(0..300));
    assert_eq!(run().ok(), "v_sum\n300\n");
    hosts.write("old.conf", hosts.read("a.conf"));
    hosts.write("a.conf", hosts.read("c.conf"));
    hosts.write("c/app.log", rows(1000..1100));
    assert_eq!(run().ok(), "v_sum\n400\n");
    hosts.write("hosts.txt", "ssh://a\nssh://old");
    run().fails(3, &["--counted old:app.log"]);
}
