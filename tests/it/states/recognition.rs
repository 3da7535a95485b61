//! Which text counts as read. Each refusal is followed by the command that it gives.

use std::ops::Range;

use brc_common::checksum;

use super::{append, bytes, follow, gives, next_tick, remove, rename, resume, rows, sum};
use crate::sources::gzip;
use crate::support::{Done, Folder};

const NEW: &str = "are new";
const COUNTED: &str = "are counted already";

fn log(numbers: Range<u32>) -> String {
    format!("id,k,v\n{}", rows(numbers))
}

fn checks(count: usize) -> String {
    format!("id,k,v\n{}", "health,a,1\n".repeat(count))
}

/// A meter that stands still all night.
fn day(noon: u32) -> String {
    let row =
        |minute| format!("{minute},a,{}\n", if (540..1080).contains(&minute) { noon } else { 0 });
    String::from("minute,k,v\n") + &(0..1440).map(row).collect::<String>()
}

#[track_caller]
fn is_total(done: Done, total: u64) {
    assert_eq!(done.ok(), format!("k,v_sum\na,{total}\n"));
}

#[test]
fn days_that_begin_and_end_alike_are_different_days() {
    let folder = Folder::new();
    for (name, noon, total) in [("mon", 1, 540), ("tue", 9, 5400), ("wed", 9, 10_260)] {
        folder.write(name, day(noon));
        gives(&folder, &[name], total, 1440);
    }
    // The state has seen that other days have the same nights.
    remove(&folder, "wed");
    folder.write("thu", day(2));
    gives(&folder, &["thu"], 11_340, 1440);
}

#[test]
fn files_that_are_on_the_disk_together_are_two() {
    let folder = Folder::new();
    for name in ["logs/h1/app.log", "logs/h2/app.log", "logs/h2/backup.log"] {
        folder.write(name, log(0..10));
    }
    gives(&folder, &["logs"], 30, 30);
    append(&folder, "logs/h1/app.log", &rows(10..13));
    append(&folder, "logs/h2/app.log", &rows(10..15));
    gives(&folder, &["logs"], 38, 8);
    // It is found in its folder, though it is no input.
    rename(&folder, "logs/h1/app.log", "logs/h1/aside");
    folder.write("h3.log", log(0..20));
    gives(&folder, &["h3.log"], 58, 20);
}

#[test]
fn one_file_counts_once_by_any_path() {
    let folder = Folder::new();
    let file = folder.write("day=1/a.log", log(0..10));
    std::os::unix::fs::symlink("day=1", folder.path().join("current")).unwrap();
    gives(&folder, &["current"], 10, 10);
    std::fs::hard_link(&file, folder.path().join("linked.log")).unwrap();
    append(&folder, "linked.log", &rows(10..12));
    assert!(gives(&folder, &["day=1", "current", "linked.log"], 12, 2).contains("a link"));

    // Its rows have another day there.
    folder.write("day=2/empty", "");
    std::fs::hard_link(&file, folder.path().join("day=2/a.log")).unwrap();
    gives(&folder, &["day=1", "day=2"], 24, 12);
}

#[test]
fn an_archive_and_its_original_count_once_at_every_moment() {
    let (folder, text) = (Folder::new(), log(0..20_000));
    let archive = gzip(text.as_bytes());
    folder.write("logs/a.log", &text);
    for (length, scanned) in [(archive.len() / 2, 20_000), (0, 0), (12, 0), (archive.len(), 0)] {
        folder.write("logs/a.log.gz", &archive[..length]);
        gives(&folder, &["logs"], 20_000, scanned);
    }
    remove(&folder, "logs/a.log");
    gives(&folder, &["logs"], 20_000, 0);
    folder.write("logs/a.log", log(0..20_003));
    gives(&folder, &["logs/a.log"], 20_003, 3);

    folder.write("logs/b.log", log(30_000..30_005));
    folder.write("logs/b.log.gz", gzip(log(40_000..40_002).as_bytes()));
    is_total(follow(&folder, &resume(&folder, &["logs"]), NEW), 20_010);
}

#[test]
fn a_copy_may_lack_the_rows_that_copytruncate_drops() {
    // Either the run sees the copy beside the whole log, or the checksums of the last lines prove it.
    for (args, end) in [(&["logs"], 5000), (&["logs/app.log"], 3040)] {
        let folder = Folder::new();
        folder.write("logs/app.log", log(0..end));
        folder.write("logs/app.log.1", log(0..3000));
        gives(&folder, args, end.into(), end.into());
        folder.write("logs/app.log", log(9000..9005));
        remove(&folder, "logs/app.log.1");
        folder.write("logs/app.log.1.gz", gzip(log(0..3000).as_bytes()));
        gives(&folder, &["logs"], u64::from(end) + 5, 5);
    }
}

#[test]
fn a_corrected_row_is_refused_and_the_cure_keeps_the_history() {
    let folder = Folder::new();
    folder.write("gone.log", log(9000..9100));
    folder.write("in.log", log(0..5000));
    gives(&folder, &["gone.log", "in.log"], 5100, 5100);
    remove(&folder, "gone.log");
    for (before, after, total) in
        [("\n2500,a,1\n", "\n2500,a,7\n", 5102), ("\n77,a,1\n", "\n", 5104)]
    {
        folder.write(
            "in.log",
            folder.read("in.log").replace(before, after) + &rows(total..total + 2),
        );
        let refusal = resume(&folder, &["--allow-replaced", "in.log"]);
        refusal.fails(3, &["in.log: this was edited"]);
        // A cure that is run again does no harm.
        (0..2).for_each(|_| is_total(follow(&folder, &refusal, COUNTED), total.into()));
    }
    append(&folder, "in.log", &rows(7000..7001));
    gives(&folder, &["in.log"], 5105, 1);
}

#[test]
fn text_that_was_joined_split_or_rewritten_is_refused() {
    let (first, second) = (rows(0..3000), rows(3000..6000));
    let reversed: String = second.split_inclusive('\n').rev().collect();
    let split = [&second[..9000], &second[9000..18_000], &second[18_000..]];
    for (files, new_rows) in [
        (vec![("1.log", first.clone() + &second)], 0),
        (vec![("all's well.log", first.clone() + &second + &rows(7000..7004))], 4),
        (vec![("all.log", second.clone() + &first)], 0),
        (vec![("sorted.log", reversed)], 0),
        (vec![("windows.log", second.replace('\n', "\r\n"))], 0),
        (["a", "b", "c"].into_iter().zip(split.map(String::from)).collect(), 0),
    ] {
        let folder = Folder::new();
        folder.write("logs/1.log", log(0..3000));
        folder.write("logs/2.log", log(3000..6000));
        gives(&folder, &["logs"], 6000, 6000);
        remove(&folder, "logs/2.log");
        if files[0].0.starts_with("all") {
            remove(&folder, "logs/1.log");
        }
        for (name, rows) in &files {
            let header = if rows.ends_with("\r\n") { "id,k,v\r\n" } else { "id,k,v\n" };
            folder.write(&format!("logs/{name}"), format!("{header}{rows}"));
        }
        is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 6000 + new_rows);
        gives(&folder, &["logs"], 6000 + new_rows, 0);
    }
}

#[test]
fn a_rotation_that_rewrites_is_refused() {
    let folder = Folder::new();
    folder.write("a.log", log(0..300));
    gives(&folder, &["a.log"], 300, 300);
    folder.write("a.log.1", log(1000..1300));
    folder.write("a.log", "");
    is_total(follow(&folder, &resume(&folder, &["a.log*"]), COUNTED), 300);
    folder.write("a.log", log(2000..2002));
    gives(&folder, &["a.log*"], 302, 2);
}

#[test]
fn a_log_that_was_rotated_out_of_sight_is_asked_for() {
    for new_rows in [0, 800] {
        let folder = Folder::new();
        folder.write("app.log", checks(500));
        gives(&folder, &["app.log"], 500, 500);
        append(&folder, "app.log", &rows(0..7));
        rename(&folder, "app.log", "old");
        folder.write("app.log", checks(new_rows));
        let refusal = resume(&folder, &["app.log"]);
        is_total(follow(&folder, &refusal, "give the older file too:"), 507 + new_rows as u64);
    }
}

#[test]
fn a_log_that_was_cut_with_no_copy_among_the_inputs_is_refused_at_once() {
    let folder = Folder::new();
    folder.write("app.log", log(0..5));
    gives(&folder, &["app.log"], 5, 5);
    folder.write("app.log", "");
    is_total(follow(&folder, &resume(&folder, &["app.log"]), NEW), 5);
    folder.write("app.log", log(5..7));
    gives(&folder, &["app.log"], 7, 2);
}

#[test]
fn lines_that_may_have_been_written_twice_are_refused_until_the_user_tells() {
    for (condition, total) in [(NEW, 1300), (COUNTED, 800)] {
        // Either the log was synced, or it was deleted and begun anew.
        let folder = Folder::new();
        folder.write("app.log", checks(500));
        gives(&folder, &["app.log"], 500, 500);
        folder.write("part", checks(800));
        rename(&folder, "part", "app.log");
        is_total(follow(&folder, &resume(&folder, &["app.log"]), condition), total);

        // Either it was only copied, or it was also cut.
        let folder = Folder::new();
        folder.write("app.log", checks(500));
        gives(&folder, &["app.log"], 500, 500);
        folder.write("app.log.1", checks(500));
        folder.write("app.log", checks(800));
        is_total(follow(&folder, &resume(&folder, &["app.log*"]), condition), total);
        gives(&folder, &["app.log*"], total, 0);
    }
    let folder = Folder::new();
    folder.write("app.log", checks(5));
    resume(&folder, &["--new", "ap.log", "app.log"]).fails(2, &["ap.log", "not among the inputs"]);
}

#[test]
fn a_log_that_has_only_its_banner_is_no_copy() {
    let folder = Folder::new();
    folder.write("logs/app.log.1", log(0..100));
    next_tick(&folder);
    folder.write("logs/app.log", log(0..100) + &rows(500..501));
    gives(&folder, &["logs"], 201, 201);
    remove(&folder, "logs/app.log.1");
    rename(&folder, "logs/app.log", "logs/app.log.1");
    folder.write("logs/app.log", log(0..100));
    gives(&folder, &["logs"], 301, 100);
}

#[test]
fn many_files_that_share_a_start_go_on_after_a_move_to_another_disk() {
    let folder = Folder::new();
    let write_all = |place: &str| {
        for number in 0..60 {
            folder.write(
                &format!("{place}/part-{number}.csv"),
                log(0..20) + &rows(100 + number..101 + number),
            );
        }
    };
    write_all("here");
    gives(&folder, &["here"], 1260, 1260);
    append(&folder, "here/part-59.csv", &rows(900..902));
    gives(&folder, &["here"], 1262, 2);
    write_all("there");
    append(&folder, "there/part-59.csv", &rows(900..903));
    std::fs::remove_dir_all(folder.path().join("here")).unwrap();
    gives(&folder, &["there"], 1263, 1);
}

#[test]
fn a_state_of_version_1_gains_checksums() {
    let folder = super::format::folder_of(1);
    let commands = folder.read("commands");
    let command: Vec<_> = commands.lines().next().unwrap().split('\t').skip(1).collect();
    let run = || folder.coord(&[&command[..], &["--state", "flags.state"]].concat());
    run().ok();
    let state = bytes(&folder, "flags.state");
    let part = |bytes: Range<u64>| Ok(&state[bytes.start as usize..bytes.end as usize]);
    let contents = brc_proto::saved::read_contents(state.len() as u64, part).unwrap();
    let (text, file) = (&contents.pieces[0].texts[0], bytes(&folder, "rows.csv"));
    let (header, rows) = file.split_at(text.header_bytes as usize);
    assert_eq!(text.header_checksum, Some(checksum::of(header)));
    assert_eq!(text.read.as_ref().unwrap().checksum, checksum::of(rows));
}

#[test]
fn a_merge_tells_texts_apart_by_their_checksums() {
    let folder = Folder::new();
    let save = |name: &str, text: String| {
        folder.write(name, text);
        sum(&folder, &["--save", &format!("{name}.state"), name]).ok();
    };
    let merge = |names: [&str; 2]| {
        folder.coord(&["merge", &format!("{}.state", names[0]), &format!("{}.state", names[1])])
    };
    [("mon", 1), ("tue", 9), ("wed", 9)].into_iter().for_each(|(name, noon)| save(name, day(noon)));
    is_total(merge(["tue", "wed"]), 9720);
    ["mon", "tue", "wed"].iter().for_each(|name| remove(&folder, name));
    is_total(merge(["mon", "tue"]), 5400);
    is_total(follow(&folder, &merge(["tue", "wed"]), "add both"), 9720);

    save("log", log(0..50));
    rename(&folder, "log.state", "early.state");
    save("log", log(0..90));
    merge(["early", "log"]).fails(3, &["counted twice"]);
}

#[test]
fn a_merge_refuses_a_text_that_ends_another() {
    let folder = Folder::new();
    for (name, text) in [("all", log(0..100)), ("end", log(50..100))] {
        folder.write(name, text);
        sum(&folder, &["--save", &format!("{name}.state"), name]).ok();
    }
    is_total(folder.coord(&["merge", "all.state", "end.state"]), 150);
    remove(&folder, "end");
    folder.coord(&["merge", "all.state", "end.state"]).fails(3, &["counted twice"]);
}

#[test]
fn the_cure_for_moved_text_keeps_the_rows_that_are_new() {
    for (files, total) in [
        (vec![("clean.log", log(20..80))], 100),
        (vec![("app.log", log(90..105))], 105),
        (vec![("trimmed", log(90..105))], 105),
        (vec![("app.log", log(500..503)), ("kept", log(0..100))], 103),
        (vec![("app.log", log(500..503)), ("kept", log(0..100).replace('\n', "\r\n"))], 103),
        (vec![("app.log", log(500..503)), ("app.log.1", log(1000..1100))], 103),
        (vec![("a", log(0..45)), ("b", log(45..90)), ("c", log(90..110))], 110),
    ] {
        let folder = Folder::new();
        folder.write("logs/app.log", log(0..100));
        gives(&folder, &["logs"], 100, 100);
        remove(&folder, "logs/app.log");
        files.iter().for_each(|(name, text)| _ = folder.write(&format!("logs/{name}"), text));
        let done = resume(&folder, &["logs"]);
        let is_proved = done.stdout.starts_with("k,");
        is_total(if is_proved { done } else { follow(&folder, &done, COUNTED) }, total);
        gives(&folder, &["logs"], total, 0);
    }
}

#[test]
fn a_banner_alone_or_an_archive_elsewhere_may_be_no_copy() {
    let folder = Folder::new();
    folder.write("app.log", log(0..1));
    gives(&folder, &["app.log"], 1, 1);
    folder.write("app.log.1", log(0..1));
    folder.write("app.log", log(0..6));
    is_total(follow(&folder, &resume(&folder, &["app.log*"]), NEW), 7);

    let folder = Folder::new();
    folder.write("logs/app.log", log(0..30));
    gives(&folder, &["logs"], 30, 30);
    folder.write("logs/old/app.log.gz", gzip(log(0..30).as_bytes()));
    is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 30);
    remove(&folder, "logs/app.log");
    gives(&folder, &["logs"], 30, 0);
}

#[test]
fn a_copy_beside_its_log_may_have_any_ending() {
    let text = log(0..10);
    for (name, stored) in
        [("a.log-2026-W53", text.clone().into_bytes()), ("a.log.1.tmp", gzip(text.as_bytes()))]
    {
        let folder = Folder::new();
        folder.write("logs/a.log", &text);
        gives(&folder, &["logs"], 10, 10);
        folder.write(&format!("logs/{name}"), stored);
        append(&folder, "logs/a.log", &rows(10..12));
        gives(&folder, &["logs"], 12, 2);
    }
}

#[test]
fn an_archive_is_the_copy_of_a_temporary_file_beside_it() {
    let folder = Folder::new();
    folder.write("logs/app.log", log(0..10));
    gives(&folder, &["logs"], 10, 10);
    rename(&folder, "logs/app.log", "logs/app.log8472634.tmp");
    folder.write("logs/app-2026-12-30.log.gz", gzip(log(0..10).as_bytes()));
    gives(&folder, &["logs"], 10, 0);
    remove(&folder, "logs/app.log8472634.tmp");
    gives(&folder, &["logs"], 10, 0);
}

#[test]
fn a_merge_refuses_a_log_before_and_after_it_was_trimmed() {
    let folder = Folder::new();
    for (state, text) in [("early", log(0..100)), ("late", log(55..105))] {
        folder.write("a.log", text);
        sum(&folder, &["--save", state, "a.log"]).ok();
    }
    folder.coord(&["merge", "early", "late"]).fails(3, &["counted twice"]);
}

#[test]
fn a_file_that_was_put_aside_is_not_the_next_one_with_its_text() {
    let folder = Folder::new();
    folder.write("done/older", "");
    folder.write("in/mon.csv", day(1));
    gives(&folder, &["in"], 540, 1440);
    rename(&folder, "in/mon.csv", "done/mon.csv");
    folder.write("in/tue.csv", day(1));
    gives(&folder, &["in"], 1080, 1440);
}

#[test]
fn a_cure_names_no_line_past_the_end_of_a_restored_file() {
    let folder = Folder::new();
    folder.write("a.log", log(0..2000));
    gives(&folder, &["a.log"], 2000, 2000);
    folder.write("a.log", log(0..1500));
    resume(&folder, &["a.log", "--counted", "a.log:2001"]).fails(2, &["line 1501"]);
    is_total(follow(&folder, &resume(&folder, &["a.log"]), COUNTED), 2000);
    append(&folder, "a.log", &rows(5000..5003));
    gives(&folder, &["a.log"], 2003, 3);
}

#[test]
fn a_file_that_was_packed_or_synced_in_its_place_is_still_there() {
    for name in ["mon.csv.gz", "mon.csv"] {
        let folder = Folder::new();
        folder.write("mon.csv", log(0..20));
        gives(&folder, &["mon.csv"], 20, 20);
        folder.write(
            "next",
            if name == "mon.csv" { log(0..20).into() } else { gzip(log(0..20).as_bytes()) },
        );
        remove(&folder, "mon.csv");
        rename(&folder, "next", name);
        folder.write("tue.csv", log(0..25));
        gives(&folder, &["tue.csv"], 45, 25);
    }
}

#[test]
fn a_copy_may_be_written_over_an_older_file() {
    let folder = Folder::new();
    folder.write("logs/app.log.1", log(0..20));
    next_tick(&folder);
    folder.write("logs/app.log", log(20..40));
    gives(&folder, &["logs"], 40, 40);
    folder.write("logs/app.log.2", log(0..20));
    folder.write("logs/app.log.1", log(20..40));
    gives(&folder, &["logs"], 40, 0);
}

#[test]
fn the_rows_that_a_restored_file_lacked_stay_counted() {
    let folder = Folder::new();
    folder.write("a.log", log(0..200));
    gives(&folder, &["a.log"], 200, 200);
    folder.write("a.log", log(0..100));
    gives(&folder, &["a.log", "--counted", "a.log"], 200, 0);
    folder.write("a.log", log(0..300));
    is_total(follow(&folder, &resume(&folder, &["a.log"]), COUNTED), 300);
}

#[test]
fn a_merge_refuses_windows_that_overlap() {
    let folder = Folder::new();
    for (state, numbers) in [("s1", 0..100), ("s2", 50..151)] {
        folder.write("a.log", log(numbers));
        sum(&folder, &["--save", state, "a.log"]).ok();
    }
    folder.coord(&["merge", "s1", "s2"]).fails(3, &["a.log"]);
}

#[test]
fn two_parts_of_a_log_do_not_both_go_on_from_its_counted_text() {
    let folder = Folder::new();
    folder.write("logs/app.log", log(0..50));
    gives(&folder, &["logs"], 50, 50);
    append(&folder, "logs/app.log", &rows(50..60));
    folder.write("logs/app.log.1", log(0..80));
    is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 80);

    let folder = Folder::new();
    folder.write("logs/app.log", log(0..50));
    gives(&folder, &["logs"], 50, 50);
    folder.write("logs/app.log.1", log(0..50));
    next_tick(&folder);
    folder.write("synced", log(0..80));
    rename(&folder, "synced", "logs/app.log");
    is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 80);
}

#[test]
fn a_merge_looks_for_a_lost_text_in_the_archive_of_another() {
    let folder = Folder::new();
    for (name, numbers) in [("part", 100..200), ("all", 0..300)] {
        folder.write(name, log(numbers));
        sum(&folder, &["--save", &format!("{name}.state"), name]).ok();
    }
    folder.write("all.gz", gzip(&bytes(&folder, "all")));
    ["part", "all"].iter().for_each(|name| remove(&folder, name));
    folder.coord(&["merge", "part.state", "all.state"]).fails(3, &["counted twice"]);
}

#[test]
fn a_snapshot_of_hard_links_does_not_hide_a_rotation() {
    let folder = Folder::new();
    let log_file = folder.write("logs/app.log", log(0..40));
    gives(&folder, &["logs"], 40, 40);
    std::fs::create_dir(folder.path().join("snapshot")).unwrap();
    std::fs::hard_link(log_file, folder.path().join("snapshot/app.log")).unwrap();
    folder.write("logs/app.log.1.gz", gzip(log(0..40).as_bytes()));
    remove(&folder, "logs/app.log");
    folder.write("logs/app.log", log(40..45));
    gives(&folder, &["logs"], 45, 5);
}

#[test]
fn an_archive_under_a_passing_name_is_not_added_to_its_original() {
    let folder = Folder::new();
    folder.write("logs/current", log(0..40));
    gives(&folder, &["logs"], 40, 40);
    rename(&folder, "logs/current", "logs/@40.u");
    folder.write("logs/@40.t", gzip(log(0..40).as_bytes()));
    is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 40);
}

#[test]
fn the_cure_for_a_restored_folder_names_each_of_its_files() {
    let folder = Folder::new();
    let fill = || {
        [("logs/app.log.1", 0..30), ("logs/app.log", 30..70)]
            .map(|(name, rows)| folder.write(name, log(rows)))
    };
    fill();
    gives(&folder, &["logs"], 70, 70);
    rename(&folder, "logs", "logs.old");
    fill();
    is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 70);
}

#[test]
fn a_copy_under_an_unusual_name_is_not_added_to_its_log() {
    let text = log(0..40);
    for (name, copy, content) in [
        ("logs/app.log.1", "logs/old/app-20260131.log.gz", gzip(text.as_bytes())),
        ("logs/catalina.out", "logs/catalina.2026-01-31.log", text.clone().into()),
    ] {
        let folder = Folder::new();
        folder.write(name, &text);
        gives(&folder, &["logs"], 40, 40);
        folder.write(copy, content);
        is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 40);
    }
}

#[test]
fn a_line_that_was_counted_half_written_is_not_counted_again() {
    let folder = Folder::new();
    folder.write("app.log", log(0..30) + "30,a,1");
    sum(&folder, &["--save", "state", "app.log"]).ok();
    append(&folder, "app.log", "0\n31,a,1\n");
    is_total(follow(&folder, &resume(&folder, &["app.log"]), COUNTED), 32);
}

#[test]
fn exports_that_overlap_are_not_merged_once_they_are_gone() {
    let folder = Folder::new();
    for (state, numbers) in [("first", 0..60), ("second", 20..80)] {
        folder.write("export.csv", log(numbers));
        sum(&folder, &["--save", state, "export.csv"]).ok();
    }
    remove(&folder, "export.csv");
    folder.coord(&["merge", "first", "second"]).fails(3, &["counted twice"]);
}

#[test]
fn two_copies_of_a_log_that_was_cut_since_count_once() {
    let folder = Folder::new();
    for (name, numbers) in [("app.log.2", 0..30), ("app.log.1", 0..60), ("app.log", 60..90)] {
        folder.write(&format!("logs/{name}"), log(numbers));
        next_tick(&folder);
    }
    is_total(follow(&folder, &resume(&folder, &["logs"]), COUNTED), 90);
}
