//! What other programs leave in a folder is no data, and no file counts twice.

use std::os::unix::fs::symlink;

use zip::CompressionMethod;

use super::zips::zipped;
use super::{SUM, gzip, zstd};
use crate::support::{Done, Folder};

fn table(value: u32) -> String {
    format!("k,v\nx,{value}\n")
}

#[track_caller]
fn adds_up(folder: &Folder, inputs: &[&str], sum: u32) -> Done {
    let done = folder.coord(&[&SUM, inputs].concat());
    assert_eq!(done.ok(), format!("k,v_sum\nx,{sum}\n"), "{inputs:?}");
    done
}

#[test]
fn what_spark_leaves_is_no_data() {
    let folder = Folder::new();
    folder.write("t/part-0.csv", table(1));
    folder.write("t/_day=1/part-0.csv", table(2));
    folder.write("t/_temporary/0/part-1.csv", table(10));
    folder.write("t/part-2.csv._COPYING_", table(100));
    folder.write("t/_staged/part-3.csv", table(1000));
    folder.write("t/_spark_metadata/0", "v1\n{\"path\":\"part-0.csv\"}");
    folder.write("t/_SUCCESS", "");
    for inputs in ["t", "t/*", "t/**/*"] {
        let done = adds_up(&folder, &["--quiet", inputs], 3);
        assert!(
            done.stderr.contains("and 2 more files: passed over, as left over"),
            "{}",
            done.stderr
        );
    }
    // As a shell expands `t/*`.
    adds_up(&folder, &["t/_SUCCESS", "t/_temporary", "t/part-0.csv", "t/part-2.csv._COPYING_"], 1);
    for (asked, sum) in [("t/_temporary", 10), ("t/*._COPYING_", 100), ("t/_staged", 1000)] {
        adds_up(&folder, &[asked], sum);
    }

    folder.write("running/_temporary/0/part-0.csv", table(1));
    folder.coord(&["count", "running"]).fails(3, &["no files"]);
    folder.write("ours/_2025.csv", table(1));
    folder.write("ours/2026.csv", table(2));
    adds_up(&folder, &["ours"], 3);
}

#[test]
fn only_what_databricks_has_committed_and_not_removed_is_data() {
    let folder = Folder::new();
    for id in [1, 2, 3] {
        folder.write(&format!("t/_started_{id}"), "");
        folder.write(&format!("t/part-0-tid-{id}-c0.csv"), table(1 << id));
    }
    folder.write("t/_committed_1", r#"{"added":["part-0-tid-1-c0.csv"],"removed":[]}"#);
    folder.write(
        "t/_committed_2",
        r#"{"added":["part-0-tid-2-c0.csv"],"removed":["part-0-tid-1-c0.csv"]}"#,
    );
    adds_up(&folder, &["t"], 4);
}

#[test]
fn a_file_beside_its_own_archive_counts_once() {
    let (folder, text) = (Folder::new(), table(1));
    folder.write("d/a.csv", &text);
    folder.write("d/a.csv.gz", gzip(text.as_bytes()));
    folder.write("d/a.csv.zst", zstd(text.as_bytes()));
    folder.write("d/all.zip", zipped(CompressionMethod::DEFLATE, &[("a.csv", text.as_bytes())]));
    for inputs in [&["d"][..], &["d/a.csv.*"], &["d/a.csv.gz", "d/a.csv"]] {
        let done = adds_up(&folder, inputs, 1);
        assert!(done.stderr.contains("a copy of another input"), "{}", done.stderr);
    }
    assert_eq!(folder.coord(&["count", "d"]).ok(), "2\n");
    // Zip files name their members alike, whatever those hold.
    folder
        .write("d/more.zip", zipped(CompressionMethod::DEFLATE, &[("a.csv", table(2).as_bytes())]));
    adds_up(&folder, &["d"], 3);
}

#[test]
fn an_archive_that_differs_from_its_file_is_refused_unless_both_are_named() {
    let folder = Folder::new();
    folder.write("d/a.csv", table(1) + "x,2\n");
    folder.write("d/a.csv.gz", gzip(table(1).as_bytes()));
    folder.coord(&["count", "d"]).fails(2, &["d/a.csv.gz: ", "d/a.csv differ", "name each"]);
    adds_up(&folder, &["d/a.csv", "d/a.csv.gz"], 4);
    std::fs::remove_file(folder.path().join("d/a.csv.gz")).unwrap();
    adds_up(&folder, &["d"], 3);
}

#[test]
fn a_link_to_what_the_folder_has_anyway_counts_once() {
    let folder = Folder::new();
    folder.write("d/day=1/a.csv", table(1));
    symlink("day=1", folder.path().join("d/current")).unwrap();
    symlink("day=1/a.csv", folder.path().join("d/latest.csv")).unwrap();
    assert_eq!(folder.coord(&["run", "-g", "day", "d"]).ok(), "day,count\n1,1\n");
    adds_up(&folder, &["d/latest*"], 1);
}
